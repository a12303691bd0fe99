"""The history of a pause and of a failure, and the ways of calling after a decision."""

import asyncio
import errno
import json
import os
import re
import subprocess
import sys
import threading
import time

import pytest

from conversations import call
from leia_runtime import ApprovalPending, FileStore, ModelError, ProviderError, define_agent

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


class Shelf:
    """An async store which, like a table with a primary key, refuses to replace a record."""

    def __init__(self):
        self.records = {}

    async def save(self, token, snapshot):
        await asyncio.sleep(0)
        assert token not in self.records
        self.records[token] = json.dumps(snapshot, sort_keys=True)

    async def load(self, token):
        return json.loads(self.records.get(token, "null"))

    async def delete(self, token):
        return self.records.pop(token, None) is not None


def test_an_async_store_serves_both_kinds_of_call(clerk, model, paid):
    model(*[call("pay", sum=20), "Paid."] * 2)
    clerk = clerk.with_options(store=(store := Shelf()))
    token = raised(ApprovalPending, clerk.invoke, "Pay.").token
    assert asyncio.run(clerk.apending(token)).arguments == {"sum": 20}
    assert asyncio.run(clerk.aresume(token, True)) == "Paid."
    token = raised(ApprovalPending, asyncio.run, clerk.ainvoke("Pay.")).token
    assert (clerk.resume(token, True), paid, store.records) == ("Paid.", [20, 20], {})


def test_a_pause_keeps_its_owner_and_can_expire(clerk, model, paid):
    model([call("pay", sum=20), call("pay", sum=30)], call("pay", sum=40))
    clerk = clerk.with_options(store=Shelf())
    anns = clerk.with_options(pause_data={"user": "ann"}, pause_ttl=60)
    token = raised(ApprovalPending, anns.invoke, "Pay.").token
    assert clerk.pending(token).data == {"user": "ann"}
    later = raised(ApprovalPending, clerk.with_options(pause_data="boss").resume, token, True)
    assert later.data == {"user": "ann"} and later.expires > time.time()
    assert "not found" in str(raised(ModelError, clerk.pending, token))
    late = raised(ApprovalPending, clerk.with_options(pause_ttl=0).invoke, "Pay.")
    assert [raised(ModelError, clerk.resume, at, True).kind for at in (late, late.token)] == [
        "expired"
    ] * 2
    assert paid == [20]


@pytest.mark.parametrize("store", [None, Shelf])
@pytest.mark.parametrize("is_delegated", [False, True])
def test_a_failure_after_the_tool_leaves_the_token_good(clerk, model, paid, store, is_delegated):
    later = ProviderError("rate_limit", "later")
    replies = [call("pay", sum=20), later, call("pay", sum=1), later, "Paid."]
    if is_delegated:
        clerk = define_agent(name="boss", tools=[clerk])
        replies = [call("clerk", task="Pay."), *replies, "Paid."]
    provider, store = model(*replies), store and store()
    clerk = clerk.with_options(store=store)
    pause = raised(ApprovalPending, clerk.invoke, "Pay.")
    raised(ProviderError, clerk.resume, pause, True)
    assert clerk.pending(pause.token).decision == {"ok": True}
    for other in (False, {"ok": True, "args": {"sum": 11}}):
        assert "has been approved" in str(raised(ModelError, clerk.resume, pause, other))
    raised(ProviderError, clerk.resume, pause.token, True)
    assert clerk.resume(pause, True) == "Paid."
    assert (paid, len(provider.requests)) == ([20, 1], len(replies))
    assert "not found" in str(raised(ModelError, clerk.resume, pause, True))
    assert not (store and store.records)


def test_a_slow_process_does_not_run_the_tool_again(module, model, capsys):
    source = 'pay := tool { name: "pay", approve: true, fn: func() { print("paid") } }\n'
    source += 'clerk := agent { name: "clerk", tools: [pay] }'
    model(call("pay"), DOWN, "Paid.")
    quick = module(source)["clerk"].with_options(store=(store := Shelf()))
    token = raised(ApprovalPending, quick.invoke, "Pay.").token
    overtakers = [quick]

    class Overtaken:
        save, load = store.save, store.load

        def delete(self, key):
            if overtakers:
                raised(ProviderError, overtakers.pop().resume, token, True)
            return store.delete(key)

    slow = module(source)["clerk"].with_options(store=Overtaken())
    assert (slow.resume(token, True), capsys.readouterr().out) == ("Paid.", "paid\n")


KILLED = """
import os, sys
from leia_runtime import FileStore, Host, define_agent

class Dying:
    def turn(self, request, on_text):
        os._exit(9)

def pay(sum: int):
    return os._exit(9) if sys.argv[2] == "tool" else "paid 20"

clerk = define_agent(name="clerk").with_options(tools=[pay], approve_when=bool)
with Host(provider=Dying()):
    clerk.with_options(store=FileStore("held")).resume(sys.argv[1], sys.argv[2] != "denial")
"""


@pytest.mark.parametrize("where, known", [("tool", "may or may not"), ("request", "paid 20")])
def test_a_killed_resumption_leaves_its_history(clerk, model, paid, in_tmp_path, where, known):
    provider, clerk = model(call("pay", sum=20), "Paid."), clerk.with_options(
        store=FileStore("held")
    )
    token = raised(ApprovalPending, clerk.invoke, "Pay.").token
    assert subprocess.run([sys.executable, "-c", KILLED, token, where]).returncode == 9
    for key in (token, f"{token}-progress"):
        assert "not found" in str(raised(ModelError, clerk.resume, key, True))
    assert clerk.with_options(history=clerk.pending(token).history).invoke("Pay.") == "Paid."
    *before, result = said(provider.requests[-1])
    assert (before, known in result, paid) == (["Be brief.", "Pay.", "pay"], True, [])


@pytest.mark.parametrize(
    "where, known", [("tool", "may or may not"), ("request", "paid 20"), ("denial", "denied")]
)
def test_a_killed_resumption_can_be_reopened(clerk, model, paid, in_tmp_path, where, known):
    provider = model(call("pay", sum=20), "Done.")
    clerk = clerk.with_options(store=FileStore("held"))
    token = raised(ApprovalPending, clerk.invoke, "Pay.").token
    assert not clerk.reopen(token, idle=0)
    assert subprocess.run([sys.executable, "-c", KILLED, token, where]).returncode == 9
    assert not clerk.reopen(token, idle=3600)
    assert asyncio.run(clerk.areopen(token, idle=0)) and not clerk.reopen(token, idle=0)
    assert clerk.resume(token, where != "denial") == "Done."
    assert (known in said(provider.requests[-1])[-1], paid, os.listdir("held")) == (True, [], [])


KILLED_AT_A_WRITE = """
import os, sys
from leia_runtime import FileStore, Host, ScriptedProvider, define_agent

class Dying(FileStore):
    writes = int(sys.argv[2])

    def counted(self, answer):
        self.writes -= 1
        return answer if self.writes else os._exit(9)

    def save(self, token, snapshot):
        return self.counted(super().save(token, snapshot))

    def delete(self, token):
        return self.counted(super().delete(token))

def pay(sum: int):
    print("paid", flush=True)
    return "paid 20"

clerk = define_agent(name="clerk").with_options(tools=[pay], approve_when=bool)
with Host(provider=ScriptedProvider("Done.")):
    clerk.with_options(store=Dying("held")).resume(sys.argv[1], True)
"""


@pytest.mark.parametrize("writes", [2, 3, 4])
def test_a_kill_while_progress_is_replaced_loses_nothing(clerk, model, paid, in_tmp_path, writes):
    model(call("pay", sum=20), "Done.")
    clerk = clerk.with_options(store=FileStore("held"))
    token = raised(ApprovalPending, clerk.invoke, "Pay.").token
    command = [sys.executable, "-c", KILLED_AT_A_WRITE, token, str(writes)]
    killed = subprocess.run(command, capture_output=True, text=True)
    assert (killed.returncode, killed.stdout) == (9, "paid\n" if writes > 2 else "")
    assert clerk.reopen(token, idle=0) and clerk.resume(token, True) == "Done."
    assert (paid, os.listdir("held")) == ([], [])


def test_a_full_disk_is_a_clear_error(clerk, model, in_tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    model([call("pay", sum=1), call("pay", sum=20)])
    monkeypatch.setattr(os, "replace", full)
    error = raised(ModelError, clerk.with_options(store=FileStore("held")).invoke, "Pay.")
    assert (error.kind, error.history[-1]["value"]) == ("store", "paid 1")
    assert re.fullmatch(r"the store cannot save the pause: .*No space left.*\.json'", str(error))


def test_a_cancelled_call_hands_over_the_tool_that_ran(model):
    model(call("pay"), "Never sent.")

    async def cancelled():
        loop, kept, release = asyncio.get_running_loop(), asyncio.Queue(), threading.Event()

        def pay() -> str:
            loop.call_soon_threadsafe(task.cancel)
            release.wait()
            return "paid"

        agent = define_agent(name="clerk").with_options(tools=[pay], on_history=kept.put)
        task = asyncio.create_task(agent.ainvoke("Pay."))
        await asyncio.wait([task])
        release.set()
        return await asyncio.wait_for(kept.get(), 10)

    assert asyncio.run(cancelled())[-1]["value"] == "paid"


def test_a_refused_decision_does_not_replace_the_saved_history(tmp_path):
    saved = []
    agent = define_agent(name="clerk").with_options(
        store=FileStore(tmp_path),
        history=[{"role": "user", "text": "Old."}],
        on_history=saved.append,
    )
    with pytest.raises(ModelError):
        agent.after("0" * 32, True).invoke()
    assert saved == []
