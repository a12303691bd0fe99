"""The history of a pause and of a failure, and the ways of calling after a decision."""

import asyncio
import json

import pytest

from conversations import call
from leia_runtime import ApprovalPending, ModelError, ProviderError, define_agent

DOWN = ProviderError("network", "down")


@pytest.fixture
def paid():
    return []


@pytest.fixture
def clerk(paid):
    def pay(sum: int) -> str:
        paid.append(sum)
        if sum == 7:
            raise ModelError("ledger", "closed")
        return f"paid {sum}"

    agent = define_agent(name="clerk", params=["task"], instructions="Be brief.")
    return agent.with_options(tools=[pay], approve_when=lambda call: call["args"]["sum"] > 10)


def raised(kind, function, *arguments):
    with pytest.raises(kind) as caught:
        function(*arguments)
    return caught.value


def saved(history):
    return json.loads(json.dumps(history))


def said(request):
    return [m.text or m.error or m.value or m.tool_call.tool for m in request.messages]


def test_every_way_of_calling_goes_on_after_a_decision(clerk, model, paid):
    async def read(agent):
        return "".join([piece async for piece in agent.astream()])

    ways = [
        *(lambda agent: agent.invoke(), lambda agent: agent.run().history[-1]["text"]),
        *(lambda agent: "".join(agent.stream()), lambda agent: agent()[0].text),
        lambda agent: asyncio.run(agent.ainvoke()),
        lambda agent: asyncio.run(agent.arun()).value,
        lambda agent: asyncio.run(read(agent)),
        lambda agent: agent.with_options(max_tokens=5).invoke(),
    ]
    model(*[call("pay", sum=20), "Paid."] * len(ways))
    for way in ways:
        decided = clerk.after(raised(ApprovalPending, clerk.invoke, "Pay."), True)
        raised(TypeError, decided.invoke, "Pay.")
        assert way(decided) == "Paid."
    assert paid == [20] * len(ways)


def test_the_history_of_a_pause_goes_on_with_no_decision(clerk, model, paid):
    provider = model([call("pay", sum=n) for n in (1, 20, 2)], "Fine.")
    pause = raised(ApprovalPending, clerk.invoke, "Pay.")
    assert ApprovalPending.from_json(pause.to_json()).history == pause.history
    assert clerk.with_options(history=saved(pause.history)).invoke("Never mind.") == "Fine."
    assert said(provider.requests[-1]) == [
        *("Be brief.", "Pay.", "pay", "paid 1", "pay"),
        *("the call was not run, since it has not been approved", "Never mind."),
    ]
    assert paid == [1]


def test_the_same_call_with_a_failures_history_carries_on(clerk, model, paid):
    provider = model(DOWN, call("pay", sum=1), DOWN, "Paid.", "Again?", "Hello.")
    clerk, history = clerk.with_options(force_tool="pay"), []
    for _ in range(2):
        failure = raised(ProviderError, clerk.with_options(history=history).invoke, "Pay.")
        history = saved(failure.history)
    run = clerk.with_options(history=history).run("Pay.")
    assert said(provider.requests[-1]) == ["Be brief.", "Pay.", "pay", "paid 1"]
    assert [request.force_tool for request in provider.requests] == ["pay", "pay", "", ""]
    assert (paid, "unfinished" in json.dumps(run.history)) == ([1], False)

    clerk.with_options(history=run.history).invoke("Pay.")
    assert said(provider.requests[-1])[-2:] == ["Paid.", "Pay."]
    run = clerk.with_options(history=history).run("Hello.")
    assert said(provider.requests[-1])[-2:] == ["paid 1", "Hello."]
    assert "unfinished" not in json.dumps(run.history)


def test_a_call_that_ended_the_run_has_a_result_in_the_history(clerk, model):
    model(call("pay", sum=7))
    assert "may or may not" in raised(ModelError, clerk.invoke, "Pay.").history[-1]["error"]
