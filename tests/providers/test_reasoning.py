"""Reasoning stays out of the answer, and goes back with the calls that it led to."""

import pytest

from leia_runtime.host.protocol import Message, ToolCall
from model_server import events, failure, say
from wires import QUESTION, after, ask, chat_delta, chat_reply, every_wire

CALL = {"id": "1", "function": {"name": "a", "arguments": "{}"}}


@every_wire
def test_thinking_in_the_text_is_not_the_answer(server, wire, pieces):
    server.script(wire.reply(["\n<th", "ink>Oslo is </ north.</thi", "nk>\n", "\nIt is ", "cold."]))
    assert ask(server, wire.name, pieces=pieces)[:2] == ("final_answer", "It is cold.")
    assert pieces in (None, ["It is ", "cold."])


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think></think> <think>b</think>\nYes <think>", "Yes <think>"),
        ("[THINK]a[/THINK][1]", "[1]"),
        ("<think>a</think><", "<"),
        ("Use <think>\n</think>\n\nlike so", None),
        ("It ends with </think>.", None),
        (" <thinker> ", None),
        ("\n<thin", None),
        (" ", None),
    ],
)
def test_only_leading_thinking_is_removed_however_it_is_split(server, reply, answer):
    for size in (1, 3, len(reply)):
        server.script(say(chunks=[reply[at : at + size] for at in range(0, len(reply), size)]))
        pieces = []
        assert ask(server, pieces=pieces).text == "".join(pieces) == (answer or reply)


def test_thinking_that_the_template_opened(server, pieces):
    server.script("Oslo is north.\n</think>\n\nCold.")
    assert ask(server, pieces=pieces).text == "Cold."


def test_a_reply_that_ends_inside_its_thinking_is_a_stop(server, pieces):
    server.script("<think>Oslo is")
    assert ask(server, pieces=pieces)[:2] == ("stop", "") and not pieces


def sent_back(server, reply, pieces):
    server.script(reply, "ok")
    ask(server, messages=after(ask(server, pieces=pieces), "done"))
    message = server.bodies[-1]["messages"][1]
    return {name: message[name] for name in message if name not in ("role", "tool_calls")}


def test_thinking_in_the_text_goes_back_in_the_text(server, pieces):
    reply = say("<think>Plan.</think>Looking.", calls=[("a", {})])
    assert sent_back(server, reply, pieces) == {"content": "<think>Plan.</think>Looking."}


@pytest.mark.parametrize("names", [["reasoning"], ["reasoning", "reasoning_content"]])
def test_reasoning_goes_back_under_the_names_that_it_came_in(server, pieces, names):
    fields = dict.fromkeys(names, "A plan.")
    deltas = [chat_delta(**dict.fromkeys(names, piece)) for piece in ("A ", "plan.")]
    streamed = events(*deltas, chat_delta("tool_calls", tool_calls=[CALL]))
    reply = chat_reply("tool_calls", tool_calls=[CALL], **fields) if pieces is None else streamed
    assert sent_back(server, reply, pieces) == fields


def test_streamed_details_go_back_as_whole_blocks(server):
    def text(**fields):
        return {"type": "reasoning.text", "index": 0, "format": "f", **fields}

    hidden = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "xy"]
    fragments = [text(text="A ", signature=""), text(text="plan."), text(signature="c2ln"), *hidden]
    fragments += [text(text="More", signature="Mg"), text(text="Other", index=1)]
    deltas = [chat_delta(reasoning_details=[each]) for each in fragments]
    reply = events(*deltas, chat_delta("tool_calls", tool_calls=[CALL]))
    whole = [text(text="A plan.", signature="c2ln"), *fragments[3:]]
    assert sent_back(server, reply, []) == {"reasoning_details": whole}


def test_thinking_parts_go_back_as_parts(server, pieces):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "A plan."}]}
    parts = [thought, {"type": "text", "text": "Looking."}]
    reply = chat_reply("tool_calls", content=parts, tool_calls=[CALL])
    assert sent_back(server, reply, pieces) == {"content": parts}


def test_a_server_that_wants_reasoning_on_every_assistant_message(server):
    by_hand = Message("assistant", tool_call=ToolCall("1", "a", {}))
    history = [QUESTION, Message("assistant", "Hm."), by_hand, Message("tool", tool_use_id="1")]
    complaint = "The `reasoning_content` in the thinking mode must be passed back to the API."
    server.script(failure(400, complaint), "ok", "ok", "ok")
    ask(server, messages=history)
    ask(server, messages=[*history, QUESTION])
    ask(server, messages=[*history, QUESTION, QUESTION], model="other")
    sent = [[m.get("reasoning_content") for m in body["messages"][:4]] for body in server.bodies]
    assert sent == [[None] * 4, [None, "", "", None], [None, "", "", None], [None] * 4]


def test_a_server_that_refuses_its_own_reasoning(server):
    complaint = "'messages.1': property 'reasoning' is unsupported"
    server.script(
        chat_reply("tool_calls", reasoning="A", tool_calls=[CALL]), failure(400, complaint)
    )
    server.script("ok")
    ask(server, messages=after(ask(server), "done"))
    assert ["reasoning" in body["messages"][1] for body in server.bodies[1:]] == [True, False]
