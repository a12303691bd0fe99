import json
import sys
import threading
from pathlib import Path

import pytest

from leia_runtime import ApprovalPending
from leia_runtime.host import deadline
from leiac.batch import pacing
from model_server import DETAILS, MODEL, NO_RETRY, call, failure, say


def test_each_result_has_its_row_value_output_and_usage(batch):
    batch.write("loud.lmai", 'ASK "{{text}}" -> reply\nPRINT text\nRETURN reply')
    expected = batch.rows(40)
    done = batch.run()
    assert (done.exit_code, done.stdout, batch.values) == (0, "", expected)
    usage = {"calls": 1, "tokens": 15, "providers": ["host"], "stub": False, "retries": 0} | DETAILS
    assert batch.records[1] == {
        "row": 2,
        "input": {"text": "r2"},
        "value": "R2",
        "output": "r2\n",
        "model": MODEL,
        "usage": usage,
    }
    assert "40/40 rows" in done.stderr and "600 tokens, 0 failed" in done.stderr


def test_as_many_rows_run_at_once_as_were_asked_for(batch):
    together, running, most = threading.Barrier(5, timeout=20), set(), []

    def respond(body):
        running.add(text := batch.shout(body))
        most.append(len(running))
        together.wait()
        running.remove(text)
        return text

    batch.server.respond = respond
    expected = batch.rows(15)
    batch.run("--concurrency", "5")
    assert (batch.values, max(most)) == (expected, 5)


def test_a_failed_row_stops_nothing_and_can_be_retried(batch):
    expected = batch.rows(4)
    batch.server.script(failure(400, "too long"))
    assert batch.run("--concurrency", "1").exit_code == 1
    error = batch.records[0]["error"]
    assert (error["kind"], error["status"], error["place"]) == ("request", 400, "shout.lmai:1")
    assert batch.values == [None, *expected[1:]]
    assert (batch.run().exit_code, len(batch.asked)) == (1, 4)
    assert batch.run("--retry-failed").exit_code == 0
    assert (batch.values, batch.asked[4:]) == (expected, ["r1"])


def test_a_failed_row_keeps_its_usage_and_counts_against_the_budget(batch):
    batch.write("shaped.lmai", 'SHAPE s = {}\nASK "{{text}}" -> r AS s')
    batch.rows(1)
    batch.server.respond = lambda body: "prose"
    batch.run()
    assert batch.records[0]["usage"]["tokens"] == 30
    assert "60 tokens" in batch.run("--retry-failed").stderr
    assert "budget of 60 is spent" in batch.run("--retry-failed", "--token-budget", "60").stderr


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (404, 1), (402, 1), (400, 3), (503, 1)])
def test_a_fault_that_would_fail_every_row_stops_the_job(batch, status, requests):
    expected = batch.rows(30)
    batch.server.respond = lambda body: failure(status, "refused", NO_RETRY)
    done = batch.run("--concurrency", "1")
    assert (done.exit_code, len(batch.asked), batch.records) == (1, requests, [])
    assert "the job stopped" in done.stderr and "refused" in done.stderr
    batch.server.respond = batch.shout
    assert (batch.run().exit_code, batch.values) == (0, expected)


@pytest.mark.parametrize("model", ["claude", "leumas-slm"])
def test_a_provider_that_is_not_set_up_stops_the_job(batch, model):
    batch.write("keyless.lmai", f'MODEL {model}\nASK "{{{{text}}}}" -> r')
    batch.rows(3)
    assert "the job stopped" in batch.run().stderr
    assert batch.records == []


def test_the_token_budget_covers_every_run_of_the_job(batch):
    expected = batch.rows(30)
    for budget, rows in [(150, 10), (150, 10), (290, 19), (290, 19)]:
        done = batch.run("--token-budget", str(budget))
        assert (done.exit_code, len(batch.records), len(batch.asked)) == (1, rows, rows)
    assert (batch.run("--token-budget", "450").exit_code, batch.values) == (0, expected)


def test_a_row_that_runs_away_is_cut_short_at_the_budget_and_runs_again(batch, agent):
    usual, batch.server.respond = batch.server.respond, lambda body: call("count")
    done = batch.run("--agent", "sorter", "--token-budget", "45")
    assert (done.exit_code, len(batch.server.bodies), batch.records) == (1, 3, [])
    batch.server.respond = usual
    assert "135 tokens" in batch.run("--agent", "sorter").stderr
    assert batch.values == [{"label": "ok"}] * 3


def test_the_rate_limit_spaces_every_request_and_retry(batch, monkeypatch):
    waits = []
    monkeypatch.setattr(pacing, "monotonic", lambda: 100.0)
    monkeypatch.setattr(deadline, "sleep", waits.append)
    monkeypatch.setattr("leiac.batch.metering.sleep", waits.append)
    batch.write("twice.lmai", 'ASK "{{text}}" -> a\nASK "{{a}}" -> b')
    batch.rows(1)
    batch.server.script(failure(503, headers={"Retry-After": "7"}))
    assert batch.run("--rate", "2/s").exit_code == 0
    assert waits == [0, 7, 0.5, 1]


def test_waiting_for_the_rate_limit_is_not_a_rows_own_time(batch, agent):
    batch.rows(1)
    assert batch.run("--agent", "sorter", "--rate", "40/min", "--timeout", "0.8").exit_code == 0


def test_the_timeout_ends_a_row_that_never_waits(batch, agent):
    batch.write("sorter.leia", Path("sorter.leia").read_text().replace("calls += 1;", "for {};"))
    batch.rows(1)
    assert batch.run("--agent", "sorter", "--timeout", "0.3").exit_code == 1
    error = batch.records[0]["error"]
    assert (error["kind"], error["place"]) == ("deadline", "sorter.leia:7")


def test_a_job_goes_on_when_nobody_reads_its_progress(batch):
    expected = batch.rows(9)
    batch.server.script(failure(400))
    with batch.start("--concurrency", "1") as process:
        process.stderr.close()
    assert batch.values == [None, *expected[1:]]


def test_an_endless_line_is_refused(batch, monkeypatch):
    monkeypatch.setattr("leiac.batch.rows.MAX_LINE_CHARACTERS", 10)
    batch.rows(1)
    assert "rows.jsonl:1: this line has more than 10 characters" in batch.run().stderr


def test_a_rate_needs_its_unit(batch):
    expected = batch.rows(5)
    assert batch.run("--rate", "5").exit_code == 2
    assert (batch.run("--rate", "60000/min").exit_code, batch.values) == (0, expected)


def test_the_stub_warns_once(batch):
    batch.write("stub.lmai", 'MODEL stub\nASK "{{text}}" -> r')
    batch.rows(5)
    assert batch.run().stderr.count("ECHO STUB") == 1


def test_a_shapes_instance_is_written_as_json(batch):
    source = """
        Sale := shape { class: "string", day: "date", price: "decimal" }
        seller := agent { name: "seller", params: ["text"], output: [Sale] }
    """
    sales = [{"class": "a", "day": "2026-05-01", "price": "1.50"}]
    batch.write("seller.leia", source)
    batch.server.respond = lambda body: say(json.dumps(sales))
    batch.rows(1)
    assert (batch.run("--agent", "seller").exit_code, batch.values) == (0, [sales])


def test_an_agent_runs_afresh_for_each_row(batch, agent):
    assert batch.run("--agent", "sorter").exit_code == 0
    found = [(each["value"], each["output"], each["usage"]["tokens"]) for each in batch.records]
    assert found == [({"label": "ok"}, "call\t1\n", 30)] * 3
    Path("lib/notes.leia").write_text('return {word: "two"}')
    assert "the program changed" in batch.run("--agent", "sorter").stderr


@pytest.mark.parametrize("status", [401, 404])
def test_an_agents_bad_key_or_model_stops_the_job(batch, agent, status):
    batch.server.respond = lambda body: failure(status)
    assert "the job stopped" in batch.run("--agent", "sorter").stderr


def test_an_agent_with_no_provider_stops_the_job(batch, agent, monkeypatch):
    for name in batch.server.environment:
        monkeypatch.delenv(name)
    assert "the job stopped" in batch.run("--agent", "sorter").stderr


def test_a_row_that_pauses_has_what_its_approver_needs(batch):
    source = 'pay := tool { name: "pay", approve: true, fn: func() { return "paid" } }\n'
    batch.write("a.leia", source + 'a := agent { name: "a", params: ["text"], tools: [pay] }')
    batch.rows(1)
    batch.server.respond = lambda body: call("pay", sum=20)
    batch.run("--agent", "a")
    error = batch.records[0]["error"]
    assert (error["kind"], error["tool"], error["arguments"]) == ("pending", "pay", {"sum": 20})
    assert ApprovalPending.from_json(error["pause"]).token == error["token"]


def test_an_agent_must_be_named_and_exist(batch, agent):
    assert batch.run().exit_code == 2
    assert "did you mean `sorter`" in batch.run("--agent", "sortr").stderr


def test_a_missing_extra_gives_its_install_command(batch, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    batch.rows(1)
    assert 'pip install ".[dask]"' in batch.run("--scheduler", batch.server.origin).stderr


def test_an_agent_is_loaded_no_further_than_an_import_would_go(batch):
    Path("lib.leia").write_text('return {items: func() { print("acted") }}')
    batch.write("a.leia", 'import "lib"\nfor _ := range lib.items {}\na := agent { name: "a" }')
    batch.rows(1)
    done = batch.run("--agent", "a")
    assert (done.exit_code, batch.asked) == (1, [])
    assert "exports no agent `a`" in done.stderr
