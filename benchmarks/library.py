"""The library's jobs, called through exported functions, beside plain Python."""

import json
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from operator import itemgetter
from types import ModuleType
from typing import Any

from leia_runtime import List, Table, from_python
from measure import HERE, Options, best_of_each, expect, print_table, timed, workspace

Row = dict[str, Any]
# Its name, and then the work in Leia and in Python, which must give the same answer.
Job = tuple[str, Callable[[], object], Callable[[], object]]

LINE = "forty characters, which make up a line.\n"
FIELDS = {
    "id": {"type": "string"},
    "team": {"type": "string", "minLength": 1},
    "score": {"type": "number", "minimum": 0},
    "text": {"type": "string"},
    "tags": {"type": "array", "items": {"type": "string", "enum": ["new", "old"]}},
}
ROWS = {"type": "array", "items": {"type": "object", "properties": FIELDS, "required": [*FIELDS]}}
SCHEMA = {"type": "object", "properties": {"rows": ROWS}, "required": ["rows"]}


def make_rows(count: int) -> list[Row]:
    rng = random.Random(1)
    return [
        {
            "id": f"r{n}",
            "team": f"t{rng.randrange(99)}",
            "score": rng.random(),
            "text": LINE,
            "tags": ["new"],
        }
        for n in range(count)
    ]


def yields(count: int) -> int:
    def numbers() -> Iterator[int]:
        for number in range(1, count + 1):  # noqa: UP028
            yield number

    source = numbers()
    for _ in range(count):
        last = next(source)
    return last


def coroutines(count: int) -> int:
    for number in range(1, count + 1):

        def body(given: int) -> Iterator[int]:
            yield given

        once = body(number)
        last = next(once)
        next(once, None)
    return last


def joined(count: int) -> int:
    pieces = []
    for _ in range(count):
        pieces.append(LINE)
    return len("".join(pieces))


def document(row: Row) -> Row:
    metadata = {"id": row["id"], "artifact_id": row["id"], "tags": row["tags"]}
    citation = {"id": row["id"], "doc_id": row["id"], "snippet": row["text"].strip()[:180]}
    return {**row, "metadata": metadata, "citation": citation}


def one_at_a_time(rows: list[Row]) -> int:
    """Each step leaves the collection before it as it was, as `corpus_add` does."""
    docs: list[Row] = []
    for row in rows:
        docs = [*docs, document(row)]
    return len(docs)


def is_valid(reply: str) -> bool:
    return all(
        type(row["id"]) is type(row["team"]) is type(row["text"]) is str
        and len(row["team"]) >= 1
        and type(row["score"]) in (int, float)
        and row["score"] >= 0
        and all(tag in ("new", "old") for tag in row["tags"])
        for row in json.loads(reply)["rows"]
    )


def copied(data: Any) -> Any:
    if type(data) is dict:
        return {key: copied(value) for key, value in data.items()}
    return [copied(item) for item in data] if type(data) is list else data


def walked(entries: Any) -> int:
    count = 0
    for _key, _value in entries:
        count += 1
    return count


def sorting_jobs(leia: ModuleType, rows: list[Row]) -> Iterator[Job]:
    tables, scores, count = from_python(rows), [row["score"] for row in rows], len(rows)
    yield (
        f"Sort {count:,} records by a field",
        lambda: leia.by_field(List(*tables)),
        lambda: sorted(rows, key=itemgetter("score"))[0]["id"],
    )
    yield (
        "By two fields, in a named comparator",
        lambda: leia.by_two_fields(List(*tables)),
        lambda: sorted(rows, key=lambda row: (row["team"], -row["score"]))[0]["id"],
    )
    yield (
        f"Sort {count:,} numbers with `a > b`",
        lambda: leia.descending(List(*scores)),
        lambda: sorted(scores, reverse=True)[0],
    )


def counted_jobs(leia: ModuleType, count: int) -> Iterator[Job]:
    yield f"{count:,} yields", partial(leia.yields, count), partial(yields, count)
    few = count // 10
    yield f"Make and finish {few:,} coroutines", lambda: leia.coroutines(few), lambda: coroutines(
        few
    )
    yield (
        f"`..` on a field {count:,} times, against `join`",
        lambda: leia.grow_field(Table(text=""), LINE, count),
        partial(joined, count),
    )
    yield "On a captured variable", partial(leia.grow_captured, LINE, count), partial(joined, count)
    names = {f"key{number}": number for number in range(count)}
    table, items = from_python(names), List(*names)
    yield f"`pairs` of {count:,}", partial(leia.walk_pairs, table), lambda: walked(names.items())
    yield f"`ipairs` of {count:,}", partial(leia.walk_ipairs, items), lambda: walked(
        enumerate(names)
    )


def data_jobs(leia: ModuleType, rows: list[Row]) -> Iterator[Job]:
    tables, text, few = from_python(rows), json.dumps({"rows": rows}), len(rows) // 5
    yield (
        f"Make {len(rows):,} documents",
        partial(leia.documents, tables),
        lambda: len([document(row) for row in rows]),
    )
    yield (
        f"`corpus_add` {few:,} times",
        partial(leia.one_at_a_time, tables, few),
        partial(one_at_a_time, rows[:few]),
    )
    yield (
        f"Check a reply of {len(text) / 1e6:.1f} MB against a schema",
        partial(leia.validate, text, from_python(SCHEMA)),
        partial(is_valid, text),
    )
    yield "`json.decode` of it", partial(leia.decode, text), lambda: len(json.loads(text)["rows"])
    yield "`json.encode` of it", partial(leia.encode, tables), lambda: bool(json.dumps(rows))
    yield "`from_python` of it", lambda: len(from_python(rows)), lambda: len(copied(rows))


def measured(options: Options, name: str, *works: Callable[[], object]) -> list[str]:
    expect(len({work() for work in works}) == 1, f"{name}: the answers differ")
    leia, python = best_of_each(options.runs(5), *(partial(timed, work) for work in works))
    ratio = f"{leia.cpu / python.cpu:.1f}x"
    return [name, f"{leia.cpu * 1000:.1f}", f"{python.cpu * 1000:.1f}", ratio]


def report(options: Options) -> None:
    with workspace() as space:
        shutil.copy(HERE / "library.leia", space.folder)
        space.leiac("build", "library.leia")
        sys.path.insert(0, str(space.folder))
        leia = import_module("generated.library")
        groups = (
            sorting_jobs(leia, make_rows(options.size(50_000))),
            counted_jobs(leia, options.size(50_000)),
            data_jobs(leia, make_rows(options.size(10_000))),
        )
        rows = [measured(options, *job) for jobs in groups for job in jobs]
    print_table(["Job", "Leia CPU ms", "Python CPU ms", "Ratio"], rows)
