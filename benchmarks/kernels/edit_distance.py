def distance(a, b):
    previous = list(range(len(b) + 1))
    for i, letter in enumerate(a, 1):
        current = [i]
        for j in range(1, len(b) + 1):
            cost = 0 if letter == b[j - 1] else 1
            current.append(min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + cost))
        previous = current
    return previous[-1]


print(sum(distance("kitten" * 30 + str(n), "sitting" * 30) for n in range(1, 41)))
