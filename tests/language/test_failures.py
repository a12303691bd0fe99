"""Uncaught errors, and where the interpreter says they happened."""

import pytest

from leia_runtime.report.stack import stack_of
from leia_runtime.values.errors import LeiaError
from leiac.diagnostics import CompileError
from leiac.interpret import interpret
from leiac.source import SourceFile
from outcomes import outcome_of


def test_an_uncaught_error_keeps_the_output_and_runs_deferred_calls(engine):
    outcome = outcome_of(engine, 'defer print("last")\nprint("first")\nerror("stop")\nprint("no")')
    assert outcome == ("first\nlast\n", "stop")


def test_an_error_table_is_shown_by_its_message(leia_error):
    assert leia_error('error({kind: "budget", message: "too costly"})') == "too costly"


@pytest.mark.parametrize("mistake", ["x := (", "break", "const a = 1\na = 2", "if true { b = 1 }"])
def test_a_static_error_stops_the_file_before_it_runs(engine, capsys, mistake):
    with pytest.raises(CompileError):
        engine(SourceFile("test.leia", f'print("ran")\n{mistake}'))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("source", "stack"),
    [
        ("x := [\n1,\nerror('e')]", [(1, "")]),
        ("if false {\n} else if error('e') {\n}", [(2, "")]),
        ("for i := 0; i == 0 || error('e'); i++ {\nx := 1\n}", [(1, "")]),
        (
            "func f() {\nerror('e')\n}\ng := func() { f() }\nif true {\ng()\n}",
            [(2, "f"), (4, "g"), (6, "")],
        ),
    ],
)
def test_an_error_is_placed_at_the_start_of_its_statement(source, stack):
    with pytest.raises(LeiaError) as raised:
        interpret(SourceFile("test.leia", source))
    assert [(place.line, place.function) for place in stack_of(raised.value)] == stack


def test_interpret_gives_what_the_file_returns():
    assert interpret(SourceFile("test.leia", "return 1, 'a'")) == (1, "a")
