"""`require` means the same by all three routes."""

import pytest

from leia_runtime import Host, LeiaError
from leiac.project.programs import load
from projects import leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture(params=["run", "interpret", "build"])
def run(request):
    def by_route(file, *arguments, status=0):
        if request.param != "build":
            flags = ["--interpret"] * (request.param == "interpret")
            return leiac("run", *flags, file, *arguments, status=status)
        leiac("build", file)
        module = file.rpartition("/")[2].removesuffix(".leia")
        return python("-m", f"generated.{module}", *arguments, status=status)

    return by_route


def test_a_file_runs_once_and_a_failure_is_not_kept(run):
    write(
        {
            "main.leia": """
                import "lib/my-counter"
                again := require("lib/my-counter")
                print(my_counter.next(), again.next(), require("lib.quiet"), require("lib.no"))
                print(pcall(require, "lib.faulty"))
                print(pcall(require, "lib.faulty"))
                print(pcall(require, "absent"))
                print(pcall(require, "crypto"))
                print(package.loaded["lib.quiet"], package.loaded.json == json, arg[1], eval)
            """,
            "lib/my-counter.leia": """
                print("loading")
                count := 0
                return {next: func() { count += 1; return count }}
            """,
            "lib/quiet.leia": "hidden := 1",
            "lib/no.leia": "return false, 2",
            "lib/faulty.leia": 'print("trying")\nerror("broken")',
        }
    )
    assert run("main.leia", "word").stdout.splitlines() == [
        "loading",
        "1\t2\ttrue\tfalse",
        *["trying", "false\tbroken"] * 2,
        "false\tmodule 'absent' not found",
        "false\t'crypto' is not supported by leiac",
        "true\ttrue\tword\tnil",
    ]


def test_paths_start_from_leia_mod_even_in_a_required_file(run):
    write(
        {
            "site/leia.mod": "",
            "site/app/main.leia": 'print(require("lib.a"), require("../outside"))',
            "site/app/lib/a.leia": 'return "wrong"',
            "site/lib/a.leia": 'return require("./b") .. require("app/c")',
            "site/lib/b.leia": 'return "wrong"',
            "site/b.leia": 'return "b"',
            "site/app/c.leia": 'return "c"',
            "outside.leia": 'return "out"',
        }
    )
    assert run("site/app/main.leia").stdout == "bc\tout\n"


def test_a_cycle_is_named_with_its_source_line(run):
    write({"main.leia": 'require("a")', "a.leia": 'require("b")', "b.leia": '\nrequire("a")'})
    error = run("main.leia", status=1).stderr
    assert "b.leia:2: error: modules require each other: a -> b -> a" in error
    assert "main.leia:1" in error


def test_tasks_share_one_load(run):
    write(
        {
            "main.leia": """
                done := make(chan, 4)
                for i := 1; i <= 4; i++ { go func() { done <- require("slow") }() }
                print(<-done, <-done, <-done, <-done)
            """,
            "slow.leia": 'print("once")\ntime.sleep(0.02)\nreturn 7',
        }
    )
    assert run("main.leia").stdout == "once\n7\t7\t7\t7\n"


def test_a_function_named_main_is_not_called(run):
    write({"main.leia": 'print(require("lib"))', "lib.leia": 'func main() { print("no") }'})
    assert run("main.leia").stdout == "true\n"


def test_each_built_program_has_its_own_copy_and_needs_no_source(tmp_path):
    program = 'func next() { return require("lib." .. "counter").next() }'
    counter = "count := 0\nreturn {next: func() { count += 1; return count }, class: 5}"
    write({"src/a.leia": program, "src/sub/b.leia": program})
    write({"src/lib/counter.leia": counter, "src/sub/lib/counter.leia": counter.replace("0", "10")})
    write({"src/c.leia": program})
    leiac("build", "src")
    (tmp_path / "src").rename("gone")
    code = """
import sys
from generated import a, c
from generated.sub import b
from generated.lib.counter import next, class_
print(a.next(), a.next(), c.next(), b.next(), next(), class_, "leiac" in sys.modules)
"""
    assert python("-c", code).stdout == "1 2 1 11 1 5 False\n"


@pytest.mark.parametrize("interpret", [False, True])
def test_each_run_of_a_script_is_a_fresh_program(interpret):
    write(
        {"main.leia": 's := require("state")\ns.n += 1\nreturn s.n', "state.leia": "return {n: 0}"}
    )
    script = load("main.leia", interpret=interpret)
    assert [script.run(), script.run()] == [1, 1]


def test_a_host_can_deny_files_and_standard_modules():
    write({"a.leia": 'require("json")\nrequire("b")', "b.leia": 'require("fs")'})
    with Host(capabilities={"modules": False}), pytest.raises(LeiaError, match="loading disabled"):
        load("a.leia").run()
    with Host(modules=["json"]), pytest.raises(LeiaError, match="fs is disabled"):
        load("a.leia").run()


def test_a_required_file_that_does_not_compile_is_shown():
    write({"main.leia": 'require("lib.bad")', "lib/bad.leia": "\nx := := 1"})
    for command in ["run"], ["run", "--interpret"], ["build"]:
        assert "lib/bad.leia:2:" in leiac(*command, "main.leia", status=1).stderr


def test_clearing_an_entry_of_package_loaded_unloads_nothing(run):
    write(
        {
            "main.leia": """
                package.loaded.given = "by hand"
                print(require("given"), require("once"))
                package.loaded.given, package.loaded.once = nil, nil
                print(require("given"), require("once"))
            """,
            "once.leia": 'print("loading")\nreturn 7',
        }
    )
    assert run("main.leia").stdout == "loading\nby hand\t7\nby hand\t7\n"
