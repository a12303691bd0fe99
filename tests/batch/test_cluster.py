import os
import signal
import socket
import threading

import pytest

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_gives_the_same_results(batch):
    expected = batch.rows(80)
    batch.run()
    local = batch.output.read_bytes()
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=4, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        victim = min(client.run(os.getpid).values())
        all_busy = threading.Barrier(8, lambda: os.kill(victim, signal.SIGKILL), timeout=30)
        arrivals = iter(range(1000))

        def respond(body):
            if 16 <= next(arrivals) < 24:
                all_busy.wait()
            return batch.shout(body)

        batch.server.respond = respond
        flags = ["--restart", "--concurrency", "24", "--scheduler", cluster.scheduler_address]
        done = batch.run(*flags)
    assert done.exit_code == 0, done.stderr
    assert (batch.values, batch.output.read_bytes()) == (expected, local)
    assert len(batch.asked) > 2 * 80, "the killed worker held no row"


def test_a_scheduler_that_cannot_be_reached_is_named(batch, monkeypatch):
    monkeypatch.setattr("leiac.batch.cluster._CONNECT_SECONDS", 0.2)
    batch.rows(1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        done = batch.run("--scheduler", address)
    assert done.exit_code == 1
    assert f"cannot reach the Dask scheduler at {address}" in done.stderr
