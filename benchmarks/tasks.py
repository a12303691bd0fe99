"""How tasks overlap, what a switch costs, and whether building a string or list scales.

    python benchmarks/tasks.py

Each figure is the best of three runs of compiled code, timed inside the process.
"""

import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from leia_runtime.script import call_deeply
from leiac.compiler import compile_source
from leiac.source import SourceFile
from model_server import ModelServer

MODEL_CALLS = """
answers := make(chan)
for i := 0; i < SIZE; i++ {
    go func() { reply, err := llm.turn({user: "hello"}); answers <- err == nil }()
}
for i := 0; i < SIZE; i++ { assert(<-answers) }
"""
WAITING_TASKS = """
start, done := make(chan), make(chan)
for i := 0; i < SIZE; i++ { go func() { <-start; done <- true }() }
close(start)
for i := 0; i < SIZE; i++ { <-done }
"""
CHANNEL = """
numbers := make(chan, CAPACITY)
go func() { for i := 0; i < SIZE; i++ { numbers <- i }; close(numbers) }()
for number := range numbers {}
"""
COROUTINE = """
numbers := coroutine.wrap(func() { for i := 0; i < SIZE; i++ { coroutine.yield(i) } })
for number := range numbers {}
"""
CONCATENATION = """
text := ""
for i := 0; i < SIZE; i++ { text = text .. "word " }
assert(#text == 5 * SIZE)
"""
APPENDING = """
items := []
for i := 0; i < SIZE; i++ { append(items, i) }
assert(#items == SIZE)
"""

CASES = [
    ("tasks, each a model call of 200 ms", MODEL_CALLS, (1, 100)),
    ("`..` in a loop", CONCATENATION, (100_000, 1_000_000)),
    ("`append` in a loop", APPENDING, (100_000, 1_000_000)),
    ("tasks alive at once", WAITING_TASKS, (1_000, 10_000)),
    ("values through make(chan)", CHANNEL.replace("CAPACITY", "0"), (100_000,)),
    ("values through make(chan, 100)", CHANNEL.replace("CAPACITY", "100"), (100_000,)),
    ("values from a coroutine", COROUTINE, (100_000,)),
]


def seconds_to_run(source: str) -> float:
    python = compile_source(SourceFile("benchmark.leia", source)).python
    namespace = {"__name__": "benchmark"}
    started = time.perf_counter()
    exec(python, namespace)
    call_deeply(namespace["main"])
    return time.perf_counter() - started


def main() -> None:
    with ModelServer(respond=lambda body: "Hello.", delay=0.2) as server:
        os.environ.update(server.environment)
        for name, source, sizes in CASES:
            for size in sizes:
                best = min(seconds_to_run(source.replace("SIZE", str(size))) for _ in range(3))
                print(f"{size:>9,} {name:<36} {best:7.3f} s", flush=True)


if __name__ == "__main__":
    main()
