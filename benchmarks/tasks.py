"""How tasks overlap, what a switch costs, and how strings and lists grow, in compiled code."""

import os
from functools import partial

from leia_runtime.program.run import RunSettings
from leiac.compiler import compile_source
from leiac.project.programs import Runnable
from leiac.run.runner import run
from leiac.source import SourceFile
from measure import Cost, Options, best, print_table, timed
from provider import LATENCY, start_provider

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
    ("Tasks, each a model call of 200 ms", MODEL_CALLS, 10),
    ("Tasks alive at once", WAITING_TASKS, 1_000),
    ("Values through `make(chan)`", CHANNEL.replace("CAPACITY", "0"), 10_000),
    ("Values through `make(chan, 100)`", CHANNEL.replace("CAPACITY", "100"), 10_000),
    ("Values from a coroutine", COROUTINE, 10_000),
    ("`..` in a loop", CONCATENATION, 100_000),
    ("`append` in a loop", APPENDING, 100_000),
]


def run_compiled(source: str, size: int) -> Cost:
    compiled = compile_source(SourceFile("benchmark.leia", source.replace("SIZE", str(size))))
    namespace = {"__name__": "benchmark"}
    exec(compiled.python, namespace)
    script = Runnable(namespace["__leia__"].program, namespace["main"])

    def run_well() -> None:
        if failure := run(script, RunSettings()).failure:
            raise failure.error

    return timed(run_well)


def report(options: Options) -> None:
    rows = []
    with start_provider(lambda body: "Hello.", LATENCY) as server:
        os.environ.update(server.environment)
        run_compiled(MODEL_CALLS, 1)  # The first call imports httpx.
        for name, source, usual in CASES:
            size = options.size(usual)
            few, many = (
                best(options.runs(3), partial(run_compiled, source, count)).wall
                for count in (size, size * 10)
            )
            rows.append([name, f"{size:,}", f"{few:.3f}", f"{many:.3f}", f"{many / few:.1f}x"])
    print_table(["Job", "Size", "Wall s", "At ten times", "Growth"], rows)
