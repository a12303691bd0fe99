SIZE = 200000


def root_of(parent, item):
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


def main():
    parent = list(range(SIZE + 1))
    groups, seed = SIZE, 3
    for i in range(1, 400001):
        seed = (seed * 48271) % 2147483647
        a, b = root_of(parent, seed % SIZE + 1), root_of(parent, i % SIZE + 1)
        if a != b:
            parent[a] = b
            groups -= 1
    print(groups)


main()
