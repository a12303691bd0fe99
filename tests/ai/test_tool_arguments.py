"""A call's arguments are checked against its tool's schema, whichever way the call comes."""

import pytest

from conversations import call, rows

TOOL = """
    erase := tool {
        name: "erase"
        params: ["all", "disk"]
        schema: llm.schema({all: "bool", disk: {enum: ["a", "b"]}})
        fn: func(all, disk) { print("ran", all, disk); return "done", nil }
    }
    ask := func(call) { print("asked"); return true }
"""
RIGHT = {"all": False, "disk": "a"}


@pytest.mark.parametrize(
    ("arguments", "faults"),
    [
        (RIGHT | {"all": "false"}, 'field "all" has type string, want boolean'),
        (RIGHT | {"all": None}, 'missing field "all"'),
        ({"disk": "c"}, 'missing field "all"; field "disk" is not one of the allowed values'),
    ],
)
def test_the_model_is_told_and_the_approver_is_not_asked(leia, model, arguments, faults):
    provider = model(call("erase", **arguments), call("erase", **RIGHT))
    run = 'print(llm.run_agent({user: "q", tools: [erase], approve_when: ask}).status)'
    assert rows(leia(TOOL + run)) == ["asked", "pending"]
    assert provider.requests[1].messages[-1].error == f"bad arguments for erase: {faults}"


def test_dispatch_checks_before_a_flows_approval(leia):
    printed = leia(TOOL + """
        send := func(all) {
            return llm.dispatch({tool: "erase", args: {all: all, disk: "a"}}, [erase])
        }
        guarded := agent { name: "guarded", approve_when: ask, flow: send }
        for _, way := range [send, guarded] {
            _, err := way("no")
            print(err.kind)
        }
        send(false)
    """)
    assert rows(printed) == ["validation", "validation", "ran false a"]


@pytest.mark.parametrize(
    ("start", "resume", "replies"),
    [
        ("inner", "llm.resume(inner, token, approval)", []),
        ("inner", "loop.resume(token, approval, [erase])", []),
        ("outer", "llm.resume(outer, token, approval)", [call("inner", q="q")]),
    ],
)
def test_an_approvers_bad_arguments_leave_the_pause_open(leia, model, start, resume, replies):
    model(*replies, call("erase", **RIGHT), otherwise="Done.")
    printed = leia(TOOL + f"""
        inner := agent {{ name: "inner", params: ["q"], tools: [erase], approve_when: ask }}
        outer := agent {{ name: "outer", tools: [inner], approve_when: func() {{ return false }} }}
        token := {start}("q").token
        for _, all := range ["true", true] {{
            approval := {{ok: true, args: {{all: all, disk: "b"}}}}
            _, err := {resume}
            print(err && err.message)
        }}
    """)
    refusal = 'bad arguments for erase: field "all" has type string, want boolean'
    assert rows(printed) == ["asked", refusal, "ran true b", "nil"]


@pytest.mark.parametrize(
    ("schema", "passes"),
    [
        ("nil", True),
        ('{n: "string", m: "string"}', True),
        ('{type: "string"}', True),
        ('{type: "object", properties: {n: {type: "quantity"}}}', True),
        ('{type: "object", properties: {m: {type: ["string", "null"]}}, required: ["m"]}', True),
        ('{type: "object", properties: {n: {type: "str", example: "a"}}}', False),
        ('{type: "object", properties: {n: "string"}}', False),
        ('shape { n: "int", m: "string?" }', True),
        ('shape { n: "string" }', False),
    ],
)
def test_only_what_a_schema_declares_is_checked(leia, schema, passes):
    printed = leia(f"""
        t := llm.tool("t", func() {{ return true }}, {{params: ["n", "m"], schema: {schema}}})
        print(llm.dispatch({{tool: "t", args: {{n: 1}}}}, [t]) == true)
    """)
    assert printed == f"{str(passes).lower()}\n"
