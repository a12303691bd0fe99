"""A value in `${}` cannot change the rows, pairs or pattern around it."""

import random

import pytest

from leia_runtime import LeiaError, List, dialect, tagged, to_python

PIECES = [*"ab1 ,\t\n\r\"'=#\\.*+?|^$-()[]{}:é\uffff", "\r\n", "\\E", "\\Q", "\uffff0\uffff"]
CHOOSER = random.Random(4)
VALUES = ["", *("".join(CHOOSER.choices(PIECES, k=CHOOSER.randint(1, 5))) for _ in range(300))]


def test_text_stays_one_cell_one_value_or_literal(leia):
    printed = leia(r"""
        x := "Ann,admin\nrole=admin"
        print(json.encode(csv`name,role
${x},user`))
        pairs := kv`role=user
name=${x}`
        print(pairs.role, pairs.name == x)
        dot := "a.c"
        print(re`^${dot}$`.match("abc"), regexp`^${dot}+\d{${2}}$`.match("a.ca.c12"))
    """)
    rows = '[["name","role"],["Ann,admin\\nrole=admin","user"]]'
    assert printed == f"{rows}\nuser\ttrue\nfalse\ttrue\n"


def test_any_value_in_rows_and_pairs():
    for x in VALUES:
        for tag, sep in (("csv", ","), ("tsv", "\t")):
            rows = tagged(tag, "", x, f'{sep}"a{sep}""', x, f'"{sep}b', x, "\n", x, "")
            assert to_python(rows) == [[x, f'a{sep}"{x}', f"b{x}"], [x]]
        pairs = tagged("kv", "a = ", x, "\n# ", x, "\nk", x, "=1")
        assert to_python(pairs) == {"a": x, f"k{x}": "1"}
        assert to_python(tagged("env", 'A="', x, '"\nB=', x, "")) == {"A": x, "B": x}


def test_any_value_in_a_pattern():
    for x in VALUES:
        for before, after, text in [
            ("^<", ">$", f"<{x}>"),
            ("^<", "{2}>$", f"<{x}{x}>"),
            ("^(", ")$", x),
            (r"^\Q.", r".\E$", f".{x}."),
            (r"^\[", "]$", f"[{x}]"),
            ("^\\", "$", f"\\{x}"),
        ]:
            pattern = tagged("re", before, x, after)
            assert pattern.match(text) and not pattern.match(text + "z"), (before, x)
        within, outside = tagged("re", "[", x, "]"), tagged("re", "[^", x, "]")
        for character in "ab1^-]\\.:z":
            assert within.match(character) == (character in x) != outside.match(character)


def test_a_hole_alone_is_a_document_but_never_a_regular_expression():
    assert to_python(tagged("csv", "", "a,b\nc,d", "\n")) == [["a", "b"], ["c", "d"]]
    assert to_python(tagged("kv", "", "a=1\nb=2", "")) == {"a": "1", "b": "2"}
    assert not tagged("re", "", ".", "").match("a")


def test_a_fault_shows_the_value():
    missing = 'kv dialect: missing separator in line "b=2"'
    assert tagged("kv", "a=1\n", "b=2", "") == (None, missing)
    with pytest.raises(LeiaError, match=missing):
        tagged("kv", "a=1\n", "b=2", "", fail_fast=True)


def test_interpolate_gives_text_that_reads_the_same():
    assert dialect.interpolate("csv", List("a,", ""), List('1,"2"')) == 'a,"1,""2"""\n'
    with pytest.raises(LeiaError, match="would not read back"):
        dialect.interpolate("kv", List("a=", ""), List("1\nb=2"))


def test_a_value_in_a_glob_has_no_wildcards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["[a]", "a", "*", "!a"]
    for name in names:
        (tmp_path / f"{name}.txt").touch()
    for name in names:
        assert to_python(tagged("glob", "", name, ".t*")) == [f"{name}.txt"]
    assert len(tagged("glob", "", "*.txt", "")) == 4
    with pytest.raises(LeiaError, match="line break"):
        tagged("glob", "", "a\n/", "*")


def test_what_the_manual_advises_for_options_and_nested_shells(leia):
    printed = leia("""
        x := "--version; echo ran"
        print(sh`basename -- ${x}`.text .. sh`sh -c 'printf %s "$1"' sh ${x}`.text)
    """)
    assert printed == "--version; echo ran\n--version; echo ran\n"
