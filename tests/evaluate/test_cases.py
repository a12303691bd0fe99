"""Which cases are found, and what each one runs."""

import os
import random
import threading

import pytest

from evaluating import asking, echo, kinds, report, report_on, statuses
from projects import leiac, write
from support import failure_of, printed_by, run_interpreted


def test_files_are_found_once_and_in_order():
    case = 'evaluate "x" {}'
    skipped = ["vendor/v.leia", "node_modules/n.leia", ".git/g.leia", "env/e.leia", "a.txt"]
    write(dict.fromkeys(["b.leia", "Z.leia", "a/c.leia", "a.md", *skipped], case))
    write({"env/pyvenv.cfg": ""})
    found = report(".", "b.leia", "a")
    assert [each["path"] for each in found["inputs"]] == ["Z.leia", "a.md", "a/c.leia", "b.leia"]
    assert (found["summary"]["files"], found["summary"]["parsed_files"]) == (4, 3)


def test_blocks_are_named_and_numbered_in_source_order():
    source = """
if false { evaluate " In an IF! " { evaluate "inner" { error("no") } } }
func f() { for { evaluate "日本" {} } }
g := func() { evaluate "in a literal" {} }
  evaluate "" { assert(true) }
"""
    cases = report_on(source)["cases"]
    assert [(each["case_id"], each["name"]) for each in cases] == [
        ("main/001-in-an-if", "In an IF!"),
        ("main/002-case", "日本"),
        ("main/003-evaluate-5-3", "evaluate@5:3"),
    ]


def test_list_runs_nothing():
    found = report_on('error("setup")\nevaluate "a" { assert(false) }', "--list")
    assert statuses(found["cases"]) == ["listed"]
    assert statuses(found["cases"][0]["assertions"]) == ["pending"]
    assert found["summary"]["cases_listed"] == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [(" Two ", ["Two"]), ("a/001", ["One"]), ("b.leia", ["Three"]), ("T", ["Two", "Three"])],
)
def test_filter_looks_at_name_id_and_path(text, names):
    write({"a.leia": 'evaluate "One" {}\nevaluate "Two" {}', "b.leia": 'evaluate "Three" {}'})
    found = report("--filter", text)
    assert [each["name"] for each in found["cases"]] == names
    assert found["summary"]["cases_skipped"] == 3 - len(names)


def test_todo_notes():
    source = '// é TODO: one \nx := 1 // TODO: not at the start\nevaluate "a" {}'
    write({"main.leia": source, "notes.md": "Some TODO two\r\n TODO\r\nTODOS\r\n"})
    notes = [(each["message"], each["line"], each["column"]) for each in report()["findings"]]
    assert notes == [("TODO: one", 1, 7), ("TODO two", 1, 6), ("TODO", 2, 2)]


def test_every_case_starts_fresh():
    body = """{
    assert(seen.count == 1 && counter.next() == 1 && string.mine == nil)
    assert(os.getenv("LEFT_BY_A_CASE") == nil && fs.exists("counter.leia"))
    assert(require("eval") == eval && eval.mine == nil && arg[0] == "main.leia")
    seen.count++
    string.mine, eval.mine = 1, 1
    os.setenv("LEFT_BY_A_CASE", "1")
    fs.chdir("..")
}"""
    write({"counter.leia": "n := 0\nreturn {next: func() { n++; return n }}"})
    source = f'import "counter"\nseen := {{count: 0}}\nevaluate "a" {body}\nevaluate "b" {body}\n'
    assert statuses(report_on(source + "seen.count++")["cases"]) == ["passed", "passed"]
    assert "LEFT_BY_A_CASE" not in os.environ


SETUP = "a := 1\nb := 2\nfunc get_a() { return a }\nfunc get_c() { return c }\n"
STATEMENTS = [
    *(f"{name} := {value}" for name in ("a", "b", "c", "d", "max") for value in (7, '"s"')),
    *(f"{name} = 9" for name in "abcd"),
    *(f"print(type({name}))" for name in ("a", "b", "c", "d", "max")),
    *(f"f := func() {{ return type({name}) }}" for name in ("b", "d", "max")),
    *["print(get_a())", "print(get_c())", "print(f())", "if true { b = 5 }", "const d = 3"],
]


def test_a_body_means_what_it_would_at_the_end_of_its_file():
    choose = random.Random(6).choices
    bodies = ["\n".join(choose(STATEMENTS, k=4)) + "\nprint(f())" * (n % 2) for n in range(150)]
    cases = "".join(f'evaluate "c" {{\nprint("#")\n{body}\n}}\n' for body in bodies)
    write({"main.leia": SETUP + cases})
    result = leiac("evaluate", "--format", "text", status=1)
    marks = [line.split()[0] for line in result.stdout.splitlines() if " c (" in line]
    expected, printed = [], ""
    for body in bodies:
        try:
            printed += "#\n" + printed_by(run_interpreted, SETUP + body) + "\0"
            expected.append("PASS")
        except Exception:
            expected.append("FAIL")
    assert marks == expected and expected.count("PASS") > 20
    at = 0
    for piece in printed.split("\0"):
        at = result.stderr.index(piece, at) + len(piece)


def test_a_body_that_declares_what_setup_assigns():
    source = 'func bump() { n = n + 1 }\nevaluate "a" { n := 1; bump(); assert(n == 2) }'
    found = report_on(source + '\nevaluate "b" {}', status=1)
    assert statuses(found["cases"]) == ["passed", "failed"]
    assert failure_of(run_interpreted, source).count("undefined variable: n")


def test_a_library_still_runs_its_cases():
    source = 'func f() { return 1 }\nevaluate "a" { assert(f() == 2) }\nreturn {f: f}'
    assert kinds(report_on(source, status=1)) == ["case_runtime_error"]


@pytest.mark.parametrize(
    ("setup", "message"),
    [("if true { return }", "returned before"), ("os.exit(0)", "os.exit(0)"), ("nope()", "nope")],
)
def test_a_case_whose_body_never_ran_fails(setup, message):
    found = report_on(f'{setup}\nevaluate "a" {{}}\nevaluate "b" {{}}', status=1)
    assert [message in each["message"] for each in found["findings"]] == [True, True]


def test_one_broken_file_or_case_hides_no_other():
    write({"a.leia": 'evaluate "x" { x := }', "b.leia": 'x := "open', "c.leia": b"\xff"})
    os.symlink("nowhere", "d.leia")
    source = """const fixed = 1
evaluate "compiles badly" { fixed = 2 }
evaluate "too deep for Python" { LOOPS }
evaluate "recurses" { func f() { return f() + 1 }; f() }
evaluate "exits" { os.exit(3) }
evaluate "deadlocks" { <-make(chan) }
evaluate "fine" { assert(fixed == 1) }
""".replace("LOOPS", "for i := 1; i < 2; i++ { " * 25 + "}" * 25)
    found = report_on(source, status=1)
    assert statuses(found["cases"]) == ["failed"] * 5 + ["passed"]
    assert kinds(found)[:4] == ["parse_error", "lex_error", "lex_error", "io_error"]
    assert statuses(found["inputs"]) == ["error"] * 5
    assert found["findings"][4]["message"].startswith("2:29: cannot assign")


def test_timeout_ends_only_the_slow_case():
    source = 'evaluate "slow" {\ntime.sleep(30)\n}\nevaluate "quick" {}'
    found = report_on(source, "--timeout", "0.2", status=1)
    assert statuses(found["cases"]) == ["failed", "passed"]
    assert "main.leia:2" in found["cases"][0]["diagnostics"][0]["rendered"]


@pytest.mark.parametrize(
    ("body", "message", "expected"),
    [
        ('assert(1); assert(nil, "no"); assert(1)', "3:12: no", ["unknown", "failed", "unknown"]),
        ('assert(1)\nx := assert(\nnil, "no")', "4:1: no", ["unknown", "failed"]),
        ('assert(1); assert(1); error("no")', "3:23: no", ["unknown", "unknown"]),
        ('assert(1); error({message: "no"})', "3:12: no", ["failed"]),
        ("assert(1); assert(1); check()", "1:16: assertion failed", ["failed", "unknown"]),
    ],
)
def test_the_failed_assertion_is_marked(body, message, expected):
    source = f'func check() {{ assert(false) }}\nevaluate "a" {{\n{body}\n}}\nevaluate "b" {{}}'
    case = report_on(source, status=1)["cases"][0]
    assert (case["diagnostics"][0]["message"], statuses(case["assertions"])) == (message, expected)


def test_an_error_in_a_required_file_shows_its_stack():
    write({"lib.leia": "func run() {\n    error('deep')\n}\nreturn {run: run}"})
    found = report_on('import "lib"\nevaluate "a" {\n    lib.run()\n}', status=1)
    [diagnostic] = found["cases"][0]["diagnostics"]
    assert diagnostic["message"] == "3:5: deep"
    assert diagnostic["rendered"].startswith("lib.leia:2: error: deep\n    2 |     error('deep')")
    assert diagnostic["rendered"].endswith("main.leia:3")


def test_print_goes_to_stderr():
    write({"main.leia": 'evaluate "a" { print("one"); io.write("two") }'})
    result = leiac("evaluate")
    assert (result.stdout[0], result.stderr) == ("{", "one\ntwo\n")


def test_parallel_cases_overlap_and_keep_their_order_and_usage(model_server):
    together = threading.Barrier(4, timeout=10)
    model_server.respond = lambda body: (together.wait(), echo(body))[1]
    found = report_on(asking(*"abcdefgh"), "--parallel", "4")
    assert [each["name"] for each in found["cases"]] == list("abcdefgh")
    assert [each["llm"]["turns"] for each in found["cases"]] == [1] * 8
    assert (found["llm"]["mode"], found["llm"]["input_tokens"]) == ("live", 80)
