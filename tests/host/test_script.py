"""Programs as real processes: `python -m generated.NAME`, and `leiac run --interpret`."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from asking import record
from leia_runtime.program.run import RunSettings
from leia_runtime.running.flags import parse_flags
from leiac.project.programs import LoadedScript
from leiac.run import runner
from leiac.source import SourceFile
from projects import leiac, python, write

SOURCES = {
    "lib": "func half(n) {\n    return n / nothing()\n}\nfunc nothing() {}\nreturn {half: half}\n",
    "fails": (
        'lib := require("lib")\nfunc outer(n) {\n    x := lib.half(n)\n    return x\n}\n'
        'print("before")\nouter(4)\n'
    ),
    "early": "sizes := {}\nwidth := sizes.page.width\n",
    "deep": """
func depth(n) {
    if n == 0 { return 0 }
    return 1 + depth(n - 1)
}
func guarded() {
    ok, err := pcall(guarded)
    error(err)
}
func sorting() { table.sort([2, 1], func(a, b) { return sorting() }) }
print(depth(tonumber(arg[1])))
looped := setmetatable({}, {__index: func(t, key) { return t[key] }})
print(pcall(guarded))
print(pcall(sorting))
print(pcall(func() { return looped.x }))
depth(-1)
""",
    "asks": """
for i := 1; i <= #arg; i++ {
    if arg[i] == "hang" {
        print("hanging")
        for {}
    }
    if arg[i] == "exit" { os.exit(3) }
    reply, err := llm.turn({model: "m", user: arg[i]})
    print(reply && reply.text)
}
""",
    "acting": 'reply := llm.turn({model: "m", user: "first"})\n'
    "func depth(n) { if n == 0 { return 0 }; return 1 + depth(n - 1) }\n"
    'print(reply.text, depth(3000))\nif arg[1] == "exit" { os.exit(4) }\n'
    'for arg[1] == "hang" {}\n',
    "loads": 'acting := require("acting")\nword := arg[1]\nfunc said() { return word }\n'
    'print(said(), llm.turn({model: "m", user: "second"}).text)\n',
    "starting": "go func() { time.sleep(0.3); os.exit(5) }()\n",
    "left": 'starting := require("starting")\nprint("busy")\nfor {}\n',
    "spins": 'n := 0\nfor arg[1] == "hang" { n = 1 }\na := agent { name: "a" }\n',
    "floods": 'for { pcall(print, "line") }\n',
    "bytes": 'print("é" .. string.char(255))\n',
}
COMMANDS = {
    "compiled": lambda name: [sys.executable, "-m", f"generated.{name}"],
    "interpreted": lambda name: [
        sys.executable,
        "-m",
        "leiac",
        "run",
        "--interpret",
        f"{name}.leia",
    ],
}
on_both = pytest.mark.parametrize("via", COMMANDS)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name, text in SOURCES.items():
        (folder / f"{name}.leia").write_text(text, encoding="utf-8")
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / ".cache")}
    build = [sys.executable, "-m", "leiac", "build", "."]
    subprocess.run(build, cwd=folder, env=environment, check=True, capture_output=True)
    return folder


def start(folder, name, *words, via="compiled", stdout=subprocess.PIPE, **environment):
    return subprocess.Popen(
        [*COMMANDS[via](name), *map(str, words)],
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": ""} | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
    )


def finish(process):
    try:
        output, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert "Traceback" not in errors
    return process.returncode, output, errors


def run(*arguments, **options):
    return finish(start(*arguments, **options))


@on_both
def test_an_error_shows_its_source_line_and_stack(project, via):
    assert run(project, "fails", via=via) == (
        1,
        "before\n",
        "lib.leia:2: error: attempt to perform arithmetic on a nil value\n"
        "    2 |     return n / nothing()\n"
        "stack:\n"
        "  lib.leia:2 in half\n"
        "  fails.leia:3 in outer\n"
        "  fails.leia:7\n",
    )


def test_an_error_at_the_top_level_of_a_module_is_shown_the_same_way(project):
    message = (
        "early.leia:2: error: attempt to index a nil value\n    2 | width := sizes.page.width\n"
    )
    assert run(project, "early") == (1, "", message)


def test_a_stale_map_or_source_is_not_believed(project, tmp_path):
    shutil.copytree(project / "generated", tmp_path / "generated")
    (tmp_path / "early.leia").write_text("// moved\n" + SOURCES["early"])
    assert run(tmp_path, "early")[2] == "early.leia:2: error: attempt to index a nil value\n"
    module = tmp_path / "generated" / "early.py"
    module.write_text("\n" + module.read_text())
    errors = run(tmp_path, "early")[2]
    assert "early.py:" in errors and "a line of generated code" in errors


@pytest.mark.parametrize("via, depth", [("compiled", 100_000), ("interpreted", 3_000)])
def test_deep_recursion_works_and_endless_recursion_is_an_error(project, via, depth):
    status, output, errors = run(project, "deep", depth, via=via)
    assert (status, output) == (1, f"{depth}\n" + "false\tcall depth limit exceeded\n" * 3)
    assert "error: call depth limit exceeded" in errors and "more times" in errors
    assert len(errors) < 1000


@on_both
def test_a_swallowed_mismatch_fails_the_run(project, tmp_path, via):
    path = record(tmp_path / "r.json", "a")
    status, output, errors = run(project, "asks", "b", "--replay", path, via=via)
    assert (status, output) == (1, "nil\n")
    assert '- "a"\n  + "b"\nat asks.leia:8\n' in errors
    assert errors.endswith(f" --record {path} b\n")


def test_a_replay_imports_nothing_heavy(project, tmp_path):
    path = record(tmp_path / "r.json", "a")
    status, output, errors = run(
        project, "asks", "a", "--replay", path, PYTHONPROFILEIMPORTTIME="1"
    )
    assert (status, output) == (0, "A\n")
    imported = {line.split("|")[-1].strip() for line in errors.split("| site\n")[1].splitlines()}
    assert "leia_runtime.recording.replay" in imported
    heavy = "httpx socket ssl click shutil hashlib asyncio dataclasses inspect logging leiac"
    assert not imported.intersection(heavy.split())


@pytest.mark.parametrize(
    "sent, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_run_that_is_stopped_leaves_the_recording_whole(project, tmp_path, sent, status):
    from model_server import ModelServer

    path = record(tmp_path / "r.json", "old")
    good = path.read_bytes()
    with ModelServer("paid for") as server:
        variables = {"PYTHONUNBUFFERED": "1", **server.environment}
        process = start(project, "asks", "new", "hang", "--record", path, **variables)
        lines = [process.stdout.readline(), process.stdout.readline()]
        process.send_signal(sent)
        assert (finish(process)[0], lines) == (status, ["paid for\n", "hanging\n"])
    assert path.read_bytes() == good
    assert sent == signal.SIGKILL or "paid for" in (tmp_path / "r.partial.json").read_text()


def test_exit_keeps_its_status_and_the_output(project, tmp_path):
    path = record(tmp_path / "r.json", "a", "b")
    assert run(project, "asks", "a", "exit", "--replay", path) == (3, "A\n", "")


def test_the_timeout_stops_a_program_that_never_waits(project):
    status, output, errors = run(project, "asks", "hang", "--timeout=0.1")
    assert (status, output) == (1, "hanging\n")
    assert errors.startswith("asks.leia:5: error: deadline exceeded")


def test_a_closed_pipe_ends_the_run_quietly_even_under_pcall(project):
    process = start(project, "floods")
    process.stdout.close()
    process.stdout = None
    assert finish(process) == (141, None, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
@pytest.mark.parametrize("name", ["floods", "bytes"])
def test_a_full_disk_is_an_error(project, name):
    with open("/dev/full", "w") as full:
        status, _, errors = run(project, name, stdout=full)
    assert (status, errors) == (1, "error: cannot write the output: No space left on device\n")


def test_output_is_utf_8_whatever_the_locale(project):
    assert run(project, "bytes", LC_ALL="C", PYTHONIOENCODING="ascii") == (0, "é\udcff\n", "")


def test_help_and_wrong_flags(project):
    status, output, _ = run(project, "early", "--help")
    assert status == 0 and "python -m generated.early" in output and "--replay FILE" in output
    status, _, errors = run(project, "early", "--replya", "x")
    assert status == 2 and "Did you mean --replay?" in errors


def test_a_run_without_flags_imports_no_parser(project):
    assert "argparse" not in run(project, "bytes", "-x", PYTHONPROFILEIMPORTTIME="1")[2]


@on_both
def test_a_file_that_acts_as_it_loads_is_part_of_the_run(project, tmp_path, via):
    from model_server import ModelServer

    path = tmp_path / "r.json"
    expected = (0, "one\t3000\nword\ttwo\n", "")
    with ModelServer("one", "two") as server:
        assert (
            run(project, "loads", "word", "--record", path, via=via, **server.environment)
            == expected
        )
    assert run(project, "loads", "word", "--replay", path, via=via) == expected
    assert run(project, "loads", "exit", "--replay", path, via=via) == (4, "one\t3000\n", "")
    status, _, errors = run(project, "loads", "hang", "--replay", path, "--timeout", "2", via=via)
    assert status == 1 and errors.startswith("acting.leia:5: error: deadline exceeded (--timeout)")


def test_a_task_of_a_required_file_can_end_main(project):
    assert run(project, "left")[0] == 5


def test_the_timeout_stops_a_loop_at_the_top_level(project):
    status, _, errors = run(project, "spins", "hang", "--timeout", "0.1")
    assert status == 1 and errors.startswith("spins.leia:2: error: deadline exceeded (--timeout)")


@pytest.mark.usefixtures("in_tmp_path")
def test_a_profiler_sees_main_and_the_tool_and_one_run_of_the_module():
    leiac("init")
    leiac("build")
    words = ["-m", "generated.triage", "--replay", "prompts/triage.records.json"]
    shown = python("-m", "cProfile", *words).stdout
    calls = {name: count for count, name in re.findall(r"(\S+) .* triage.py:\d+\((.+)\)", shown)}
    assert calls == {"<module>": "1", "main": "1", "find_owner": "1"}


def test_flags_stand_anywhere_before_the_dashes():
    words = ["--input", "a=b=c", "x", "-1", "-x", "--json", "--", "--demo"]
    settings = RunSettings(**parse_flags(words, "command"))
    assert settings.arguments == ["x", "-1", "-x", "--demo"]
    assert (settings.inputs, settings.json, settings.demo) == ({"a": "b=c"}, True, False)


@pytest.mark.parametrize(
    "line",
    [
        "x.lmai --record",
        "x.lmai --record --json",
        "x.lmai --input a",
        "x.lmai --timeout nan",
        "x.lmai --json=no",
        "x.lmai --record a --replay b",
        "x.lmai --replay a --trace ./a",
        "x.leia --record x.leia",
        "x.leia --json",
        "x.lmai --rec a",
    ],
)
@pytest.mark.usefixtures("in_tmp_path")
def test_wrong_usage(line):
    write({"x.lmai": 'PRINT "ran"', "x.leia": 'print("ran")'})
    done = leiac("run", *line.split(), status=2)
    assert "error: " in done.stderr and not done.stdout


def outcome_of(source):
    script = LoadedScript(SourceFile("test.leia", source), cache=False)
    return runner.run(script.runnable(), RunSettings())


def test_a_run_writes_and_reads_very_long_integers():
    source = 'n := tonumber(string.rep("9", 5000))\nprint(#tostring(n + 1), #json.encode(n))'
    assert outcome_of(source).output == "5001\t5000\n"
    source = "n := 10\nfor i := 1; i <= 17; i++ { n = n * n }\nprint(n)"
    assert "too many digits" in outcome_of(source).failure.message


def test_long_integers_work_where_the_recursion_limit_was_already_high():
    code = """
import sys
from leia_runtime.program.program import Program
from leia_runtime.program.run import RunSettings
from leiac.run.runner import Runnable, run
sys.setrecursionlimit(1_000_000)
text = run(Runnable(Program(), lambda: str(10**5000)), RunSettings()).value
print(len(text), sys.getrecursionlimit(), sys.get_int_max_str_digits())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "5001 1000000 4300\n"


def test_a_waiting_task_does_not_keep_the_recursion_limit_raised():
    usual = sys.getrecursionlimit()
    source = "go time.sleep(1)"
    assert outcome_of(source).failure is None
    assert sys.getrecursionlimit() == usual
