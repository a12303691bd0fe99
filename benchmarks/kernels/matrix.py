def make_matrix(size, seed):
    return [[(i * seed + j) % 10 / 4 for j in range(1, size + 1)] for i in range(1, size + 1)]


def trace_of_product(a, b, size):
    product = []
    for i in range(size):
        product.append([])
        for j in range(size):
            total = 0.0
            for k in range(size):
                total += a[i][k] * b[k][j]
            product[i].append(total)
    return sum(product[i][i] for i in range(size))


print(int(trace_of_product(make_matrix(180, 3), make_matrix(180, 7), 180)))
