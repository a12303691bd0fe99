"""Prompts that would go out wrong and are refused: nil instructions, and addresses in text."""

import pytest

from leia_runtime import ScriptedProvider

STYLE = 'style := {tone: "Be kind."}\n'
NIL_INSTRUCTIONS = [
    'agent {name: "a", instructions: style.house}("q")',
    'agent! {name: "a", system: style.house}("q")',
    'agent {name: "a", params: {q: "string"}, instructions: style.house}("q")',
    'agent {name: "a", config: func(q) { return {system: style.house, user: q} }}("q")',
    'func f(q) { c := {system: style.house, user: q}; return c }\nllm.agent("a", f)("q")',
    "func f(q) { return {system: style.house, user: q} }\n"
    'agent {name: "a", params: {q: "string"}, config: func(x) { return f(x .. q) }}("q")',
    'turn {system: style.house, user: "q"}',
    'llm.turn({system: style.house, user: "q"})',
    'request := {system: style.house, user: "q"}\nllm.run_agent(request)',
]


@pytest.mark.parametrize("source", NIL_INSTRUCTIONS)
def test_nil_instructions_raise_before_any_request(leia, leia_error, model, source):
    provider = model("a")
    assert " is nil: give it a text" in leia_error(STYLE + source)
    assert provider.requests == []
    leia(STYLE + source.replace("house", "tone"))
    assert provider.requests[0].messages[0].text == "Be kind."


def test_instructions_can_be_left_out_or_stored_later(leia, model):
    provider = model("a", "b")
    source = """
    func ask(rules) {
        request := {system: nil, user: "q"}
        request.system = rules
        llm.turn(request)
    }
    ask()
    ask("Rules.")
    machine := {system: nil}
    print(machine.system)
    """
    assert leia(source) == "nil\n"
    assert [len(each.messages) for each in provider.requests] == [1, 2]


ORDER = """
func describe(x) { return "See " .. tostring(x) }
early := "See ${{}}"
a := agent {name: "a", params: {order: "any"}, FIELD}
_, err := a({lines: [1]})
print(err.kind, err.message)
"""


@pytest.mark.parametrize(
    "field",
    [
        'user: "See ${order.lines}"',
        'user: "See ${order}added"',
        "instructions: prompt`See ${describe}`",
        "instructions: describe(order)",
        "instructions: early",
        'messages: [llm.user(string.format("See %s", order))]',
        'config: func(x) { return {user: "See ${x}"} }',
        'flow: func() { return turn {user: "See ${order}"} }',
        'tools: [tool {name: "t", fn: print, description: "See ${order}"}]',
    ],
)
def test_a_typed_agent_sends_no_address(leia, model, field):
    provider = model("a")
    printed = leia(ORDER.replace("FIELD", field))
    assert printed.startswith('validation\ta would send an address in place of a value, at "See ')
    assert provider.requests == []


def test_nor_does_a_repair(leia, model):
    provider = model("a", "b")
    field = 'validate: func(_) { return false, "See ${order}" }'
    assert "would send an address" in leia(ORDER.replace("FIELD", field))
    assert len(provider.requests) == 1


def test_a_users_text_may_quote_an_address(leia, model):
    provider = model(ScriptedProvider.call("t"), "done")
    source = """
    t := tool {name: "t", fn: func() { return tostring({}) }}
    a := agent {name: "a", params: {log: "string"}, user: "Explain ${log}", tools: [t]}
    print(tostring({}) != "", a("table: 0x55d0c8a2").text)
    """
    assert leia(source) == "true\tdone\n"
    assert provider.requests[0].messages[0].text == "Explain table: 0x55d0c8a2"
