"""An application's Deadline ends a script's waits. A `time` budget limits only model work."""

import threading

import pytest

from leia_runtime import Deadline

WAITS = [
    "time.sleep(3600)",
    "<-time.after(3600)",
    "time.sleep(context.background(), 3600)",
    "coroutine.wrap(func() { time.sleep(3600) })()",
    "done := make(chan)\ngo func() { defer close(done)\npcall(time.sleep, 3600) }()\n<-done",
]


@pytest.mark.parametrize("wait", WAITS)
def test_a_deadline_ends_a_wait(leia_error, wait):
    with Deadline(0.02):
        assert "deadline exceeded" in leia_error(wait)


@pytest.mark.parametrize(
    "wait", ["<-done", "for _ := range done {}", "select { case <-done: }", "running.wait()"]
)
def test_what_a_deadline_may_have_ended_is_no_success(leia_error, wait):
    setup = "done, running := make(chan), sync.waitgroup()\nclose(done);\n"
    with Deadline(0):
        assert "deadline exceeded" in leia_error(setup + wait)


def test_a_semaphore_can_be_released_after_the_deadline(leia):
    with Deadline(0):
        assert leia("slots := make(chan, 1)\nslots <- 1\nprint(<-slots)") == "1\n"


def test_a_cancellation_ends_a_wait(leia_error):
    with Deadline() as cancellation:
        threading.Timer(0.02, cancellation.cancel, ["the user left"]).start()
        assert "the user left" in leia_error("time.sleep(3600)")


def test_a_time_budget_lets_a_sleep_finish(leia):
    assert leia("""
        llm.with_budget({time: 0}, func() {
            time.sleep(0.001)
            reply, err := llm.turn({user: "q", replay: {mode: "fixture_replay", response: "ok"}})
            value, err := llm.dispatch({tool: "t"}, [])
            print(reply.text, err.kind)
        })
    """) == "ok\tdeadline\n"
