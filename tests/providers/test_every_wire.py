"""What holds whatever the protocol."""

import copy
import json
import random
from types import SimpleNamespace

import pytest

from leia_runtime.host.protocol import Message, Result, Usage
from leia_runtime.values.errors import ProviderError
from model_server import chunked, failure, raw
from wires import QUESTION, WEATHER, after, ask, every_wire, messages_in, refused

pytestmark = every_wire
TWO_CALLS = [("weather", {"city": "Oslo", "days": [1, 2.5]}), ("clock", {})]


def test_text_and_usage(server, wire, pieces):
    server.script(wire.reply(["It is ", "cold ☃"]))
    result = ask(server, wire.name, pieces=pieces)
    assert (result.status, result.text) == ("final_answer", "It is cold ☃")
    assert result.usage._replace(cached_tokens=0, reasoning_tokens=0) == Usage(10, 5)
    assert pieces in (None, ["It is ", "cold ☃"])


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        (["Well done \ud83c", "\udf89"], "Well done 🎉"),
        (["\ud83c", "", "\udf89\ud83d", "\ude00!"], "🎉😀!"),
        (["\\ud83c", "\udf89"], "\\ud83c\ufffd"),
        (["\ud83c", *"abcdefghijkl", "\ud83c"], "\ufffdabcdefghijkl\ufffd"),
    ],
    ids=["pair", "pairs", "no escape", "lone halves"],
)
def test_a_character_split_between_pieces(server, wire, sent, text):
    server.script(wire.reply(sent))
    pieces = []
    assert ask(server, wire.name, pieces=pieces).text == "".join(pieces) == text


def test_several_calls_in_one_reply(server, wire, pieces):
    server.script(wire.reply(["Checking."], TWO_CALLS))
    result = ask(server, wire.name, pieces=pieces, tools=[WEATHER])
    assert (result.status, result.text) == ("tool_calls", "Checking.")
    assert [(call.tool, call.args) for call in result.calls] == TWO_CALLS
    assert len({call.id for call in result.calls} - {""}) == 2
    assert not any(call.fault for call in result.calls)


def test_a_lone_call_needs_no_state(server, wire):
    server.script(wire.reply([], TWO_CALLS[:1]))
    assert ask(server, wire.name).calls[0].state == ""


def test_calls_of_separate_replies_stay_apart(server, wire):
    server.script(*(wire.reply([], TWO_CALLS[:1]) for _ in range(2)), wire.reply(["Done."]))
    history = after(ask(server, wire.name), "cold")
    history += after(ask(server, wire.name, messages=history), "wet")[1:]
    ask(server, wire.name, messages=history)
    assert len(messages_in(server.bodies[-1])) == 5


def test_a_reply_cut_by_the_token_limit_has_no_call_to_run(server, wire, pieces):
    server.script(wire.reply(['{"a": '], TWO_CALLS, cut=True))
    result = ask(server, wire.name, pieces=pieces)
    assert (result.status, result.text, list(result.calls)) == ("stop", '{"a": ', [])
    assert result.reason.lower() in ("length", "max_tokens", "max_output_tokens")


def test_arguments_that_are_no_object_are_a_fault(server, wire, pieces):
    server.script(wire.reply([], [("weather", ["Oslo"])]))
    [call] = ask(server, wire.name, pieces=pieces).calls
    assert (call.args, call.fault) == ({}, "the arguments are not a JSON object")


@pytest.mark.parametrize("arguments", [{"a": 1, "twin": 2}, {"in": [{"a": 1, "twin": 2}]}])
def test_a_repeated_key_is_the_fault_of_its_call_alone(server, wire, pieces, arguments):
    reply = wire.reply([], [("pay", arguments), ("pay", {"a": 3})])

    def with_repeat(exchange):
        # JSON text holds the key escaped, and the length that was stated must stay true.
        def send(data):
            exchange.send(data.replace(b'\\"twin\\"', b'\\"a\\"   ').replace(b'"twin"', b'"a"   '))

        reply(exchange._replace(socket=SimpleNamespace(sendall=send)))

    server.script(with_repeat)
    first, second = ask(server, wire.name, pieces=pieces).calls
    assert first.args == {} and first.fault.endswith('has the key "a" twice in one object')
    assert (second.args, second.fault) == ({"a": 3}, "")


def test_only_what_was_set_is_sent(server, wire):
    server.respond = lambda body: wire.reply(["ok"])
    ask(server, wire.name, force_tool="weather")
    ask(server, wire.name, temperature=0)
    bare, cold = map(json.dumps, server.bodies)
    assert not any(word in bare for word in ("temperature", "tool", "null", "system", "[]"))
    assert '"temperature": 0' in cold


@pytest.mark.parametrize(
    ("status", "kind", "attempts"),
    [
        *[(400, "request", 1), (404, "request", 1), (401, "auth", 1), (403, "auth", 1)],
        *[(429, "rate_limit", 3), (408, "network", 3), (409, "network", 3), (529, "network", 3)],
    ],
)
def test_error_classes(server, wire, status, kind, attempts):
    server.respond = lambda body: failure(status, "not today")
    error = refused(server, wire.name, pieces=[])
    assert (error.kind, error.details["status"], len(server.requests)) == (kind, status, attempts)
    assert str(error).endswith(f"llm status {status}: not today")


def test_invalid_bytes_in_a_prompt_are_sent_as_valid_text(server, wire):
    server.script(wire.reply(["half \ud83d"]))
    assert ask(server, wire.name, messages=[Message("user", "a\udcffb")]).text == "half \ufffd"
    assert "a\ufffdb" in str(server.bodies)


@pytest.mark.parametrize(
    "body",
    ["", "null", "[]", "{}", '"ok"', "<html>", b"\xff\x00", '{"a":' * 100_000, "1e999"],
    ids=lambda body: repr(body[:8]),
)
def test_a_body_that_is_no_reply_is_an_error(server, wire, body, pieces):
    server.respond = lambda _: raw(body)
    assert refused(server, wire.name, pieces=pieces).kind in ("provider", "network")


class Captured:
    """Stands where an exchange would, and keeps what a scripted reply sends."""

    def __init__(self, server, stream):
        self.server, self.request, self.path, self.body = server, self, "", {"stream": stream}

    def wait(self, seconds):
        pass

    def send(self, data):
        lines = data.partition(b"\r\n\r\n")[2].decode().split("\n")
        self.messages = [json.loads(line[line.index("{") :]) for line in lines if "{" in line]


def mutated(data, rng):
    """A copy with one value, at any depth, replaced or removed."""
    data = holder = copy.deepcopy(data)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        inner = holder[key]
        if not (isinstance(inner, (dict, list)) and inner and rng.random() < 0.8):
            break
        holder = inner
    if rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = rng.choice([None, True, -1, 2.5, "", "x", [], [None], [[]], {}, {"a": 1}])
    return data


def test_a_misshapen_reply_gives_a_sound_result_or_a_provider_error(
    server, wire, pieces, monkeypatch
):
    monkeypatch.setenv("LEIA_LLM_RETRIES", "0")
    rng, streamed = random.Random(7), pieces is not None
    good = Captured(server, streamed)
    wire.reply(["a", "b"], TWO_CALLS)(good)
    outcomes = set()
    for _ in range(250):
        messages = list(good.messages)
        place = rng.randrange(len(messages))
        messages[place] = mutated(messages[place], rng)
        frame = "data: {}\n\n" if streamed and wire.name != "ollama" else "{}\n"
        server.script(chunked(*(frame.format(json.dumps(message)) for message in messages)))
        try:
            result = ask(server, wire.name, pieces=pieces)
        except ProviderError:
            outcomes.add(ProviderError)
            continue
        outcomes.add(Result)
        assert list(map(type, (result.text, result.reason, *result.usage[:2]))) == [
            str,
            str,
            int,
            int,
        ]
        assert all(list(map(type, call)) == [str, str, dict, str, str] for call in result.calls)
        server.script(wire.reply(["fine"]))
        history = after(result, *["ok"] * len(result.calls))
        assert ask(server, wire.name, messages=history).text == "fine"
    assert outcomes == {Result, ProviderError}


def test_a_growing_history_is_sent_as_if_each_request_were_the_first(server, wire):
    server.script(wire.reply(["Checking."], TWO_CALLS))
    server.respond = lambda body: wire.reply(["ok"])
    history = after(ask(server, wire.name), "cold", "noon")
    history += [Message("assistant", "Cold."), QUESTION, *history[1:]]
    for copied in (copy.copy, copy.deepcopy):
        for length in range(1, len(history) + 1):
            ask(server, wire.name, messages=copied(history[:length]), output_shape={"a": 1})
    assert server.bodies[1 : len(history) + 1] == server.bodies[len(history) + 1 :]
