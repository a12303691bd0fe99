def steps_to_all(edges):
    distance = {1: 0}
    queue = [1]
    head = total = 0
    while head < len(queue):
        node = queue[head]
        head += 1
        total += distance[node]
        for following in edges[node - 1]:
            if following not in distance:
                distance[following] = distance[node] + 1
                queue.append(following)
    return total


count = 20000
edges = [[i * 2 % count + 1, i * 3 % count + 1, i % count + 1] for i in range(1, count + 1)]
print(sum(steps_to_all(edges) for _ in range(50)))
