"""`llm.schema` reads a spec in one way, or says what to write."""

import json

import pytest


def record(required=None, **fields):
    required = list(fields) if required is None else required
    closed = {"additionalProperties": False}
    return {"type": "object", "properties": fields, "required": required} | closed


TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("spec", "schema"),
    [
        (
            '{due: {type: "string?", description: "Due date"}}',
            record([], due=TEXT | {"description": "Due date"}),
        ),
        (
            '{a: "decimal", b: "date?", c: {type: "datetime"}, d: "any"}',
            record(
                ["a", "c", "d"],
                a=TEXT | {"format": "decimal"},
                b=TEXT | {"format": "date"},
                c=TEXT | {"format": "date-time"},
                d={},
            ),
        ),
        ('{type: "string", name: "string"}', record(type=TEXT, name=TEXT)),
        (
            '{a: {title: "string", description: "string"}}',
            record(a=record(title=TEXT, description=TEXT)),
        ),
        ('{a: {items: ["string"]}}', record(a=record(items={"type": "array", "items": TEXT}))),
        ('{a: {enum: ["x", "y"], optional: true}}', record([], a=TEXT | {"enum": ["x", "y"]})),
        (
            '{a: {type: {b: "string"}, description: "B"}}',
            record(a=record(b=TEXT) | {"description": "B"}),
        ),
        ('{fields: {type: "string", title: "string"}}', record(type=TEXT, title=TEXT)),
        (
            '{type: "object", properties: {a: {type: "string", title: "date"}}, required: ["a"]}',
            record(a=TEXT | {"title": "date"}),
        ),
    ],
)
def test_specs(leia, spec, schema):
    assert json.loads(leia(f"print(json.encode(llm.schema({spec})))")) == schema


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ('{n: "integr"}', 'field "n" has the unknown type "integr": did you mean "integer"?'),
        (
            '{a: [{tags: "string[]"}]}',
            '"a[].tags" has the unknown type "string[]": for a list, write ["string"]',
        ),
        ('{a: "low|high"}', 'write llm.enum("low", "high")'),
        ('{a: "The name"}', "use string, int"),
        ('{cur: ["EUR", "USD"]}', 'write llm.enum("EUR", "USD")'),
        ('{a: ["string", "int"]}', "write llm.one_of("),
        ('{qty: {type: "string", desc: "Units"}}', 'keyword "desc" (did you mean description?)'),
        ('{qty: {type: "int", minimun: 1}}', "did you mean minimum?"),
        ('{a: {type: "array", item: "string"}}', "did you mean items?"),
        ('{type: "string", title: "string", items: [{sku: "string"}]}', "write {fields: {...}}"),
        ('{a: {type: "string", description: "string"}}', 'field "a" reads two ways'),
        ("{a: {minimum: 0, maximum: 9}}", 'add type: "number"'),
        ('{type: "object", properties: {a: {type: "strng"}}}', 'did you mean "string"?'),
        (
            '{type: "object", properties: {a: "int"}, unevaluatedProperties: false}',
            "unknown keyword",
        ),
    ],
)
def test_what_would_be_a_guess_is_an_error(leia_error, spec, words):
    assert words in leia_error(f"llm.schema({spec})")


@pytest.mark.parametrize(
    ("keywords", "passes"),
    [
        ('["if"]: {properties: {k: {enum: ["a"]}}}, then: {required: ["n"]}', False),
        ('["not"]: {type: "object", required: ["k"]}', False),
        ('["not"]: {anyOf: [{properties: {k: {type: "string"}}}]}', False),
        ('properties: {rows: {contains: {properties: {k: {enum: ["a"]}}}}}', True),
    ],
)
def test_a_schema_that_is_a_test_is_not_closed(leia, keywords, passes):
    value = '{k: "a", rows: [{k: "a", z: 1}]}'
    source = f'print((llm.validate_output({value}, {{type: "object", {keywords}}})))'
    assert leia(source) == f"{json.dumps(passes)}\n"


def test_a_shape_is_encoded_as_its_schema(leia):
    printed = leia('S := shape {a: "string"}\nprint(json.encode([S]))')
    assert json.loads(printed) == [record(a=TEXT)]


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        (r"^\p{Lu}[\p{Ll} -]+$", "Élise", "élise"),
        (r"^\P{Lu}+$", "é1", "É"),
        (r"^(?<year>\d{4})(?<!0000)$", "2026", "0000"),
    ],
)
def test_a_pattern_may_use_javascripts_syntax(leia, pattern, right, wrong):
    printed = leia(f"""
        S := shape {{a: {{type: "string", pattern: {json.dumps(pattern)}}}}}
        func passes(a) {{ return (llm.validate_output({{a: a}}, S)) }}
        print(passes("{right}"), passes("{wrong}"))
    """)
    assert printed == "true\tfalse\n"
