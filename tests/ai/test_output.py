import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import call, cut_off, rows
from leia_runtime import (
    Host,
    ModelError,
    ScriptedProvider,
    define_agent,
    from_python,
    llm,
    to_python,
)

EXAMPLE = {"name": "a", "tags": ["t"]}
SCHEMA = {
    "type": "object",
    "properties": {
        "n": {"type": "integer", "minimum": 0},
        "note": {"type": ["string", "null"], "pattern": "^N"},
        "part": {"$ref": "#/$defs/part"},
        "either": {"anyOf": [{"type": "string"}, {"type": "array", "maxItems": 1}]},
    },
    "required": ["n", "note"],
    "$defs": {"part": {"type": "object", "properties": {"id": "string"}, "required": ["id"]}},
}


def answer(shape, reply):
    with Host(provider=ScriptedProvider(reply)):
        try:
            return define_agent(name="a", output=from_python(shape)).invoke("q")
        except ModelError as error:
            assert error.kind == "validation"
            return str(error).removeprefix("structured output ")


@pytest.mark.parametrize(
    "wrap",
    [
        "{}",
        "```json\n{}\n```",
        "````\n{}\n````\n",
        "```{}```",
        "<think>{{no}}</think>\n```\n{}\n```",
    ],
)
def test_syntax_around_a_document_is_unwrapped(wrap):
    value = {"name": "use ```json\n fences``` and </think>", "tags": []}
    assert answer(EXAMPLE, wrap.format(json.dumps(value))) == value


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ('Sure! {"name": "a"}', "is not valid JSON: invalid character 'S'"),
        ('{"name": "a"} Done.', "is not valid JSON"),
        ('```\n{"name": "a"}\n```\n```\n{}\n```', "is not valid JSON"),
        ('{"name": NaN, "tags": []}', "is not valid JSON"),
        ("[" * 100_000, "is not valid JSON"),
        ("", "is not valid JSON"),
        ("{} {}", "contains trailing JSON"),
        ('{"name": 1, "tags": []}', 'field "name" has type number, want string'),
        ('{"name": "a", "tags": {}}', 'field "tags" has type object, want array'),
        ('{"name": "a", "tags": ["x", null]}', 'missing field "tags[2]"'),
    ],
)
def test_values_are_never_coerced_or_dropped(reply, fault):
    assert answer(EXAMPLE, reply).startswith(fault)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"extra": 1, "either": [1]}, None),
        ({"n": 1.5}, 'field "n" has type number, want integer'),
        ({"n": -1}, 'field "n" must be at least 0'),
        ({"note": "x"}, 'field "note" must match the pattern ^N'),
        ({"part": {}}, 'missing field "part.id"'),
        ({"either": [1, 2]}, 'field "either" matches none of the allowed shapes'),
    ],
)
def test_an_explicit_schema_is_checked_as_one(change, fault):
    value = {"n": 1, "note": None} | change
    assert answer(SCHEMA, value) == (fault or value)


@pytest.mark.parametrize("shape", [{"type": "list", "owner": "a"}, {"type": "", "title": ""}])
def test_an_example_may_have_a_field_named_type(shape):
    assert answer(shape, {"title": "t", "owner": "o"}) == 'missing field "type"'


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (
            'So {"a": "x"}',
            "is not valid JSON: invalid character 'S' looking for beginning of value",
        ),
        ('{"a": 1} {"a": 2}', "contains trailing JSON"),
        ('```json\n{"a": 1\n```', "is not valid JSON: unexpected EOF"),
        ('"a"', "JSON must decode to a table"),
        ('{"a": "x", "b": 1}', 'field "a" has type string, want number'),
        ('{"a": 1, "b": 1, "a": 2}', 'has the key "a" twice in one object'),
    ],
)
def test_an_example_keeps_the_words_that_recordings_hold(reply, fault):
    assert answer({"a": 1}, reply) == fault


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3)
    | st.dictionaries(st.sampled_from(["n", "note", "part", "name", "tags"]), inner),
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(JSON.map(json.dumps) | st.text(alphabet='{}[]":,`n1\\ud8<think>/'))
def test_any_reply_gives_its_own_value_or_a_validation_error(reply):
    for shape in (EXAMPLE, SCHEMA):
        found = answer(shape, reply)
        assert type(found) is str or found == json.loads(reply)


def test_the_shape_is_shown_and_json_mode_waits_for_a_request_with_no_tools(leia, model):
    provider = model(call("t"), '{"n": 1}', '{"n": 1}', "[]")
    leia("""
        llm.run_agent({user: "q", output: {n: 1}, tools: [llm.tool("t", func() {})]})
        llm.run_agent({user: "q", output: {n: 1}})
        assert(llm.run_agent({user: "q", output: [1]}))
    """)
    assert [request.output_shape for request in provider.requests] == [*[{"n": 1}] * 3, [1]]
    formats = [request.response_format for request in provider.requests]
    assert formats == [None, None, {"type": "json_object"}, None]


def test_repairs_do_not_pile_up(leia, model):
    provider = model("no", cut_off("{"), '{"n": 2}')
    printed = leia("""
        r := llm.run_agent({user: "q", output: {n: 1}, output_retries: 2, output_repair: " Fix. "})
        print(r.value.n, #r.history)
    """)
    assert rows(printed) == ["2 1"]
    assert [message.text for message in provider.requests[2].messages] == [
        "q",
        "Fix.\nValidation error: structured output repair did not return a final answer\n"
        'Output shape example: {"n":1}\nPrevious response:\n{',
    ]


def test_nested_specs_keep_their_fields_and_required_lists():
    explicit = {"type": "object", "properties": {"c": {"type": "str"}}, "required": ["c"]}
    spec = {
        "type": "string",
        "plain": {"b": "int", "description": "string?"},
        "explicit": explicit,
        "level": {"enum": ["low"], "optional": True},
        "rows": [{"sku": "string"}],
    }
    schema = to_python(llm.schema(from_python(spec)))
    members = schema["properties"]
    assert schema["required"] == ["type", "plain", "explicit", "rows"]
    assert (members["plain"]["required"], members["explicit"]["required"]) == (["b"], ["c"])
    assert members["plain"]["properties"]["description"] == {"type": "string"}
    assert members["level"] == {"type": "string", "enum": ["low"]}
    assert members["rows"]["items"]["properties"] == {"sku": {"type": "string"}}
    assert to_python(llm.schema(from_python(schema))) == schema
    assert to_python(llm.schema("object"))["required"] == []


def test_validate_output_takes_text_or_a_table(leia):
    printed = leia("""
        print(llm.validate_output({tags: {}}, {tags: ["t"]}))
        print(llm.validate_output('{"n": 1} and more', {n: 0}))
        print(llm.validate_output({n: 1}, "shape"))
    """)
    assert rows(printed) == [
        "true ",
        "true ",
        "false schema must be a table example or JSON schema",
    ]


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf", "allOf", "prefixItems"])
def test_a_keyword_that_should_be_a_list_is_named(leia, keyword):
    printed = leia(f'print(llm.validate_output([1], {{type: "array", {keyword}: 3}}))')
    assert printed.startswith("false") and f"cannot have 3 as its {keyword}" in printed
