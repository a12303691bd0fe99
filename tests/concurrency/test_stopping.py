"""A run that ends while its tasks are waking leaves the process fit for the next one."""

import subprocess
import sys

import pytest

RUNS = """
import gc, time
from leia_runtime.program.run import RunSettings
from leiac.compiler import compile_source
from leiac.project.programs import Runnable
from leiac.run.runner import run
from leiac.source import SourceFile

python = compile_source(SourceFile("tasks.leia", '''
start, done := make(chan), make(chan)
for i := 0; i < 400; i++ { go func() { <-start; done <- 1 }() }
close(start)
total := 0
for i := 0; i < 400; i++ { total += <-done }
print(total)
''')).python
SETUP
for _ in range(10):
    module = {"__name__": "tasks"}
    exec(python, module)
    print(run(Runnable(module["__leia__"].program, module["main"]), RunSettings()).output, end="")
"""
SETUPS = {
    "tasks wake while the run is stopping them": (
        "from leiac.run import leftovers; working = leftovers.working_thread\n"
        "leftovers.working_thread = lambda thread: time.sleep(0) or working(thread)"
    ),
    "each collection lets another thread in": (
        "gc.set_threshold(20); gc.callbacks.append(lambda *_: time.sleep(0))"
    ),
}


@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
def test_later_runs_do_not_hang(setup):
    words = [sys.executable, "-c", RUNS.replace("SETUP", setup)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("400\n" * 10, "")
