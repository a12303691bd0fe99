"""How each protocol carries a file, and what it refuses."""

import binascii
import json

import pytest

from leia_runtime import File, Message, ToolCall
from scans import GIF, PDF, PNG, encoded, image_part, text_part
from wires import QUESTION, WEATHER, WIRES, ask, every_wire, record, refused

SCAN, BILL = File(PNG, name="scan.png"), File(PDF, name="bill.pdf")
PNG_URL = f"data:image/png;base64,{encoded(PNG)}"
PDF_URL = f"data:application/pdf;base64,{encoded(PDF)}"
PNG_SOURCE = {"type": "base64", "media_type": "image/png", "data": encoded(PNG)}
PDF_SOURCE = {"type": "base64", "media_type": "application/pdf", "data": encoded(PDF)}
INLINE_PNG = {"inlineData": {"mimeType": "image/png", "data": encoded(PNG)}}
INPUT_PNG = {"type": "input_image", "image_url": PNG_URL, "detail": "auto"}
FROM_THE_TOOL = "The file scan.png, from the tool call c1:"

CONTENTS = {
    "openai": [
        image_part(PNG),
        text_part("Read."),
        {"type": "file", "file": {"filename": "bill.pdf", "file_data": PDF_URL}},
    ],
    "openai_responses": [
        INPUT_PNG,
        {"type": "input_text", "text": "Read."},
        {"type": "input_file", "filename": "bill.pdf", "file_data": PDF_URL},
    ],
    "anthropic": [
        {"type": "image", "source": PNG_SOURCE},
        text_part("Read."),
        {"type": "document", "source": PDF_SOURCE},
    ],
    "gemini": [
        INLINE_PNG,
        {"text": "Read."},
        {"inlineData": {"mimeType": "application/pdf", "data": encoded(PDF)}},
    ],
}


def sent(server, name, messages, **fields):
    server.script(next(wire for wire in WIRES if wire.name == name).reply(["{}"]))
    ask(server, name, messages=messages, **fields)
    body = server.bodies[-1]
    return body.get("messages") or body.get("input") or body["contents"]


def user(*parts):
    return [Message("user", parts=parts)]


@pytest.mark.parametrize("name", CONTENTS)
def test_parts_keep_their_order(model_server, name):
    [message] = sent(model_server, name, user(SCAN, "Read.", BILL))
    assert message["role"] == "user"
    assert message.get("content", message.get("parts")) == CONTENTS[name]


def test_ollama_takes_images_beside_the_text(model_server):
    assert sent(model_server, "ollama", user("Read", SCAN, "this.")) == [
        {"role": "user", "content": "Read\nthis.", "images": [encoded(PNG)]}
    ]


def after_two_calls(server, name):
    """The first of two calls that were made together has given a file."""
    calls = [Message("assistant", tool_call=ToolCall(id, "weather", {})) for id in ("c1", "c2")]
    results = [
        Message("tool", tool_use_id="c1", parts=["Map:", SCAN]),
        Message("tool", tool_use_id="c2", value=3),
    ]
    return sent(server, name, [QUESTION, *calls, *results], tools=[WEATHER])


@pytest.mark.parametrize(
    ("name", "holder"),
    [
        ("openai", {"content": [text_part(FROM_THE_TOOL), image_part(PNG)]}),
        ("ollama", {"content": FROM_THE_TOOL, "images": [encoded(PNG)]}),
    ],
)
def test_a_file_follows_all_the_results_where_a_result_is_only_text(model_server, name, holder):
    *_, first, second, last = after_two_calls(model_server, name)
    assert (first["content"], second["content"]) == ("Map:\n[file scan.png]", "3")
    assert last == {"role": "user", **holder}


def test_elsewhere_the_result_holds_it(model_server):
    result = after_two_calls(model_server, "anthropic")[-1]["content"][0]
    assert result["content"] == [text_part("Map:"), {"type": "image", "source": PNG_SOURCE}]
    result = after_two_calls(model_server, "openai_responses")[-2]
    assert result["output"] == [{"type": "input_text", "text": "Map:"}, INPUT_PNG]
    first, second = after_two_calls(model_server, "gemini")[-1]["parts"]
    assert first["functionResponse"]["parts"] == [INLINE_PNG]
    assert "parts" not in second["functionResponse"]


@every_wire
def test_a_shape_beside_tools_loses_no_part(model_server, wire):
    fields = {"output_shape": record(city="string"), "tools": [WEATHER]}
    text = json.dumps(sent(model_server, wire.name, user("Read.", SCAN), **fields))
    assert "Read." in text and encoded(PNG) in text


@pytest.mark.parametrize(
    ("name", "start", "megabytes", "reason"),
    [
        ("ollama", PDF, [0], "it is application/pdf, and this protocol takes image/png"),
        ("gemini", GIF, [0], "it is image/gif"),
        ("anthropic", PNG, [8], "the limit for an image is 7.5 MB"),
        ("anthropic", PDF, [13, 13], "the limit for a request's files is 24 MB"),
        ("openai", PNG, [20], "the limit for an image is 20 MB"),
        ("openai_responses", PNG, [20], "the limit for an image is 20 MB"),
    ],
)
def test_what_a_protocol_cannot_take_is_not_sent(model_server, name, start, megabytes, reason):
    files = [File(start + bytes(size * 2**20), name="it") for size in megabytes]
    error = refused(model_server, name, messages=user("Read.", *files))
    assert error.kind == "request"
    assert "cannot take a file: it: " in str(error) and reason in str(error)
    assert not model_server.bodies


def test_a_file_is_encoded_once(model_server, monkeypatch):
    scan, real, encodings = File(PNG), binascii.b2a_base64, []
    expected = [image_part(PNG)]

    def counted(data, **how):
        encodings.append(data)
        return real(data, **how)

    monkeypatch.setattr(binascii, "b2a_base64", counted)
    for _ in range(3):
        assert sent(model_server, "openai", user(scan))[0]["content"] == expected
    assert encodings.count(PNG) == 1
