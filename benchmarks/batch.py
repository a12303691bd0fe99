"""The rate and memory of `leiac batch` against a loopback provider with a fixed latency.

    python benchmarks/batch.py [--rows 100000] [--concurrency 64] [--latency 0.2]

The time is the whole process's, from its start to its exit. Memory is read from /proc.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from model_server import ModelServer

SCRIPT = """\
SHAPE verdict = {"ticket": "text", "label": "billing"}
ASK "{{ticket}}" -> answer AS verdict
RETURN answer
"""
TARGET = 0.8


def ticket(number: int) -> str:
    return f"Ticket {number}: I was charged twice this month, and would like a refund."


def answer(body: dict) -> str:
    asked = body["messages"][-1]["content"].partition("\n")[0]
    return json.dumps({"ticket": asked, "label": "billing"})


def megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(folder: Path, concurrency: int, latency: float) -> tuple[float, list[float]]:
    """The seconds that the job took, and its resident memory at even intervals."""
    command = [sys.executable, "-m", "leiac", "batch", "sort.lmai", "--inputs", "rows.jsonl"]
    command += ["-o", "results.jsonl", "--concurrency", str(concurrency)]
    memory = []
    with ModelServer(respond=answer, delay=latency) as server:
        server.requests = deque(maxlen=0)
        environment = os.environ | server.environment | {"XDG_CACHE_HOME": str(folder / "cache")}
        started = time.monotonic()
        with subprocess.Popen(command, cwd=folder, env=environment) as process:
            while process.poll() is None:
                memory.append(megabytes(process.pid))
                time.sleep(0.05)
        seconds = time.monotonic() - started
    if process.returncode:
        sys.exit("the job failed")
    return seconds, [size for size in memory if size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--latency", type=float, default=0.2)
    options = parser.parse_args()
    numbers = range(1, options.rows + 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sort.lmai").write_text(SCRIPT)
        with open(folder / "rows.jsonl", "w") as rows:
            rows.writelines(json.dumps({"ticket": ticket(number)}) + "\n" for number in numbers)
        seconds, memory = measure(folder, options.concurrency, options.latency)
        with open(folder / "results.jsonl") as results:
            for number, record in zip(numbers, map(json.loads, results), strict=True):
                if (record["row"], record["value"]["ticket"]) != (number, ticket(number)):
                    sys.exit(f"row {number} has the wrong result")
    rate, ideal = options.rows / seconds, options.concurrency / options.latency
    print(f"{options.rows:,} rows in {seconds:.1f} s, each with its own reply")
    print(f"{rate:.0f} rows/s: {rate / ideal:.1%} of the ideal {ideal:.0f} (target {TARGET:.0%})")
    sizes = [f"{memory[len(memory) * part // 100]:.1f} at {part}%" for part in (20, 50, 90)]
    print(f"resident MB: {', '.join(sizes)}, {max(memory):.1f} at most")
    sys.exit(rate / ideal < TARGET)


if __name__ == "__main__":
    main()
