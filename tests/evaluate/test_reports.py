"""The command line, the formats, and comparison with a baseline."""

import json
import os
import pty
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evaluating import ASK, kinds, report, report_on
from projects import leiac, write

PASSING = 'evaluate "good" { eval.metric("right", true); eval.metric("size", 2) }\n'
FAILING = 'evaluate "bad" {\n    eval.metric("right", false)\n    assert(false, "why")\n}\n'


@pytest.mark.parametrize(
    ("source", "words", "status"),
    [
        (PASSING, (), 0),
        (PASSING + FAILING, (), 1),
        ("x := ", (), 1),
        ("x := 1", (), 1),
        ("x := 1", ("--list",), 0),
        (PASSING, ("--filter", "none such"), 1),
        (PASSING, ("--list", "--gate"), 0),
        (ASK + 'evaluate "a" { ask("x") }', (), 1),
        (ASK + 'evaluate "a" { ask("x") }', ("--replay", "empty.json"), 1),
        ('evaluate "a" { eval.metric("n", 0 / 0); eval.metric("i", 1 / 0) }', (), 0),
        ('evaluate "a" {}', ("--baseline", "old.json"), 1),
    ],
)
def test_every_format_has_the_same_exit_status(source, words, status):
    old = {"metrics": [{"name": "gone", "type": "bool", "count": 1, "pass_rate": 1}]}
    write({"main.leia": source, "empty.json": "[]", "old.json": json.dumps(old)})
    for name in ("json", "text", "html", "junit"):
        printed = leiac("evaluate", "--format", name, *words, status=status).stdout
        assert not leiac(
            "evaluate", f"--format={name}", *words, "--output=out", status=status
        ).stdout
    suites = ElementTree.fromstring(printed)
    assert bool(int(suites.get("failures")) + int(suites.get("errors"))) == bool(status)


def test_nothing_found_or_selected_says_which():
    assert "no `evaluate` block" in report(status=1)["findings"][0]["message"]
    found = report_on(PASSING, "--filter", "nope", status=1)
    assert kinds(found) == ["no_cases"] and '"nope"' in found["findings"][0]["message"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--format yaml", 2, 'unknown format "yaml"'),
        ("--parallel 0", 2, "--parallel must be >= 1"),
        ("--min right=high", 2, "must be a number"),
        ("--min right=nan", 2, "must be a number"),
        ("--min right", 2, "must be written like correct=0.9"),
        ("--timeout nan", 2, "must be a number"),
        ("--matrix model=a,a", 2, "empty or repeated"),
        ("--matrix model=a --matrix model=b", 2, "given twice"),
        ("--matrix model=a,prompt=b", 2, "its own --matrix"),
        ("--regression-threshold nan", 2, "finite"),
        ("--output a --report b", 2, "--output and --report specify different files"),
        ("--record a --llm-record b", 2, "--record and --llm-record specify different files"),
        ("--compare a", 2, "--compare requires BASELINE and CURRENT report paths"),
        ("--compare --list a b", 2, "--compare cannot"),
        ("--output main.leia", 2, "would overwrite"),
        ("--record a --output ./a", 2, "would overwrite"),
        ("--record a --replay b", 1, "mutually exclusive"),
        ("nowhere", 1, "nowhere: no such file"),
        ("--replay nowhere", 1, "nowhere: cannot read the recording"),
        ("--baseline nowhere", 1, "nowhere: No such file"),
        ("--baseline main.leia", 1, "main.leia is not a JSON report"),
        ("--baseline other.json", 1, "it has no summary"),
        ("--baseline wrong.json", 1, "pass_rate must be a number"),
        ("--output main.leia/out", 1, "cannot write the report"),
    ],
)
def test_wrong_usage_is_refused_before_any_case_runs(words, status, message):
    write({"main.leia": 'evaluate "a" { print("it ran") }', "other.json": '{"name": "x"}'})
    write({"wrong.json": '{"summary": {"pass_rate": "1"}}'})
    result = leiac("evaluate", *words.split(), status=status)
    assert message in result.stderr and "it ran" not in result.stderr and not result.stdout


def test_a_report_file_is_private_and_its_suffix_can_choose_the_format():
    write({"main.leia": PASSING})
    for name, start in ("out/r.json", '{\n  "schema_version"'), ("r.html", "<!"), ("r.xml", "<?"):
        leiac("evaluate", "--output", name, "--report", name)
        assert Path(name).read_text().startswith(start)
        assert stat.S_IMODE(os.stat(name).st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced():
    write({"main.leia": PASSING})
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        leiac("evaluate", "--output", "pipe")
        assert json.load(reader)["status"] == "ok"


def test_text_shows_the_source_line():
    write({"main.leia": PASSING + FAILING})
    lines = leiac("evaluate", "--format", "text", status=1).stdout.splitlines()
    assert lines[0].startswith("evaluate: failed (1 files, 1 parsed, 2 selected/2 discovered cases")
    assert "  right bool pass_rate=0.50 true=1 false=1 count=2" in lines
    assert '        4 |     assert(false, "why")' in lines


def test_names_cannot_drive_a_terminal_or_break_the_xml():
    write({"main.leia": r'evaluate "a\x1b[2J\n  PASS <b>\xff" { error("\x00]]>&") }'})
    text = leiac("evaluate", "--format", "text", status=1).stdout
    assert "\x1b" not in text and "\n  PASS" not in text
    suites = ElementTree.fromstring(leiac("evaluate", "--format", "junit", status=1).stdout)
    [case] = suites.iter("testcase")
    assert "<b>" in case.get("name") and r"\x00]]>&" in case.find("failure").text


def test_a_terminal_gets_progress_and_text():
    loop = "for _, n := range [1, 2, 3] { eval.case(n, func() { assert(n > 1) }) }"
    write({"main.leia": PASSING + f'evaluate "rows" {{ {loop} }}'})
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [sys.executable, "-m", "leiac", "evaluate", "--parallel=2"], stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(4096):
                shown += piece
    assert b"3/3 rows, 1 failed; 2/2 cases, 1 failed\r\x1b[Kevaluate: failed" in shown


def test_baseline_and_compare_agree():
    write({"main.leia": PASSING})
    leiac("evaluate", "--output", "old.json")
    write({"main.leia": PASSING.replace("2", "1") + FAILING})
    leiac("evaluate", "--output", "new.json", status=1)
    direct = report("--baseline", "old.json", status=1)
    saved = report("--compare", "old.json", "new.json", status=1)
    assert saved["comparison"] == direct["comparison"] and saved["findings"] == direct["findings"]
    assert saved["cases"] == json.loads(Path("new.json").read_text())["cases"]
    assert [each["message"] for each in saved["findings"][1:]] == [
        "summary pass_rate regressed by 0.5 below threshold 0",
        'metric "right" pass_rate regressed by 0.5 below threshold 0',
    ]
    lenient = report("--compare", "old.json", "new.json", "--regression-threshold=0.5", status=1)
    assert kinds(lenient) == ["case_runtime_error"]


@pytest.mark.parametrize("name", ["json", "text", "html", "junit"])
def test_sparse_reports_can_be_compared(name):
    new = {"status": "ok", "summary": {"pass_rate": 0.25}, "cases": [{"llm": {"events": [{}]}}]}
    write({"old.json": '\ufeff{"summary": {"pass_rate": 0.5}}', "new.json": json.dumps(new)})
    result = leiac("evaluate", "--format", name, "--compare", "old.json", "new.json", status=1)
    assert ("from 50% to 25%" if name == "html" else "regressed by 0.25") in result.stdout
