from pathlib import Path

import pytest

from leiac.compiler import compile_source
from projects import leiac, replace, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def miscompile(monkeypatch, tmp_path):
    def spoil(old, new):
        def faulty(source, *options):
            compiled = compile_source(source, *options)
            assert old in compiled.python
            return compiled._replace(python=compiled.python.replace(old, new))

        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "spoilt"))
        monkeypatch.setattr("leiac.compiler.compile_source", faulty)

    return spoil


def test_matching_runs_are_counted_with_no_warning():
    leiac("init")
    result = leiac("verify", "prompts/triage.leia")
    assert "runs match (requests: 2," in result.stdout and not result.stderr


@pytest.mark.parametrize(
    ("old", "new", "where"),
    [("support tickets", "mail", "request 1"), ("goes to", "went to", "line 1 of the output")],
)
def test_the_first_difference_is_shown(miscompile, old, new, where):
    leiac("init")
    miscompile(old, new)
    shown = leiac("verify", "prompts/triage.leia", status=1).stdout
    assert f"first differ in {where}\n--- compiled\n+++ interpreted\n" in shown
    assert old in shown and new in shown


def test_a_different_failure_is_a_difference(miscompile):
    write({"x.leia": 'error("one")'})
    assert "x.leia:1: error: both runs failed: one" in leiac("verify", "x.leia", status=1).stderr
    miscompile("one", "two")
    assert "differ in how the run ended" in leiac("verify", "x.leia", status=1).stdout


def test_a_stale_or_missing_recording_fails_without_going_live(model_server):
    leiac("init")
    replace("prompts/triage.leia", "You sort", "You file")
    assert "no longer matches" in leiac("verify", "prompts/triage.leia", status=1).stderr
    Path("prompts/triage.records.json").unlink()
    assert "has no recording" in leiac("verify", "prompts/triage.leia", status=1).stderr
    assert not model_server.requests


def test_side_effects_are_announced_even_in_a_required_file():
    write({"x.leia": 'require("y")', "y.leia": 'fs.appendfile("log.txt", "ran ")'})
    assert "uses fs. It runs twice" in leiac("verify", "x.leia").stderr
    assert Path("log.txt").read_text() == "ran ran "


def test_lmai_takes_inputs_or_their_demo_values():
    write({"x.lmai": '# inputs: a=1\nPRINT "{{a}} {{b}}"'})
    assert "missing input" in leiac("verify", "x.lmai", status=1).stderr
    leiac("verify", "x.lmai", "--input", "b=2")


def test_a_recorded_command_runs_in_neither_run(model_server):
    write({"x.leia": "sh`echo ran >> log`\nprint(uuid.v4())"})
    leiac("run", "x.leia", "--record", "x.records.json")
    assert not leiac("verify", "x.leia").stderr
    with open("log") as log:
        assert log.read() == "ran\n"
