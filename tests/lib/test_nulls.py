"""A list that comes with nulls keeps them."""

import json
import random

import pytest

from leia_runtime import from_python, to_python


@pytest.mark.parametrize(
    "text", ["[4,null,6]", "[4,null]", "[null]", "[[null,null],null]", '{"a":[null,1,null]}']
)
def test_a_decoded_list_encodes_as_it_came(leia, text):
    source = f"""
        t := json.decode(`{text}`)
        print(json.encode(t), json`${{t}}` != nil, json.encode(json`[${{t}}]`[1]))
        print(json.pretty(table.copy(t)))
    """
    pretty = json.dumps(json.loads(text), indent=2)
    assert leia(source) == f"{text}\ttrue\t{text}\n{pretty}\n"
    assert to_python(from_python(json.loads(text))) == json.loads(text)


def test_a_script_sees_nil(leia):
    source = """
        t := json.decode("[4,null,6,null]")
        print(#t, t[2], t[4], table.count(t))
        for _, v := range ipairs(t) { print(v) }
        for k := range t { print(k) }
    """
    assert leia(source) == "3\tnil\tnil\t2\n4\n1\n3\n"


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("[4,null]", "append(t, 5, 6)", "[4,null,5,6]"),
        ("[4,null]", "t[#t + 1] = 5", "[4,5]"),
        ("[4,null,null,null]", "t[3.0] = 5", "[4,null,5,null]"),
        ("[4,null]", "rawset(t, 3, 5)", "[4,null,5]"),
        ("[4,null,6]", "t[1] = nil", "[null,null,6]"),
        ("[4,null,6]", "t[3] = nil", "[4,null]"),
        ("[4,5,null]", "table.remove(t)", "[4,null]"),
        ("[null]", "table.remove(t, 1)", "[]"),
        ("[5,4,null]", "table.sort(t)", "[4,5,null]"),
        ("[null,4]", "append(t, 5); table.reverse(t)", "[5,4,null]"),
        ("[4,null,6,null]", "t = table.slice(t, 2)", "[null,6,null]"),
        ("[4,null,6,null]", "t = table.map(t, func(x) { return x && -x })", "[-4,null,-6,null]"),
        ("[4,null,6]", "t = table.filter(t, func(x) { return x != 4 })", "[null,6]"),
        ("[4,null]", "append(table.copy(t), 5)", "[4,null]"),
        ("[4,null]", "t.name = 1", '{"1":4,"name":1}'),
        ("[4,null,6]", "setmetatable(t, {})", '{"1":4,"3":6}'),
        ("[4,null]", "t = dialect.eval('jsonl', dialect.eval('jsonl', t))", "[4,null]"),
    ],
)
def test_changes(leia, before, change, after):
    assert leia(f"t := json.decode('{before}')\n{change}\nprint(json.encode(t))") == after + "\n"


def test_insert_and_remove_act_as_on_a_python_list(leia):
    chance, model = random.Random(1), [None, 1, None, None]
    lines, expected = [f"t := json.decode('{json.dumps(model)}')"], []
    for value in range(150):
        place = chance.randint(1, len(model) + 1)
        if place <= len(model) and chance.random() < 0.6:
            lines.append(f"table.remove(t, {place})")
            del model[place - 1]
        else:
            item = chance.choice([value, None])
            lines.append(f"table.insert(t, {place}, {'nil' if item is None else item})")
            model.insert(place - 1, item)
        lines.append("print(json.encode(t))")
        expected.append(model.copy())
    assert [*map(json.loads, leia("\n".join(lines)).split())] == expected
