"""Flows and workflows carry on after a pause or a failure, and repeat nothing."""

import gc
import json
import os
import subprocess
import sys
import tracemalloc

import pytest

from conversations import costing, rows, texts
from leia_runtime import (
    ApprovalPending,
    Budget,
    FileStore,
    Host,
    ModelError,
    ProviderError,
    Result,
    ToolCall,
    ToolResult,
)
from leia_runtime.approval import journal

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TOOLS = """
pay := tool {
    name: "pay"
    params: ["sum"]
    schema: llm.schema({sum: "int"})
    approve: func(call) { return call.args.sum > 10 }
    fn: func(sum) { rand.int(1, 9); print("paid", sum); return "paid ${sum}", nil }
}
clerk := agent { name: "clerk", params: ["task"], tools: [pay] }
func paying(sum) { return llm.dispatch({id: "p${sum}", tool: "pay", args: {sum: sum}}, [pay]) }
"""
DESK = TOOLS + """
desk := agent { name: "desk", params: ["order"], flow: func(order) {
    plan, err := llm.turn({user: "plan ${uuid.v4()} ${time.now().nsec} ${rand.int(1, 999999)}"})
    if err != nil { return nil, err }
    said := [plan.text]
    for _, sum := range [1, 20, 2, 30] {
        receipt, err := paying(sum)
        if err != nil && err.kind == "pending" { return nil, err }
        append(said, receipt || err.message)
        _, err = llm.turn({user: "${order} ${rand.int(1, 999999)}"})
        if err != nil { return nil, err }
    }
    return table.concat(said, ", "), nil
} }
"""
DOWN = ProviderError("rate_limit", "later")


def raised(kind, function, *arguments):
    with pytest.raises(kind) as caught:
        function(*arguments)
    return caught.value


def pause_of(function, *arguments):
    return raised(ApprovalPending, function, *arguments)


def test_a_flow_goes_through_several_pauses(leia, model):
    provider = model("plan", *"abcd")
    printed = leia(DESK + """
        _, err := desk("o")
        _, err = llm.resume(desk, err.pending.token, {ok: true, args: {sum: 11}})
        print(llm.resume(desk, err.pending.token, {ok: false, reason: "too much"}))
    """)
    assert rows(printed) == [
        *("paid 1", "paid 11", "paid 2"),
        "plan, paid 1, paid 11, paid 2, too much nil",
    ]
    assert len(provider.requests) == 5


def test_what_had_finished_is_not_billed_traced_or_streamed_again(module, model):
    provider = model(*[costing(text, 10) for text in ("plan", *"abcd")])
    desk = module(DESK)["desk"].with_options(history=[{"role": "user", "text": "Hello."}])
    first = pause_of(desk.invoke, "o")
    assert [
        each.get("text") or each.get("value")
        for each in first.history
        if each["role"] != "assistant"
    ] == ["Hello.", "o", "paid 1", None]
    second = ApprovalPending.from_json(pause_of(desk.resume, first, True).to_json())
    provider.events.clear()
    with Budget(turns=1, calls=1):
        stream = desk.with_options(history=None).after(second, True).events()
        events = [*stream]
    assert [type(event).__name__ for event in events] == ["ToolCall", "ToolResult", "Text"]
    assert isinstance(events[0], ToolCall) and isinstance(events[1], ToolResult)
    assert (stream.result.usage.turns, stream.result.usage.tokens) == (1, 10)
    assert [event["type"] for event in provider.events].count("turn_start") == 1
    assert texts(provider.requests[-1])[0] == "Hello."
    assert stream.result.history[-2]["value"] == "paid 30"


def test_a_flows_own_budget_counts_on(module, model):
    model(otherwise="a")
    desk = module(DESK)["desk"].with_options(budget={"turns": 3})
    assert raised(ModelError, pause_of(desk.invoke, "o").resume, True).kind == "budget"


def test_a_flow_that_has_changed_is_refused_and_its_pause_stays_good(module, model, capsys):
    provider, store = model(otherwise="a"), FileStore("held")
    desk = module(DESK)["desk"].with_options(store=store)
    token = pause_of(desk.invoke, "o").token
    for old, new in (("plan $", "scheme $"), ("[1, 20", "[3, 20"), ("20, 2, 30]", "]")):
        changed = module(DESK.replace(old, new))["desk"].with_options(store=store)
        assert "cannot" in str(raised(ModelError, changed.resume, token, True))
    wrong = {"ok": True, "args": {"sum": "all"}}
    assert "bad arguments" in str(raised(ModelError, desk.resume, token, wrong))
    assert (len(provider.requests), store.tokens()) == (2, [token])
    assert pause_of(desk.resume, token, False).arguments == {"sum": 30}
    assert rows(capsys.readouterr().out) == ["paid 1", "paid 2"]


@pytest.mark.parametrize("by_token", [True, False])
def test_a_failed_flow_carries_on(module, model, capsys, by_token):
    provider = model("plan", DOWN, "a", DOWN, "b", "c")
    desk = module(DESK)["desk"].with_options(store=FileStore("held"))
    history = json.loads(json.dumps(raised(ProviderError, desk.invoke, "o").history))
    token = pause_of(desk.with_options(history=history).invoke, "o").token
    history = raised(ProviderError, desk.resume, token, True).history
    if by_token:
        pause = pause_of(desk.resume, token, True)
    else:
        pause = pause_of(desk.with_options(history=history).invoke, "o")
    assert (pause.arguments, len(provider.requests)) == ({"sum": 30}, 6)
    assert rows(capsys.readouterr().out) == ["paid 1", "paid 20", "paid 2"]


NESTED = TOOLS + """
inner := agent { name: "inner", params: ["task"], flow: func(task) {
    paying(1)
    return clerk("task")
} }
outer := agent { name: "outer", flow: func(task) { paying(2); return inner(task) } }
boss := agent { name: "boss", tools: [outer] }
chief := agent { name: "chief", flow: func(task) { paying(3); return boss(task) } }
steps := llm.workflow([func() { return paying(3) }, func(step) { return outer(step.input) }])
"""


class Delegating:
    """Calls the first tool on offer, and then answers with its result."""

    def __init__(self):
        self.requests = 0

    def turn(self, request, on_text):
        self.requests += 1
        if (last := request.messages[-1]).role == "tool":
            return Result(text=last.value or last.error)
        return Result(calls=[ToolCall("c", request.tools[0].name, {"sum": 20})])


@pytest.mark.parametrize(
    "start, resumed, paid, requests",
    [
        ('outer("q")', "outer", [2, 1], 2),
        ('boss("q")', "boss", [2, 1], 4),
        ('chief("q")', "chief", [3, 2, 1], 4),
        ('steps.run("q")', "steps", [3, 2, 1], 2),
        ('outer("q")', "inner", [2, 1], 2),
        ('outer("q")', "clerk", [2, 1], 2),
    ],
)
def test_flows_within_flows_tools_and_workflows(leia, start, resumed, paid, requests):
    with Host(provider=(provider := Delegating())):
        printed = leia(NESTED + f"""
            llm.agent_defaults({{store: llm.file_store("held")}})
            result, err := {start}
            token := result.token || err.pending.token
            print(llm.resume({resumed}, token, {{ok: true}}).text, #llm.file_store("held").tokens())
        """)
    assert rows(printed) == [*(f"paid {sum}" for sum in paid), "paid 20", "paid 20 0"]
    assert provider.requests == requests


TASKS = TOOLS + """
all := agent { name: "all", params: ["sums"], flow: func(sums) {
    done, results, errors := make(chan, #sums), {}, {}
    for i := 1; i <= #sums; i++ {
        go func(i, sum) {
            results[i], errors[i] = llm.turn({user: "job ${sum}"})
            results[i], errors[i] = paying(sum)
            done <- true
        }(i, sums[i])
    }
    for i := 1; i <= #sums; i++ { <-done }
    count := #sums
    sums[1] = nil
    for i := 1; i <= count; i++ { if errors[i] != nil { return nil, errors[i] } }
    return table.concat(results, ", "), nil
} }
"""


def test_tasks_pause_one_at_a_time(module, model, capsys):
    provider, store = model(otherwise="a"), FileStore("held")
    agent = module(TASKS)["all"].with_options(store=store)
    first = pause_of(agent.invoke, [1, 20, 2, 30])
    assert store.tokens() == [first.token]
    second = pause_of(agent.resume, first.token, True)
    assert agent.resume(second.token, True) == "paid 1, paid 20, paid 2, paid 30"
    assert sorted(rows(capsys.readouterr().out)) == ["paid 1", "paid 2", "paid 20", "paid 30"]
    assert (len(provider.requests), store.tokens()) == (4, [])


def test_a_pause_waits_for_a_tool_that_a_task_has_begun(module, capsys):
    agent = module(TOOLS + """
        racing := agent { name: "racing", flow: func() {
            begun, done := make(chan, 1), make(chan, 1)
            slow := llm.tool("slow", func() {
                begun <- true
                time.sleep(0.05)
                print("slow")
                return "late"
            })
            go func() {
                value := llm.dispatch({tool: "slow"}, [slow])
                begun <- true
                done <- value
            }()
            <-begun
            _, err := paying(20)
            if err != nil { return nil, err }
            return <-done, nil
        } }
    """)["racing"]
    assert pause_of(agent.invoke).resume(True) == "late"
    assert rows(capsys.readouterr().out) == ["slow", "paid 20"]


def test_another_process_carries_a_flow_on(built, model_server):
    source = DESK.replace('name: "desk",', 'name: "desk", store: llm.file_store("held"),')
    model_server.respond = lambda body: "a"
    token = pause_of(built(shop=source.replace(", 30]", "]"))("shop").desk.invoke, "o").token
    script = f"from {built.package}.shop import desk; print(desk.resume({token!r}, True))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert rows(done.stdout) == ["paid 20", "paid 2", "a, paid 1, paid 20, paid 2"], done.stderr
    assert len(model_server.requests) == 4


def test_a_flow_that_never_ends_keeps_a_bounded_journal(module, monkeypatch):
    monkeypatch.setattr(journal, "MOST_BYTES", 20_000)
    agent = module(TOOLS + """
        long := agent { name: "long", params: ["n", "measure"], flow: func(n, measure) {
            for i := 1; i <= n; i++ { time.now() }
            measure()
            return paying(20)
        } }
    """)["long"]
    sizes = []

    def measure():
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])

    pause_of(agent.invoke, 1, lambda: None)
    tracemalloc.start()
    try:
        pause = pause_of(agent.invoke, 2000, measure)
    finally:
        tracemalloc.stop()
    assert sizes[0] < 100_000
    assert "too large" in raised(ModelError, pause.resume, True).hint


def test_parallel_calls_in_a_flow_are_made_once_and_told_once(module, model, capsys):
    asked = [ToolCall(f"c{sum}", "pay", {"sum": sum}) for sum in (1, 2, 20, 3)]
    model(asked, DOWN, "Paid.")
    agent = module(TOOLS + """
        all := agent { name: "all", flow: func(q) {
            return llm.run_agent({user: q, tools: [pay], parallel_tools: true})
        } }
    """)["all"]
    decided, told = agent.after(pause_of(agent.invoke, "q"), True), []
    raised(ProviderError, told.extend, decided.events())
    told.extend(decided.events())
    assert sorted(each.id for each in told if isinstance(each, ToolResult)) == ["c20", "c3"]
    assert [each.id for each in told if isinstance(each, ToolCall)] == ["c20", "c3"]
    assert sorted(capsys.readouterr().out.replace("paid", "").split()) == ["1", "2", "20", "3"]


def test_a_changed_flow_that_is_a_tool_leaves_the_pause_good(module, capsys):
    store = FileStore("held")
    boss = module(NESTED)["boss"].with_options(store=store)
    changed = module(NESTED.replace("paying(1)", "paying(4)"))["boss"].with_options(store=store)
    with Host(provider=Delegating()):
        token = pause_of(boss.invoke, "q").token
        assert "cannot carry on" in str(raised(ModelError, changed.resume, token, True))
        assert boss.resume(token, {"ok": False, "reason": "no"}) == "no"
    assert (rows(capsys.readouterr().out), os.listdir("held")) == (["paid 2", "paid 1"], [])


def test_http_requests_and_vectors_are_not_fetched_again(module, model_server):
    fetched = []

    class Embedder(Delegating):
        def embed(self, request):
            fetched.append(request.embedding.texts)
            return Result(vectors=[[0.5, 0.25]])

    agent = module(TOOLS + """
        fetcher := agent { name: "fetcher", flow: func(url) {
            page, vectors := net.post(url, "{}"), llm.embed(["a"], {model: "m"})
            _, err := paying(20)
            return [page.status, vectors[1][2]], err
        } }
    """)["fetcher"]
    model_server.respond = lambda body: "a"
    with Host(provider=Embedder()):
        pause = pause_of(agent.invoke, model_server.url + "/v1/chat/completions")
        assert ApprovalPending.from_json(pause.to_json(), agent).resume(True) == [200, 0.25]
    assert (len(model_server.requests), len(fetched)) == (1, 1)
