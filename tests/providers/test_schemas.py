"""A rewritten schema meets its vendor's rules, and still allows every right answer."""

import json
import random
import re

import pytest
from jsonschema import Draft202012Validator

from leia_runtime.host.protocol import Request
from leia_runtime.providers.anthropic import AnthropicProvider
from leia_runtime.providers.gemini import GeminiProvider
from leia_runtime.providers.ollama import OllamaProvider
from leia_runtime.providers.openai import OpenAIProvider
from leia_runtime.providers.shaping.plan import plan_for
from wires import record

# No request is made to any of these.
SERVERS = {
    "openai": OpenAIProvider().server,
    "local": OpenAIProvider("http://localhost:1").server,
    "anthropic": AnthropicProvider().server,
    "gemini": GeminiProvider().server,
    "ollama": OllamaProvider("http://localhost:1").server,
}
SCALARS = [
    ({"type": "string", "minLength": 1, "maxLength": 5000, "title": "T"}, 'a "{b}", \\'),
    ({"type": "string", "format": "decimal"}, "-1.50"),
    ({"type": "string", "format": "uri", "pattern": "^http"}, "http://a"),
    ({"type": "integer", "minimum": 0.5, "default": 3}, 1),
    ({"type": ["number", "null"], "exclusiveMaximum": 9}, None),
    ({"enum": ["a", 2, None]}, 2),
    ({"const": True}, True),
]
FREE = [({}, [[1]]), ({"type": "object"}, {"k": None}), ({"type": "array"}, [1, None])]


def generated(chance, definitions, depth=0):
    """A schema, and a value that it allows."""
    choice = chance.random() if depth < 3 else 1
    if choice < (0.35 if depth else 0.6):
        made = {
            name: generated(chance, definitions, depth + 1) for name in chance.sample("abcd", 3)
        }
        required = [name for name in made if chance.random() < 0.5]
        value = {n: v for n, (_, v) in made.items() if n in required or chance.random() < 0.5}
        return record(required, **{name: each[0] for name, each in made.items()}), value
    if choice > 0.75 and depth:
        return chance.choice(FREE if chance.random() < 0.1 else SCALARS)
    schema, value = generated(chance, definitions, depth + 1)
    definitions[name := f"Part[{len(definitions)}]"] = schema
    referred = {"$ref": f"#/definitions/{name}"}
    return chance.choice(
        [
            ({"type": "array", "items": schema, "minItems": 1, "uniqueItems": True}, [value]),
            ({"type": "array", "prefixItems": [schema], "maxItems": 1}, [value]),
            ({"oneOf": [schema, record(z="string")]}, value),
            ({"allOf": [record(x=schema), record([], y="string")]}, {"x": value}),
            (referred | {"description": "A part"}, value),
            ({"type": "array", "items": referred}, [value, value]),
        ]
    )


def as_written_under(schema, value, root):
    """What a server would write for a value: it adds the nulls that the schema requires."""
    if "$ref" in schema:
        return as_written_under(root["$defs"][schema["$ref"].rpartition("/")[2]], value, root)
    if "anyOf" in schema:
        written = [as_written_under(branch, value, root) for branch in schema["anyOf"]]
        check = Draft202012Validator(schema | {"$defs": root.get("$defs", {})}).is_valid
        return next(filter(check, written), value)
    if type(value) is list and "items" in schema:
        return [as_written_under(schema["items"], item, root) for item in value]
    if type(value) is dict and "properties" in schema:
        filled = dict.fromkeys(schema.get("required", ())) | value
        fields = schema["properties"]
        return {n: as_written_under(fields.get(n, {}), v, root) for n, v in filled.items()}
    return value


def without_nulls(value):
    if type(value) is dict:
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if type(value) is list else value


def nodes(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for each in [*inner, *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        yield from nodes(each)


def sent(shape, name="local", **fields):
    plan = plan_for(Request(output_shape=shape, **fields), SERVERS[name])
    return plan.fit and plan.request.response_format["json_schema"]["schema"]


@pytest.mark.parametrize("name", SERVERS)
def test_generated_schemas(name):
    chance, enforced = random.Random(7), 0
    for _ in range(60):
        shape, value = generated(chance, definitions := {})
        shape = shape | {"definitions": definitions}
        plan = plan_for(Request(output_shape=shape), SERVERS[name])
        if plan.fit is None:
            assert name == "anthropic"
            continue
        enforced += 1
        schema, wrapper = plan.fit.schema, plan.fit.wrapper
        for node in nodes(schema):
            assert node.keys().isdisjoint(["oneOf", "allOf", "const", "uniqueItems", "default"])
            assert "$ref" not in node or len(node) == 1
            assert node.get("type") != "array" or "items" in node
            if (
                name in ("openai", "local")
                and plan.request.response_format["json_schema"]["strict"]
            ):
                assert schema["type"] == "object" and node.keys() & {"type", "anyOf", "$ref"}
                assert node.get("required", []) == list(node.get("properties", ()))
                assert node.get("additionalProperties", "properties" in node) is False

        written = as_written_under(schema, {wrapper: value} if wrapper else value, schema)
        Draft202012Validator(schema).validate(written)
        text = json.dumps(written, indent=chance.choice([None, 1]))
        if restorer := plan.restorer():
            size = chance.randint(1, 9)
            pieces = [text[start : start + size] for start in range(0, len(text), size)]
            text = "".join(map(restorer.feed, pieces)) + restorer.rest()
        Draft202012Validator(shape).validate(json.loads(text))
        assert without_nulls(json.loads(text)) == without_nulls(value)
    assert enforced > 35


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"^[A-Z]{2}[0-9]$", r"^[A-Z]{2}[0-9]$"),
        (r"^\d{3}-[\w.]+$", r"^[0-9]{3}-[A-Za-z0-9_.]+$"),
        (r"^v(a|bc)?(\.\d+)*$", r"^v(a|bc)?(\.[0-9]+)*$"),
        *[(unsafe, None) for unsafe in ("[a-z]+", "^a|b$", "^(?=x)x$", r"^\s$", "^.+$", "^[^a]$")],
        *[(unsafe, None) for unsafe in ("^a{5000}$", "^a+?$", '^"$', "^((a))$", r"^a\$")],
    ],
)
def test_a_local_server_gets_only_the_patterns_that_it_can_compile(pattern, expected):
    shape = record(code={"type": "string", "pattern": pattern})
    assert sent(shape)["properties"]["code"].get("pattern") == expected
    assert pattern in plan_for(Request(output_shape=shape), SERVERS["local"]).line


def test_each_server_gets_the_bounds_that_it_takes():
    text = {"type": "string", "minLength": 1, "maxLength": 5000}
    shape = record(a={"type": "array", "items": text, "minItems": 1, "maxItems": 3})
    bounds = {
        name: {key for node in nodes(sent(shape, name)) for key in node if re.match("m..[IL]", key)}
        for name in SERVERS
    }
    assert bounds["openai"] == {"minItems", "maxItems", "minLength", "maxLength"}
    assert bounds["local"] == bounds["ollama"] == {"minItems", "maxItems", "minLength"}
    assert (bounds["anthropic"], bounds["gemini"]) == ({"minItems"}, {"minItems", "maxItems"})


def test_a_decimal_is_enforced_by_a_pattern_and_told_in_words():
    shape = record(price={"type": "string", "format": "decimal"})
    price = sent(shape)["properties"]["price"]
    texts = ["12.50", "-3", "1,5", "$2", ""]
    assert [text for text in texts if re.search(price["pattern"], text)] == ["12.50", "-3"]
    assert "format" not in price and "pattern" not in sent(shape, "gemini")["properties"]["price"]


def test_anthropic_keeps_a_field_optional_where_that_keeps_its_place():
    schema = sent(record(["b"], a="string", b="string", c="string"), "anthropic")
    assert schema["required"] == ["a", "b"] and schema["properties"]["c"] == {"type": "string"}


@pytest.mark.parametrize(
    "child",
    [{"$ref": "#"}, {"$ref": "#", "minProperties": 1}, {"allOf": [{"$ref": "#"}, record()]}],
)
def test_a_recursive_schema_refers_only_to_its_definitions(child):
    tree = record(name="string", children={"type": "array", "items": child})
    check = Draft202012Validator(schema := sent(tree)).is_valid
    assert all(node["$ref"].startswith("#/$defs/") for node in nodes(schema) if "$ref" in node)
    leaf = {"name": "c", "children": []}
    assert check({"name": "a", "children": [{"name": "b", "children": [leaf]}]})
    assert not check({"name": "a", "children": [{"name": "b", "children": [1]}]})
    assert sent(tree, "anthropic") is None


@pytest.mark.parametrize(
    "field",
    [
        *[{"$ref": "#/$defs/missing"}, {"$ref": "#/properties/a"}, {"$ref": 3}, {"$ref": {}}],
        *[{"type": "nonsense"}, {"type": [{}]}, {"enum": []}, {"anyOf": {}}, {"allOf": 1}, True],
        {"$ref": "#/properties/a", "minimum": 1},
        {"anyOf": [{"$ref": "#/properties/a"}, {"type": "string"}]},
    ],
)
def test_a_part_that_no_server_could_compile_allows_any_value(field):
    schema = sent(record(a=field))
    assert Draft202012Validator(schema).is_valid({"a": [["x"], 1]})
    assert {} not in list(nodes(schema))


def test_a_base_that_is_extended_twice_gives_its_fields_to_both():
    base = {"$ref": "#/$defs/Base"}
    shape = record(outer={"allOf": [base, record(inner={"allOf": [base, record(n="number")]})]})
    outer = sent(shape | {"$defs": {"Base": record(id="string")}})["properties"]["outer"]
    assert outer["required"] == ["id", "inner"]
    assert outer["properties"]["inner"]["required"] == ["id", "n"]


def test_a_list_example_is_read_as_its_language_reads_it():
    mixed = {"xs": [1, "a"], "anything": None, "empty": {}}
    value = {"xs": ["b"], "anything": 1, "empty": []}
    assert Draft202012Validator(sent(mixed, shape_in_prompt=True)).is_valid(value)
    assert not Draft202012Validator(sent(mixed)).is_valid(value)
    assert Draft202012Validator(sent(mixed)).is_valid(value | {"xs": [1.5]})


def test_the_line_tells_of_every_part():
    quantity = {"type": "integer", "minimum": 1, "description": "Units billed"}
    line = record(["quantity"], sku="string", quantity=quantity) | {"description": "One line"}
    shape = record(
        issued={"type": "string", "format": "date"},
        lines={"type": "array", "items": {"$ref": "#/$defs/Line"}},
        dearest={"$ref": "#/$defs/Line", "description": "By price"},
        paid={"anyOf": [record(by={"const": "card"}), {"type": "null"}]},
        **{"total due": {"type": "string", "format": "decimal", "title": "Total"}},
    ) | {"$defs": {"Line": line}, "description": "An invoice."}
    assert plan_for(Request(output_shape=shape), SERVERS["local"]).line == (
        'Reply in JSON of this type: {"issued": <date as YYYY-MM-DD>, "lines": [Line = '
        '{"sku": <string or null>, "quantity": <integer, minimum 1: Units billed>} (One line)], '
        '"dearest": Line (By price), "paid": {"by": <"card">} or null, '
        '"total due": <decimal number in a string>}\nAn invoice.'
    )
