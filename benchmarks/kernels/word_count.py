def make_text(count):
    stems = ["ticket", "refund", "login", "invoice", "crash", "export", "billing"]
    return " ".join(f"{stems[i * i % len(stems)]}{i % 50}" for i in range(1, count + 1))


def top_words(text):
    counts = {}
    for word in text.split(" "):
        counts[word] = counts.get(word, 0) + 1
    ranked = [{"word": word, "count": count} for word, count in counts.items()]
    ranked.sort(key=lambda entry: (-entry["count"], entry["word"]))
    return ranked


text = make_text(5000)
print(sum(top_words(text)[0]["count"] for _ in range(500)))
