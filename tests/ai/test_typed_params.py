from datetime import date, datetime

import pytest

from emitted import python_of
from leia_runtime import ModelError, ScriptedProvider
from leiac.diagnostics import CompileError
from support import printed_by

BOOK = """
calls := 0
func count() { calls += 1; return calls }
book := agent {
    name: "book"
    params: {day: "date", guests: {type: "int", minimum: 1}, note: "string?"}
    instructions: "Call ${count()}: ${guests} guests, ${note}."
}
"""


def texts(request):
    return [message.text for message in request.messages]


def test_fields_use_the_parameters_at_each_call(leia, model):
    provider = model("a", "b")
    leia(BOOK + 'book("2026-05-02", 2.0)\nbook("2026-05-03", 3, "late", "surplus")')
    assert [*map(texts, provider.requests)] == [
        ["Call 1: 2 guests, nil.", "2026-05-02"],
        ["Call 2: 3 guests, late.", "2026-05-03"],
    ]


def test_the_agent_is_a_decorated_function():
    assert """
def book(day=None, guests=None, note=None, *_):
    return Table(instructions=f"Call {_count()}: {guests} guests, {as_text(note)}.")
""" in python_of(BOOK)
    short = 'a := agent {\n name: "a"\n params: {task: "string"}\n instructions: task\n}'
    assert '    return Table(instructions=not_nil(task, "instructions"))\n' in python_of(short)


@pytest.mark.parametrize(
    ("arguments", "faults"),
    [
        ('"2026-05-02"', 'missing field "guests"'),
        ('"2026-05-02", "2"', 'field "guests" has type string, want integer'),
        ('"2026-05-02", 1, print', 'field "note" is a function'),
        (
            '"May", 0',
            'field "day" must be a date, as YYYY-MM-DD; field "guests" must be at least 1',
        ),
    ],
)
def test_bad_arguments_send_nothing(leia, model, arguments, faults):
    provider = model()
    printed = leia(BOOK + f"_, err := book({arguments})\nprint(err.kind, err.message, calls)")
    assert (printed, provider.requests) == (
        f"validation\tbad arguments for book: {faults}\t0\n",
        [],
    )


def test_python_arguments_are_checked(module, model):
    book, provider = module(BOOK)["book"], model("ok")
    for arguments in [(date(2026, 5, 2),), (datetime(2026, 5, 2), 1), (date(2026, 5, 2), True)]:
        with pytest.raises(ModelError, match="bad arguments for book"):
            book.invoke(*arguments)
    assert book.invoke(guests=2, day=date(2026, 5, 2)) == "ok"
    assert [texts(each)[1] for each in provider.requests] == ["2026-05-02"]


@pytest.mark.parametrize(
    "flow",
    [
        "func() { return a + b }",
        "func(a) { return a + b }",
        "func(x, y) { return x + b }",
        "func(...) { return select(1, ...) + b }",
        "adder(b)",
    ],
)
def test_a_flow_sees_the_parameters(leia, flow):
    source = f"""
    func adder(n) {{ return func(first) {{ return first + n }} }}
    add := agent {{ name: "add", params: {{a: "int", b: "int"}}, flow: {flow} }}
    print(add(1, 2))
    """
    assert leia(source) == "3\n"


def test_agents_made_in_a_loop_keep_their_own_variables(leia, model):
    provider = model("a", "b")
    leia("""
    all := []
    for _, tone := range ["calm", "loud"] {
        a := agent {
            name: "a"
            params: {["the text"]: "string", ["for"]: "any?"}
            instructions: tone
            flow: func(x, y) { return llm.turn({}) }
        }
        append(all, a)
    }
    all[1]("x")
    all[2]("y")
    """)
    assert [*map(texts, provider.requests)] == [["calm", "x"], ["loud", "y"]]


@pytest.mark.parametrize(
    "tool",
    [
        'tool { name: "t", params: {n: "int", why: "string?"}, fn: func(n) { return n + 1 } }',
        'llm.tool("t", func(n) { return n + 1 }, {params: llm.schema({n: "int", why: "string?"})})',
        'llm.tool("t", func(n) { return n + 1 }, {params: shape {n: "int", why: "string?"}})',
        'agent { name: "t", params: {n: "int", why: "string?"}, flow: func(n, _) { return n+1 } }',
    ],
)
def test_the_table_is_a_tools_schema(leia, model, tool):
    provider = model(ScriptedProvider.call("t", n="1"), ScriptedProvider.call("t", n=1), "done")
    source = f't := {tool}\nr := llm.run_agent({{user: "q", tools: [t]}})'
    printed = leia(source + "\nprint(r.history[3].error, r.history[5].value)")
    assert printed == 'bad arguments for t: field "n" has type string, want integer\t2\n'
    [sent] = provider.requests[0].tools
    assert (sent.params, sent.schema["required"]) == (["n", "why"], ["n"])


def test_a_policy_sees_the_tools_of_an_agent_whose_fields_use_its_parameters(leia):
    source = """
    pay := tool { name: "pay", requires: ["money"], fn: print }
    Order := shape { lines: [shape { n: "int?" }] }
    a := agent { name: "a", params: {order: Order}, user: "${order.lines[1].n + 1}", tools: [pay] }
    print((llm.check_tools([a], ["money"])), select(2, llm.check_tools([a], [])).capability)
    """
    assert leia(source) == "true\tmoney\n"


def test_a_pause_resumes_with_its_arguments(leia, model, in_tmp_path):
    source = """
    pay := tool { name: "pay", params: {sum: "int"}, fn: func(sum) { return sum } }
    a := agent {
        name: "a"
        params: {text: "string", most: "int"}
        tools: [pay]
        approve_when: func(call) { return call.args.sum > most }
        store: llm.file_store("pauses")
    }
    """
    model(ScriptedProvider.call("pay", sum=9), ScriptedProvider.call("pay", sum=5), "paid")
    token = leia(source + 'print(a("q", 5).token)').strip()
    assert leia(source + f'print(llm.resume(a, "{token}", {{ok: true}}).text)') == "paid\n"


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ('agent { name: "a", params: ["x", "y"] }', "y"),
        ('agent { name: "a", params: ["x"], user: "Fixed" }', "x"),
        ('agent { name: "a", params: ["x", "y"], config: func(x) { return {user: x} } }', "y"),
        ('llm.agent("a", func(x) { return {user: x} }, nil, {params: ["x", "y"]})', "y"),
        ('agent { name: "a", params: {x: "int", y: "int"} }', "y"),
        ('agent { name: "a", params: shape {x: "int", y: "int"} }', "y"),
        ('agent { name: "a", params: {x: "int", y: "int"}, user: "${y}" }', "x"),
        ('agent { name: "a", params: {x: "int", y: "int"}, validate: func(y) { return y } }', "y"),
        ('agent { name: "a", params: {x: "int", y: "int"}, flow: func() { return x } }', "y"),
    ],
)
def test_a_parameter_that_nothing_can_use_is_a_compile_error(engine, source, name):
    with pytest.raises(CompileError) as refusal:
        printed_by(engine, f"a := {source}")
    [found] = refusal.value.diagnostics
    assert found.code == "unused-parameter" and f"`{name}`" in found.message


@pytest.mark.parametrize(
    "fields",
    [
        'params: ["x", "y"], flow: func(x, y) {}',
        'params: ["x", "y"], config: func(...) {}',
        'params: ["x", "y"], config: print',
        'params: ["x"], user: nil',
        'params: {x: "int", y: "number"}, temperature: y',
    ],
)
def test_a_parameter_that_can_be_used_passes(leia, fields):
    assert leia(f'print(type(agent {{ name: "a", {fields} }}))') == "function\n"


@pytest.mark.parametrize(
    ("block", "kind"), [("agent", "integr"), ("tool", "integr"), ("tool", "file")]
)
def test_a_bad_type_is_a_compile_error(engine, block, kind):
    with pytest.raises(CompileError, match=f'test.leia:2:.*"{kind}"'):
        printed_by(engine, f'a := {block} {{ name: "a", fn: print,\nparams: {{n: "{kind}"}} }}')


@pytest.mark.parametrize("kind", ['["string"]', '{n: "int"}', "Line", "llm.optional([Line])"])
@pytest.mark.parametrize("text", ['"See ${it}"', "dedent`See ${it}`"])
def test_a_table_is_never_sent_as_its_address(engine, leia, model, kind, text):
    source = f"""Line := shape {{n: "int"}}
    a := agent {{ name: "a", params: {{it: {kind}}}, user: {text} }}"""
    with pytest.raises(CompileError) as refusal:
        printed_by(engine, source)
    [found] = refusal.value.diagnostics
    assert (found.code, found.hint) == ("table-in-text", "write `${json.encode(it)}`")
    assert leia(source.replace("${it}", "${json.encode(it)}")) == ""


@pytest.mark.parametrize(("block", "field"), [("tool", "fn"), ("agent", "flow")])
def test_a_whole_float_is_an_integer_where_one_is_wanted(leia, model, block, field):
    model(ScriptedProvider.call("t", n=2.0, x=2.0, rows=[{"n": 3.0}]), "done")
    source = f"""
    t := {block} {{
        name: "t"
        params: {{n: "int", x: "number", rows: [{{n: "int?"}}]}}
        {field}: func(n, x, rows) {{ print(n, x, rows[1].n); return "ok" }}
    }}
    llm.run_agent({{user: "q", tools: [t]}})
    """
    assert leia(source) == "2\t2.0\t3\n"


def test_an_argument_is_not_changed_for_its_caller(leia):
    source = """
    a := agent { name: "a", params: {ns: ["int"]}, flow: func(ns) { return ns[1] } }
    given := [2.0]
    print(a(given), given[1])
    """
    assert leia(source) == "2\t2.0\n"
