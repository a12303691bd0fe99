"""`File` in an application: as an argument, as a tool's result, and in what is kept for later."""

import importlib
import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import pytest

from leia_runtime import (
    ApprovalPending,
    File,
    FileStore,
    LeiaError,
    ModelError,
    ScriptedProvider,
    define_agent,
    python_tool,
)
from scans import GIF, OTHER_PNG, PDF, PNG, PNG_HASH, encoded

READER = 'read := llm.agent("read", func(scan) { return {user: ["Read.", scan]}, nil })'
CLERK = """
pay := tool { name: "pay", params: ["note"], fn: func(note) { return note, nil } }
clerk := llm.agent("clerk", func(scan) {
    return {
        user: ["Pay ${scan.name}.", scan],
        tools: [pay],
        approve_when: func(call) { return true },
    }, nil
})
"""


def contents_of(message):
    return [part if isinstance(part, str) else bytes(part) for part in message.parts]


@pytest.mark.parametrize(
    ("data", "type"),
    [
        (PNG, "image/png"),
        (b"\xff\xd8\xff\xe0", "image/jpeg"),
        (GIF, "image/gif"),
        (b"RIFF\n\0\0\0WEBPVP8 ", "image/webp"),
        (PDF, "application/pdf"),
    ],
)
def test_a_file_is_made_of_a_path_or_bytes(tmp_path, data, type):
    (path := tmp_path / "scan.dat").write_bytes(data)
    for file in File(path), File(str(path)), File(data), File(bytearray(data), type):
        copy = pickle.loads(pickle.dumps(file))
        assert (copy.type, copy.size, bytes(copy)) == (type, len(data), data)


def test_what_cannot_be_sent_is_refused_at_once(tmp_path):
    with pytest.raises(FileNotFoundError):
        File(tmp_path / "none.png")
    for data in b"", b"RIFF\0\0\0\0WAVE", b"About %PDF-1.7":
        with pytest.raises(ValueError, match="is not a PNG"):
            File(data)
    with pytest.raises(LeiaError, match="is not text"):
        _ = f"Read {File(PNG)}"


@pytest.mark.parametrize("given", [Path("scan.png"), PNG])
def test_a_path_or_bytes_point_to_file(module, given):
    with pytest.raises(TypeError, match=r"pass File\("):
        module(READER)["read"].invoke(given)


@pytest.mark.parametrize("flags", [[], ["--vendor"]])
def test_a_package_exports_file_and_takes_that_of_any_copy(built, model, flags):
    read = built(*flags, reader=READER)("reader").read
    provider = model(otherwise="ok")
    for kind in File, importlib.import_module(built.package).File:
        assert read.invoke(kind(PNG)) == "ok"
        assert contents_of(provider.requests[-1].messages[0]) == ["Read.", PNG]


def test_an_import_reads_no_file(built):
    reader = built(reader=f'{READER}\nlogo := llm.file("none.png")')("reader")
    with pytest.raises(LeiaError, match="open none.png"):
        reader.main()


def test_a_python_tool_returns_one_and_takes_none(module, model):
    @dataclass
    class Page:
        number: int
        image: File

    def page() -> Page:
        return Page(2, File(OTHER_PNG, name="2.png"))

    def look(scan: File) -> str: ...

    provider = model(ScriptedProvider.call("page"), "ok")
    module(READER)["read"].with_options(tools=[page]).invoke(File(PNG))
    described = '{"image":"[attached file 1: 2.png]","number":2}'
    assert contents_of(provider.requests[1].messages[-1]) == [described, OTHER_PNG]
    with pytest.raises(TypeError, match="cannot make a tool of look"):
        python_tool(look)


def test_a_history_is_json_and_continues_with_its_files(module, model):
    def page():
        return File(OTHER_PNG)

    provider = model(ScriptedProvider.call("page"), "ok", "again")
    read = module(READER)["read"]
    saved = json.dumps(read.with_options(tools=[page]).run(File(PNG)).history)
    history = json.loads(saved)
    later = read.with_options(history=history).run(File(PDF))
    first, _, result, _, last = provider.requests[-1].messages
    assert contents_of(first) + contents_of(result) == ["Read.", PNG, OTHER_PNG]
    assert contents_of(last) == ["Read.", PDF]
    assert history == json.loads(saved) == later.history[:4]

    history[0]["text"].reverse()
    with pytest.raises(ModelError, match="has been changed or moved"):
        read.with_options(history=history)
    by_hand = module('go_on := llm.agent("go_on", func(past) { return {messages: past}, nil })')
    with pytest.raises(ModelError, match="must be given to with_options"):
        by_hand["go_on"].invoke(json.loads(saved))


def test_a_pause_keeps_its_file_once_and_a_model_cannot_add_one(module, model, tmp_path):
    facts = {"name": "scan.png", "type": "image/png", "size": len(PNG), "sha256": PNG_HASH}
    forged = {"a": facts, "leia_files": [{"name": "scan.png", "at": [["a"]], "base64": ""}]}
    provider = model(*[ScriptedProvider.call("pay", note=forged)] * 2, "Paid.")
    store = FileStore(tmp_path)
    with pytest.raises(ApprovalPending) as first:
        module(CLERK)["clerk"].with_options(store=store).invoke(File(PNG, name="scan.png"))
    text = first.value.to_json()
    assert text.count(encoded(PNG)) == 1 and json.loads(text)["version"] == 2
    with pytest.raises(ApprovalPending) as second:
        module(CLERK)["clerk"].with_options(store=store).resume(first.value.token, True)
    restored = ApprovalPending.from_json(second.value.to_json())
    assert module(CLERK)["clerk"].with_options(store=store).resume(restored, True) == "Paid."
    question, _, result, *_ = provider.requests[-1].messages
    assert contents_of(question) == ["Pay scan.png.", PNG]
    assert (result.value, result.parts) == (forged, ())


def test_a_flow_may_return_a_file():
    scan = File(PNG, name="scan.png")
    for made, text in [(scan, "[file scan.png]"), (["See:", scan], "See:\n[file scan.png]")]:
        run = define_agent(name="pick", params=["given"], flow=lambda given: given).run(made)
        assert (run.value, run.text) == (made, text)
