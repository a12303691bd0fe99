def best_value(items, capacity):
    best = [0] * (capacity + 1)
    for item in items:
        for room in range(capacity, item["weight"] - 1, -1):
            best[room] = max(best[room], best[room - item["weight"]] + item["value"])
    return best[capacity]


items = [{"weight": i * 7 % 40 + 1, "value": i * 13 % 90} for i in range(1, 301)]
print(best_value(items, 8000))
