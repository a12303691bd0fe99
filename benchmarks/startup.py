"""Whole-process times of the commands that must start quickly, against their floors.

Run with `python benchmarks/startup.py [RUNS]`. Each figure is the least of its runs, which are
interleaved so that a busy machine slows all alike.
"""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

LEIAC = [sys.executable, "-c", "from leiac.cli import main; main()"]  # As the installed script.
REPLAY = ["--replay", "prompts/triage.records.json"]

FLOORS = {
    "python -c pass": [sys.executable, "-c", "pass"],
    "import click": [sys.executable, "-c", "import click"],
}
# Each command, its floor, and the most that it may take as a multiple of that.
MEASURES = {
    "leiac --help": ([*LEIAC, "--help"], "import click", 1.5),
    "cached run": ([*LEIAC, "run", "hello.leia"], "import click", 1.5),
    "cached run, replayed agent": (
        [*LEIAC, "run", "prompts/triage.leia", *REPLAY],
        "import click",
        1.5,
    ),
    "build, nothing changed": ([*LEIAC, "build"], "import click", 1.5),
    "generated module, replayed agent": (
        [sys.executable, "-m", "generated.triage", *REPLAY],
        "python -c pass",
        4.0,
    ),
}


def seconds_of(command: list[str], folder: str) -> float:
    environment = os.environ | {"XDG_CACHE_HOME": os.path.join(folder, ".cache")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main(runs: int) -> None:
    commands = FLOORS | {name: command for name, (command, _, _) in MEASURES.items()}
    with TemporaryDirectory() as folder:
        seconds_of([*LEIAC, "init"], folder)
        with open(os.path.join(folder, "hello.leia"), "w", encoding="utf-8") as file:
            file.write('print("hello")\n')
        rounds = [
            {name: seconds_of(command, folder) for name, command in commands.items()}
            for _ in range(runs + 1)
        ]
    best = {name: min(times[name] for times in rounds[1:]) for name in commands}
    for name in FLOORS:
        print(f"{name:<34}{best[name] * 1000:6.1f} ms")
    for name, (_, floor, target) in MEASURES.items():
        ratio = f"{best[name] / best[floor]:.2f}x {floor} (at most {target}x)"
        print(f"{name:<34}{best[name] * 1000:6.1f} ms  {ratio}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
