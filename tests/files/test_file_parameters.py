"""The type `file` of an agent's parameter."""

import json
from pathlib import Path

import pytest

from leia_runtime import File, ModelError
from leiac.compiler import compile_source
from leiac.source import SourceFile
from projects import leiac, write
from scans import OTHER_PNG, PNG, image_part, text_part

READ = """
read := agent {
    name: "read"
    params: {
        scan: {type: "file", description: "The front"},
        more: llm.optional(["file"]),
        back: "file?",
        note: "string?",
    }
    user: ["Read ${scan.name}.", scan, more, back, note]
}
"""
SCAN = 'scan := llm.file("scan.png")\n'


def test_files_are_sent_and_an_absent_one_leaves_no_trace(leia, model_server):
    model_server.script("ok")
    assert (
        leia(READ + SCAN + 'print(read(scan, [llm.file("other.png")], nil, "Go.").text)') == "ok\n"
    )
    assert model_server.bodies[0]["messages"][0]["content"] == [
        *(text_part("Read scan.png."), image_part(PNG), image_part(OTHER_PNG), text_part("Go.")),
    ]


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ("", 'missing field "scan"'),
        ('"scan.png"', 'field "scan" has type string, want image or PDF'),
        ("{name: scan.name}", 'field "scan" has type table, want image or PDF'),
        ('scan, [scan, "scan.png"]', 'field "more[2]" has type string, want image or PDF'),
        ("scan, scan", 'field "more" has type file, want array'),
        ("scan, nil, nil, scan", 'field "note" has type file, want string'),
    ],
)
def test_anything_else_is_refused(leia, model_server, arguments, fault):
    printed = leia(READ + SCAN + f"_, err := read({arguments})\nprint(err.kind, err.message)")
    assert printed == f"validation\tbad arguments for read: {fault}\n"
    assert not model_server.bodies


def test_such_an_agent_is_no_tool(leia, model_server):
    source = READ + '_, err := llm.turn({user: "a", tools: [read]})\nprint(err.message)'
    assert "read cannot be a tool: it takes a file" in leia(source)


def test_python_passes_a_file_as_the_stub_says(model_server):
    compiled = compile_source(SourceFile("read.leia", READ))
    stub = " ".join(compiled.stub.split())
    assert "scan: File, more: list[File] | None = ..., back: File | None = ..., note:" in stub
    assert "from leia_runtime import File, typed_agent" in stub
    exec(compiled.python, namespace := {"__name__": "generated_test"})
    model_server.script("ok")
    assert namespace["read"].invoke(scan=File("scan.png")) == "ok"
    with pytest.raises(ModelError, match="want image or PDF"):
        namespace["read"].invoke("scan.png")


def test_a_batch_reads_paths_only_when_told_to(model_server):
    write({"read.leia": READ, "rows.csv": 'scan,more\nscan.png,"[""other.png""]"\nscan.png,\n'})
    model_server.respond = lambda body: str(len(body["messages"][0]["content"]))
    words = ["batch", "read.leia", "--agent", "read", "--inputs", "rows.csv", "-o", "out.jsonl"]
    assert "add --file-column scan" in leiac(*words, status=1).stderr
    leiac(*words, "--file-column", "scan", "--file-column", "more")
    rows = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert [row["value"] for row in rows] == ["3", "2"]
