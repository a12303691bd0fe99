def insert(node, key):
    if node is None:
        return {"key": key, "left": None, "right": None}
    if key < node["key"]:
        node["left"] = insert(node["left"], key)
    else:
        node["right"] = insert(node["right"], key)
    return node


def height(node):
    if node is None:
        return 0
    return 1 + max(height(node["left"]), height(node["right"]))


def main():
    total, seed = 0, 7
    for _ in range(30):
        root = None
        for _ in range(8000):
            seed = (seed * 1103515245 + 12345) % 2147483648
            root = insert(root, seed)
        total += height(root)
    print(total)


main()
