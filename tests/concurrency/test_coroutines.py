import gc
import threading
from contextlib import contextmanager

from leia_runtime import coroutine, os
from leia_runtime.application.host import Host
from leia_runtime.program.program import Program
from leia_runtime.tasks.waiting import stop_tasks
from leiac.interpret import interpret
from leiac.source import SourceFile


@contextmanager
def no_thread_left():
    before = set(threading.enumerate())
    yield
    gc.collect()
    started = set(threading.enumerate()) - before
    for thread in started:
        thread.join(10)
    assert not any(thread.is_alive() for thread in started)


def test_values_pass_both_ways_through_pcall(leia):
    assert leia("""
        co := coroutine.create(func(a, b) {
            ok, got := pcall(coroutine.yield, a + b, nil)
            return got, coroutine.isyieldable()
        })
        print(coroutine.resume(co, 1, 2))
        print(coroutine.resume(co, "back"))
        print(coroutine.status(co), coroutine.resume(co))
    """) == "true\t3\tnil\ntrue\tback\ttrue\ndead\tfalse\tcannot resume dead coroutine\n"


def test_a_coroutine_that_resumes_another_is_normal(leia):
    assert leia("""
        outer := nil
        outer = coroutine.create(func() {
            coroutine.wrap(func() { print(coroutine.status(outer), coroutine.resume(outer)) })()
            print(coroutine.status(outer))
        })
        coroutine.resume(outer)
    """) == "normal\tfalse\tcannot resume non-suspended coroutine\nrunning\n"


def test_failures_reach_the_resumer(leia_error):
    assert leia_error('coroutine.wrap(func() { error("inside") })()') == "inside"
    assert "outside a coroutine" in leia_error("coroutine.yield()")


def test_endless_recursion_is_an_error(leia):
    assert leia("""
        func dive(n) { return dive(n + 1) + 1 }
        print(coroutine.resume(coroutine.create(dive), 0))
    """) == "false\tcall depth limit exceeded\n"


def test_an_abandoned_coroutine_ends_its_thread_and_runs_no_more(leia):
    with no_thread_left():
        printed = leia("""
            func peek() {
                numbers := coroutine.wrap(func() {
                    defer print("deferred")
                    pcall(coroutine.yield, 1)
                    print("resumed")
                })
                return numbers()
            }
            total := 0
            for i := 0; i < 50; i++ { total += peek() }
            print(total)
        """)
    assert printed == "50\n"


def test_a_finished_program_can_be_rid_of_its_threads():
    program = Program()
    source = """
        kept := coroutine.wrap(func() { coroutine.yield() })
        kept()
        go func() { <-make(chan) }()
        go func() { for { pcall(time.sleep, 0.001) } }()
        go coroutine.wrap(func() { time.sleep(60) })()
    """
    with no_thread_left():
        interpret(SourceFile("test.leia", source), program)
        stop_tasks(program)


def test_a_coroutine_is_under_the_host_of_whoever_resumes_it(monkeypatch):
    monkeypatch.setenv("SHADE", "teal")

    def watch(*_):
        while True:
            coroutine["yield"](os.getenv("SHADE"))

    look = coroutine.wrap(watch)
    for _ in range(2):
        with Host(environment=[]):
            assert look() == (None,)
        assert look() == ("teal",)
