"""Where the kinds are proven, generated code says it as Python would."""

import pytest

from emitted import python_of

RULES = {
    "range": ("for i := 1; i <= 9; i++ { print(i * 2) }", "for i in range(1, 10):"),
    "bare operators": ("func f(n) { return n * 2 + 1 }; print(f(1))", "return n * 2 + 1"),
    "list": ("xs := [1, 2]; append(xs, 3); print(#xs)", "xs.append(3)"),
    "for-in": ("xs := [1]; for _, x := range xs { print(x) }", "for x in xs:"),
    "counted for-in": (
        "xs := [1]; for i := 1; i <= #xs; i++ { x := xs[i]; print(x) }",
        "for x in xs:",
    ),
    "index in bounds": ("xs := [1]; for i := 1; i <= #xs; i++ { print(xs[i]) }", "xs[i - 1]"),
    "pop": ("xs := [1]; table.remove(xs); print(#xs)", "if _xs:\n"),
    "f-string": ('n := 1; s := "a"; print("${s}: " .. n)', 'f"{s}: {n}"'),
    "dict": ('ages := {ann: 3}; print(ages["bo"] || 0, ages.ann)', 'ages["ann"]'),
    "sort by key": (
        "rows := [{n: 2}, {n: 1}]; table.sort(rows, func(a, b) { return a.n > b.n })\nprint(1)",
        'rows.sort(key=lambda a: a["n"], reverse=True)',
    ),
    "in-place join": ('s := ""; for i := 0; i < 3; i++ { s = s .. i }; print(s)', "s += str(i)"),
    "fixed results": ("func f() { return 1, 2 }; a, b := f(); print(a, b)", "a, b = _f()"),
}


@pytest.mark.parametrize(("source", "expected"), RULES.values(), ids=RULES)
def test_rule_applies(source, expected):
    assert expected in python_of(source)
