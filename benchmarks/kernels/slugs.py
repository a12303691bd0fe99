def slug_of(title):
    words = []
    for word in title.strip().lower().split(" "):
        if word != "" and word != "the" and not word.startswith("#"):
            words.append(word.replace("'", ""))
    return "-".join(words)


def main():
    taken, size = {}, 0
    for i in range(1, 300001):
        slug = slug_of(f"  The Owner's  Guide to #draft Part {i % 5000} ")
        count = taken[slug] = taken.get(slug, 0) + 1
        if count > 1:
            slug = f"{slug}-{count}"
        size += len(slug)
    print(size)


main()
