"""The library's short cuts give what the long way gives."""

import random

import pytest

from leia_runtime import LeiaError, from_python, json, to_python
from leia_runtime.shapes import checking

SCHEMAS = [
    {"type": "integer"},
    {"type": "number", "minimum": 0, "exclusiveMaximum": 3},
    {"type": ["string", "null"], "minLength": 1, "maxLength": 2},
    {"type": "string", "pattern": "^a"},
    {"type": "string", "pattern": "("},
    {"enum": ["a", 1, None]},
    {"type": "boolean", "nullable": True},
    {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    {"anyOf": [{"type": "integer"}, {}]},
    {"oneOf": [{"type": "number"}, {"type": "integer"}]},
    {"$ref": "#/$defs/small"},
    {"$ref": "#/$defs/absent"},
    *(True, False, {}),
]
VALUES = [None, True, 0, 1, 2.0, 2.5, 3, -1, "", "a", "ab", "bcd", float("nan")]


def schema_and_maker(rng, depth):
    """A schema, and what makes values that are much alike, so that many lists fit."""
    if not depth:
        few = rng.sample(VALUES, rng.choice([1, 1, 2]))
        return rng.choice(SCHEMAS), lambda: rng.choice(few)
    inner, make = schema_and_maker(rng, rng.randrange(depth))
    if rng.random() < 0.3:
        schema = {"type": "array", "items": inner, "minItems": rng.choice([0, 0, 1])}
        return schema, lambda: [make() for _ in range(rng.randrange(3))]
    schema = {"type": "object", "properties": {"x": inner}, "required": rng.choice([[], ["x"]])}
    schema["additionalProperties"] = rng.choice([None, False, {"type": "string"}])
    names = rng.choice([["x"], ["x"], ["x", "xy"], ["x", ""]])
    return schema, lambda: {name: make() for name in rng.choice(names)}


def test_a_long_list_is_judged_as_its_items_are(monkeypatch):
    def judged(seed):
        rng = random.Random(seed)
        items, make = schema_and_maker(rng, rng.randrange(3))
        listed = {"type": "array", "items": items}
        schema = {"allOf": [listed]} if seed % 4 else {"oneOf": [listed, {"type": "array"}]}
        data = [make() for _ in range(10)]
        schema["$defs"] = {"small": {"type": "integer", "maximum": 1}}
        return checking.Checker(schema, from_script=seed % 3 == 0).faults(data), repr(data)

    quick = [judged(seed) for seed in range(3000)]
    assert 300 < sum(not faults for faults, _ in quick) < 2700
    monkeypatch.setattr(checking, "surely_fit", lambda *_: False)
    assert quick == [judged(seed) for seed in range(3000)]


def test_from_python_copies_and_keeps_nulls_as_asked():
    data = {"gone": None, "list": [1, None], "inner": {"n": 1}}
    table = from_python(data)
    table.inner.n = table.list[1] = 2
    assert data == {"gone": None, "list": [1, None], "inner": {"n": 1}}
    assert json.encode(table) == '{"inner":{"n":2},"list":[2,null]}'
    assert to_python(from_python(data, null_fields=True)) == data
    data["inner"]["loop"] = data
    with pytest.raises(LeiaError, match="holds itself"):
        from_python(data)


def test_a_walk_sees_what_its_loop_changes(leia):
    assert leia("""
        t := json.decode("[1, 2, 3, 4]")
        t.a, t.b = 5, 6
        for key, value := range pairs(t) {
            print(key, value)
            t[2], t[4], t.a, t.b, t.c = 20, nil, nil, 60, 7
        }
        for place, value := range ipairs(t) {
            if place == 1 { t[2] = nil; setmetatable(t, {__index: {[2]: "inherited"}}) }
            print(value)
        }
    """).split() == ["1", "1", "2", "20", "3", "3", "b", "60", "1", "inherited", "3"]


def test_corpus_add_leaves_earlier_collections_alone_and_sees_changes(leia):
    assert leia("""
        one := llm.corpus_add(llm.corpus([]), "a")
        two, other := llm.corpus_add(one, "b"), llm.corpus_add(one, "c")
        two.docs[1] = "changed"
        three := llm.corpus_add(two, "d")
        for _, each := range [one, other, three] {
            print(each.count, table.concat(table.map(each.docs, func(d) { return d.text }), " "))
        }
    """) == "1\ta\n2\ta c\n3\tchanged b d\n"
