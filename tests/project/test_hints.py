"""Errors whose message is upstream's say what to do when a person sees them."""

import pytest

from projects import leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

AGENT = 'a := agent {name: "a"}\n'
FAIL = "\nif err != nil { error(err) }"


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ('_, err := a("q")', "set LEIA_LLM_PROTOCOL"),
        ('model {default: {protocol: "opnai", model: "m"}}\n_, err := a("q")', "are openai, "),
        ('_, err := llm.resume(a, "spent", {ok: true})', "a token works once"),
    ],
)
def test_an_uncaught_error_has_its_hint(source, hint):
    write({"x.leia": AGENT + source + FAIL})
    assert hint in python("-m", "leiac", "run", "x.leia", status=1).stderr.splitlines()[-1]


def test_evaluate_and_python_show_the_hint_too():
    write({"x.leia": AGENT + 'evaluate "e" { _, err := a("q")' + FAIL + " }"})
    assert "hint: set LEIA_LLM" in leiac("evaluate", "--format", "text", status=1).stdout
    leiac("build", "x.leia")
    failed = python("-c", "from generated.x import a; a.invoke('q')", status=1)
    assert "hint: set LEIA_LLM" in failed.stderr
