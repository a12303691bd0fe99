"""Large programs parse, and those past a limit are refused."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from leiac import limits
from leiac.diagnostics import CompileError
from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse


def parsed(text):
    return parse(SourceFile("test.leia", text))


def codes_of(text):
    with pytest.raises(CompileError) as raised:
        parsed(text)
    return [each.code for each in raised.value.diagnostics]


NESTINGS = {
    "parentheses": lambda depth: f"x := {'(' * depth}1{')' * depth}",
    "tables": lambda depth: f"x := {'{' * depth}1{'}' * depth}",
    "blocks": lambda depth: f"{'for x {' * depth}f(){'}' * depth}",
    "tagged blocks": lambda depth: f"{'t { k: ' * depth}1{'}' * depth}",
    "prefixes": lambda depth: f"x := {'!' * depth}1",
    "powers": lambda depth: f"x := {'1 ** ' * depth}1",
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting(nested):
    assert parsed(nested(limits.MAX_NESTING - 1)).statements
    assert codes_of(nested(limits.MAX_NESTING + 1)) == ["too-deep"]


def test_nesting_beyond_the_recursion_limit():
    assert codes_of("x := " + "(" * 20_000 + "1" + ")" * 20_000) == ["too-deep"]


def test_long_flat_programs():
    arms = " else ".join(f"if x == {n} {{ f() }}" for n in range(500))
    joined = " .. ".join(["'a'"] * 2_000)
    chain, join, table = parsed(f"{arms}\ns := {joined}\nt := [{'1, ' * 10_000}]").statements
    assert len(chain.branches) == 500
    assert isinstance(join.values[0], tree.Concat) and len(join.values[0].parts) == 2_000
    assert len(table.values[0].fields) == 10_000


@pytest.mark.parametrize("link", [" + 1", ".a"])
def test_chain(link):
    assert codes_of("x := y" + link * (limits.MAX_CHAIN + 1)) == ["too-long"]


def test_statement_size():
    assert codes_of("if x {" + ";" * limits.MAX_STATEMENT_TOKENS + "}") == ["too-long"]


def test_source_size():
    assert codes_of(" " * (limits.MAX_SOURCE_CHARACTERS + 1)) == ["source-too-large"]


def test_the_number_of_messages():
    assert len(codes_of("x ~= 1\n" * 1_000)) == limits.MAX_DIAGNOSTICS


def test_threads_compile_together_and_leave_the_settings_as_they_were():
    before = sys.getrecursionlimit(), gc.isenabled()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(parsed, [NESTINGS["tables"](150)] * 16))
    assert (sys.getrecursionlimit(), gc.isenabled()) == before
