class Node:
    def __init__(self, key):
        self.key = key
        self.older = self.newer = self


class Cache:
    def __init__(self, capacity):
        self.ends, self.nodes, self.size, self.capacity = Node(0), {}, 0, capacity


def unlink(node):
    node.older.newer = node.newer
    node.newer.older = node.older


def touch(cache, key):
    node = cache.nodes.get(key)
    was_there = node is not None
    if was_there:
        unlink(node)
    else:
        if cache.size == cache.capacity:
            oldest = cache.ends.newer
            unlink(oldest)
            del cache.nodes[oldest.key]
        else:
            cache.size += 1
        node = cache.nodes[key] = Node(key)
    node.older = cache.ends.older
    node.newer = cache.ends
    node.older.newer = node
    cache.ends.older = node
    return was_there


def main():
    cache = Cache(500)
    hits, seed = 0, 1
    for _ in range(900000):
        seed = (seed * 75 + 74) % 65537
        if touch(cache, seed % 900):
            hits += 1
    print(hits)


main()
