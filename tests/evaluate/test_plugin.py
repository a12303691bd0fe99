"""The pytest plugin, in a pytest of its own."""

import re
import shlex
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from pytest import MonkeyPatch, main

from evaluating import ASK, asking
from model_server import call, failure
from projects import contents, leiac, python, replace, write

TESTS = """
import pytest
from leia_runtime import Table, llm

def ask(text):
    result, error = llm.turn(Table(user=text))
    return result and result.text

class TestAsk:
    @pytest.mark.parametrize("text", ["a/b", "a b"])
    def test_checks(self, leia_replay, text):
        assert ask(text) == f"re: {text}"
        assert leia_replay.usage.turns == 1

def test_swallows(leia_replay):
    ask("careless")
"""
SUBTESTS = """
def test_each(leia_replay, subtests):
    for text in "ab":
        with subtests.test(text=text):
            assert ask(text) == f"re: {text}"
"""
MARKED = r"""
import os, time, pytest
from leia_runtime import define_agent, process

pytestmark = pytest.mark.leia_replay(mask=[r"id-\d+"])

def note() -> str:
    os.system("echo tool >> log")
    return "noted"

@pytest.mark.leia_replay(mask=[r"at-\d+"], replay_tools=True)
def test_masks(leia_replay):
    agent = define_agent(name="a").with_options(tools=[note])
    agent.invoke(f"id-{os.getpid()} at-{time.time_ns()}")

@pytest.mark.leia_replay(live=["commands"])
def test_live(leia_replay):
    process.shell("echo live >> log")

def test_replayed(leia_replay):
    process.shell("echo replayed >> log")

@pytest.mark.leia_replay(masks=[])
def test_wrong(leia_replay): pass
"""
OWNERS = """
import pytest

def test_kept(leia_replay): pass

def test_plain(): pass

@pytest.mark.skip
def test_skipped(leia_replay): pass

class TestIt:
    def test_late(self, request):
        request.getfixturevalue("leia_replay")
"""
OTHERS = """
evaluate "no model" { assert(true) }
evaluate "careless" { ask("careless") }
"""


def pytest(*words, status):
    """The output, and each test's result. It runs in this process, which is much quicker."""
    words = ["-v", "-p", "leiac.pytest_plugin", "-p", "no:cacheprovider", "--assert=plain", *words]
    with MonkeyPatch.context() as patch, redirect_stdout(StringIO()) as printed:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTEST_CURRENT_TEST", "")  # The inner run removes it.
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setattr(sys, "path", sys.path.copy())
        ended = main(words)
    for file in Path().glob("test_*.py"):
        sys.modules.pop(file.stem, None)
    output = printed.getvalue()
    assert ended == status, output
    return output, dict(re.findall(r"(?m)^\S+?::(.+) (PASSED|FAILED|ERROR)", output))


def failed(results):
    assert "ERROR" not in results.values()
    return [name for name, result in results.items() if result == "FAILED"]


def test_from_no_recording_to_drift(echo_server):
    write({"test_it.py": TESTS, "suite.leia": asking("same", "same") + OTHERS})
    output, results = pytest(status=1)
    assert len(failed(results)) == 6 and results["no model"] == "PASSED"
    assert "no recording at recordings/test_it/test_swallows.records.json" in output
    assert "pytest 'suite.leia::same #2' --leia-record" in output
    assert not echo_server.requests

    pytest("--leia-record", status=0)
    recorded = contents("recordings")
    assert len(recorded) == len(echo_server.requests) == 6

    replace("test_it.py", 'ask("careless")', 'ask("changed")')
    replace("suite.leia", 'ask("careless")', "ask(1)")
    output, results = pytest(status=1)
    assert failed(results) == ["careless", "test_swallows"] and '+ "changed"' in output
    assert len(echo_server.requests) == 6

    echo_server.respond = lambda body: failure(401)
    output, results = pytest("--leia-record", status=1)
    assert len(failed(results)) == 6 and "every model call failed" in output
    assert recorded.items() <= contents("recordings").items()


def test_each_case_is_selected_by_its_id():
    names = ["a::b [x]", "c", "a::d::e", "f [g::h]"]
    write({"s.leia": "\n".join(f'evaluate "{name}" {{}}' for name in names)})
    assert list(pytest(status=0)[1]) == names
    chosen = [names[0], *names[2:]]
    assert list(pytest(*(f"s.leia::{name}" for name in chosen), status=0)[1]) == chosen


def test_the_advice_selects_a_case_of_any_name(echo_server):
    names = ["::a", "b::", "c:::d", "e\\n\\x00\\xff", "日本語", "中文", "../f", "[", "it's"]
    names += ["g", "g #2", "g", "h" * 300, "i[1]", "i[2]::", "j:: ::k", "l :: m", "-k"]
    write(
        {
            "s.leia": ASK
            + "".join(f'evaluate "{n}" {{ ask("{at}") }}\n' for at, n in enumerate(names))
        }
    )
    advice = re.findall(
        r"(?m)^There is no .* To make one: pytest (.*) --leia-record$", pytest(status=1)[0]
    )
    ids = [word for each in advice for word in shlex.split(each)]
    assert len(set(ids)) == len(names)
    pytest(*ids, "--leia-record", status=0)
    assert len(contents("recordings")) == len(echo_server.requests) == len(names)
    leiac("evaluate", "--replay")


def test_subtests_share_their_tests_recording(echo_server):
    write({"test_it.py": TESTS.partition("class")[0] + SUBTESTS})
    pytest("--leia-record", status=0)
    recorded = contents("recordings")
    pytest(status=0)
    replace("test_it.py", '"ab"', '"a"')
    assert "left 1 unconsumed" in pytest(status=1)[0]
    replace("test_it.py", "re: ", "no: ")
    pytest("--leia-record", status=1)
    assert recorded.items() <= contents("recordings").items()


def test_evaluate_and_pytest_share_a_blocks_recording(echo_server):
    write({"sub/suite.leia": asking("same", "same") + OTHERS})
    assert "has no recording at sub/rec" in leiac("evaluate", "--replay", status=1).stdout
    leiac("evaluate", "sub", "--record")
    assert len(contents("sub/recordings")) == 3
    pytest(status=0)
    replace("sub/suite.leia", 'ask("careless")', 'ask("changed")')
    leiac("evaluate", "--replay", "--filter", "careless", status=1)
    pytest("--leia-record", "-k", "careless", status=0)
    leiac("evaluate", "--replay", "-", "sub")
    assert len(echo_server.requests) == 4

    recorded = contents("sub/recordings")
    echo_server.respond = lambda body: failure(401)
    leiac("evaluate", "--record", status=1)
    assert recorded.items() <= contents("sub/recordings").items()


def test_a_block_with_no_recording_of_its_own_replays_that_of_its_file(echo_server):
    write({"suite.leia": asking("one", "two")})
    leiac("evaluate", "suite.leia", "--record", "suite.records.json")
    pytest(status=0)
    assert len(echo_server.requests) == 2


def test_a_refresh_sends_only_what_changed_and_counts_it(echo_server):
    write({"test_it.py": TESTS, "suite.leia": asking("one", "two")})
    leiac("evaluate", "suite.leia", "--record", "suite.records.json")
    assert "2 request(s) kept, 3 sent" in pytest("--leia-refresh", status=0)[0]
    replace("test_it.py", 'ask("careless")', 'ask("careless"), ask("new")')
    output = pytest("--leia-refresh", "-p", "xdist.plugin", "-n", "1", status=0)[0]
    assert "5 request(s) kept, 1 sent" in output and "warning" not in output
    pytest(status=0)
    assert len(echo_server.requests) == 6


def test_a_marker_masks_text_and_chooses_what_runs_again(model_server):
    model_server.respond = lambda body: (
        "Done." if body["messages"][-1]["role"] == "tool" else call("note")
    )
    write({"test_it.py": MARKED})
    pytest("--leia-record", "-k", "not wrong", status=0)
    assert not re.search(rb"id-\d|at-\d", b"".join(contents("recordings").values()))
    output, results = pytest("--strict-markers", status=1)
    assert list(results.values()) == ["PASSED", "PASSED", "PASSED", "ERROR"]
    assert "marker leia_replay: it takes only the keywords mask," in output
    assert Path("log").read_text().split() == ["tool", "live", "replayed", "live"]


def unused(*words, status=0):
    output = pytest(*words, status=status)[0].partition("recordings that no test uses")[2]
    return re.findall(r"(?m)^recordings/(\S+)\.records\.json$", output)


def test_recordings_that_no_test_uses_are_listed_and_no_others():
    write({"test_a.py": OWNERS, "s.leia": 'evaluate "kept" {}', "plain.leia": ""})
    write({"test_skips.py": "import pytest\npytest.importorskip('absent')"})
    write({"broken.leia": 'evaluate "x" { x := }', "other.py": ""})
    kept = ["test_a/test_kept", "test_a/TestIt.test_late", "test_a/test_skipped", "s/kept"]
    kept += ["test_skips/test_x", "broken/x", "other/test_x", "by_hand/x"]
    gone = ["plain/x", "s/gone", "test_a/test_gone", "test_a/test_plain", "test_deleted/test_x"]
    write({f"recordings/{name}.records.json": "[]" for name in kept + gone})
    assert unused("-p", "xdist.plugin", "-n", "2", status=1) == gone
    assert unused("-k", "kept") == [name for name in gone if name != "test_a/test_plain"]
    assert unused("s.leia") == ["plain/x", "s/gone", "test_deleted/test_x"]
    assert not unused("test_a.py::test_kept")


def test_a_broken_file_hides_no_other_test():
    source = ASK + 'evaluate "rows" {\neval.case("r1", func() { assert(false, "why") })\n}'
    write({"a.leia": 'evaluate "x" { x := }', "b.leia": source + '\nevaluate "good" {}'})
    write({"plain.leia": "not even Leia"})
    output, results = pytest(status=1)
    assert results == {"syntax": "FAILED", "rows": "FAILED", "good": "PASSED"}
    assert "[r1] b.leia:7: error: why" in output and "a.leia:1:21" in output


def test_the_installed_plugin_loads_nothing_until_it_is_used():
    Path("test_other.py").write_text("""
import sys

def test_modules():
    loaded = {name for name in sys.modules if name.startswith(("leia", "click", "libcst"))}
    assert loaded == {"leiac", "leiac.pytest_plugin"}
""")
    python("-m", "pytest", "-p", "no:cacheprovider")
