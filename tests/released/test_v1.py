"""Files that leiac 0.1.0 wrote open whole, and work. Never change those under `v1`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from leia_runtime import Replay
from leia_runtime.tooling import record_fields, write_records
from leiac.cli import main
from leiac.run.leftovers import limits_restored

RELEASED = Path(__file__).parent / "v1"
BOTH_ENGINES = pytest.mark.parametrize("flags", ["", "--interpret"])


@pytest.fixture(autouse=True)
def in_a_copy(in_tmp_path, model_server):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    shutil.copytree(RELEASED / "sources", ".", dirs_exist_ok=True)
    model_server.respond = lambda body: body["messages"][-1]["content"].upper()


def leiac(line, status=0):
    with limits_restored():
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def python(*words):
    leiac("build desk.leia")
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def read_json(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["support", "classify", "application", "suite"])
def test_a_recording_is_read_with_nothing_lost(name):
    write_records("again.json", Replay(f"{name}.records.json").records)
    assert Replay("again.json").records == Replay(f"{name}.records.json").records
    assert not Replay("again.json").records.covers_effects
    for record, old in zip(
        Replay("again.json").records, read_json(f"{name}.records.json"), strict=True
    ):
        fields, events = record_fields(record), old.pop("StreamEvents", [])
        assert list(record.exchange.pieces) == [event["Token"] for event in events]
        assert bool(fields.pop("Pieces", None)) == bool(events)
        assert json.loads(json.dumps(fields)) == old


@BOTH_ENGINES
def test_a_script_replays(model_server, flags):
    assert leiac(f"run {flags} support.leia --replay support.records.json").splitlines() == [
        "billing\ttrue",
        "piece\tHello, ",
        "piece\twörld",
        "rate_limit",
        "TASK 1 STARTS, TASK 1 ENDS",
        "TASK 2 STARTS, TASK 2 ENDS",
    ]
    assert not model_server.requests


@BOTH_ENGINES
def test_an_lmai_script_replays(model_server, flags):
    line = f"run {flags} classify.lmai --input ticket=Overcharged --replay classify.records.json"
    assert leiac(line) == "WHY BILLING\n"
    assert not model_server.requests


def test_an_applications_streams_asyncio_tasks_and_threads_replay(model_server):
    printed = python("application.py", "replay", "application.records.json")
    assert printed == ["PLAIN", "STREAMED", "FIRST SECOND", "LEFT RIGHT", "A1A2 B1B2 C1C2", "LAST"]
    assert not model_server.requests


def test_a_changed_prompt_still_fails():
    source = Path("support.leia")
    source.write_bytes(source.read_bytes().replace(b"Be brief", b"Be kind"))
    leiac("run support.leia --replay support.records.json", status=1)


RESUME = """
from pathlib import Path
from generated import ApprovalPending, FileStore, ModelError
from generated.desk import clerk, manager, thrifty

def saved(name):
    return ApprovalPending.from_json(Path(f"{name}.pause.json").read_text())

"""


def tool_results(body):
    return [json.loads(each["content"]) for each in body["messages"] if each["role"] == "tool"]


@pytest.mark.parametrize(
    "resumption, requests",
    [
        ('clerk.resume(saved("plain"), True)', 1),
        ('manager.resume(saved("nested"), True)', 2),
        ('thrifty.resume(saved("budget"), True)', 1),
        ('clerk.with_options(store=FileStore("store")).resume(TOKEN, True)', 1),
    ],
)
def test_a_pause_resumes_with_its_history_and_waiting_calls(model_server, resumption, requests):
    [stored] = Path("store").iterdir()
    resumption = resumption.replace("TOKEN", repr(stored.stem))
    model_server.respond = lambda body: "All paid."
    assert python("-c", f"{RESUME}print({resumption})") == ["paid\t50", "paid\t7", "All paid."]
    assert len(model_server.bodies) == requests
    assert tool_results(model_server.bodies[0]) == ["paid 5", "paid 50", "paid 7"]
    assert stored.exists() == ("FileStore" not in resumption)


def test_a_pause_remembers_what_its_budget_had_spent(model_server):
    script = """
try:
    thrifty.with_options(budget={"tokens": 15}).resume(saved("budget"), True)
except ModelError as error:
    print(error.kind, error.details["used"])
"""
    assert python("-c", RESUME + script)[-1] == "budget 15"
    assert not model_server.requests


def test_a_report_serves_as_a_baseline(model_server):
    leiac("evaluate suite.leia --replay suite.records.json --baseline baseline.json")
    leiac("evaluate --compare baseline.json baseline.json")
    assert not model_server.requests

    model_server.script("ONE", "wrong")
    leiac("evaluate suite.leia --baseline baseline.json --output new.json", status=1)
    metrics = {each["name"]: each for each in read_json("new.json")["comparison"]["metrics"]}
    assert (metrics["correct"]["baseline"], metrics["correct"]["current"]) == (1, 0.5)
    assert (metrics["length"]["baseline"], metrics["length"]["current"]) == (3, 4)
    assert [row["row"] for row in read_json("new.json")["comparison"]["rows"]["newly_failing"]] == [
        "two"
    ]


def test_a_half_finished_batch_resumes(model_server):
    leiac("batch shout.lmai --inputs rows.csv -o results.jsonl --concurrency 1")
    assert [body["messages"][-1]["content"] for body in model_server.bodies] == ["r3", "r4"]
    rows = [json.loads(line) for line in Path("results.jsonl").read_text().splitlines()]
    assert [(row["row"], row["value"]) for row in rows] == [(n, f"R{n}") for n in range(1, 5)]
    assert [row["input"] for row in rows] == [{"text": f"r{n}"} for n in range(1, 5)]


def test_a_batch_whose_lines_were_named_csv_becomes_a_table(model_server):
    for suffix in ("", ".job"):
        Path(f"results.jsonl{suffix}").rename(f"results.csv{suffix}")
    leiac("batch shout.lmai --inputs rows.csv -o results.csv")
    rows = Path("results.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [[f"{n}", f"r{n}", f"R{n}"] for n in range(1, 5)]
    assert len(model_server.bodies) == 2


def test_a_python_tool_replays_though_its_docstring_and_exceptions_are_sent_otherwise():
    assert python("tools.py", "replay", "tools.records.json") == ["Twelve."]
    source = Path("tools.py")
    source.write_text(source.read_text().replace("What to count", "A product"))
    with pytest.raises(AssertionError, match="mismatch"):
        python("tools.py", "replay", "tools.records.json")
