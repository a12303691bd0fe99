import math


def escapes_after(x0, y0, limit):
    x = y = 0.0
    count = 0
    while count < limit and x * x + y * y <= 4:
        x, y = x * x - y * y + x0, 2 * x * y + y0
        count += 1
    return count


def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def main():
    size, total, norm = 200, 0, 0.0
    for row in range(size):
        for column in range(size):
            total += escapes_after(3 * column / size - 2, 2 * row / size - 1, 100)
            norm += math.sqrt(row**2 + column**2)
    for n in range(1, 20001):
        total += collatz(n)
    print(total, math.floor(norm), sep="\t")


main()
