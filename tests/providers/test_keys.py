"""A marker is every key. It must reach its own provider, and nothing else."""

import json
import random
import traceback
from urllib.parse import quote

import pytest

from leia_runtime.application.host import Host
from leia_runtime.boundary import send
from leia_runtime.host.protocol import Request
from leia_runtime.providers.redaction import RedactedStream
from leia_runtime.values.errors import ModelError
from model_server import ModelServer, chunked, events, failure, hang, raw, reset
from wires import KEY, QUESTION, ask, every_wire, openai, refused


def everything_kept(folder, count, stream):
    """All that so many requests to the default provider leave behind."""
    kept, record, trace = [], folder / "record.json", folder / "trace.jsonl"
    with Host(record=record, trace=trace, trace_content=True, observe=kept.append):
        for _ in range(count):
            try:
                kept.append(send(Request(messages=[QUESTION], stream=stream), on_text=kept.append))
            except ModelError as error:
                kept += traceback.format_exception(error)
                assert error.__context__ is None
    assert len(json.loads(record.read_text())) == count
    return "".join(map(str, kept)) + record.read_text() + trace.read_text()


@every_wire
def test_no_reply_can_put_the_key_in_a_record_trace_or_error(
    server, wire, pieces, tmp_path, monkeypatch
):
    settings = {"LEIA_LLM_PROTOCOL": wire.name, "LEIA_LLM_API_KEY": KEY, "LEIA_LLM_RETRIES": "0"}
    for name, value in (server.environment | settings).items():
        monkeypatch.setenv(name, value)
    server.script(
        reset,
        wire.reply(["Your key is ", KEY[:6], KEY[6:], "."]),
        wire.reply([KEY], [(KEY, {KEY: [f"Bearer {KEY}"]})]),
        *(failure(status, f"Bad key {KEY}") for status in (400, 401, 403, 429, 500)),
        failure(401, "x" * 990 + KEY),
        raw(json.dumps({"seen": KEY}).replace("/", "\\/"), 502),
        raw("", 307, {"Location": f"{server.url}?key={quote(KEY, safe='')}"}),
        raw({"error": {"message": KEY, "code": KEY}}),
        raw(f"<html>{KEY}"),
        events({"error": KEY}),
        chunked(f"data: {{{KEY}\n\n"),
        lambda exchange: exchange.send(f"{KEY}\r\n\r\n".encode()),
        lambda exchange: exchange.send(f"HTTP/1.1 200 OK\r\n{KEY}\r\n\r\n".encode()),
    )
    kept = everything_kept(tmp_path, len(server.replies), pieces is not None)
    assert "Your key is [redacted]." in kept and "MARKER" not in kept
    assert all(
        KEY in str(request.headers) and "MARKER" not in request.path for request in server.requests
    )


@pytest.mark.parametrize("name", ["codex", "cursor-agent"])
@pytest.mark.parametrize("program", ["sys.exit(key)", "print(key)", "print(json.dumps(answer))"])
def test_nor_can_a_command(install, tmp_path, monkeypatch, name, program):
    setup = """
key = os.environ.get("CODEX_API_KEY") or os.environ["CURSOR_API_KEY"]
answer = {"type": "item.completed", "item": {"type": "agent_message", "text": key}, "result": key}
"""
    install(name, setup + program)
    monkeypatch.setenv("LEIA_LLM_PROTOCOL", name)
    monkeypatch.setenv("LEIA_LLM_API_KEY", KEY)
    kept = everything_kept(tmp_path, 1, stream=True)
    assert "[redacted]" in kept and "MARKER" not in kept


@every_wire
def test_a_redirect_is_not_followed(server, wire):
    with ModelServer(hang) as elsewhere:
        server.script(raw("", 307, {"Location": elsewhere.url}))
        assert "check base_url" in str(refused(server, wire.name))
        assert elsewhere.connections == 0


@pytest.mark.parametrize("key", [f"{KEY}\r\nX-Admin: 1", f"{KEY}é", f"{KEY}\0"])
def test_a_key_that_would_break_a_header_is_refused(server, key):
    error = refused(server, key=key)
    assert error.kind == "auth" and "MARKER" not in str(error) and not server.connections


def test_white_space_around_a_key_is_dropped(server):
    server.script("ok")
    ask(server, key=f" {KEY}\r\n")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_placeholder_key_does_not_spoil_an_answer(server):
    server.script(openai(["Run ollama pull."]))
    assert ask(server, key="ollama").text == "Run ollama pull."


def test_however_a_stream_is_cut_only_the_key_changes():
    rng = random.Random(3)
    for _ in range(500):
        text = "".join(rng.choices([KEY, KEY[:9], "s", "sk", " cats"], k=5))
        places = sorted(rng.sample(range(1, len(text)), k=rng.randrange(len(text))))
        pieces = [text[start:end] for start, end in zip([0, *places], [*places, None], strict=True)]
        stream = RedactedStream((passed := []).append, KEY)
        for piece in pieces:
            stream.send(piece)
        stream.release()
        assert "".join(passed) == text.replace(KEY, "[redacted]")
        assert KEY in text or passed == pieces
