"""However the pieces of a streamed call are labelled, the tool gets what the model gave."""

import pytest

from model_server import events
from wires import anthropic_block, anthropic_reply, ask

START, END, WHOLE = '{"city": ', '"Oslo"}', '{"city": "Oslo"}'
OSLO = ("w", {"city": "Oslo"})


def openai(pieces):
    entries = [
        {"index": 0, "id": identifier, "function": {"name": name, "arguments": text}}
        for identifier, name, text in pieces
    ]
    deltas = [{"choices": [{"delta": {"tool_calls": [entry]}}]} for entry in entries]
    return events(*deltas, {"choices": [{"finish_reason": "tool_calls"}]})


def anthropic(pieces):
    blocks = []
    for identifier, name, text in pieces:
        if identifier:
            blocks.append([{"type": "tool_use", "id": identifier, "name": name, "input": {}}])
        blocks[-1].append(("input_json_delta", "partial_json", text))
    stream = [event for at, block in enumerate(blocks) for event in anthropic_block(at, *block)]
    return anthropic_reply([], stream, "tool_use")


def calls_from(server, wire, pieces):
    server.script(wire(pieces))
    calls = ask(server, wire.__name__, pieces=[]).calls
    return [(call.tool, call.fault or call.args) for call in calls]


@pytest.mark.parametrize("wire", [openai, anthropic])
@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([("a", "w", "{}"), (None, None, START), (None, None, END)], [OSLO]),
        ([("a", "w", "{"), (None, None, " }"), (None, None, WHOLE)], [OSLO]),
        ([("a", "w", WHOLE), (None, None, "{}")], [OSLO]),
        ([("a", "w", "{}"), (None, None, "{}")], [("w", {})]),
        ([("a", "w", '{"x": '), (None, None, "{}"), (None, None, "}")], [("w", {"x": {}})]),
        ([("a", "w", ""), ("b", None, START), ("c", None, END)], [OSLO]),
        ([("a", "w", "{}"), ("b", None, START), ("c", None, END)], [OSLO]),
        ([("a", "w", ""), ("b", None, WHOLE), ("c", "w", ""), ("d", None, WHOLE)], [OSLO, OSLO]),
        ([("a", "w", "{}"), ("b", "w", WHOLE)], [("w", {}), OSLO]),
        ([("a", "v", ""), ("b", "w", START), (None, None, END)], [("v", {}), OSLO]),
        ([("a", "w", WHOLE), ("b", None, "")], [OSLO]),
        ([("a", "w", '{"x": "\ud83c'), (None, None, '\udf89"}')], [("w", {"x": "🎉"})]),
    ],
)
def test_pieces_of_calls(server, wire, pieces, expected):
    assert calls_from(server, wire, pieces) == expected


def test_a_new_id_and_the_name_on_every_piece(server):
    pieces = [("a", "w", ""), ("b", "w", START), ("c", "w", END)]
    assert calls_from(server, openai, pieces) == [OSLO]


def test_a_new_name_starts_a_call_that_has_no_id(server):
    assert calls_from(server, openai, [(None, "v", "{}"), (None, "w", WHOLE)]) == [("v", {}), OSLO]


@pytest.mark.parametrize("wire", [openai, anthropic])
def test_two_sets_of_arguments_are_a_fault(server, wire):
    [(_, fault)] = calls_from(server, wire, [("a", "w", WHOLE), (None, None, '{"city": "Rome"}')])
    assert "not valid JSON" in fault
