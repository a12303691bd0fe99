"""How `leiac evaluate` scales with the number of replayed cases, and with `--parallel`.

    python benchmarks/evaluate.py [--latency 0.5]

Each time is a whole process's, from its start to its exit.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from model_server import ModelServer

SETUP = """\
triage := agent {
    name: "triage"
    params: ["ticket"]
    instructions: "Label the ticket as billing, bug or other."
    output: {ticket: "text", label: "billing"}
}
"""
CASE = """
evaluate "ticket NUMBER" {
    result, err := triage("Ticket NUMBER: I was charged twice.")
    assert(err == nil && result.value.ticket == "Ticket NUMBER")
    eval.metric("right", result.value.label == "billing")
}
"""
MOST_GROWTH = 12
LEAST_SPEEDUP = 7
WORKERS, LIVE_CASES = 8, 64


def answer(body: dict) -> str:
    ticket = body["messages"][-1]["content"].partition(":")[0]
    return json.dumps({"ticket": ticket, "label": "billing"})


class Suite:
    def __init__(self, folder: Path, cases: int, server: ModelServer) -> None:
        self.folder, self.cases = folder, cases
        self.environment = os.environ | server.environment
        self.environment["XDG_CACHE_HOME"] = str(folder / "cache")
        folder.mkdir()
        blocks = (CASE.replace("NUMBER", str(number)) for number in range(cases))
        (folder / "suite.leia").write_text(SETUP + "".join(blocks))

    def seconds(self, *flags: str, cold: bool = False) -> float:
        if cold:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
        command = [sys.executable, "-m", "leiac", "evaluate", *flags, "suite.leia"]
        started = time.monotonic()
        printed = subprocess.check_output(command, cwd=self.folder, env=self.environment)
        seconds = time.monotonic() - started
        report = json.loads(printed)
        if not report["summary"]["cases_passed"] == report["llm"]["turns"] == self.cases:
            sys.exit("not every case ran and passed")
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0.5)
    latency = parser.parse_args().latency
    growths = []
    with tempfile.TemporaryDirectory() as name, ModelServer(respond=answer) as server:
        suites = [Suite(Path(name, str(cases)), cases, server) for cases in (100, 1000)]
        for suite in suites:
            suite.seconds("--record", "turns.json")
        for cold, label in (True, "with compiling"), (False, "from the cache"):
            few, many = (
                min(suite.seconds("--replay", "turns.json", cold=cold) for _ in range(3))
                for suite in suites
            )
            growths.append(many / few)
            print(
                f"replayed, {label}: 100 cases {few:.2f} s, 1,000 {many:.2f} s, {many / few:.1f}x"
            )

        live = Suite(Path(name, "live"), LIVE_CASES, server)
        live.seconds()
        server.delay = latency
        serial, parallel = live.seconds(), live.seconds("--parallel", str(WORKERS))
    speedup = serial / parallel
    print(f"{LIVE_CASES} live cases at {latency} s a call: serial {serial:.2f} s, ", end="")
    print(f"--parallel {WORKERS} {parallel:.2f} s, {speedup:.1f}x")
    sys.exit(max(growths) > MOST_GROWTH or speedup < LEAST_SPEEDUP)


if __name__ == "__main__":
    main()
