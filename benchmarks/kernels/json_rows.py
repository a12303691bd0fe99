import json


def encode(data):
    return json.dumps(data, separators=(",", ":"), sort_keys=True)


def summarise(text):
    order = json.loads(text)
    total = 0
    for line in order["lines"]:
        total += line["count"] * line["cents"]
    return encode({"id": order["id"], "total": total, "urgent": total > 5000})


def main():
    size = 0
    for i in range(1, 30001):
        lines = [
            {"sku": f"a-{i}", "count": i % 5, "cents": 1250},
            {"sku": "b", "count": 2, "cents": i % 900},
        ]
        size += len(summarise(encode({"id": i, "lines": lines})))
    print(size)


main()
