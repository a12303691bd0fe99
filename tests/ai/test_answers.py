"""Reading a reply, `validate`, and repairs, as a script sees them."""

from pathlib import Path

import pytest

from conversations import call, rows, texts
from projects import leiac, write

ORDER = 'llm.schema({item: "string", count: "int"})'


@pytest.mark.parametrize("output", ['{item: "a", count: 1}', ORDER])
@pytest.mark.parametrize(
    "reply",
    [
        'Here you go: {"item": "tea\\n", "count": 2}. Anything else?',
        '{"item": "tea\\n", "count": 2,}',
        "{'item': 'tea\\n', count: 2, 'ok': True}",
        '{"item": "tea\n", "count": 2}',
        'Perhaps {"item": "x", "count": 1}</think>{"item": "tea\\n", "count": 2}',
    ],
)
def test_harmless_slips_need_no_repair(leia, model, output, reply):
    model(reply)
    printed = leia(f"""
        r := llm.run_agent({{user: "q", output: {output}}})
        print(r.value.item == "tea\\n", r.value.count, llm.validate_output(r.text, {output}))
    """)
    assert rows(printed) == ["true 2 true "]


@pytest.mark.parametrize(
    "reply",
    ['{"a": "x", "a": "y"}', '{"a": "x"} or {"a": "y"}', '{"properties": {"a": "x"}}', '{"a": "x'],
)
def test_a_doubtful_reply_is_an_error_that_holds_it(leia, model, reply):
    model(reply)
    printed = leia("""
        _, err := llm.run_agent({user: "q", output: llm.schema({a: "string?"})})
        print(err.kind, err.reply)
    """)
    assert rows(printed) == [f"validation {reply}"]


def test_no_trace_holds_the_reply(leia, model):
    provider = model(call("inner", q="q"), "a secret", "Sorry.", "a secret")
    printed = leia("""
        inner := agent { name: "inner", params: ["q"], output: {n: 1} }
        llm.run_agent({user: "q", tools: [inner]})
        _, err := llm.dispatch({tool: "inner", args: {q: "q"}}, [inner])
        print(err.reply, err.trace.error.kind, err.trace.error.reply)
    """)
    assert rows(printed) == ["a secret validation nil"]
    assert "secret" not in repr(provider.events)


def test_the_repair_of_a_schema_lists_every_fault(leia, model):
    provider = model('{"count": "two"}', '{"item": "tea", "count": 2.0}')
    printed = leia(
        f'print(llm.run_agent({{user: "q", output: {ORDER}, output_retries: 1}}).value.count)'
    )
    assert printed == "2\n"
    assert texts(provider.requests[1])[1] == (
        'Your last answer was:\n{"count": "two"}\n\nIt has these problems:\n'
        '- missing field "item"\n- field "count" has type string, want integer\n\n'
        "Write the whole answer again, and correct every problem. Reply with the JSON alone."
    )


def test_the_repair_of_prose_names_no_syntax_error(leia, model):
    provider = model("Two teas.", '{"item": "tea", "count": 2}')
    leia(f'llm.run_agent({{user: "q", output: {ORDER}, output_retries: 1}})')
    assert texts(provider.requests[1])[1] == (
        "Your last answer was:\nTwo teas.\n\nGive the same answer as JSON, and nothing else."
    )


def test_a_table_of_shapes_gets_one_repair_and_one_schema(leia, model):
    provider = model('[{"day": "May"}]', otherwise='[{"day": "2026-05-01"}]')
    printed = leia("""
        Visit := shape { day: "date" }
        print(llm.run_agent({user: "q", output: [Visit]}).value[1].day)
        llm.turn({user: "q", output: [Visit]})
    """)
    assert printed == "2026-05-01\n"
    assert len({id(request.output_shape) for request in provider.requests}) == 1


@pytest.mark.parametrize("entry", ["llm.run_agent", "loop.simple", "loop.react"])
def test_validate_gets_one_repair_by_default(leia, model, entry):
    provider = model('{"n": 1}', '{"n": 2}', "long answer", "short")
    printed = leia(f"""
        even := func(v) {{ return v.n % 2 == 0, "n must be even" }}
        print({entry}({{user: "q", output: {{n: 0}}, validate: even}}).value.n)
        brief := func(text) {{ return #text < 6 || nil, "be brief" }}
        print({entry}({{user: "q", validate: brief}}).text)
    """)
    assert rows(printed) == ["2", "short"]
    assert "- n must be even\n" in texts(provider.requests[1])[1]
    assert "- be brief\n" in texts(provider.requests[3])[1]
    assert "JSON" not in texts(provider.requests[3])[1]


@pytest.mark.parametrize(
    ("fields", "error", "requests"),
    [
        ('validate: func() { return false, "no" }', "validation validate failed: no text", 2),
        (
            "validate: func() {}, output_retries: 0",
            "validation validate failed: it is not right text",
            1,
        ),
        ('validate: func() { error("boom") }', "internal boom nil", 1),
        ("validate: true", "validation validate must be a function nil", 0),
    ],
)
def test_how_validate_fails(leia, model, fields, error, requests):
    provider = model(otherwise="text")
    printed = leia(f"""
        _, err := llm.run_agent({{user: "q", {fields}}})
        print(err.kind, err.message, err.reply)
    """)
    assert (rows(printed), len(provider.requests)) == ([error], requests)


def test_a_review_must_pass_validate_too(leia, model):
    model("good", "bad")
    assert (
        leia('print(loop.reflect({user: "q", validate: func(t) { return t != "bad" }}).text)')
        == "good\n"
    )


@pytest.mark.parametrize("entry", ["llm.run_agent", "llm.turn"])
@pytest.mark.parametrize(
    "output",
    [
        '"json"',
        "5",
        "print",
        '{type: "object", properties: {n: "integr"}}',
        'llm.output_schema("int")',
    ],
)
def test_a_bad_output_is_refused_before_any_request(leia, model, entry, output):
    provider = model()
    printed = leia(f'_, err := {entry}({{user: "q", output: {output}}})\nprint(err.kind)')
    assert (printed, provider.requests) == ("validation\n", [])


def test_an_output_schema_stands_for_its_schema(leia, model):
    provider = model('{"n": 1}')
    source = 'print(llm.run_agent({user: "q", output: llm.output_schema("x", {n: "int"})}).value.n)'
    assert leia(source) == "1\n"
    assert provider.requests[0].output_shape["properties"] == {"n": {"type": "integer"}}


def outcome(leia, request, way="llm.run_agent"):
    return leia(f"""
        r, err := {way}({{user: "q", {request}}})
        print(err && err.message || json.encode(r.value) .. " " .. r.text)
    """).strip()


@pytest.mark.parametrize(
    ("output", "reply"), [('[llm.schema({a: "int"})]', '[{"a":1}]'), ('[llm.enum("a")]', '["a"]')]
)
def test_a_list_of_a_schema_is_a_schema(leia, model_server, output, reply):
    model_server.script(reply)
    assert outcome(leia, f"output: {output}") == f"{reply} {reply}"


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ('output: {kind: llm.enum("a", "b"), n: 1}', "make it a field of shape"),
        ('output: {rows: [llm.schema({a: "int"})]}', "make it a field of shape"),
        ('output: llm.enum("a", "b")', "make it a field of shape"),
        ('response_format: shape {n: "int"}', "give it as output"),
    ],
)
def test_a_schema_in_the_wrong_place_sends_nothing(leia, model_server, request_, words):
    assert words in outcome(leia, request_)
    assert not model_server.requests


def test_a_message_alone_does_not_pass_for_true(leia, model_server):
    model_server.script("a")
    printed = outcome(leia, 'validate: func(text) { return "too long" }')
    assert printed == "validate returns true, or false and a message"


def test_a_review_keeps_to_the_shape_and_replaces_the_value(leia, model_server):
    model_server.script('{"n":1}', '{"n":2}', "Looks good.")
    printed = outcome(leia, 'output: shape {n: "int"}, max_iters: 2', "loop.reflect")
    assert printed == '{"n":2} {"n":2}'


def test_a_list_of_a_schema_has_its_type_in_the_stub(in_tmp_path):
    source = 'rows := agent { name: "rows", output: [llm.schema({count: "int"})] }'
    write({"pyproject.toml": '[tool.leiac]\nsources = ["."]\noutput = "out"', "a.leia": source})
    leiac("build")
    stub = Path("out/a.pyi").read_text()
    assert "count: int" in stub and "-> list[" in stub
