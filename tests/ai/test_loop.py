import sys

import pytest

from conversations import call, costing, cut_off, rows, texts
from leia_runtime import Budget, Host, ScriptedProvider
from model_server import ModelServer, calls, say

TICK = 'tick := llm.tool("tick", func(n) { print("tick", n); return n }, {params: ["n"]})\n'


def test_broken_and_cut_off_calls_never_run(leia, monkeypatch):
    cut = say(calls=[("tick", '{"n": 1')], finish="length")
    with ModelServer(calls(("tick", '{"n": '), ("tick", {"n": 2})), cut) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        printed = leia(TICK + """
            r := llm.run_agent({user: "q", tools: [tick]})
            print(r.status, r.reason, r.history[3].error != nil)
        """)
    assert rows(printed) == ["tick 2", "stopped length true"]


def test_force_tool_binds_the_first_step_only(leia, model):
    provider = model(call("tick", n=1), "done")
    leia(TICK + 'llm.run_agent({user: "q", tools: [tick], force_tool: tick})')
    assert [request.force_tool for request in provider.requests] == ["tick", ""]


def test_a_history_limit_keeps_instructions_question_and_whole_calls(leia, model):
    provider = model(call("tick", n="a" * 40), call("tick", n="b" * 40), "done", "again")
    leia(TICK + """
        old := [llm.system("Rules"), llm.user("Old question"), llm.assistant("Old answer")]
        llm.run_agent({messages: chat.merge(old, [llm.user("Now")]), evidence: "Facts",
            tools: [tick], max_history_tokens: 1})
        llm.run_agent({messages: chat.merge(old, [llm.user("Now")]), max_history_tokens: 13})
    """)
    assert texts(provider.requests[0]) == ["Rules", "Now", "Facts"]
    *pinned, asked, answered = provider.requests[2].messages
    assert [message.text for message in pinned] == ["Rules", "Now", "Facts"]
    assert (asked.tool_call.id, answered.value) == (answered.tool_use_id, "b" * 40)
    assert texts(provider.requests[3]) == ["Rules", "Old answer", "Now"]


def test_work_grows_in_step_with_the_turns(module):
    agent = module("""
        tick := llm.tool("tick", func(n) { return {n: n} }, {params: ["n"]})
        counter := agent { name: "counter", tools: [tick], max_steps: 1000 }
    """)["counter"]

    def calls_made(turns, **options):
        made = []
        with Host(provider=ScriptedProvider(*[call("tick", n=1)] * turns, "done")):
            sys.setprofile(lambda *_: made.append(None))
            try:
                agent.with_options(**options).invoke("q")
            finally:
                sys.setprofile(None)
        return len(made)

    for options in ({}, {"max_history_tokens": 30}):
        calls_made(1, **options)
        assert calls_made(200, **options) < 11.5 * calls_made(20, **options)


def test_retries_and_the_events_of_a_run(leia, model):
    provider = model([call("flaky"), call("ghost")], "done", call("fatal"))
    printed = leia("""
        tries := 0
        flaky := llm.tool("flaky", func() { tries++; if tries < 3 { error("down") } return "up" })
        fatal := llm.tool("fatal", func() { return nil, "no more" })
        config := {user: "q", tools: [flaky, fatal], max_tool_retries: 2, budget: {calls: 2}}
        print(llm.run_agent(config).history[3].value, llm.run_agent(config))
    """)
    assert rows(printed) == ["up nil no more"]
    seen = [(each["type"], each["step"], each.get("attempt")) for each in provider.events]
    assert [entry for entry in seen if not entry[0].startswith("turn")] == [
        *(("tool_call", 0, None), ("tool_retry", 0, 1), ("tool_retry", 0, 2)),
        *(("tool_result", 0, None), ("tool_call", 0, None), ("tool_error", 0, None)),
        *(("react_done", 1, None), ("tool_call", 0, None), ("tool_fatal", 0, None)),
    ]


def test_a_result_that_cannot_be_sent_goes_back_as_an_error(leia, model):
    model(call("knot"), "done")
    printed = leia("""
        knot := llm.tool("knot", func() { t := {}; t.t = t; return t })
        print(llm.run_agent({user: "q", tools: [knot]}).history[3].error)
    """)
    assert "holds itself" in printed


def test_a_cancelled_context_stops_the_next_tool(leia, model):
    provider = model([call("halt"), call("tick", n=1)])
    printed = leia(TICK + """
        ctx, cancel := context.withCancel()
        _, err := llm.run_agent({user: "q", context: ctx, tools: [llm.tool("halt", cancel), tick]})
        print(err.kind, err.message)
    """)
    assert (rows(printed), texts(provider.requests[0])) == (["cancelled cancelled"], ["q"])


def test_defaults_reach_agents_but_not_turns_or_loops(leia, model):
    provider = model(otherwise="ok")
    leia("""
        llm.agent_defaults({max_tokens: 9})
        llm.run_agent({user: "q"})
        llm.turn({user: "q"})
        loop.simple({user: "q"})
    """)
    assert [request.max_tokens for request in provider.requests] == [9, 0, 0]


def test_planning_and_reflection(leia, model):
    provider = model("1. Think", "Answer", "Draft", "Better", cut_off())
    printed = leia(TICK + """
        r := loop.plan_execute({user: "q", tools: [tick], max_tokens: 5, plan_max_tokens: 7})
        print(r.plan, r.text)
        r = loop.reflect({user: "q", max_iters: 2, reflect_model: "critic", reflect_prompt: "Fix."})
        print(r.text, #r.reflection)
    """)
    assert rows(printed) == ["1. Think Answer", "Better 2"]
    plan, work, _, review, _ = provider.requests
    assert (plan.tools, plan.max_tokens, work.max_tokens) == ([], 7, 5)
    assert texts(work) == ["Execution plan:\n1. Think", "q"]
    assert (review.model, texts(review)) == ("critic", ["Fix.", "Draft"])


def test_trace_nodes_reach_the_script_but_not_the_model(leia, model):
    provider = model(call("count", text={"a": 1}), '{"n": 1}', "done", '{"n": 2}', "ok")
    printed = leia("""
        count := agent { name: "count", params: ["text"], output: {n: 1} }
        r := llm.run_agent({user: "q", tools: [count]})
        node := r.history[3].value.trace
        print(node.type, node.status, node.children[1].type, node.children[1].parent.name)
        value := llm.toolof(count).fn({text: "spread"})
        llm.turn({messages: [msg.tool_result("c", value), llm.user(value)]})
    """)
    assert rows(printed) == ["agent_tool done agent count"]
    assert texts(provider.requests[1]) == ['{"a":1}']
    assert provider.requests[2].messages[-1].value == {"n": 1}
    assert texts(provider.requests[3]) == ["spread"]
    result, question = provider.requests[4].messages
    assert (result.value, question.text) == ({"n": 2}, '{"n":2}')


def test_a_stopped_agent_ends_its_supervisor(leia, model):
    model(call("helper", task="x"), cut_off())
    printed = leia("""
        helper := agent { name: "helper", params: ["task"] }
        _, err := llm.run_agent({user: "q", tools: [helper]})
        print(err.kind, err.message, err.trace.status, #json.encode(err) > 0)
    """)
    assert rows(printed) == ["tool length stopped true"]


@pytest.mark.parametrize(
    ("own", "supervisors", "around", "outcome"),
    [
        ("{turns: 2}", "{turns: 2}", "{}", "done"),
        ("{calls: 1}", "{calls: 1}", "{}", "done"),
        ("{turns: 1}", "{turns: 9}", "{}", "turns"),
        ("{}", "{turns: 3}", "{}", "turns"),
        ("{calls: 9}", "{turns: 3}", "{}", "turns"),
        ("{turns: 9}", "{calls: 1}", "{}", "calls"),
        ("{turns: 9, tokens: 99}", "{turns: 9, tokens: 5}", "{}", "tokens"),
        ("{turns: 9}", "{turns: 9}", "{turns: 3}", "turns"),
        ("{calls: 9}", "{}", "{calls: 1}", "calls"),
    ],
)
def test_a_sub_agents_own_limit_replaces_only_its_supervisors(
    leia, model, own, supervisors, around, outcome
):
    model(call("helper", task="t"), call("noop"), costing("helped", 5), "done")
    printed = leia(f"""
        helper := agent {{ name: "helper", tools: [llm.tool("noop", type)], budget: {own} }}
        lead := agent {{ name: "lead", tools: [helper], budget: {supervisors} }}
        r, err := llm.with_budget({around}, func() {{ return lead("q") }})
        print(r && r.text || err.dimension)
    """)
    assert printed == f"{outcome}\n"


def test_a_turns_own_limit_and_pythons_budget_replace_nothing(leia, model):
    model(otherwise="ok")
    source = """
        twice := agent { name: "twice", budget: {turns: %d}, flow: func(q) {
            llm.turn({budget: {turns: 5}})
            return llm.turn({budget: {turns: 5}})
        } }
        _, err := twice("q")
        print(err.dimension)
    """
    assert leia(source % 1) == "turns\n"
    with Budget(turns=1):
        assert leia(source % 5) == "turns\n"
