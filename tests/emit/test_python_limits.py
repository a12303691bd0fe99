"""Programs that Python's own limits would refuse still work, or get our own message."""

import pytest

from emitted import python_of
from leiac.diagnostics import CompileError
from support import printed_by, run_compiled


def nested_loops(depth):
    return "for i := 0; i < 1; i++ {\n" * depth + "print(i)" + "}" * depth


def test_twenty_nested_loops_work():
    assert printed_by(run_compiled, nested_loops(20)) == "0\n"


@pytest.mark.parametrize("source", [nested_loops(21), "defer print(1); \n" + nested_loops(20)])
def test_one_more_is_refused_with_its_line(source):
    with pytest.raises(CompileError, match=r"(?s)test.leia:21.*nested too deeply for Python"):
        python_of(source)


def test_500_arms():
    arms = " else ".join(f"if n == {number} {{ print({number}) }}" for number in range(500))
    assert printed_by(run_compiled, f"n := 499\n{arms}") == "499\n"


@pytest.mark.parametrize("joint", [" .. ", " ..\n"])
@pytest.mark.parametrize("part", ['"ab"', "s", "tostring(s)"])
def test_2000_joined_strings(joint, part):
    source = f's := "ab"\nprint(#({joint.join([part] * 2000)}))'
    assert printed_by(run_compiled, source) == "4000\n"


def test_a_table_of_10000_items():
    items = ", ".join(map(str, range(10_000)))
    assert printed_by(run_compiled, f"t := [{items}]\nprint(#t, t[10000])") == "10000\t9999\n"
