"""The order that a replay demands of calls from Python, however they are made."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from itertools import permutations

import pytest

from asking import echo
from leia_runtime import (
    Host,
    ModelError,
    Replay,
    ReplayError,
    Result,
    ScriptedProvider,
    ToolCall,
    define_agent,
)

agent = define_agent(name="a")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.records.json"


def invoked(texts):
    return [agent.invoke(text) for text in texts]


def streamed(texts):
    return ["".join(agent.stream(text)) for text in texts]


def awaited(texts):
    async def run():
        return [await agent.ainvoke(text) for text in texts]

    return asyncio.run(run())


def streamed_under_asyncio(texts):
    async def run():
        return ["".join([piece async for piece in agent.astream(text)]) for text in texts]

    return asyncio.run(run())


def on_another_thread(texts):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, invoked, texts).result()


def invoked_and_then_streamed(texts):
    return [(streamed if "ship" in text else invoked)([text])[0] for text in texts]


@pytest.mark.parametrize("bystander", [False, True])
@pytest.mark.parametrize(
    "recorded, changed",
    [("charge ship", "ship charge"), ("poll ship poll", "poll poll ship")],
)
@pytest.mark.parametrize(
    "calls",
    [
        invoked,
        streamed,
        awaited,
        streamed_under_asyncio,
        on_another_thread,
        invoked_and_then_streamed,
    ],
)
def test_calls_that_follow_one_another_keep_their_order(path, calls, recorded, changed, bystander):
    with Host(provider=ScriptedProvider(*"123"), record=path):
        live = calls(recorded.split())
    assert "Task" not in path.read_text()
    with Host(replay=path):
        assert calls(recorded.split()) == live

    over = threading.Event()
    with pytest.raises(ReplayError, match="mismatch"), Host(replay=path), suppress(ModelError):
        if bystander:
            threading.Thread(target=over.wait, daemon=True).start()
        calls(changed.split())
    over.set()


def test_awaited_calls_keep_the_order_of_a_recording_made_by_plain_ones(path):
    with Host(provider=echo(), record=path):
        invoked(["charge", "ship"])
    with pytest.raises(ModelError, match="mismatch at turn 0"), Host(replay=path):
        awaited(["ship", "charge"])


def test_an_async_tools_calls_keep_their_place_among_its_agents(path):
    def run(before, within):
        async def look() -> str:
            """Ask another agent."""
            for text in within:
                await agent.ainvoke(text)
            return "seen"

        invoked(before)
        return agent.with_options(tools=[look]).invoke("go")

    with Host(provider=ScriptedProvider("1", ScriptedProvider.call("look"), "2", "3"), record=path):
        run(["a"], ["b"])
    assert "Task" not in path.read_text()
    with pytest.raises(ModelError, match="mismatch"), Host(replay=path):
        run(["b"], ["a"])


def gathered(jobs):
    async def job(texts):
        return [await agent.ainvoke(text) for text in texts]

    async def run():
        return await asyncio.gather(*map(job, jobs))

    return asyncio.run(run())


def in_a_pool(jobs):
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(copy_context().run, invoked, texts) for texts in jobs]
    return [future.result() for future in futures]


@pytest.mark.parametrize("together", [gathered, in_a_pool])
def test_concurrent_jobs_arrive_in_any_order_but_each_keeps_its_own(path, together):
    jobs = [[f"{name}1", "same", f"{name}2"] for name in "abc"]
    with Host(provider=echo(), record=path):
        invoked(["first"]), together(jobs), invoked(["last"])
    assert len({entry.get("Task") for entry in json.loads(path.read_text())}) == 4
    for order in permutations(jobs):
        with Host(replay=path):
            invoked(["first"])
            assert together(order) == [[text.upper() for text in job] for job in order]
            invoked(["last"])
    with pytest.raises(ReplayError, match="mismatch"), Host(replay=path), suppress(ModelError):
        invoked(["first"]), together([jobs[0][::-1], *jobs[1:]])


def test_the_main_thread_may_overtake_a_pool(path):
    with Host(provider=echo(), record=path):
        in_a_pool([["a"], ["b"]]), invoked(["main"])
    with Host(replay=path):
        invoked(["main"]), in_a_pool([["b"], ["a"]])


def test_workers_may_share_out_their_jobs_anew(path):
    with Host(provider=echo(), record=path):
        on_another_thread(["b", "d"]), on_another_thread(["a", "c"])
    with Host(replay=path):
        assert on_another_thread("abcd") == list("ABCD")


def test_a_call_may_overtake_a_stream_that_is_being_read(path):
    def run(overtakes):
        gate, waited = threading.Event(), threading.Event()

        def wait() -> str:
            """Wait for the reader."""
            gate.wait()
            return "done"

        def hear(event):
            if event["type"] == "turn_end" and event["step"] == 1:
                waited.set()

        with Host(trace=hear):
            stream = agent.with_options(tools=[wait]).stream("go")
            next(stream)
            if not overtakes:
                gate.set(), waited.wait()
            aside = agent.invoke("aside")
            gate.set()
            return aside, "".join(stream), agent.invoke("after")

    def reply(request):
        if request.messages[-1].text != "go":
            return "fine"
        return Result(text="Wait.", calls=[ToolCall("1", "wait", {})])

    for recorded, replayed in permutations([True, False]):
        with Host(provider=ScriptedProvider(otherwise=reply), record=path):
            live = run(recorded)
        with Host(replay=path):
            assert run(replayed) == live


def test_an_asyncio_task_keeps_its_order_from_one_host_to_the_next(path):
    async def run(texts, replay):
        for text in texts:
            with Host(replay=replay):
                await agent.ainvoke(text)

    with Host(provider=echo(), record=path):
        invoked("ab")
    asyncio.run(run("ab", Replay(path)))
    with pytest.raises(ModelError, match="mismatch at turn 0"):
        asyncio.run(run("ba", Replay(path)))
