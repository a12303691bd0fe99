def summarise(calls):
    models = {}
    for call in calls:
        if call["model"] not in models:
            models[call["model"]] = {"cost": 0.0, "slowest": 0, "latencies": []}
        entry = models[call["model"]]
        entry["cost"] += call["tokens"] * 0.25
        entry["slowest"] = max(entry["slowest"], call["latency"])
        entry["latencies"].append(call["latency"])
    total = 0
    for entry in models.values():
        latencies = sorted(entry["latencies"])
        median = latencies[(len(latencies) + 1) // 2 - 1]
        total += median + entry["slowest"] + int(entry["cost"] / len(latencies))
    return total


names = ["small", "medium", "large", "huge"]
calls = [
    {"model": names[i % 4], "tokens": i % 900, "latency": i * 37 % 1200} for i in range(1, 20001)
]
print(sum(summarise(calls) for _ in range(60)))
