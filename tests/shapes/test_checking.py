"""The checker, against the `jsonschema` package on generated schemas and values."""

import random
from copy import deepcopy

import pytest
from jsonschema import Draft202012Validator

from leia_runtime.shapes.checking import MOST_FAULTS, Checker
from leia_runtime.shapes.keywords import KEYWORDS

NAMES = ["a", "b", "ab", "c1"]
TYPES = ["string", "integer", "number", "boolean", "object", "array", "null"]
# These say nothing of which values fit, or are ours and never reach the checker.
NOTES = "title description default examples deprecated readOnly writeOnly discriminator"
NOTES += " contentMediaType contentEncoding fields optional definitions $defs"


def value(chance, nulls, depth=3):
    kind = chance.randrange(6 if depth else 3)
    if kind < 3:
        scalars = [0, 1, 2, 2.0, 2.5, -3, 10, True, False, "", "a", "ab", "é1", "abc"]
        return chance.choice(scalars + [None] * 2 * nulls)
    members = [value(chance, nulls, depth - 1) for _ in range(chance.randrange(4))]
    return members if kind == 3 else dict(zip(chance.sample(NAMES, 3), members, strict=False))


def makers(chance, depth, strict):
    def inner():
        return schema(chance, depth - 1, strict)

    def several():
        return [inner() for _ in range(chance.randint(1, 3))]

    def names():
        return chance.sample(NAMES, chance.randint(1, 2))

    counts = [name for name in KEYWORDS if name[:3] in ("min", "max") and name[3].isupper()]
    bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
    return {
        "type": lambda: chance.choice([chance.choice(TYPES), chance.sample(TYPES, 3)]),
        "enum": lambda: [None, *(value(chance, True, 1) for _ in range(5))],
        "const": lambda: value(chance, True, 1),
        **dict.fromkeys(counts, lambda: chance.randrange(3)),
        **dict.fromkeys(bounds, lambda: chance.choice([0, 2, 2.5])),
        "multipleOf": lambda: chance.choice([2, 5, 0.5]),
        "pattern": lambda: chance.choice(["^a", "b$", "[0-9]"]),
        "uniqueItems": lambda: chance.random() < 0.8,
        "required": names,
        "dependentRequired": lambda: {chance.choice(NAMES): names()},
        "properties": lambda: {name: inner() for name in names()},
        "patternProperties": lambda: {chance.choice(["^a", "1$"]): inner()},
        "additionalProperties": lambda: inner() or not strict,
        **dict.fromkeys(["items", "contains", "propertyNames", "not", "if", "then", "else"], inner),
        **dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], several),
    }


def schema(chance, depth, strict):
    if chance.random() < 0.15 or not depth:
        return chance.choice([True, False, {"type": chance.choice(TYPES)}, {"$ref": "#/$defs/x"}])
    made = makers(chance, depth, strict)
    chosen = chance.sample(sorted(made), chance.randint(1, 5))
    # Beside a type, a null counts as listed, since a list in Leia cannot end in nil.
    return {name: made[name]() for name in chosen if name != "const" or "type" not in chosen}


def test_the_generator_has_every_keyword_that_is_accepted():
    tested_below = {"format", "nullable"}
    assert KEYWORDS.keys() - makers(None, 0, True).keys() <= {*NOTES.split(), *tested_below}


@pytest.mark.parametrize("strict", [False, True])
def test_it_agrees_with_jsonschema(strict):
    """Nulls and unnamed keys are let through, so those cases stand under `not`, which is exact."""
    chance, verdicts = random.Random(strict), []
    for _ in range(700):
        made = schema(chance, 3, strict)
        tree = {"type": ["array", "integer"], "items": {"$ref": "#/$defs/x"}}
        whole = {"allOf": [{"not": made} if strict else made], "$defs": {"x": tree}}
        checker, validator = Checker(whole), Draft202012Validator(whole)
        for _ in range(12):
            data = value(chance, nulls=strict)
            verdicts.append(validator.is_valid(data))
            assert (checker.faults(deepcopy(data)) == []) == verdicts[-1], (made, data)
    assert 0.3 < sum(verdicts) / len(verdicts) < 0.7


def faults(member, data):
    return Checker({"type": "object", "properties": {"x": member}}).faults({"x": data})


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2024-02-29", ["2023-02-29", "2nd of Jan", "20240229", "2024-02-29\n"]),
        ("date-time", "2024-02-29T10:30:00+01:00", ["2024-02-29", "2024-02-29T25:00:00"]),
        ("time", "10:30:00Z", ["10", "10:61"]),
        ("decimal", "-12.50", ["lots", "1,200", "NaN", "1e3", "", "١"]),
        ("uuid", "123E4567-e89b-12d3-a456-426614174000", ["123e4567"]),
        ("email", "a@b.example", ["a", "a b@c"]),
        ("uri", "https://a.example/b", ["a.example"]),
    ],
)
def test_formats(name, good, bad):
    assert not faults({"type": "string", "format": name}, good)
    assert all(faults({"type": "string", "format": name}, text) for text in bad)


def test_unnamed_keys_and_nulls_in_optional_fields_pass():
    def closed(*names):
        fields = dict.fromkeys(names, {"type": "integer"})
        return {"properties": fields, "required": [names[0]], "additionalProperties": False}

    assert not faults(closed("a", "b"), {"a": 1, "b": None, "other": 1})
    assert faults(closed("a"), {"a": None}) == ['missing field "x.a"']
    assert not faults({"oneOf": [closed("a"), closed("a", "b")]}, {"a": 1, "b": 2})
    assert not faults(
        {"properties": {"a": {"type": "integer", "nullable": True}}, "required": ["a"]}, {"a": None}
    )
    assert not faults({"multipleOf": 0.1}, 0.3)


def test_a_union_says_what_is_wrong_with_its_nearest_member():
    def pet(kind, field):
        fields = {"kind": {"const": kind}, field: {"type": "integer"}}
        return {"type": "object", "properties": fields, "required": list(fields)}

    assert faults({"anyOf": [pet("cat", "lives"), pet("dog", "bones")]}, {"kind": "dog"}) == [
        'field "x" matches none of the allowed shapes',
        'missing field "x.bones"',
    ]
    optional = {"anyOf": [{"type": "string", "maxLength": 1}, {"type": "null"}]}
    assert faults(optional, "ab") == ['field "x" must have at most 1 characters']


def test_faults_are_limited_and_nested_unions_stay_linear():
    assert len(faults({"items": {"type": "string"}}, [1] * 10_000)) == MOST_FAULTS
    branch = {"type": "array", "items": {"$ref": "#"}}
    data = ["wrong"]
    for _ in range(40):
        data = [data]
    assert Checker({"oneOf": [branch, branch | {"minItems": 0}]}).faults(data)


def test_a_whole_number_becomes_an_integer_only_where_one_is_wanted():
    kinds = {"a": {"type": "integer"}, "b": {"type": "number"}}
    kinds["c"] = {"items": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}
    data = {"a": 2.0, "b": 2.0, "c": [2.0]}
    assert not Checker({"type": "object", "properties": kinds}).faults(data)
    assert repr(data) == "{'a': 2, 'b': 2.0, 'c': [2]}"
