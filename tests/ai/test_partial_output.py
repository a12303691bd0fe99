import json
import random
from itertools import pairwise

import pytest

from leia_runtime import Host, Partial, Result, define_agent

ALPHABET = 'ab "\\/\n\t{}[],:é😀<`'


class Pieces:
    def __init__(self, pieces):
        self.pieces = pieces

    def turn(self, request, on_text):
        for piece in self.pieces:
            on_text(piece)
        return Result(text="".join(self.pieces))


def partials(pieces, output):
    with Host(provider=Pieces(pieces)):
        events = define_agent(name="a").with_options(output=output).events("q")
    return [event for event in events if isinstance(event, Partial)]


def text_from(dice):
    return "".join(dice.choices(ALPHABET, k=dice.randrange(8)))


def data_from(dice, depth):
    size = range(dice.randrange(5))
    match dice.randrange(5 if depth else 3):
        case 0:
            return dice.choice([None, True, False, 0, -12, 34567, 1.5, -2.5e-30])
        case 1 | 2:
            return text_from(dice)
        case 3:
            return [data_from(dice, depth - 1) for _ in size]
    return {text_from(dice): data_from(dice, depth - 1) for _ in size}


def is_start_of(part, whole):
    if type(part) is not type(whole):
        return False
    if type(part) is dict:
        return [*part] == [*whole][: len(part)] and is_start_of([*part.values()], [*whole.values()])
    if type(part) is list:
        last = len(part) - 1
        return not part or (part[:last] == whole[:last] and is_start_of(part[last], whole[last]))
    return whole.startswith(part) if type(part) is str else part == whole


def test_any_split_gives_growing_starts_of_what_json_reads():
    dice = random.Random(1)
    dressings = [
        "%s",
        "```json\n%s\n```",
        '<think>{"x": [1</think>%s',
        "See [1] and {x}: %s Bye {}",
    ]
    for _ in range(200):
        data = {"x": data_from(dice, 3), "y": data_from(dice, 3)}
        document = json.dumps(data, ensure_ascii=dice.random() < 0.5, indent=dice.choice([None, 1]))
        reply = dice.choice(dressings) % document
        cuts = sorted(dice.sample(range(len(reply)), dice.randrange(1, len(reply))))
        pieces = [reply[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        schema = {"type": "object", "properties": {"x": {}, "y": {}}, "required": ["x", "y"]}
        values = [event.value for event in partials(pieces, schema)]
        assert values[-1] == json.loads(document), reply
        assert all(map(is_start_of, values, values[1:])), reply


@pytest.mark.parametrize(
    ("reply", "output", "expected"),
    [
        (
            '{"n": 12, "s": "ab"}',
            {"n": 0},
            [{"n": 12}, *({"n": 12, "s": s} for s in ("", "a", "ab"))],
        ),
        ("- [ ] a[0]: [7, 80]", [0], [[7], [7, 80]]),
        ("{n: 1, // one\n 'ok': True,}", {"n": 0}, [{"n": 1}, {"n": 1, "ok": True}]),
        ('Say {"n": 1}?</think>{"n": 2}', {"n": 0}, [{"n": 1}, {"n": 2}]),
        ('Like {"m": 1}, so {"n": 2}', {"n": 0}, [{"m": 1}, {"n": 2}]),
        ("[]", [0], [[]]),
    ],
)
def test_a_value_shows_once_it_is_certain(reply, output, expected):
    values = [event.value for event in partials(list(reply), output)]
    assert [now for before, now in pairwise([None, *values]) if now != before] == expected


def test_a_reply_that_is_nested_too_deep_still_has_readable_values():
    with Host(provider=Pieces(["[" * 300])):
        events = define_agent(name="a").with_options(output=[0]).events("q")
    _, partial = next(events), next(events)
    assert json.dumps(partial.value) == "[" * 200 + "]" * 200


def test_events_share_no_data():
    first, *_, last = partials(['{"a": [1], "n": ', "2", "}"], {"n": 0})
    first.value["a"].append(2)
    assert (first.value, last.value) == ({"a": [1, 2]}, {"a": [1], "n": 2})


@pytest.mark.parametrize("member", ["word\n" * 20_000, [{"k": "v"}] * 8_000], ids=["text", "list"])
def test_all_the_values_of_a_long_reply_are_a_multiple_of_its_size(member):
    reply = json.dumps({"n": 1, "member": member})
    events = partials([reply[at : at + 50] for at in range(0, len(reply), 50)], {"n": 0})
    assert events[-1].value["member"] == member
    assert 20 * len(reply) < sum(len(event.to_json()) for event in events) < 80 * len(reply)
