import json
import random
import signal
import threading
import time
from pathlib import Path

import pytest


def test_a_job_killed_at_twenty_random_points_ends_with_each_row_once(batch):
    chance, asked = random.Random(7), threading.Semaphore(0)
    expected = batch.rows(600)

    def respond(body):
        asked.release()
        time.sleep(chance.random() / 200)
        return batch.shout(body)

    batch.server.respond = respond
    finished_before = []
    for _ in range(20):
        while asked.acquire(blocking=False):
            pass
        with batch.start("--concurrency", "4") as process:
            for _ in range(chance.randint(0, 20)):
                assert asked.acquire(timeout=30)
            time.sleep(chance.random() / 200)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        finished_before.append((len(batch.asked), {value.lower() for value in batch.values}))
    assert 0 < len(batch.records) < 600
    assert batch.run().exit_code == 0
    assert [(record["row"], record["value"]) for record in batch.records] == [
        *enumerate(expected, 1)
    ]
    for position, finished in finished_before:
        assert finished.isdisjoint(batch.asked[position:])
    assert len(batch.asked) <= 600 + 20 * 4


def test_an_interrupt_waits_for_the_running_rows_and_a_second_job_is_refused(batch):
    running, go_on = threading.Barrier(3, timeout=30), threading.Event()

    def respond(body):
        running.wait()
        go_on.wait(30)
        return batch.shout(body)

    batch.server.respond = respond
    batch.rows(10)
    with batch.start("--concurrency", "2") as process:
        running.wait()
        assert "another `leiac batch` is writing" in batch.run("--restart").stderr
        process.send_signal(signal.SIGINT)
        assert "stopping" in process.stderr.readline()
        go_on.set()
        assert "resumes" in process.stderr.read()
    assert (process.returncode, sorted(batch.values)) == (130, ["R1", "R2"])


@pytest.mark.parametrize(("cut", "again"), [(1, []), (20, ["r3"])])
def test_a_last_line_that_was_cut_short_is_mended(batch, cut, again):
    expected = batch.rows(3)
    batch.run()
    batch.output.write_bytes(batch.output.read_bytes()[:-cut])
    assert (batch.run().exit_code, batch.values, batch.asked[3:]) == (0, expected, again)


def test_results_of_another_program_or_other_inputs_are_never_mixed(batch):
    batch.rows(2)
    batch.run()
    before = batch.output.read_bytes()
    batch.write("rows.csv", "text;note\r\nr1;\r\nr2;\r\n")
    assert batch.run().exit_code == 0
    expected = batch.rows(3)
    assert "the inputs changed" in batch.run().stderr
    batch.write("shout.lmai", 'ASK "{{text}}" -> other\nRETURN other')
    assert "the program changed" in batch.run().stderr
    assert (batch.output.read_bytes(), len(batch.asked)) == (before, 2)
    assert (batch.run("--restart").exit_code, batch.values) == (0, expected)


def test_inputs_that_change_under_a_job_stop_it(batch):
    batch.server.respond = lambda body: batch.rows(60) and "changed"
    batch.rows(50)
    assert "changed while the job was running" in batch.run("--concurrency", "1").stderr


def test_a_file_that_is_not_this_jobs_is_left_alone(batch):
    batch.rows(1)
    batch.output.write_text("precious")
    assert "--restart" in batch.run().stderr
    assert batch.output.read_text() == "precious"
    batch.output = Path(batch.inputs)
    assert batch.run("--restart").exit_code == 2


def test_stored_files_that_cannot_be_trusted_are_refused(batch):
    batch.rows(2)
    batch.run()
    batch.output.write_bytes(b"oops\n" + batch.output.read_bytes())
    assert "out.jsonl:1: this is not a result" in batch.run().stderr
    job = Path("out.jsonl.job")
    job.write_text(json.dumps(json.loads(job.read_text().splitlines()[0]) | {"version": 3}))
    assert "a later leiac" in batch.run().stderr
    job.write_text("{")
    assert "out.jsonl.job is damaged" in batch.run().stderr
