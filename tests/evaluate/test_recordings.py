import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from evaluating import ASK, asking, echo, kinds, report, report_on, statuses
from model_server import API_KEY, failure, hang
from projects import contents, leiac, replace, write

RECORD, REPLAY = ("--record", "t.json"), ("--replay", "t.json")


def replies(path="t.json"):
    return [each["Result"]["Text"] for each in json.loads(Path(path).read_text())]


def recordings():
    return {name: data for name, data in contents().items() if name.startswith(("t.j", "t.c"))}


def untimed(files):
    return {name: re.sub(rb'"LatencyMS": \d+', b"", data) for name, data in files.items()}


@pytest.fixture
def recorded(echo_server):
    found = report_on(asking("one", "two", "three"), *RECORD)
    echo_server.requests.clear()
    return found


def test_recording_writes_the_whole_and_each_case(recorded, echo_server):
    assert replies() == ["re: one?", "re: two?", "re: three?"]
    assert replies(recorded["cases"][1]["llm"]["record_path"]) == ["re: two?"]
    assert sorted(os.listdir("t.cases"))[0] == "001-one.records.json"
    assert recorded["llm"]["recorded_turns"] == 3

    found = report(*REPLAY, "--parallel", "8")
    assert (found["llm"]["loaded_turns"], found["llm"]["replayed_turns"]) == (3, 3)
    assert found["cases"][2]["llm"]["events"][1]["replay_key"] == "turn:2"
    assert not echo_server.requests


def test_update_golden_drops_the_files_of_removed_cases(recorded):
    write({"t.cases/README": "mine"})
    llm = report_on(asking("three"), "--update-golden", "t.json")["llm"]
    assert (llm["mode"], llm["golden_updated"]) == ("update_golden", True)
    assert sorted(os.listdir("t.cases")) == ["001-three.records.json", "README"]


@pytest.mark.parametrize("has_case_files", [True, False])
def test_a_mismatch_fails_the_run_though_its_case_passes(recorded, has_case_files):
    if not has_case_files:
        shutil.rmtree("t.cases")
    replace("main.leia", 'assert(ask("two?") == "re: two?")', 'ask("2?")')
    found = report(*REPLAY, status=1)
    [mismatch] = found["findings"]
    assert statuses(found["cases"]) == ["passed"] * 3
    assert mismatch["message"].startswith("llm replay request mismatch at turn 1: Messages[0]")
    assert mismatch["details"] == {
        "turn": 1,
        "case_id": "main/002-two",
        "case_name": "two",
        "expected": {"model": "small", "messages": [{"role": "user", "text": "two?"}]},
        "actual": {"model": "small", "messages": [{"role": "user", "text": "2?"}]},
        "changed": ["messages"],
        "command": "leiac evaluate . --record t.json",
    }


def test_a_case_that_fails_early_or_asks_more_misaligns_no_other(recorded):
    replace("main.leia", '"one" {', '"one" { error("early");')
    replace("main.leia", '"re: two?")', '"re: two?"); ask("more")')
    found = report(*REPLAY, status=1)
    assert statuses(found["cases"]) == ["failed", "passed", "passed"]
    assert kinds(found) == ["case_runtime_error", "llm_replay_exhausted", "llm_replay_unconsumed"]
    assert "1 of main/001-one" in found["findings"][2]["rendered"]


def test_an_edited_recording_wins_over_the_case_files(recorded):
    replace("t.json", "re: two?", "edited")
    assert statuses(report(*REPLAY, status=1)["cases"]) == ["passed", "failed", "passed"]


def test_a_filtered_replay_uses_the_case_files_even_after_a_case_is_added(recorded):
    llm = report_on(asking("new", "one", "two", "three"), *REPLAY, "--filter", "two")["llm"]
    assert (llm["loaded_turns"], llm["replayed_turns"]) == (1, 1)
    assert "llm_replay_exhausted" in kinds(report(*REPLAY, "--filter", "new", status=1))


def test_a_filtered_replay_with_no_case_files_finds_equal_records(recorded):
    shutil.rmtree("t.cases")
    assert report(*REPLAY, "--filter", "three")["llm"]["replayed_turns"] == 1


def test_a_filtered_recording_keeps_the_other_cases(recorded, echo_server):
    report_on(asking("new", "one", "two", "three"), *RECORD, "--filter", "new")
    assert replies() == ["re: new?", "re: one?", "re: two?", "re: three?"]
    assert len(echo_server.requests) == 1 and len(os.listdir("t.cases")) == 4
    report(*REPLAY)


def test_a_filtered_recording_keeps_the_cases_of_other_files(echo_server):
    write({"a.leia": asking("one", "same"), "b.leia": asking("two", "same")})
    report(*RECORD)
    before = untimed(recordings())
    report(*RECORD, "--filter", "two", "b.leia")
    assert untimed(recordings()) == before
    refused = leiac("evaluate", *RECORD, "--filter", "same", "b.leia", status=1)
    assert "cannot tell which file" in refused.stderr
    report(*REPLAY, "--filter", "b/002")


def test_a_filtered_recording_refuses_what_it_could_not_keep(recorded, echo_server):
    shutil.rmtree("t.cases")
    refused = leiac("evaluate", *RECORD, "--filter", "two", status=1)
    assert "without --filter" in refused.stderr and not echo_server.requests


def test_a_failed_assertion_is_still_recorded(recorded, echo_server):
    echo_server.script("wrong")
    report(*RECORD, status=1)
    assert replies()[0] == "wrong"


@pytest.mark.parametrize(
    ("source", "words", "status"),
    [
        ("x := ", (), 1),
        ('evaluate "quiet" {}', (), 0),
        (asking("one", "two", "three").replace('"two" {', '"two" { nope();'), (), 1),
        (asking("one"), ("--list",), 0),
        (asking("one"), ("--filter", "none such"), 1),
    ],
    ids=["broken", "no call", "crashed", "listed", "none selected"],
)
def test_a_good_recording_outlives_a_bad_run(recorded, source, words, status):
    before = recordings()
    report_on(source, *RECORD, *words, status=status)
    assert recordings() == before


@pytest.mark.parametrize("words", [(), RECORD, (*RECORD, "--filter", "two")])
def test_a_bad_key_fails_though_the_script_swallows_it(recorded, echo_server, words):
    before = recordings()
    echo_server.respond = lambda body: failure(401, f"bad key {API_KEY}")
    source = ASK + "".join(f'evaluate "{n}" {{ ask("x") }}\n' for n in ("one", "two", "three"))
    found = report_on(source, *words, status=1)
    assert kinds(found) == ["llm_provider_failed"] and set(statuses(found["cases"])) == {"passed"}
    assert "401" in found["findings"][0]["message"] and API_KEY not in json.dumps(found)
    assert recordings() == before


@pytest.mark.parametrize("call", ['ask("x")', 'llm.run_agent({user: "x"})'])
def test_having_no_provider_fails_too(call):
    found = report_on(f'{ASK}evaluate "a" {{ {call} }}', status=1)
    assert "not configured" in found["findings"][0]["message"]


def test_a_recorded_error_and_a_partial_outage_fail_nothing(echo_server):
    echo_server.script(failure(400))
    report_on(f'{ASK}evaluate "a" {{ assert(!ask("x")) }}\nevaluate "b" {{ ask("y") }}', *RECORD)
    assert report(*REPLAY, "--filter", "001")["llm"]["errors"] == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_destroys_neither_recording_nor_report(recorded, echo_server, stop):
    write({"report.json": "the last report"})
    before, waiting = recordings(), threading.Event()
    echo_server.respond = lambda body: (
        (waiting.set(), hang)[1] if "two" in str(body) else echo(body)
    )
    command = [sys.executable, "-m", "leiac", "evaluate", *RECORD, "--output", "report.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert waiting.wait(60)
        process.send_signal(stop)
        said = process.communicate(timeout=60)[1]
    assert process.returncode and "Traceback" not in said
    assert recordings() == before and Path("report.json").read_text() == "the last report"
    if stop != signal.SIGKILL:
        assert replies("t.partial.json") == ["re: one?"] and "t.partial.json" in said


def test_commands_are_replayed_unless_they_are_live(echo_server):
    report_on('evaluate "a" { sh`echo ran >> log` }', *RECORD)
    report(*REPLAY)
    assert Path("log").read_text() == "ran\n"
    report(*REPLAY, "--live", "commands")
    assert Path("log").read_text() == "ran\nran\n"
    assert kinds(report_on('evaluate "a" { }', *REPLAY, status=1)) == ["llm_replay_unconsumed"]
