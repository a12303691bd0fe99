"""The commands that must start quickly, against their floors, as whole processes."""

import sys
from functools import partial

from measure import LEIAC, Options, best_of_each, print_table, workspace

REPLAY = ["--replay", "prompts/triage.records.json"]
BARE, CLICK = "`python -c pass`", "`import click`"
# Each command, and the floor that it is compared with.
COMMANDS = {
    BARE: ([sys.executable, "-c", "pass"], None),
    CLICK: ([sys.executable, "-c", "import click"], None),
    "`leiac --help`": ([*LEIAC, "--help"], CLICK),
    "Cached run": ([*LEIAC, "run", "hello.leia"], CLICK),
    "Cached run, replayed agent": ([*LEIAC, "run", "prompts/triage.leia", *REPLAY], CLICK),
    "Build, nothing changed": ([*LEIAC, "build"], CLICK),
    "Generated module, replayed agent": ([sys.executable, "-m", "generated.triage", *REPLAY], BARE),
}


def report(options: Options) -> None:
    with workspace() as space:
        space.leiac("init")
        space.write("hello.leia", 'print("hello")\n')
        works = [partial(space.run, *command) for command, _ in COMMANDS.values()]
        best_of_each(1, *works)  # Fills the caches.
        costs = dict(zip(COMMANDS, best_of_each(options.runs(20), *works), strict=True))
    rows = []
    for name, (_, floor) in COMMANDS.items():
        cost = costs[name]
        ratio = f"{cost.cpu / costs[floor].cpu:.2f}x {floor}" if floor else ""
        rows.append([name, f"{cost.wall * 1000:.1f}", f"{cost.cpu * 1000:.1f}", ratio])
    print_table(["Command", "Wall ms", "CPU ms", "CPU against the floor"], rows)
