"""`leiac batch` at `--concurrency 64`, with a model that takes 200 ms, as a whole process."""

import json

from measure import Cost, Options, expect, print_table, workspace
from provider import LATENCY, SORT_TICKET, label_ticket, start_provider, ticket

CONCURRENCY = 64


def sort_tickets(count: int) -> Cost:
    numbers = range(1, count + 1)
    with start_provider(label_ticket, LATENCY) as server, workspace(server.environment) as space:
        space.write("sort.lmai", SORT_TICKET)
        space.write(
            "rows.jsonl", "".join(json.dumps({"ticket": ticket(n)}) + "\n" for n in numbers)
        )
        files = "sort.lmai", "--inputs", "rows.jsonl", "-o", "results.jsonl"
        cost = space.leiac("batch", *files, "--concurrency", CONCURRENCY)
        with open(space.folder / "results.jsonl", encoding="utf-8") as results:
            for number, record in zip(numbers, map(json.loads, results), strict=True):
                got = record["row"], record["value"]["ticket"]
                expect(got == (number, ticket(number)), f"row {number} has the wrong result")
    return cost


def report(options: Options) -> None:
    ideal = CONCURRENCY / LATENCY
    sizes = (200, 2_000) if options.quick else (10_000, 100_000)
    few, many = costs = [sort_tickets(count) for count in sizes]
    rows = []
    for count, cost in zip(sizes, costs, strict=True):
        rate = count / cost.wall
        figures = f"{cost.wall:.1f}", f"{cost.cpu:.2f}", f"{rate:.0f}", f"{rate / ideal:.0%}"
        rows.append([f"{count:,}", *figures, f"{cost.megabytes:.0f}"])
    header = ["Rows", "Wall s", "CPU s", "Rows a second", f"Of the ideal {ideal:.0f}", "Peak MB"]
    print_table(header, rows)
    print(f"Ten times the rows took {many.cpu / few.cpu:.1f}x the CPU.\n")
