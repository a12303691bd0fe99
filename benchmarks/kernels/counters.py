def new_cache(compute):
    known = {}
    hits = 0

    def get(key):
        nonlocal hits
        if key in known:
            hits += 1
            return known[key], None
        if key % 11 == 0:
            return None, "unavailable"
        known[key] = compute(key)
        return known[key], None

    return get, lambda: hits


def main():
    get, hits = new_cache(lambda key: key * key % 1000)
    total = errors = 0
    for i in range(1, 3000001):
        value, err = get(i % 5000)
        if err:
            errors += 1
            continue
        total += value
    print(total, errors, hits(), sep="\t")


main()
