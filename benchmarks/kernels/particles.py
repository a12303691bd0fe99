import math


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def scaled(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def size(self):
        return math.sqrt(self.x * self.x + self.y * self.y)


def main():
    particles = [
        {"place": Vector(i * 0.5, 1.0), "speed": Vector(0.0, i * 0.01)} for i in range(1, 101)
    ]
    for _ in range(3000):
        for particle in particles:
            pull = particle["place"].scaled(-0.01 / particle["place"].size())
            particle["speed"] = particle["speed"] + pull
            particle["place"] = particle["place"] + particle["speed"].scaled(0.1)
    print(f"{particles[49]['place'].size():.3f}")


main()
