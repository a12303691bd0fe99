import os
import re
import signal
import socket
import threading
from pathlib import Path

import pytest

from model_server import call

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(batch, tmp_path, monkeypatch):
    """Two worker processes, in a folder that holds none of the job's files."""
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=4, **settings) as cluster:
        monkeypatch.chdir(tmp_path)
        yield cluster


def untimed(results):
    return re.sub(rb'"latency_ms": \d+', b"", results.read_bytes())


def test_a_cluster_that_loses_a_worker_gives_the_same_results(batch, cluster):
    expected = batch.rows(80)
    batch.run()
    local = untimed(batch.output)
    victim = cluster.workers[0].pid
    all_busy = threading.Barrier(8, lambda: os.kill(victim, signal.SIGKILL), timeout=30)
    arrivals = iter(range(1000))

    def respond(body):
        if next(arrivals) < 8:
            all_busy.wait()
        return batch.shout(body)

    batch.server.respond = respond
    done = batch.run("--restart", "--concurrency", "24", "--scheduler", cluster.scheduler_address)
    assert done.exit_code == 0, done.stderr
    assert (batch.values, untimed(batch.output)) == (expected, local)
    assert len(batch.asked) > 2 * 80, "the killed worker held no row"


def test_an_agent_takes_the_files_that_it_requires_to_the_workers(batch, agent, cluster):
    done = batch.run("--agent", "sorter", "--scheduler", cluster.scheduler_address)
    assert (done.exit_code, batch.values) == (0, [{"label": "ok"}] * 3), done.stderr


def test_the_budget_and_rate_hold_on_a_cluster(batch, agent, cluster):
    batch.server.respond = lambda body: call("count")
    limits = "--token-budget", "45", "--rate", "100/s"
    done = batch.run("--agent", "sorter", *limits, "--scheduler", cluster.scheduler_address)
    assert "budget of 45 is spent" in done.stderr
    assert (len(batch.server.bodies), batch.records) == (3, [])


def test_a_scheduler_that_cannot_be_reached_is_named(batch, monkeypatch):
    monkeypatch.setattr("leiac.batch.cluster._CONNECT_SECONDS", 0.2)
    batch.rows(1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        done = batch.run("--scheduler", address)
    assert done.exit_code == 1
    assert f"cannot reach the Dask scheduler at {address}" in done.stderr


def test_workers_keep_rows_apart_and_are_asked_about_their_own_files(batch, cluster):
    prompt = Path("elsewhere/prompt.txt")
    prompt.write_text("one")
    source = """
        seen := []
        a := agent { name: "a", params: ["text"], config: func(text) {
            append(seen, text)
            return {user: fs.readfile("prompt.txt") .. #seen}
        } }
    """
    batch.write("a.leia", source)
    batch.rows(30)
    flags = "--agent", "a", "--scheduler", cluster.scheduler_address
    batch.run(*flags, "--token-budget", "300")
    assert batch.values == ["ONE1"] * 20
    prompt.write_text("another")
    assert "prompt.txt changed since" in batch.run(*flags).stderr
    assert len(batch.asked) == 20
