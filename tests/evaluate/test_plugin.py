"""The pytest plugin, in a pytest of its own."""

import re
from pathlib import Path

from evaluating import ASK, asking
from model_server import failure
from projects import contents, python, replace, write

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
OTHERS = """
evaluate "no model" { assert(true) }
evaluate "careless" { ask("careless") }
"""


def pytest(*words, status):
    """The output, and each test's result."""
    words = ("-m", "pytest", "-v", "-p", "leiac.pytest_plugin", "-p", "no:cacheprovider", *words)
    output = python(*words, status=status, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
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
