"""The one reader of replies: it accepts slips that change no value, and guesses nothing."""

import json
import random

import pytest

from leia_runtime.shapes.replies import read_answer, read_reply


def found(reply, kind):
    return read_reply(reply, lambda data: [] if type(data) is kind else ["wrong kind"]).data


@pytest.mark.parametrize(
    ("reply", "document"),
    [
        ("{}", {}),
        ('Sure:\n```json\n{"a": "``` } \\" {"}\n```\nMore?', {"a": '``` } " {'}),
        ('<think>maybe {"a": 0}</think>{"a": 1}', {"a": 1}),
        ('maybe {"a": 0}, or {"a": "open\n</think>\n{"a": 1}', {"a": 1}),
        ('Here: {"a": "</think>"}', {"a": "</think>"}),
        ('A {curly} aside [1], an "odd quote, and [0, 1): {"a": 1}', {"a": 1}),
        ('See [http://x] and [note: it\'s odd] {"a": 1}', {"a": 1}),
        ('Like {"a": ...}, so {"a": 1}', {"a": 1}),
        ('```\n{"a": [\n```\nAgain:\n```\n{"a": 1}\n```', {"a": 1}),
        ('{{"a": 1}}', {"a": 1}),
        ('\ufeff{"a": 1}}', {"a": 1}),
        ('{"a": 1, "b": 2} That is: {"b": 2, "a": 1.0}', {"a": 1, "b": 2}),
        ('{"a": 1}, as you asked.', {"a": 1}),
        ("{'a': {}, b_2: 'say \"it\\'s\"', 3: None}", {"a": {}, "b_2": 'say "it\'s"', "3": None}),
        ('{"a": [1, 2,], "b": ",]", /* c */ }', {"a": [1, 2], "b": ",]"}),
        ('{"a": "//x", // it\'s {\n "b": True # so }\n}', {"a": "//x", "b": True}),
        ('{"a": "x\n\ty\\n\\ud83c\\udf89", "True": False}', {"a": "x\n\ty\n🎉", "True": False}),
        ('<think>{"a": 0}', None),
        ('{"a": 1} or {"a": 2}', None),
        ('{"a": 1} or {"a": true}', None),
        ('{"a": 1} No, wait: {"a": 2', None),
        ('{"a": 1} No, wait: {"a": 2 "b": 3}', None),
        ('{"a": 1, "a": 1}', None),
        ("{'b': [{a: 1, \"a\": 2}]}", None),
        ('{"a": 1}, "b": 2}', None),
        ('{"a": {"c": 1}}, "b": 2', None),
        ('{"a": 1}\n"b": 2}', None),
        ("{a: 1}, b: 2}", None),
        ('"a": 1, "b": {"a": 2}}', None),
        ('{"a": {"b": 1}, "c": ', None),
        ('{"a": oops, "b": {"c": 1}}', None),
        ('[{"a": 1}, {"a": 2}]', None),
        ('{"a": NaN}', None),
        ('{"a": 1e999}', None),
        ('{"a": 1 2}', None),
        ('{"a": 1,000}', None),
        ('{"a": "\\d"}', None),
        ('{"a": "say "hi" now"}', None),
        ("{,}", None),
    ],
)
def test_objects(reply, document):
    assert found(reply, dict) == document


@pytest.mark.parametrize(
    ("reply", "document"),
    [
        ("None: []", []),
        ('See [this](link), [2](link), a[0] and {"a": [0]}: [[1], true]', [[1], True]),
        ("```json[1, -2.5e3,]```", [1, -2500]),
        ("- [ ] buy milk", None),
        ("[1, 2], 3]", None),
        ("[1, #2, 3\n]", None),
        ("[[1, 2], [3", None),
        ("[[1, 2], [3, tr", None),
        ("[[1, 2], ...]", None),
        ("[[1, 2], oops, [3]]", None),
        ("[1,,]", None),
        ('{"items": [1]}', None),
    ],
)
def test_lists(reply, document):
    assert found(reply, list) == document


HOSTILE = ["[", "{", '{"', '{"a":', '["\\', '{"a"}', "[1 ", "[x", "{ a ", '{"a":```', "[[]", "1"]


@pytest.mark.parametrize("piece", [*HOSTILE, "[/*</think>", "{'\\'", "]", "[a", " ", "[1-"])
def test_a_long_hostile_reply_is_read_through(piece):
    reply = "[" * (piece in "1 ") + piece * 20_000
    assert read_reply(reply, lambda data: []).data is None


def random_data(chance, depth):
    if depth == 0:
        return chance.choice([1, -2.5e-9, True, False, None, "", '"]}', "```", "\\", "{é", "// '"])
    items = [random_data(chance, chance.randrange(depth)) for _ in range(chance.randrange(4))]
    return items if chance.random() < 0.5 else {f"k{n}[": item for n, item in enumerate(items)}


def test_a_document_is_found_whole_or_not_at_all():
    chance = random.Random(2)
    for _ in range(400):
        document = random_data(chance, 4)
        text = chance.choice([json.dumps(document, indent=1), json.dumps(document), repr(document)])
        before = chance.choice(["", "```json\n", 'He said "so: ', "{x} [y] ", "[{}]</think>"])
        assert found(f"{before}{text}\n``` ]}}", type(document)) == document
        for end in chance.sample(range(len(text)), min(len(text), 10)):
            assert found(before + text[:end], type(document)) is None, text[:end]


def test_noise_gives_a_document_or_a_fault():
    chance = random.Random(3)
    pieces = [*"{}[]\"',:\\ \n1-ea/*#", "true", '"a":', "```", "<think>", "</think>", "9" * 5000]
    for _ in range(3000):
        answer = read_answer("".join(chance.choices(pieces, k=chance.randrange(20))), {"a": 1})
        assert bool(answer.faults) != isinstance(answer.data, dict)


def test_of_several_documents_the_one_that_fits_is_the_answer():
    shape = {"type": "object", "properties": {"n": {"type": "integer"}}}
    assert read_answer(f'For {json.dumps(shape)}: {{"n": 2.0}}', shape).data == {"n": 2}
    assert read_answer(json.dumps(shape), shape).faults == ['has none of the fields "n"']
    assert read_answer('[1] {"n": "x"}', shape).faults == [
        'field "n" has type string, want integer'
    ]
    assert read_answer("{}", shape).data == {}
