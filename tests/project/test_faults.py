"""What the commands do with awkward files, paths, locales and programs."""

import os
import threading
from pathlib import Path

import pytest

from evaluating import asking, echo, kinds, report, report_on, statuses
from leiac.project.sources import MOST_BYTES, read_source
from projects import leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

KEY = "sk-" + "Zq8vN3xT7bLw2KcR9mYd5HsJ"


@pytest.mark.parametrize("words", ["run", "run --interpret", "evaluate --format text"])
def test_a_run_time_error_shows_no_key(words):
    write({"x.leia": f'print({{api_key: "{KEY}"}} + 1)\nevaluate "a" {{}}'})
    output = leiac(*words.split(), "x.leia", status=1).output
    assert 'api_key: "***' in output and KEY[-8:] not in output


@pytest.mark.parametrize("command", ["run", "build", "check", "golden", "verify"])
@pytest.mark.parametrize("spell", [os.path.abspath, str])
def test_paths_are_shown_as_they_were_typed(command, spell):
    write({"far/x.leia": 'require("lib")', "far/lib.leia": "x := (", "near/empty": ""})
    os.chdir("near")
    output = leiac(command, spell("../far/x.leia"), status=1).output
    assert f"\n{spell('../far/lib.leia')}:1:" in f"\n{output}"


def test_a_huge_source_is_refused_without_being_read_whole():
    with open("x.leia", "wb") as file:
        file.truncate(4 * MOST_BYTES)
    assert len(read_source("x.leia").text) <= MOST_BYTES + 1
    assert "source-too-large" in leiac("run", "x.leia", status=1).stderr


def test_a_diff_is_utf_8_in_any_locale():
    write({"x.leia": 'print("→")'})
    done = python("-m", "leiac", "golden", "x.leia", status=1, PYTHONIOENCODING="latin-1")
    assert "+    →\n" in done.stdout


def test_cases_are_found_under_an_extension_in_capitals():
    write({"UP.LEIA": 'evaluate "a" {}'})
    assert [each["case_id"] for each in report()["cases"]] == ["UP/001-a"]


def test_an_empty_data_set_fails_its_case():
    write({"rows.jsonl": "\n"})
    found = report_on('evaluate "a" { eval.load_jsonl("rows.jsonl") }', status=1)
    assert "rows.jsonl has no rows" in found["findings"][0]["message"]


def test_a_full_disk_does_not_hide_the_results_of_an_evaluation(model_server, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    model_server.respond = echo
    monkeypatch.setattr("leia_runtime.recording.writer.write_atomically", full)
    found = report_on(asking("a"), "--record", "r.json", status=1)
    assert (kinds(found), statuses(found["cases"])) == (["io_error"], ["passed"])
    monkeypatch.setattr("leiac.cli.evaluate.write_atomically", full)
    assert "PASS a" in leiac("evaluate", "--output", "out.json", status=1).stderr
    assert not Path("out.json").exists()


def test_a_report_that_goes_to_a_file_still_says_why_it_failed():
    assert "no_cases: " in leiac("evaluate", "--output", "out.json", status=1).stderr


SPINNING = "go func() { started <- 1; for {} }()"


@pytest.mark.parametrize(
    ("words", "status", "body"),
    [
        ("evaluate --timeout 0.1", 1, "for { pcall(func() { for {} }) }"),
        ("evaluate --timeout 0.1", 1, "coroutine.wrap(func() { for {} })()"),
        ("evaluate", 0, f"started := make(chan)\n{SPINNING}\n<-started\ntime.sleep(0.05)"),
        ("verify --timeout 0.1", 1, "for {}"),
        ("golden --update", 0, "go func() { time.sleep(1000) }()"),
    ],
)
def test_no_thread_outlives_its_run(words, status, body):
    write({"x.leia": f'{body}\nevaluate "a" {{}}'})
    before = set(threading.enumerate())
    leiac(*words.split(), "x.leia", status=status)
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()
