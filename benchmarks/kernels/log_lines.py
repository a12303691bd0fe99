import re

LINE = re.compile(r"([A-Z]+) took=([0-9]+)ms")


def level_of(line):
    found = LINE.match(line)
    if found is None:
        return "other", 0
    return found[1].lower(), int(found[2])


def main():
    levels = ["INFO", "WARN", "ERROR", "debug"]
    slow = size = 0
    for i in range(1, 300001):
        line = f"{levels[i % 4]} took={i % 900}ms ratio={i / 7:.2f}"
        level, millis = level_of(line)
        if millis > 450 and "ratio=1" in line:
            slow += 1
        size += len(level) + len(line[:12])
    print(slow, size, sep="\t")


main()
