def keep(items, wanted):
    kept = []
    for item in items:
        if wanted(item):
            kept.append(item)
    return kept


def check(score):
    if score % 97 == 0:
        raise ValueError("bad score")
    return score * 2


def main():
    scores = [i * 7919 % 10007 for i in range(1, 20001)]
    total = failures = 0
    for least in range(100):
        for score in keep(scores, lambda score, least=least: score % 100 >= least):
            try:
                total += check(score)
            except ValueError:
                failures += 1
    print(total, failures, sep="\t")


main()
