def push(heap, value):
    heap.append(value)
    at = len(heap) - 1
    while at > 0 and heap[(at - 1) // 2] > heap[at]:
        parent = (at - 1) // 2
        heap[at], heap[parent] = heap[parent], heap[at]
        at = parent


def pop(heap):
    top = heap[0]
    last = heap.pop()
    size = len(heap)
    if size == 0:
        return top
    at = 0
    while at * 2 + 1 < size:
        child = at * 2 + 1
        if child + 1 < size and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= last:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = last
    return top


def main():
    heap, seed = [], 7
    for _ in range(120000):
        seed = (seed * 1103 + 12345) % 1000003
        push(heap, seed)
    check = 0
    while heap:
        check = (check * 31 + pop(heap)) % 1000003
    print(check)


main()
