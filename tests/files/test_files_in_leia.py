"""`llm.file`, and what a script can and cannot do with its value."""

import json
from pathlib import Path

import pytest

from leia_runtime import Host, ReplayError
from model_server import call
from projects import leiac, write
from scans import OTHER_PNG, PDF, PNG, PNG_HASH, encoded, image_part, text_part

SCAN = 'scan := llm.file("scan.png")\n'
READ = SCAN + 'reply, err := turn { user: ["Read.", scan] }\nprint(reply && reply.text)\n'


def test_a_file_tells_its_facts(leia):
    source = SCAN + 'key := "size"\nprint(type(scan), scan.name, scan.type, scan[key], scan.sha256)'
    assert leia(source).split() == ["file", "scan.png", "image/png", str(len(PNG)), PNG_HASH]


@pytest.mark.parametrize("statement", ["print(scan.data)", 'scan.name = "a"', "print(scan._data)"])
def test_and_has_no_other_field(leia_error, statement):
    assert "attempt to index a file value" in leia_error(SCAN + statement)


def test_the_type_comes_from_the_content(leia):
    write({"misnamed.png": PDF})
    assert leia("""
        made := llm.file({data: fs.readfile("scan.png"), type: "image/png"})
        print(llm.file("misnamed.png").type, made.name, made.sha256)
    """).split() == ["application/pdf", "file.png", PNG_HASH]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ('"notes.png"', "llm.file: notes.png is not a PNG, JPEG, GIF, WebP or PDF file"),
        ('"none.png"', "llm.file: open none.png: no such file or directory"),
        ('{data: "scan.png"}', "llm.file: the data is not a PNG"),
        ('{data: "%PDF-1", type: "image/png"}', "is application/pdf, not image/png"),
        ('{data: "%PDF-" .. string.rep("a", 52428800)}', "is too large: the limit is 50 MB"),
        ('{path: "scan.png"}', "a path or {data, type, name} of strings expected"),
        ("nil", "a path or {data, type, name} of strings expected"),
    ],
)
def test_what_is_no_file_is_refused(leia_error, argument, message):
    assert message in leia_error(f"llm.file({argument})")


@pytest.mark.parametrize(
    "fields",
    [
        'user: ["Read.", scan]',
        'user: ["Read.", " ", [scan]]',
        'user: [prompt {text: "Read."}, scan]',
        'user: prompt {text: ["Read.", scan]}',
        'user: llm.user(["Read.", scan])',
        'messages: [llm.user(["Read.", scan])]',
        'messages: [{role: "user", text: ["Read.", scan]}]',
        'messages: [llm.user("Read."), scan]',
        'messages: chat.merge([llm.user("Read.")], [scan])',
        'user: "Read.", context: scan',
        'user: "Read.", evidence: [scan]',
    ],
)
def test_every_way_to_say_it_sends_the_file(leia, model_server, fields):
    model_server.script("ok")
    assert leia(SCAN + f"print(llm.turn({{{fields}}}).text)") == "ok\n"
    contents = [message["content"] for message in model_server.bodies[0]["messages"]]
    assert contents in ([[text_part("Read."), image_part(PNG)]], ["Read.", [image_part(PNG)]])


def test_a_record_names_its_files_and_is_followed_by_them(leia, model_server):
    model_server.script("ok")
    leia(SCAN + "llm.turn({user: {page: 1, front: scan}})")
    assert model_server.bodies[0]["messages"][0]["content"] == [
        text_part('{"front":"[attached file 1: scan.png]","page":1}'),
        image_part(PNG),
    ]


def test_text_is_never_a_path(leia, model_server):
    model_server.script("ok")
    leia('llm.turn({user: ["Read.", "scan.png"]})')
    assert model_server.bodies[0]["messages"][0]["content"] == '["Read.","scan.png"]'


@pytest.mark.parametrize(
    "pasted",
    [
        '"Read ${scan}"',
        "tostring(scan)",
        "json.encode({page: [scan]})",
        'string.format("%s", scan)',
        'string.format("%10s", scan)',
        "llm.doc(scan)",
        'llm.turn({user: "a", metadata: {page: scan}})',
    ],
)
def test_a_file_does_not_become_text(leia_error, model_server, pasted):
    assert "the file scan.png is not text" in leia_error(SCAN + f"print({pasted})")


def test_nor_does_it_join_text(leia_error):
    assert "attempt to concatenate a file value" in leia_error(SCAN + 'print("a" .. scan)')


@pytest.mark.parametrize("fields", ['system: scan, user: "a"', "messages: [llm.assistant(scan)]"])
def test_only_users_and_tools_give_files(leia, model_server, fields):
    printed = leia(SCAN + f"_, err := llm.turn({{{fields}}})\nprint(err.message)")
    assert printed == "only a user message or a tool's result can hold a file\n"
    assert not model_server.bodies


def test_a_tool_returns_a_file_and_a_pause_keeps_it(leia, model_server):
    model_server.script(call("page"), call("pay"), "Paid.")
    assert leia("""
        page := tool { name: "page", params: [], fn: func() { return llm.file("other.png"), nil } }
        pay := tool { name: "pay", params: [], fn: func() { return "done", nil } }
        store := llm.file_store("paused")
        clerk := llm.agent("clerk", func(scan) {
            return {
                user: ["Pay.", scan], tools: [page, pay], store: store, max_history_tokens: 9000,
                approve_when: func(call) { return call.tool == "pay" },
            }, nil
        })
        paused := clerk(llm.file("scan.png"))
        result := llm.resume(clerk, paused.token, {ok: true})
        print(result.text, result.history[3].value.name)
        print(chat.summarize(result.history).text)
    """) == "Paid.\tother.png\nuser: Pay. [file scan.png]\ntool: [file other.png]\ntool: done\n"
    messages = model_server.bodies[2]["messages"]
    assert messages[0]["content"] == [text_part("Pay."), image_part(PNG)]
    assert messages[3]["content"][1] == image_part(OTHER_PNG)


def test_the_host_decides_what_can_be_read(leia, leia_error):
    write({"inside/own.png": PNG})
    Path("inside/link.png").symlink_to("../scan.png")
    with Host(root="inside"):
        assert leia('print(llm.file("own.png").name)') == "own.png\n"
        for path in "../scan.png", "link.png", Path("scan.png").absolute():
            assert "path escapes root" in leia_error(f'llm.file("{path}")')
    with Host(sandbox=True, modules=["llm"]):
        assert "filesystem read access disabled" in leia_error(SCAN)
        assert leia('print(llm.file({data: "%PDF-1"}).type)') == "application/pdf\n"


def test_a_recording_and_a_trace_describe_a_file_and_a_change_is_drift(leia, model_server):
    model_server.script("A line.")
    events = []
    with Host(record="r.json", trace=events.append):
        leia(READ)
    written = Path("r.json").read_text()
    assert json.loads(written)[0]["Request"]["Messages"][0]["Parts"] == [
        "Read.",
        {"Name": "scan.png", "Type": "image/png", "Size": len(PNG), "SHA256": PNG_HASH},
    ]
    facts = {"name": "scan.png", "type": "image/png", "size": len(PNG), "sha256": PNG_HASH}
    assert events[0]["files"] == [facts]
    assert encoded(PNG) not in written + json.dumps(events)
    with Host(replay="r.json"):
        assert leia(READ) == "A line.\n"
    write({"scan.png": OTHER_PNG})
    with (
        pytest.raises(ReplayError, match=r"Messages\[0\].Parts\[1\].SHA256 differs"),
        Host(replay="r.json"),
    ):
        leia(READ)


def test_so_does_a_golden_transcript(model_server):
    write({"pyproject.toml": "[tool.leiac]\n", "read.leia": READ})
    model_server.script("A line.")
    leiac("run", "read.leia", "--record", "read.records.json")
    leiac("golden", "--update")
    line = f"  file scan.png: image/png, {len(PNG)} bytes, sha256 {PNG_HASH}\n"
    assert f"user:\n    Read.\n{line}" in next(Path("golden").glob("read*.txt")).read_text()
    write({"scan.png": OTHER_PNG})
    assert f"-{line}" in leiac("golden", status=1).stdout


def test_a_file_that_one_model_cannot_take_goes_to_the_next(leia, model_server):
    model_server.script("A bill.")
    assert leia(f"""
        model {{
            default: ["local", "hosted"]
            local: {{protocol: "ollama", base_url: "{model_server.origin}", provider_model: "a"}}
            hosted: {{protocol: "openai", base_url: "{model_server.url}", provider_model: "b"}}
        }}
        reply, err := turn {{ user: llm.file("bill.pdf") }}
        print(err && err.message || reply.text)
    """) == "A bill.\n"
    assert [body["model"] for body in model_server.bodies] == ["b"]
