import asyncio
import threading
import time

import pytest

from conversations import call, rows
from leia_runtime import (
    ApprovalPending,
    Deadline,
    FileStore,
    Host,
    ModelError,
    ScriptedProvider,
    ToolCall,
    ToolResult,
    define_agent,
    python_tool,
)

PATIENCE = 20  # Seconds after which a test that would hang fails.


def agent_with(*tools, **options):
    return define_agent(name="a").with_options(tools=tools, **{"parallel_tools": True} | options)


def calls(tool, *numbers):
    return [call(tool, n=n) for n in numbers]


def results(request):
    return [each.error or each.value for each in request.messages if each.role == "tool"]


def noting(ran, **settings):
    def note(n: int) -> int:
        ran.append(n)
        return n

    return python_tool(note, **settings)


def test_calls_overlap_and_their_results_keep_their_order(model):
    ended = [threading.Event() for _ in range(5)]
    ended[4].set()

    def work(n: int) -> int:
        assert ended[n + 1].wait(PATIENCE)
        return n

    provider, events = model(calls("work", 0, 1, 2, 3), "Done"), []
    for event in agent_with(work).events("q"):
        events.append(event)
        if type(event) is ToolResult:
            ended[event.value].set()
    assert results(provider.requests[1]) == [0, 1, 2, 3]
    assert [each.args["n"] for each in events if type(each) is ToolCall] == [0, 1, 2, 3]
    assert [each.value for each in events if type(each) is ToolResult] == [3, 2, 1, 0]
    traced = [each["type"] for each in provider.events if each["type"].startswith("tool")]
    assert sorted(traced) == ["tool_call"] * 4 + ["tool_result"] * 4


def test_async_tools_overlap_on_the_callers_loop(model):
    together = asyncio.Barrier(3)

    async def work(n: int) -> int:
        await asyncio.wait_for(together.wait(), PATIENCE)
        return n

    provider = model(calls("work", 1, 2, 3), "Done")
    asyncio.run(agent_with(work).ainvoke("q"))
    assert results(provider.requests[1]) == [1, 2, 3]


def test_leia_tools_can_wait_for_each_other(leia, model):
    model([call("take"), call("give")], "Done")
    printed = leia("""
        ch := make(chan)
        take := llm.tool("take", func() { time.sleep(0.01); return <-ch })
        give := llm.tool("give", func() { time.sleep(0.15); ch <- "gift"; return "given" })
        a := agent { name: "a", tools: [take, give], parallel_tools: true }
        history := a("q").history
        print(history[3].value, history[5].value)
        _, err := llm.run_agent({user: "q", parallel_tools: "yes"})
        print(err.message)
    """)
    assert rows(printed) == [
        "gift given",
        "parallel_tools is true, false, or the most calls to run at once",
    ]


def test_a_number_bounds_the_overlap(model):
    together, running, seen = threading.Barrier(2, timeout=PATIENCE), set(), []

    def work(n: int) -> int:
        running.add(n)
        together.wait()
        seen.append(len(running))
        running.remove(n)
        return n

    provider = model(calls("work", *range(6)), "Done")
    agent_with(work, parallel_tools=2).invoke("q")
    assert (max(seen), results(provider.requests[1])) == (2, [*range(6)])


def test_a_call_that_needs_approval_holds_those_behind_it(model):
    provider, ran = model(calls("note", 1, 2, 3, 4, 5), "Done"), []
    agent = agent_with(noting(ran, approve=lambda call: call["args"]["n"] == 3))
    with pytest.raises(ApprovalPending) as paused:
        agent.invoke("q")
    assert sorted(ran) == [1, 2]
    agent.resume(ApprovalPending.from_json(paused.value.to_json()), True)
    assert sorted(ran) == results(provider.requests[1]) == [1, 2, 3, 4, 5]


def test_delegates_that_pause_together_are_approved_in_turn_and_repeat_nothing(model, tmp_path):
    def reply(request):
        question, answered = request.messages[0].text, len(results(request))
        if question == "q":
            asked = [call("clerk", task="1"), call("note", n=0), call("clerk", task="2")]
            return "Done" if answered else asked
        return f"paid {question}" if answered else calls("note", int(question), -int(question))

    provider, ran, store = model(otherwise=reply), [], FileStore(tmp_path)
    note = noting(ran, approve=lambda call: call["args"]["n"] < 0)
    clerk = define_agent(name="clerk", params=["task"]).with_options(tools=[note], store=store)
    agent = agent_with(clerk, note, store=store)
    with pytest.raises(ApprovalPending) as first:
        agent.invoke("q")
    assert (sorted(ran), first.value.arguments) == ([0, 1, 2], {"n": -1})
    with pytest.raises(ApprovalPending) as second:
        agent.resume(first.value.token, True)
    assert agent.resume(second.value.token, True) == "Done"
    assert (ran[3:], len(provider.requests)) == ([-1, -2], 6)
    assert results(provider.requests[-1]) == [0, "paid 1", "paid 2"]
    assert not [*tmp_path.glob("*.json")]


def test_calls_beside_a_fatal_one_finish_and_no_more_start(model):
    failed, ran = threading.Event(), []

    def work(n: int) -> int:
        if n == 1:
            raise ModelError("fraud", "blocked")
        assert failed.wait(PATIENCE)
        time.sleep(0.05)
        ran.append(n)
        return n

    model(calls("work", 1, 2, 3))
    with (
        Host(trace=lambda event: event["type"] == "tool_fatal" and failed.set()),
        pytest.raises(ModelError, match="blocked") as raised,
    ):
        agent_with(work, parallel_tools=2).invoke("q")
    failure, result = [each for each in raised.value.history if each["role"] == "tool"]
    assert (ran, "interrupted" in failure["error"], result["value"]) == ([2], True, 2)


def test_a_budget_refuses_the_last_calls_and_a_retry_is_free(model):
    ran = []

    def flaky(n: int) -> int:
        ran.append(n)
        if ran.count(n) == 1:
            raise OSError("again")
        return n

    model(calls("flaky", 1, 2, 3, 4))
    with pytest.raises(ModelError, match="budget exceeded: calls"):
        agent_with(flaky, budget={"calls": 2}, max_tool_retries=1).invoke("q")
    assert sorted(ran) == [1, 1, 2, 2]


def test_a_cancellation_ends_every_call(module, model):
    started, cancellation = threading.Barrier(2, timeout=PATIENCE), Deadline()

    async def wait() -> None:
        await asyncio.to_thread(started.wait)
        await asyncio.sleep(PATIENCE * 10)

    def cancel() -> None:
        started.wait()
        cancellation.cancel()

    nap = module('nap := tool { name: "nap", fn: func() { time.sleep(200) } }')["nap"]
    provider = model([call("nap"), call("wait"), call("cancel")], "Never")
    with pytest.raises(ModelError, match="cancelled"), cancellation:
        agent_with(nap, wait, cancel).invoke("q")
    assert len(provider.requests) == 1


def test_a_recording_replays_in_any_order_of_arrival(tmp_path):
    def run(order):
        turns = {n: threading.Event() for n in (*order, None)}
        turns[order[0]].set()

        def ask(n: int) -> str:
            assert turns[n].wait(PATIENCE)
            answer = define_agent(name="same").invoke("The same question")
            turns[(*order, None)[order.index(n) + 1]].set()
            return answer

        return [each["value"] for each in agent_with(ask).run("q").history if "value" in each]

    path = tmp_path / "run.json"
    with Host(provider=ScriptedProvider(calls("ask", 1, 2, 3), "a", "b", "c", "Done"), record=path):
        assert run((2, 3, 1)) == ["c", "a", "b"]
    for order in ((1, 2, 3), (3, 2, 1)):
        with Host(replay=path):
            assert run(order) == ["c", "a", "b"]
