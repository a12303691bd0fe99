import json

import pytest

from conversations import call, costing, rows, texts
from leia_runtime import Host, ScriptedProvider, ToolCall
from model_server import ModelServer


def test_every_entry_point_follows_the_whole_alias_chain(leia, model):
    provider = model(otherwise="ok")
    leia("""
        model { default: "a", a: "b" }
        model { b: {provider_model: "vendor-x"} }
        llm.turn({user: "q"})
        llm.turn({user: "q", model: "default"})
        llm.react({messages: [llm.user("q")], model: "a"})
        loop.plan_execute({user: "q", plan_model: "a", exec_model: "b"})
        loop.reflect({user: "q"})
        pcall(llm.models, {a: "other", b: "a", other: "b"})
        loop.simple({user: "q"})
    """)
    assert [request.model for request in provider.requests] == ["vendor-x"] * 8


def test_a_declared_provider_beats_the_default_one_but_not_the_hosts(leia, monkeypatch):
    with ModelServer("default") as default, ModelServer("declared") as declared:
        for name, value in default.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("OWN_KEY", "own-key")
        source = f"""
            model {{ own: {{protocol: "openai", base_url: "{declared.url}", provider_model: "m",
                api_key: llm.config.secret("OWN_KEY")}} }}
            print(loop.react({{user: "q", model: "own"}}).text, llm.turn({{user: "q"}}).text)
        """
        assert leia(source) == "declared\tdefault\n"
        assert declared.requests[0].headers["authorization"] == "Bearer own-key"
        with Host(provider=ScriptedProvider(otherwise="host")):
            assert leia(source) == "host\thost\n"


def test_a_recording_replays_where_the_model_variable_is_not_set(leia, monkeypatch, tmp_path):
    source = """
        name := os.getenv("LEIA_TEST_MODEL")
        model { default: name, plain: name, full: {provider_model: name} }
        for _, alias := range ["default", "plain", "full"] {
            print(llm.turn({model: alias, user: "q"}).text)
        }
    """
    monkeypatch.setenv("LEIA_TEST_MODEL", "vendor-x")
    with Host(provider=ScriptedProvider("a", "b", "c"), record=tmp_path / "calls.json"):
        leia(source)
    monkeypatch.delenv("LEIA_TEST_MODEL")
    with Host(replay=tmp_path / "calls.json"):
        assert leia(source) == "a\nb\nc\n"


def test_a_block_and_its_helper_send_one_request(leia, model):
    provider = model(otherwise="{}")
    leia("""
        a := tool { name: "t", params: ["x"], requires: ["r"], fn: func(x) { return x } }
        b := llm.tool("t", func(x) { return x }, {params: ["x"], capabilities: ["r"]})
        turn { user: "q", tools: [a], temperature: 0 }
        llm.turn({user: "q", tools: [b], temperature: 0})
    """)
    assert provider.requests[0] == provider.requests[1]


def test_a_result_shape_is_not_an_input_schema(leia, model):
    provider = model("ok")
    printed = leia("""
        now := llm.tool("now", func() { return 1 }, {result: {time: "string"}})
        llm.turn({user: "q", tools: [now]})
        print(json.encode(llm.tool_schema(now).input_schema))
    """)
    assert provider.requests[0].tools[0].schema is None
    assert json.loads(printed) == {"type": "object", "properties": {}, "required": []}


def test_a_manual_round_trip_keeps_provider_state_and_runs_no_faulty_call(leia, model):
    made = [ToolCall("a", "t", {}, state='{"sig":1}'), ToolCall("b", "t", {}, "not valid JSON")]
    provider = model(made, "ok")
    printed = leia("""
        t := llm.tool("t", func() { print("ran") })
        h := [llm.user("q")]
        for _, c := range llm.turn({messages: h}).calls {
            value, err := llm.dispatch(c, [t])
            print(err && err.message)
            append(h, msg.assistant_call(json.decode(json.encode(c))))
        }
        llm.turn({messages: h})
    """)
    assert rows(printed) == ["ran", "nil", "not valid JSON"]
    assert [message.tool_call for message in provider.requests[1].messages[1:]] == made


def test_a_misplaced_replay_option_never_goes_live(leia, model):
    provider = model()
    printed = leia("""
        _, a := llm.turn({user: "q", replay: {mode: "fixture", response: "r"}})
        _, b := llm.run_agent({user: "q", replay: {mode: "fixture_replay", response: "r"}})
        _, c := loop.react({user: "q", replay: true})
        print(a.kind, b.kind, c.kind)
        fixture := {mode: "fixture_replay", response: "r"}
        r := llm.turn({model: "fast", user: "hello", replay: fixture})
        print(r.text, r.replay.request_hash)
    """)
    digest = "aab3e94016de654b9c50d7f00e6e433101f66830506d291dfeb5b485c14fc54a"
    assert rows(printed) == ["validation validation validation", f"r {digest}"]
    assert provider.requests == []
    assert [event["type"] for event in provider.events] == [
        *("turn_replay_error", "react_error", "react_error", "turn_replay")
    ]


def test_a_turns_own_user_beats_the_flows_messages(leia, model):
    provider = model(otherwise="ok")
    leia("""
        a := agent { name: "a", messages: [llm.user("ambient")], flow: func() {
            llm.turn({user: "own"})
            llm.turn({})
        } }
        a()
    """)
    assert [texts(request) for request in provider.requests] == [["own"], ["ambient"]]


def test_sibling_tasks_share_neither_config_nor_budget(leia, model):
    model(otherwise=lambda request: request.model)
    printed = leia("""
        entered, leave, done := make(chan), make(chan), make(chan)
        a := agent { name: "a", model: "inner", budget: {turns: 0}, flow: func() {
            entered <- true
            <-leave
        } }
        go func() { a(); done <- true }()
        <-entered
        print(llm.turn({user: "q"}).text == "")
        leave <- true
        <-done
    """)
    assert printed == "true\n"


def test_a_budget_covers_all_that_runs_under_it(leia, model):
    model(otherwise=costing("no JSON", 5))
    printed = leia("""
        func under(limits, work) {
            _, err := llm.with_budget(limits, work)
            print(err.kind, err.dimension)
        }
        t := llm.tool("t", func() { print("ran") })
        under({turns: 0}, func() { return loop.react({user: "q"}) })
        under({turns: 1}, func() { return loop.plan_execute({user: "q"}) })
        under({tokens: 5}, func() { return loop.reflect({user: "q"}) })
        under({}, func() { return loop.plan_execute({user: "q", budget_turns: 1}) })
        under({turns: 1}, func() {
            return llm.run_agent({user: "q", output: {a: 1}, output_repair: true})
        })
        under({calls: 0}, func() { return llm.dispatch({tool: "t"}, [t]) })
        under({turns: 0}, func() {
            errors := make(chan)
            go func() { _, err := llm.turn({user: "q"}); errors <- err }()
            return nil, <-errors
        })
        under({}, func() { return llm.turn({user: "q", budget: 3}) })
    """)
    dimensions = ["turns", "turns", "tokens", "turns", "turns", "calls", "turns"]
    assert rows(printed) == [*(f"budget {name}" for name in dimensions), "validation nil"]


def test_a_supervisors_budget_covers_its_agents(leia, model):
    provider = model(call("helper", task="x"), otherwise="ok")
    printed = leia("""
        helper := agent { name: "helper", params: ["task"] }
        boss := agent { name: "boss", tools: [helper], budget: {turns: 1} }
        _, err := boss("q")
        print(err.dimension, err.trace.budget.kind)
    """)
    assert (rows(printed), len(provider.requests)) == (["turns budget"], 1)


def test_a_time_budget_cuts_a_request_short(leia, model):
    model("late", delay=60)
    assert leia('_, e := llm.run_agent({user: "q", budget: {time: 0.01}})\nprint(e.kind)') == (
        "deadline\n"
    )


def test_a_fixtures_hash_has_json_mode_for_any_output(leia):
    assert leia("""
        func hash_of(request) {
            request.user = "q"
            request.tools = [llm.tool("t", print)]
            request.replay = {mode: "fixture_replay", response: "ok"}
            return llm.turn(request).replay.request_hash
        }
        print(hash_of({output: [1]}) == hash_of({response_format: {type: "json_object"}}))
    """) == "true\n"


@pytest.mark.parametrize("entry", ["llm.turn", "llm.run_agent"])
def test_a_plain_function_among_the_tools_is_refused(leia, entry):
    source = (
        f'_, err := {entry}({{user: "Hi", tools: [func() {{}}]}}); print(err.kind, err.message)'
    )
    assert leia(source).startswith("validation\ta plain function is not a tool")
