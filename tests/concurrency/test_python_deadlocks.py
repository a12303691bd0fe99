"""A function that Python calls fails on a deadlock that can be proven, and otherwise waits."""

import threading
from queue import SimpleQueue

import pytest

from emitted import imported
from leia_runtime import pcall
from leia_runtime.tasks.reachability import IS_POSSIBLE

pytestmark = pytest.mark.skipif(not IS_POSSIBLE, reason="this Python's counts are not exact")

DEADLOCKS = [
    "<-make(chan)",
    "c := make(chan)\nc <- 1",
    "a, b := make(chan), make(chan)\nselect { case <-a: case b <- 1: }",
    'c := make(chan)\ngo func() { error("lost"); c <- 1 }()\n<-c',
    "c := make(chan)\ngo func() { c <- 1 }()\nfor _ := range c {}",
    "a, b := make(chan), make(chan)\ngo func() { <-a; b <- 1 }()\n<-b\na <- 1",
    "state := {c: make(chan)}\ngo func() { state.c <- 1 }()\nprint(<-state.c, <-state.c)",
    "running := sync.waitgroup()\nrunning.add(2)\ngo func() { running.done() }()\nrunning.wait()",
]


@pytest.mark.parametrize("body", DEADLOCKS)
def test_a_deadlock_is_an_error(body):
    module = imported(f"func work() {{\n{body}\n}}")
    outcomes = SimpleQueue()
    threading.Thread(target=lambda: outcomes.put(pcall(module.work)), daemon=True).start()
    assert "deadlock: every task is blocked" in outcomes.get(timeout=30)[1]


@pytest.mark.parametrize(
    "body",
    [
        "wake = func() { shared <- 1 }\n<-shared",
        "c := make(chan)\nwake = func() { c <- 1 }\n<-c",
        "c := make(chan)\ngo func() { c <- <-shared }()\nwake = func() { shared <- 1 }\n<-c",
        "ctx, stop := context.withCancel()\nwake = stop\nprint(<-ctx.done)",
    ],
)
def test_a_wait_that_another_thread_can_end_goes_on(body):
    module = imported(f"""
        shared, wake := make(chan), nil
        func work() {{\n{body}\nreturn "woken" }}
        func answer() {{ wake() }}
    """)
    threading.Timer(0.5, module.answer).start()
    assert module.work() == "woken"
