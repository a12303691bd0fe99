def sort_numbers(numbers):
    for i in range(1, len(numbers)):
        number = numbers[i]
        j = i - 1
        while j >= 0 and numbers[j] > number:
            numbers[j + 1] = numbers[j]
            j -= 1
        numbers[j + 1] = number


def main():
    total, seed = 0, 1
    for _ in range(20):
        numbers = []
        for _ in range(1000):
            seed = seed * 48271 % 2147483647
            numbers.append(seed % 10000)
        sort_numbers(numbers)
        total += numbers[499]
    print(total)


main()
