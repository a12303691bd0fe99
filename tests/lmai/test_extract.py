import json
import random

import pytest

from leia_runtime.lmai.extract import extract_document


@pytest.mark.parametrize(
    ("reply", "document"),
    [
        ("{}", {}),
        ('Sure:\n```json\n{"a": "``` } \\" {"}\n```\n{"b": 2}', {"a": '``` } " {'}),
        ('<think>maybe {"a": 0}</think>{"a": 1}', {"a": 1}),
        ('A {curly} aside [1], an "odd quote, and [0, 1): {"a": 1}', {"a": 1}),
        ('Like {"a": ...}, so {"a": 1}', {"a": 1}),
        ('```\n{"a": [\n```\nAgain:\n```\n{"a": 1}\n```', {"a": 1}),
        ('{{"a": 1}}', {"a": 1}),
        ('<think>{"a": 0}', None),
        ('{"a": {"b": 1}, "c": ', None),
        ('{"a": oops, "b": {"c": 1}}', None),
        ("{'a': {}}", None),
        ('{a: {"b": 1}}', None),
        ('[{"a": 1}, {"a": 2}]', None),
        ('{"a": NaN}', None),
    ],
)
def test_objects(reply, document):
    assert extract_document(reply, want_list=False) == document


@pytest.mark.parametrize(
    ("reply", "document"),
    [
        ("None: []", []),
        ('See [this](link) and {"a": [0]}: [[1], true, "x"]', [[1], True, "x"]),
        ("[[1, 2], [3", None),
        ("[[1, 2], [3, tr", None),
        ("[[1, 2], ...]", None),
        ("[[1, 2], oops, [3]]", None),
        ('{"items": [1]}', None),
    ],
)
def test_lists(reply, document):
    assert extract_document(reply, want_list=True) == document


@pytest.mark.parametrize(
    "piece", ["[", "{", '{"', '{"a":', '["\\', '{"a"}', "[1 ", "[x", "{ a ", '{"a":```', "[[]", "1"]
)
def test_a_long_hostile_reply_is_read_through(piece):
    for want_list in (False, True):
        assert extract_document("[" * (piece == "1") + piece * 30_000, want_list=want_list) is None


def random_data(chance, depth):
    if depth == 0:
        return chance.choice([1, -2.5e-9, True, False, None, "", '"]}', "```", "\\", "{é"])
    items = [random_data(chance, chance.randrange(depth)) for _ in range(chance.randrange(4))]
    return items if chance.random() < 0.5 else {f"k{n}[": item for n, item in enumerate(items)}


def test_a_document_is_found_whole_or_not_at_all():
    chance = random.Random(2)
    for _ in range(400):
        document = random_data(chance, 4)
        text = json.dumps(document, indent=chance.choice([None, 1]))
        before = chance.choice(
            ["", "```json\n", 'He said "so: ', "{x} [y] ", "<think>[{}]</think>"]
        )
        is_list = isinstance(document, list)
        assert extract_document(f"{before}{text}\n``` ]}}", want_list=is_list) == document
        for end in chance.sample(range(len(text)), min(len(text), 10)):
            assert extract_document(before + text[:end], want_list=is_list) is None, text[:end]


def test_noise_gives_a_document_of_the_right_kind_or_nothing():
    chance = random.Random(3)
    pieces = [*'{}[]",:\\ \n1-ea', "true", '"a":', "```", "<think>", "</think>", "9" * 5000]
    for _ in range(3000):
        reply = "".join(chance.choices(pieces, k=chance.randrange(20)))
        assert isinstance(extract_document(reply, want_list=True), list | None)
        assert isinstance(extract_document(reply, want_list=False), dict | None)
