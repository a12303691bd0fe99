def next_generation(grid, size):
    result = []
    for y in range(size):
        row = []
        for x in range(size):
            around = -grid[y][x]
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    around += grid[(y + dy) % size][(x + dx) % size]
            if around == 3 or (around == 2 and grid[y][x] == 1):
                row.append(1)
            else:
                row.append(0)
        result.append(row)
    return result


def main():
    grid = [[(x * x + y * 7 + x * y) % 5 % 2 for x in range(1, 61)] for y in range(1, 61)]
    alive = 0
    for _ in range(100):
        grid = next_generation(grid, 60)
        for cell in grid[29]:
            alive += cell
    print(alive)


main()
