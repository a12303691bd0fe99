"""A task or coroutine that nothing can wake gives up its thread, and no other does."""

import threading
import time

import pytest

from leia_runtime import first, go, make_channel, receive, send
from leia_runtime.tasks import reaper
from leia_runtime.tasks.reachability import IS_POSSIBLE
from leiac.source import SourceFile
from support import run_interpreted

pytestmark = pytest.mark.skipif(not IS_POSSIBLE, reason="this Python's counts are not exact")

LOST = {
    "first answer wins": """
        c := make(chan)
        for _, n := range [1, 2] { go func() { answer := {n: n}; c <- answer }() }
        return (<-c).n > 0
    """,
    "channel as an argument": """
        c := make(chan)
        for i := 0; i < 2; i++ { go func(out) { out <- true }(c) }
        return <-c
    """,
    "producer": """
        c := make(chan)
        go func() { defer close(c); defer print("deferred"); for { c <- true } }()
        return <-c
    """,
    "consumer": """
        c := make(chan)
        go func() { for v := range c {}; print("closed") }()
        c <- 1
        return true
    """,
    "workers and their closer": """
        state := {out: make(chan), running: sync.waitgroup()}
        for i := 0; i < 2; i++ {
            state.running.add(1)
            go func() { state.out <- true; state.running.done() }()
        }
        go func() { state.running.wait(); close(state.out) }()
        return <-state.out
    """,
    "group": """
        c, group := make(chan), sync.group()
        for i := 0; i < 2; i++ { group.start(func() { c <- true }) }
        return <-c
    """,
    "select": """
        a, b := make(chan), make(chan)
        go func() { select { case <-a: print("a") case b <- 1: print("b") } }()
        return true
    """,
    "coroutine that reaches itself": """
        co := nil
        co = coroutine.create(func() { coroutine.yield(coroutine.status(co)); print("resumed") })
        ok, status := coroutine.resume(co)
        return ok
    """,
}


def function_of(engine, body):
    return first(engine(SourceFile("test.leia", f"return func(pause) {{ {body} }}")))


def after_sweeps(*_):
    """Returns once the reaper has examined every thread that is blocked by now."""
    before = set(threading.enumerate())
    go(receive, make_channel())
    assert all_end(set(threading.enumerate()) - before)
    return ()


def all_end(threads):
    limit = time.monotonic() + 60
    for thread in threads:
        if getattr(thread, "_target", None) is not reaper._sweep_while_needed:
            thread.join(max(0, limit - time.monotonic()))
            if thread.is_alive():
                return False
    return True


@pytest.mark.parametrize("body", LOST.values(), ids=LOST)
def test_threads_do_not_pile_up(engine, body, capsys):
    if engine is run_interpreted and ("wait()" in body or "select" in body):
        pytest.skip("the interpreter passes these in a tuple that cannot be seen")
    call = function_of(engine, body)
    before = set(threading.enumerate())
    assert all(call() for _ in range(20))
    assert all_end(set(threading.enumerate()) - before)
    assert capsys.readouterr() == ("", "")


START = """
    func start() {
        c := make(chan)
        go func() { for i := 1; i <= 2; i++ { c <- i }; close(c) }()
        return c
    }
"""
KEPT = {
    "in a variable": START + "c := start(); pause(); return <-c + <-c",
    "in a table": START + "t := [{c: start()}]; pause(); return <-t[1].c + <-t[1].c",
    "by a loop alone": START + "n := 0; for v := range start() { pause(); n += v }; return n",
    "as an argument under way": START + "return (func(c) { return <-c + <-c })(start(), pause())",
    "by a deferred call": START
    + """
        n := 0
        run := func() { defer func(c) { n = <-c + <-c }(start()); pause() }
        run()
        return n
    """,
    "by a task that can be woken": START
    + """
        gate := make(chan)
        go func(c) { <-gate; gate <- (<-c + <-c) }(start())
        pause(); gate <- true
        return <-gate
    """,
    "in a channel's buffer": START
    + """
        box := make(chan, 1)
        box <- start()
        pause(); c := <-box
        return <-c + <-c
    """,
    "by the task's own function": """
        func make_peer() {
            c := make(chan)
            peer := func(sends) { if sends { c <- 3 } else { return <-c } }
            go peer(true)
            return peer
        }
        return (func(peer) { return peer(false) })(make_peer(), pause())
    """,
    "by a suspended coroutine": START
    + """
        step := nil
        step = coroutine.wrap(func() {
            c := start()
            coroutine.yield(step)
            return <-c + <-c
        })
        step(); pause()
        return step()
    """,
}


@pytest.mark.parametrize("body", KEPT.values(), ids=KEPT)
def test_a_task_whose_channel_is_still_held_goes_on(engine, body):
    call = function_of(engine, body)
    assert first(call(after_sweeps)) == 3


def test_python_may_hold_the_channel(engine):
    channel = first(function_of(engine, "c := make(chan); go func() { c <- <-c }(); return c")())
    after_sweeps()
    send(channel, "echo")
    assert receive(channel) == "echo"


def test_a_deadlock_still_lists_a_task_that_was_ended(leia_error):
    message = leia_error("go func() { make(chan) <- 1 }(); time.sleep(0.5); <-make(chan)")
    assert message.endswith("a task waits to send")
