"""A file in a slot: from Python, from `--file`, and from a column of a batch."""

import json
from pathlib import Path

import pytest

from leia_runtime import File, InputError, ScriptError
from lmai_support import LOADERS, script
from projects import leiac, write
from scans import OTHER_PNG, PNG, image_part, text_part

READ = 'ASK "Read {{scan}} aloud." -> said\nRETURN said\n'
SENT = [text_part("Read "), image_part(PNG), text_part(" aloud.")]


@pytest.fixture(params=LOADERS)
def lmai(request, model_server):
    return lambda text, /, **inputs: LOADERS[request.param](script(text)).call(inputs)


def asked(server):
    return [body["messages"][-1]["content"] for body in server.bodies]


def test_a_file_takes_the_place_of_its_slot(lmai, model_server):
    model_server.script("a", "b", "c")
    scan = File("scan.png")
    assert lmai(READ, scan=scan).value == "a"
    lmai(READ, scan="scan.png")
    source = 'ASK "{{pages}} {{doc.front.name}}{{doc.front}}" -> said'
    lmai(source, pages=[scan, File("other.png")], doc={"front": scan})
    assert asked(model_server) == [
        SENT,
        "Read scan.png aloud.",
        [image_part(PNG), image_part(OTHER_PNG), text_part(" scan.png"), image_part(PNG)],
    ]


def test_a_shaped_question_and_its_retry_keep_the_file(lmai, model_server):
    model_server.script("no", '{"total": 3}')
    source = 'SHAPE bill = {"total": 0}\nASK "{{scan}}" -> said AS bill\nRETURN said'
    assert lmai(source, scan=File(PNG)).value == {"total": 3}
    first, second = asked(model_server)
    assert first[0] == second[0] == image_part(PNG)
    assert '{"total":0}' in first[1]["text"] and "could not be read" in second[1]["text"]


@pytest.mark.parametrize(
    "source",
    [
        "PRINT scan",
        'PRINT "a {{scan}}"',
        'RETURN {"a": "{{scan}}"}',
        'SYSTEM "{{scan}}"\nASK "a" -> said',
    ],
)
def test_nothing_else_can_hold_one(lmai, model_server, source):
    with pytest.raises(ScriptError, match="the file scan.png is not text"):
        lmai(source, scan=File("scan.png"))
    assert not model_server.bodies


@pytest.mark.parametrize("given", [Path("scan.png"), PNG])
def test_a_path_or_bytes_point_to_file(lmai, given):
    with pytest.raises(InputError, match=r"as File\("):
        lmai(READ, scan=given)


def test_the_flag_records_and_replays(model_server):
    write({"read.lmai": READ})
    model_server.script("A line.")
    command = ["run", "read.lmai", "--json", "--file", "scan=scan.png"]
    for flag in "--record", "--replay":
        assert json.loads(leiac(*command, flag, "r.json").stdout)["value"] == "A line."
    assert asked(model_server) == [SENT]
    write({"scan.png": OTHER_PNG})
    said = leiac(*command, "--replay", "r.json", status=1).stderr
    assert "SHA256 differs" in said and "--record r.json --file scan=scan.png" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("read.lmai --file scan=none.png", "--file scan=none.png: No such file"),
        ("read.lmai --file scan=notes.png", "notes.png is not a PNG"),
        ("read.lmai --file scan.png", "expected NAME=PATH"),
        ("read.lmai --file scan=scan.png --input scan=a", "both --input and --file"),
        ("read.lmai --file scan=scan.png --record scan.png", "would overwrite scan.png"),
        ("read.leia --file scan=scan.png", "--file is for lmai scripts"),
    ],
)
def test_a_wrong_flag_is_refused(model_server, words, message):
    write({"read.lmai": READ, "read.leia": ""})
    assert message in leiac("run", *words.split(), status=2).stderr


def batch(*words, status=0):
    return leiac("batch", *words, "-o", "out.jsonl", "--concurrency", "1", status=status).stderr


def results():
    return [*map(json.loads, Path("out.jsonl").read_text().splitlines())]


def test_a_column_holds_paths_and_a_bad_one_fails_only_its_row(model_server):
    write({"read.lmai": READ, "in/rows.csv": "scan\n../scan.png\nlate.png\n../notes.png\n"})
    model_server.respond = lambda body: "ok"
    words = ["read.lmai", "--inputs", "in/rows.csv", "--file-column", "scan"]
    batch(*words, status=1)
    good, missing, text = results()
    assert good["value"] == "ok" and asked(model_server) == [SENT]
    assert "`scan`: in/late.png: No such file" in missing["error"]["message"]
    assert "notes.png is not a PNG" in text["error"]["message"]
    write({"in/late.png": PNG, "notes.png": PNG})
    batch(*words, "--retry-failed")
    assert [row["value"] for row in results()] == ["ok"] * 3


def test_an_agent_gets_a_list_of_files_and_only_from_a_named_column(model_server):
    source = 'read := agent { name: "read", params: ["scan"] }'
    write({"read.leia": source, "rows.jsonl": '{"scan": ["scan.png", "other.png"]}\n'})
    model_server.respond = lambda body: "ok"
    words = ["read.leia", "--agent", "read", "--inputs", "rows.jsonl"]
    batch(*words, "--file-column", "scan")
    assert "--restart" in batch(*words, status=1)
    batch(*words, "--restart")
    files = [image_part(PNG), image_part(OTHER_PNG)]
    assert asked(model_server) == [files, '["scan.png","other.png"]']
    assert "the program's inputs are `scan`" in batch(*words, "--file-column", "scna", status=1)
