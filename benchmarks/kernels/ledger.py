def transfer(accounts, source, target, amount):
    giver, taker = accounts.get(source), accounts.get(target)
    if giver is None or taker is None:
        return None, "unknown account"
    if giver["balance"] < amount:
        return None, "insufficient funds"
    giver["balance"] -= amount
    taker["balance"] += amount
    return {"source": source, "target": target, "amount": amount}, None


def main():
    names = [f"account-{i}" for i in range(1, 53)]
    accounts = {name: {"balance": 1000} for name in names[:50]}
    failures, moved = {}, 0
    for i in range(1, 1000001):
        entry, err = transfer(accounts, names[i * 7 % 52], names[i % 51], i % 400)
        if err is not None:
            failures[err] = failures.get(err, 0) + 1
            continue
        moved += entry["amount"]
    print(moved, failures["unknown account"], failures["insufficient funds"], sep="\t")


main()
