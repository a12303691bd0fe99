class Meter:
    def __init__(self, limit):
        self.used = self.refused = 0
        self.limit = limit

    def spend(self, amount):
        if self.used + amount > self.limit:
            self.refused += 1
            self.used = 0
            return False
        self.used += amount
        return True


def main():
    meter = Meter(1000)
    for i in range(1, 2000001):
        meter.spend(i % 13)
    print(meter.used, meter.refused, sep="\t")


main()
