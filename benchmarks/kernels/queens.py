def place(row, size, columns, rising, falling):
    if row > size:
        return 1
    found = 0
    for column in range(1, size + 1):
        if not columns[column] and not rising[row + column] and not falling[row - column + size]:
            columns[column] = rising[row + column] = falling[row - column + size] = True
            found += place(row + 1, size, columns, rising, falling)
            columns[column] = False
            rising[row + column] = False
            falling[row - column + size] = False
    return found


print(place(1, 11, [False] * 12, [False] * 23, [False] * 23))
