"""Rows that always fail, outages and rate limits."""

import json
from itertools import count
from pathlib import Path

import pytest

from leia_runtime import ApprovalPending
from leiac.batch import metering, pacing
from leiac.project.programs import load
from model_server import MODEL, NO_RETRY, call, failure, say


def refuse(batch, numbers, status):
    texts = {f"R{n}" for n in numbers}

    def respond(body):
        text = batch.shout(body)
        return failure(status, "no", NO_RETRY) if text in texts else text

    batch.server.respond = respond


@pytest.fixture(autouse=True)
def short_spacing(monkeypatch):
    monkeypatch.setattr(pacing, "_SHORTEST_SPACING", 0.0001)
    monkeypatch.setattr(pacing, "_LONGEST_SPACING", 0.001)


@pytest.mark.parametrize("status", [500, 400, 403])
@pytest.mark.parametrize("bad", [range(1, 23), range(9, 31), range(1, 31)], ids=str)
def test_rows_that_always_fail_neither_stop_a_job_nor_lose_their_records(batch, bad, status):
    expected = [None if n in bad else text for n, text in enumerate(batch.rows(30), 1)]
    refuse(batch, bad, status)
    for flags in ([], ["--retry-failed"]):
        done = batch.run(*flags)
        assert (done.exit_code, batch.values) == (1, expected)
        assert f"{len(bad)} failed" in done.stderr and "stopped" not in done.stderr
    failed = batch.records[bad[0] - 1]
    assert (failed["error"]["status"], failed["model"]) == (status, MODEL)
    assert len(batch.asked) == 30 + len(bad)


def test_a_row_that_names_an_unknown_model_fails_alone(batch):
    config = 'config: func(who) { return {model: who, user: "hi"} }'
    batch.write("a.leia", f'a := agent {{ name: "a", params: ["who"], {config} }}')
    batch.write("rows.csv", "who\ntypo\ngood\n")
    batch.server.respond = lambda body: failure(404) if body["model"] == "typo" else "ok"
    batch.run("--agent", "a", "--concurrency", "1")
    assert batch.values == [None, "ok"]


def test_a_retry_during_an_outage_keeps_the_failures(batch):
    expected = batch.rows(6)
    refuse(batch, [2, 5], 500)
    batch.run()
    before = batch.output.read_bytes()
    batch.server.respond = lambda body: failure(503, "down", NO_RETRY)
    assert "the job stopped" in batch.run("--retry-failed").stderr
    assert batch.output.read_bytes() == before
    batch.server.respond = batch.shout
    assert (batch.run("--retry-failed").exit_code, batch.values) == (0, expected)


def test_a_retry_that_was_killed_leaves_the_later_result(batch):
    expected = batch.rows(3)
    refuse(batch, [1], 400)
    batch.run()
    again = batch.records[1] | {"row": 1, "value": "R1"}
    batch.output.write_text(batch.output.read_text() + json.dumps(again) + "\n")
    assert (batch.run().exit_code, batch.values, len(batch.asked)) == (0, expected, 3)


@pytest.mark.parametrize("status", [503, 400, 401])
def test_an_outage_in_mid_job_marks_no_row_failed(batch, status):
    expected, arrivals = batch.rows(30), count()
    down = failure(status, "down", NO_RETRY)
    batch.server.respond = lambda body: batch.shout(body) if next(arrivals) < 10 else down
    assert "the job stopped" in batch.run("--concurrency", "1").stderr
    assert batch.values == expected[:10]


@pytest.mark.parametrize("status", [503, 401])
def test_a_row_that_an_outage_ends_half_way_runs_again_on_resuming(batch, status):
    batch.write("two.lmai", 'ASK "{{text}}" -> a\nASK "{{a}}" -> b\nRETURN b\n')
    expected = batch.rows(1)
    batch.server.script("half")
    batch.server.respond = lambda body: failure(status, "down", NO_RETRY)
    assert "the job stopped" in batch.run().stderr
    batch.server.respond = batch.shout
    assert ("45 tokens" in batch.run().stderr, batch.values) == (True, expected)


@pytest.mark.parametrize("status", [503, 401])
def test_an_outage_does_not_make_a_tool_run_twice(batch, agent, status):
    batch.server.script(call("count"))
    batch.server.respond = lambda body: failure(status, "down", NO_RETRY)
    assert "the job stopped" in batch.run("--agent", "sorter", "--concurrency", "1").stderr
    assert [record["error"]["status"] for record in batch.records] == [status]


def test_a_row_that_meets_a_short_outage_runs_again(batch):
    expected = batch.rows(2)
    batch.server.script(*[failure(503, "down", NO_RETRY)] * 2)
    assert (batch.run("--concurrency", "1").exit_code, batch.values) == (0, expected)


def test_a_burst_of_rate_limits_slows_a_job_and_fails_no_row(batch):
    expected = batch.rows(40)
    batch.server.script(*[failure(429, "slow down", NO_RETRY)] * 30)
    assert (batch.run().exit_code, batch.values) == (0, expected)
    assert sum(record["usage"]["request_retries"] for record in batch.records) == 30


def test_a_rate_limit_in_mid_row_runs_no_tool_again(batch, agent):
    batch.rows(1)
    batch.server.script(call("count"), *[failure(429, "slow down", NO_RETRY)] * 3)
    assert batch.run("--agent", "sorter").exit_code == 0
    assert batch.records[0]["output"] == "call\t1\n"


def test_a_rate_limit_that_lasts_stops_the_job_unless_it_is_one_rows(batch, monkeypatch):
    monkeypatch.setattr(metering, "PATIENCE_SECONDS", 0.05)
    expected = batch.rows(12)
    batch.server.respond = lambda body: failure(429, "no quota", NO_RETRY)
    assert "the job stopped" in batch.run().stderr
    assert batch.records == []
    refuse(batch, [12], 429)
    assert "1 failed" in batch.run().stderr
    assert batch.values == [*expected[:11], None]


@pytest.mark.parametrize("store", ["", 'store: llm.file_store("pauses")'])
def test_a_paused_row_can_be_carried_on(batch, store):
    source = f"""
        pay := tool {{ name: "pay", params: ["sum"], fn: func(sum) {{ return "paid", nil }} }}
        clerk := agent {{
            name: "clerk", params: ["text"], tools: [pay], approve_when: func(c) {{ return true }}
            {store}
        }}
    """
    batch.write("clerk.leia", source)
    batch.rows(1)
    batch.server.script(call("pay", sum="5"), say("Done."))
    for flags in ([], ["--retry-failed"]):
        done = batch.run("--agent", "clerk", *flags)
        assert (done.exit_code, len(batch.asked)) == (1, 1)
        assert "0 failed, 1 paused" in done.stderr
    error = batch.records[0]["error"]
    assert (error["kind"], error["tool"], error["arguments"]) == ("pending", "pay", {"sum": "5"})
    pending = error["token"] if store else ApprovalPending.from_json(error["pause"])
    assert load(Path("clerk.leia")).namespace()["clerk"].resume(pending, True) == "Done."
