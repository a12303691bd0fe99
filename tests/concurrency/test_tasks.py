import subprocess
import sys
import threading

import pytest

from leia_runtime import go, make_channel, receive, send
from leia_runtime.application.host import Host
from leia_runtime.program.program import Program
from leia_runtime.tasks.family import task_path
from leiac.source import SourceFile
from model_server import ModelServer


def run_script(tmp_path, source, *flags, command="run"):
    (tmp_path / "script.leia").write_text(source)
    leiac = [sys.executable, "-c", "from leiac.cli import main; main()"]
    words = [*leiac, command, *flags, "script.leia"]
    return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=60)


def test_a_task_inherits_the_host(leia):
    source = """
        result := make(chan)
        go func() { ok, err := pcall(os.getenv, "HOME"); result <- err }()
        print(<-result)
    """
    with Host(capabilities={"env_read": False}):
        assert leia(source) == "environment read access disabled\n"


def test_a_task_is_known_by_who_started_it_and_when():
    paths = make_channel()

    def report(children):
        send(paths, (children, task_path()))
        for _ in range(children):
            go(report, 0)

    def start():
        go(report, 1)
        go(report, 2)
        return sorted(receive(paths) for _ in range(5))

    expected = [(0, (1, 1)), (0, (2, 1)), (0, (2, 2)), (1, (1,)), (2, (2,))]
    assert Program().call(start) == Program().call(start) == expected


def test_model_calls_overlap(leia, monkeypatch):
    all_arrived = threading.Barrier(10, timeout=20)
    with ModelServer(respond=lambda body: str(all_arrived.wait())) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        printed = leia("""
            answers := make(chan)
            for i := 0; i < 10; i++ {
                go func() { reply := llm.turn({user: "hello"}); answers <- tonumber(reply.text) }()
            }
            sum := 0
            for i := 0; i < 10; i++ { sum += <-answers }
            print(sum)
        """)
    assert printed == "45\n"


def test_a_deadlock_says_who_waits_for_what(leia_error):
    lines = leia_error("""
        for i := 0; i < 2; i++ { go func() { make(chan) <- 1 }() }
        go coroutine.wrap(func() { lock := sync.mutex(); lock.lock(); lock.lock() })()
        unwatched := time.after(60)
        <-make(chan)
    """).split("\n")
    assert [line.split(": ")[-1] for line in lines] == [
        "every task is blocked",
        "the program waits to receive",
        "2 tasks wait to send",
        "a task waits to take a lock",
    ]


@pytest.mark.parametrize("delay", ["time.sleep(0.25)", "<-time.after(0.25)", "sh`sleep 0.25`"])
def test_waiting_for_something_slow_is_no_deadlock(leia, delay):
    assert leia(f'c := make(chan); go func() {{ {delay}; c <- "done" }}(); print(<-c)') == "done\n"


def test_a_library_may_wait_for_any_thread_of_the_application():
    channel = make_channel()
    threading.Timer(0.25, send, [channel, "late"]).start()
    assert Program().call(receive, channel) == "late"


def test_an_error_ends_only_its_task_and_a_deadlock_shows_its_lines(tmp_path):
    lines = [
        "c := make(chan)",
        "func dive(n) { return dive(n + 1) + 1 }",
        "go dive(0)",
        "go func() {",
        "    make(chan) <- 1",
        "}()",
        "<-c",
    ]
    ran = run_script(tmp_path, "\n".join(lines))
    assert ran.returncode == 1
    assert "script.leia:2: error: call depth limit exceeded" in ran.stderr
    assert "only the task started at script.leia:3" in ran.stderr
    assert "script.leia:5: a task waits to send" in ran.stderr
    assert "script.leia:7: the program waits to receive" in ran.stderr


def test_the_program_does_not_wait_for_tasks(tmp_path):
    ran = run_script(tmp_path, 'go func() { for { print("busy") } }()\ntime.sleep(0.02)')
    assert (ran.returncode, ran.stderr) == (0, "")


def test_exit_in_a_task_ends_the_program(tmp_path):
    ran = run_script(tmp_path, 'go func() { print("leaving"); os.exit(3) }()\nfor {}')
    assert (ran.returncode, ran.stdout, ran.stderr) == (3, "leaving\n", "")


FAILS_LAST = """
    running := sync.waitgroup()
    running.add(1)
    go func() { defer func() { running.done(); for i := 0; i < 200000; i++ {} }(); error("lost") }()
    running.wait()
    print("went on")
"""


@pytest.mark.parametrize("flags", [[], ["--interpret"]], ids=["compiled", "interpreted"])
def test_an_uncollected_error_fails_the_run_at_its_end(tmp_path, flags):
    ran = run_script(tmp_path, FAILS_LAST.replace("200000", "5000" if flags else "200000"), *flags)
    assert (ran.returncode, ran.stdout) == (1, "went on\n")
    assert "script.leia:4: error: a task failed: lost" in ran.stderr


def test_a_group_that_is_never_waited_for_fails_the_run(leia, leia_error):
    source = 'group := sync.group(); group.start(func() { error("lost") }); <-group.context().done'
    assert leia_error(source) == "a task failed: lost"
    assert leia(f"{source}; print(group.wait())") == "false\tlost\t1\n"


def test_an_error_that_a_task_catches_fails_nothing(leia):
    source = 'c := make(chan); go pcall(func() { defer close(c); error("caught") }); <-c; print(1)'
    assert leia(source) == "1\n"


def test_a_function_named_main_is_no_run(engine):
    source = "return func(c) { main := func() { return <-c }; return main() }"
    channel = make_channel()
    threading.Timer(0.25, send, [channel, "late"]).start()
    assert engine(SourceFile("test.leia", source))(channel) == "late"


@pytest.mark.parametrize(
    ("command", "wrapper"),
    [
        (["verify"], "%s"),
        (["evaluate"], 'evaluate "case" { %s }'),
        (
            ["batch", "--agent", "a", "--inputs", "rows.jsonl", "-o", "results.jsonl"],
            'a := agent { name: "a", params: ["q"], flow: func(q) { %s; return q, nil } }',
        ),
    ],
    ids=["verify", "evaluate", "batch"],
)
def test_an_uncollected_error_is_a_failure_for_every_command(tmp_path, command, wrapper):
    (tmp_path / "rows.jsonl").write_text('{"q": "x"}\n')
    body = 'c := make(chan); go func() { defer close(c); error("lost") }(); <-c'
    ran = run_script(tmp_path, wrapper % body, *command[1:], command=command[0])
    assert ran.returncode == 1
    assert "a task failed: lost" in ran.stdout + ran.stderr
