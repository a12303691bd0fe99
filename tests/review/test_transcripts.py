"""The transcripts of the recordings that tests make."""

from pathlib import Path

import pytest

from leia_runtime import Host, Message, Request, ScriptedProvider, define_agent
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
