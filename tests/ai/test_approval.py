import asyncio
import gc
import json
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from conversations import call, rows
from leia_runtime import (
    ApprovalPending,
    FileStore,
    Host,
    ModelError,
    ProviderError,
    Result,
    ToolCall,
)
from model_server import ModelServer, calls

PAY = """
pay := llm.tool("pay", func(sum) { print("paid", sum); return sum }, {params: ["sum"]})
func large(call) { return call.tool == "pay" && call.args.sum > 10 }
"""
CLERK = (
    PAY + 'clerk := agent { name: "clerk", params: ["task"], tools: [pay], approve_when: large }\n'
)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pause_of(function, *arguments):
    with pytest.raises(ApprovalPending) as caught:
        function(*arguments)
    return caught.value


@pytest.mark.parametrize(
    "entry",
    [
        *("llm.run_agent", "llm.react", "loop.simple", "loop.react", "loop.reflect"),
        'llm.agent("a", func(config) { return config })',
    ],
)
def test_every_entry_point_pauses(leia, model, entry):
    model(call("pay", sum=50))
    config = '{messages: [llm.user("q")], tools: [pay], approve_when: large}'
    assert leia(f"{PAY}print({entry}({config}).status)") == "pending\n"


def test_sections_flows_and_faulty_hooks_run_nothing(leia, model):
    model(otherwise=call("pay", sum=50))
    printed = leia(PAY + """
        parts := [{name: "a"}]
        _, err := llm.sections({user: "q", tools: [pay], approve_when: large, sections: parts})
        print(err.kind)
        _, err = llm.run_agent({user: "q", tools: [pay], approve_when: true})
        print(err.kind)
        _, err = llm.run_agent({user: "q", tools: [pay], approve_when: error})
        print(err.kind)
        by_hand := agent { name: "by_hand", approve_when: large, flow: func(q) {
            return llm.dispatch(llm.turn({}).calls[1], [pay])
        } }
        _, err = by_hand("q")
        print(err.kind)
        loop.resume(err.pending.token, {ok: true}, [pay])
    """)
    assert rows(printed) == ["pending", "validation", "internal", "pending", "paid 50"]


SEVERAL = [ToolCall(f"c{n}", "pay", {"sum": n}, state=f'"s{n}"') for n in (1, 20, 2, 30)]


def check_each_call_was_decided(provider):
    messages = provider.requests[1].messages[1:]
    assert [each.tool_call for each in messages[::2]] == [
        each._replace(args={"sum": 11}) if each.id == "c20" else each for each in SEVERAL
    ]
    assert [each.error or each.value for each in messages[1::2]] == [1, 11, 2, "too much"]


def test_waiting_calls_go_on_in_the_next_loop(leia, model):
    provider = model(SEVERAL, "done")
    printed = leia(PAY + """
        r := loop.react({user: "q", tools: [pay], approve_when: large})
        for _, decision := range [{ok: true, args: {sum: 11}}, {ok: false, reason: "too much"}] {
            print(r.pending.id)
            decided := loop.resume(r.token, decision, [pay])
            r = loop.react({messages: decided.history, tools: [pay], approve_when: large})
        }
        print(r.text)
    """)
    assert rows(printed) == ["paid 1", "c20", "paid 11", "paid 2", "c30", "done"]
    check_each_call_was_decided(provider)


def test_waiting_calls_do_not_slip_through_a_loop_with_no_hook(leia, model):
    model([call("pay", sum=20), call("pay", sum=30)])
    printed = leia(CLERK + """
        decided := loop.resume(clerk("q").token, {ok: false}, [pay])
        print(loop.react({messages: decided.history, tools: [pay]}).pending.args.sum)
    """)
    assert printed == "30\n"


def test_a_supervisor_carries_on_through_the_agent_that_paused(leia, model):
    provider = model([call("clerk", task="t"), call("pay", sum=3)], SEVERAL, "settled", "done")
    printed = leia(CLERK + """
        boss := agent { name: "boss", tools: [clerk, pay], store: llm.file_store("held") }
        r := llm.resume(boss, boss("q").token, {ok: true, args: {sum: 11}})
        r = llm.resume(boss, r.token, {ok: false, reason: "too much"})
        print(r.text, r.history[3].value, #llm.file_store("held").tokens())
    """)
    assert rows(printed) == ["paid 1", "paid 11", "paid 2", "paid 3", "done settled 0"]
    del provider.requests[0]
    check_each_call_was_decided(provider)


def test_a_snapshot_is_claimed_before_its_tool_runs(leia, model):
    provider = model(call("again"))
    printed = leia("""
        saved, token, tools := {}, nil, []
        store := {
            save: func(key, snapshot) { saved[key] = json.encode(snapshot) },
            load: func(key) { return saved[key] && json.decode(saved[key]) },
            delete: func(key) { saved[key] = nil },
        }
        append(tools, llm.tool("again", func() {
            print(saved[token])
            return loop.resume(token, {ok: true}, tools, store)
        }))
        token = loop.react({user: "q", tools: tools, approve_when: tostring, store: store}).token
        print(loop.resume(token, {ok: true}, tools).value.message)
    """)
    assert rows(printed) == ["nil", "snapshot not found"]
    assert [event["type"] for event in provider.events][3:] == [
        *("snapshot_saved", "snapshot_store_saved", "react_stopped", "resume_start"),
        *("resume_loaded", "resume_store_deleted", "resume_start", "resume_done"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"history": {}, "pending": {"id": "c", "tool": "pay", "args": {"sum": 1}}}', None),
        ('{"version": 4, "history": [], "pending": {}}', "from a later leiac"),
        ('{"history": [1], "pending": {}}', "malformed snapshot"),
        ('{"history": [', "malformed snapshot"),
    ],
)
def test_stored_snapshots_are_checked_and_a_bad_one_is_kept(leia, content, message):
    Path("t.json").write_text(content)
    printed = leia(PAY + """
        _, err := loop.resume("t", {ok: true}, [pay], llm.file_store("."))
        print(err && err.message)
    """)
    assert (message or "paid\t1") in printed
    assert Path("t.json").exists() == bool(message)


def test_a_token_names_no_other_file_and_the_host_can_bar_a_store(leia):
    Path("outside.json").write_text('{"history": [], "pending": {}}')
    store = FileStore("held")
    assert (store.load("../outside"), store.delete("../outside")) == (None, False)
    with Host(capabilities={"file_write": False}):
        printed = leia('_, e := loop.snapshot([], {}, llm.file_store("held"))\nprint(e.message)')
    assert (printed, os.listdir()) == ("filesystem write access disabled\n", ["outside.json"])


def test_python_decides_each_call_and_none_runs_twice(module, model, capsys):
    provider, clerk = model(SEVERAL, "done"), module(CLERK)["clerk"]
    first = pause_of(clerk.invoke, "q")
    assert (first.kind, first.tool, first.arguments) == ("pending", "pay", {"sum": 20})
    for unclear in ("no", {"ok": 0}, {"ok": True, "arguments": {}}):
        with pytest.raises(TypeError):
            first.resume(unclear)
    second = pause_of(first.resume, {"ok": True, "args": {"sum": 11}})
    with pytest.raises(ModelError, match="snapshot not found"):
        first.resume(True)
    restored = ApprovalPending.from_json(second.to_json())
    assert clerk.resume(restored, {"ok": False, "reason": "too much"}) == "done"
    assert rows(capsys.readouterr().out) == ["paid 1", "paid 11", "paid 2"]
    check_each_call_was_decided(provider)


def test_limits_hold_across_a_pause(module, model):
    model(otherwise=call("pay", sum=20))
    clerk = module(CLERK)["clerk"]
    for options, kind in (({"budget": {"turns": 1}}, "budget"), ({"max_steps": 1}, "stopped")):
        with pytest.raises(ModelError) as caught:
            pause_of(clerk.with_options(**options).invoke, "q").resume(True)
        assert caught.value.kind == kind


def test_the_wrong_agent_leaves_the_snapshot_good_and_a_failure_keeps_the_history(module, model):
    model(call("pay", sum=1), ProviderError("network", "down"), "done")
    agents = module(PAY + 'a := agent { name: "a", tools: [pay] }\nb := agent { name: "b" }')
    guarded = agents["a"].with_options(approve_when=lambda call: call["tool"] == "pay")
    pending = pause_of(guarded.invoke, "q")
    for wrong in (agents["b"], agents["a"], guarded.with_options(tools=[])):
        with pytest.raises(ModelError, match="cannot resume"):
            wrong.resume(pending, True)
    with pytest.raises(ModelError, match="agent.resume"):
        pickle.loads(pickle.dumps(pending)).resume(True)
    with pytest.raises(ProviderError) as caught:
        pending.resume(True)
    assert caught.value.details["history"][-1]["value"] == 1
    assert guarded.with_options(messages=caught.value.details["history"]).invoke() == "done"


def test_racing_threads_run_the_tool_once(module, model, capsys):
    provider = model(call("pay", sum=20), otherwise="done")
    clerk = module(CLERK)["clerk"]
    token = clerk("q")[0].token

    def approve(_):
        try:
            with Host(provider=provider):
                return clerk.resume(token, True)
        except ModelError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(approve, range(8))].count("snapshot not found") == 7
    assert capsys.readouterr().out == "paid\t20\n"


APPROVER = """
import pickle, sys
from leia_runtime import ModelError
from {package}.shop import clerk
pending = pickle.load(open("pending", "rb"))
print("ready", flush=True)
sys.stdin.read()
try:
    print(pending.resume(True) if sys.argv[1] == "pickle" else clerk.resume(pending.token, True))
except ModelError as error:
    print(error)
"""


def test_other_processes_race_to_approve_and_one_carries_on(built, monkeypatch):
    source = CLERK.replace("approve_when:", 'store: llm.file_store("held"), approve_when:')
    clerk = built(shop=source)("shop").clerk
    with ModelServer(calls(("pay", {"sum": 1}), ("pay", {"sum": 20})), "Settled.") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        pending = pause_of(clerk.with_options(max_tokens=7).invoke, "q")
        Path("pending").write_bytes(pickle.dumps(pending))
        stored = Path("held", f"{pending.token}.json")
        assert (json.loads(stored.read_text())["version"], stored.stat().st_mode & 0o77) == (1, 0)
        command = [sys.executable, "-c", APPROVER.format(package=built.package)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        racers = [subprocess.Popen([*command, way], **pipes) for way in ("pickle", "token") * 2]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 4
        for racer in racers:
            racer.stdin.close()
        printed = sorted(racer.stdout.read() for racer in racers)
        assert [racer.wait() for racer in racers] == [0] * 4
    assert printed == ["paid\t20\nSettled.\n", *["snapshot not found\n"] * 3]
    with pytest.raises(ModelError, match="snapshot not found"):
        pending.resume(True)
    assert os.listdir("held") == []


STORED = PAY + """
func settings(q) {
    return {user: q, tools: [pay], approve_when: large, store: llm.file_store("held")}
}
clerk := agent { name: "clerk", config: settings }
boss := agent { name: "boss", tools: [clerk] }
by_hand := agent { name: "by_hand", config: settings, flow: func(q) {
    return llm.dispatch(llm.turn({}).calls[1], [pay])
} }
caller := agent { name: "caller", flow: func(q) { return clerk(q).token } }
approver := agent { name: "approver", flow: func(q) {
    return llm.resume(clerk, clerk(q).token, {ok: false}).status
} }
"""


class Forgetful:
    """Calls the first tool on offer. Unlike a ScriptedProvider, it keeps no request."""

    def turn(self, request, on_text):
        if request.messages[-1].role == "tool":
            return Result(text="done")
        return Result(calls=[ToolCall("c", request.tools[0].name, {"sum": 20, "q": "q"})])


@pytest.mark.parametrize("name", ["clerk", "boss", "by_hand", "caller", "approver"])
def test_a_stored_pause_leaves_nothing_in_memory(module, name):
    agent = module(STORED)[name]

    def memory_after(count):
        for _ in range(count):
            if name in ("caller", "approver"):
                assert agent.invoke("q")
            else:
                assert pause_of(agent.invoke, "q").arguments["sum"] == 20
        gc.collect()
        # Opening files fills a bounded cache of CPython's, which is charged to the store.
        ours = [tracemalloc.Filter(True, "*leia_runtime*"), tracemalloc.Filter(False, "*stores.py")]
        return len(tracemalloc.take_snapshot().filter_traces(ours).traces)

    with Host(provider=Forgetful()):
        tracemalloc.start()
        try:
            before = memory_after(20)
            assert memory_after(60) - before < 30
        finally:
            tracemalloc.stop()
    assert len(os.listdir("held")) == (0 if name == "approver" else 80)


def test_a_program_finds_the_store_of_its_own_pause_and_a_token_works_once(leia):
    with Host(provider=Forgetful()):
        printed = leia(STORED + """
            token := boss("q").token
            print(llm.resume(boss, token, {ok: true}).text)
            _, err := llm.resume(boss, token, {ok: true})
            print(err.message)
            _, err = by_hand("q")
            print(loop.resume(err.pending.token, {ok: true}, [pay]).status)
        """)
    assert rows(printed) == ["paid 20", "done", "snapshot not found", "paid 20", "dispatched"]


def test_racing_threads_run_the_tool_once_with_a_store_that_is_not_atomic(module, capsys):
    class Careless(dict):
        save, load = dict.__setitem__, dict.get

        def delete(self, token):
            self.pop(token, None)

    clerk = module(CLERK)["clerk"].with_options(store=Careless())

    def approve(pending):
        with Host(provider=Forgetful()):
            try:
                return clerk.resume(pending, True)
            except ModelError as error:
                return str(error)

    with Host(provider=Forgetful()), ThreadPoolExecutor(8) as pool:
        pending = pause_of(clerk.invoke, "q")
        assert [*pool.map(approve, [pending, pending.token] * 8)].count("snapshot not found") == 15
    assert capsys.readouterr().out == "paid\t20\n"


def test_a_pause_of_a_vendored_agent_resumes_in_every_way(built, capsys):
    clerk = built("--vendor", shop=CLERK)("shop").clerk.with_options(store=FileStore("held"))
    ways = [
        lambda pending: pending.run(True).value,
        lambda pending: asyncio.run(pending.aresume(True)),
        lambda pending: pickle.loads(pickle.dumps(pending)).resume(True),
        lambda pending: ApprovalPending.from_json(pending.to_json(), clerk).resume(True),
    ]
    with Host(provider=Forgetful()):
        assert [way(pause_of(clerk.invoke, "q")) for way in ways] == ["done"] * 4
    assert (rows(capsys.readouterr().out), os.listdir("held")) == (["paid 20"] * 4, [])
