"""One `llm.retrieve` by words for the best five documents, beside plain Python over dicts."""

import random
import re
from functools import partial

from leia_runtime import from_python, llm
from measure import Options, best_of_each, expect, print_table, timed

QUERY = "refund of order w17"


def plain_python(docs: list[dict[str, str]], query: str) -> list[str]:
    """It searches only the title and the text. Leia also searches the metadata and citation."""
    terms = set(re.findall(r"[^\W_]+", query.lower()))

    def rank(doc: dict[str, str]) -> tuple[int, str]:
        text = f"{doc['title']}\n{doc['text']}".lower()
        return -sum(map(text.count, terms)), doc["id"]

    return [doc["id"] for doc in sorted(docs, key=rank)[:5]]


def documents(size: int, words: int) -> list[dict[str, str]]:
    rng, vocabulary = random.Random(1), [f"w{number}" for number in range(2_000)]
    texts = [" ".join(rng.choices(vocabulary, k=words)) for _ in range(size)]
    texts[size // 2] = f"{QUERY} " * 9
    return [{"id": f"d{n}", "title": f"Note {n}", "text": text} for n, text in enumerate(texts)]


def row(options: Options, size: int, words: int) -> list[str]:
    docs = documents(size, words)
    collection = llm.collection(from_python(docs))
    query = partial(llm.retrieve, collection, QUERY, from_python({"limit": 5}))

    def after_a_change() -> None:
        collection.docs[1].text += " more"
        query()

    first = timed(query)
    expect(query().matches[1].id == plain_python(docs, QUERY)[0], "the best documents differ")
    works = query, after_a_change, partial(plain_python, docs, QUERY)
    later, changed, plain = best_of_each(options.runs(15), *(partial(timed, w) for w in works))
    figures = [f"{cost.cpu * 1000:.1f}" for cost in (first, changed, later, plain)]
    return [f"{size:,} of {words} words", *figures, f"{later.cpu / plain.cpu:.1f}x"]


def report(options: Options) -> None:
    header = ["Documents", "First query ms", "After a change ms", "Later ms", "Python ms", "Ratio"]
    print_table(header, [row(options, options.size(10_000), words) for words in (12, 200)])
