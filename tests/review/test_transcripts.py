"""The transcripts of the recordings that tests make."""

from pathlib import Path

import pytest

from leia_runtime import Host, Message, Request, Result, ScriptedProvider, ToolCall, define_agent
from leia_runtime.tooling import send
from projects import contents, leiac, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

RECORDING = "tests/recordings/test_a/test_b.records.json"
TRANSCRIPT = Path("golden/tests/recordings/test_a/test_b.transcript.txt")


@pytest.fixture(autouse=True)
def project(in_tmp_path):
    write({"pyproject.toml": "[tool.leiac]\n", "x.leia": "", "tests/test_a.py": ""})


def record(description, path=RECORDING):
    def look(order: str) -> str:
        return ""

    look.__doc__ = description
    with Host(provider=ScriptedProvider("Done."), record=path):
        define_agent(name="a").with_options(tools=[look]).invoke("Hi")


def test_a_changed_python_tool_is_one_changed_line():
    record("Finds an order.")
    leiac("golden", "--update")
    record("Deletes an order.")
    diff = leiac("golden", status=1).stdout
    assert f"+++ {TRANSCRIPT}" in diff and "-    Finds an order.\n+    Deletes an order.\n" in diff
    leiac("golden", "x.leia")
    leiac("golden", "tests", status=1)


def test_a_damaged_recording_keeps_its_transcript_and_a_deleted_one_loses_it():
    record("Finds.")
    leiac("golden", "--update")
    write({RECORDING: "{"})
    assert RECORDING in leiac("golden", "--update", status=1).stderr and TRANSCRIPT.exists()
    Path(RECORDING).unlink()
    leiac("golden", "--update")
    assert not TRANSCRIPT.exists()


def test_only_the_recordings_of_this_projects_tests_count():
    write({"inner/pyproject.toml": "[tool.leiac]\n", "inner/test_a.py": ""})
    record("Finds.", "inner/recordings/test_a/test_b.records.json")
    record("Finds.", "tests/recordings/by_hand/b.records.json")
    leiac("golden", "--update")
    assert list(contents("golden")) == ["x.py"]


@pytest.mark.parametrize("system", ["Rules.", "This is turn {}."])
def test_a_transcript_grows_by_the_same_with_each_turn(system):
    history = []
    with Host(provider=ScriptedProvider(*["Yes."] * 60), record=RECORDING):
        for turn in range(60):
            history.append(Message("user", f"Question {turn}"))
            send(Request(messages=[Message("system", system.format(turn)), *history]))
            history.append(Message("assistant", "Yes."))
    leiac("golden", "--update")
    *sections, last = TRANSCRIPT.read_text().split("\n\n")
    assert max(section.count("\n") for section in sections) <= 10
    assert last.endswith(
        " to 118 as in request 59)\nassistant:\n    Yes.\nuser:\n    Question 59\n"
    )


def test_recorded_effects_are_shown_and_none_happens_again(model_server):
    write({"x.leia": "sh`echo once >> log; echo done`\nx := uuid.v4() .. os.time()"})
    leiac("run", "x.leia", "--record", "x.records.json")
    leiac("golden", "--update")
    assert Path("golden/x.transcript.txt").read_text().partition("\n\n")[2] == (
        "== command ==\nshell:\n    echo once >> log; echo done\n"
        "result code: 0\nresult stdout:\n    done\n\n\n"
        "== also recorded ==\n    random values, the clock\n"
    )
    assert Path("log").read_text() == "once\n"

    write({"x.records.json": "[]"})  # Under an older recording effects are real, and would vary.
    leiac("golden", "--update")
    assert not Path("golden/x.transcript.txt").exists()


def test_a_python_tools_call_stands_between_the_requests():
    def look(order: str) -> str:
        return "sent"

    call = Result("tool_calls", calls=[ToolCall("1", "look", {"order": "7"})])
    with Host(provider=ScriptedProvider(call, "Done."), record=RECORDING):
        define_agent(name="a").with_options(tools=[look]).invoke("Hi")
    leiac("golden", "--update")
    _, first, effect, second = TRANSCRIPT.read_text().split("\n\n")
    assert effect.startswith("== tool ==\ntool:\n    look\n") and effect.endswith("    sent")
    assert first.startswith("== request 1") and second.startswith("== request 2")
