"""Lists of arguments, and tables that are built in one place, keep their Python forms."""

import pytest

from emitted import python_of

ROWS = """func row(size) {
    made := []
    for i := 1; i <= size; i++ { append(made, i) }
    return made
}
rows := [row(2), row(3)]
for i := 1; i <= 3; i++ { rows[#arg + 2][i] = rows[#arg + 1][i] }
"""

# Each has a program, a piece of its Python, and what it prints.
CASES = {
    "named arguments": (
        "func sum(ns...) { t := 0; for _, n := range ns { t += n }; return t }\n"
        "print(sum(), sum(1, 2))",
        "t += n",
        "0 3",
    ),
    "arguments with holes": (
        "func count(ns...) { return #ns }; print(count(1, nil, 3), count(1, nil))",
        "trimmed(list(args))",
        "3 1",
    ),
    "a list of `...`": ("func f(...) { return {...}[2] * 2 }; print(f(1, 2))", "[*args]", "4"),
    "`...` passed on": (
        "func area(r) { return r.w * 2 }; func call(...) { return area(...) }; print(call({w: 2}))",
        'r["w"] * 2',
        "4",
    ),
    "more arguments than are kept apart": (
        "func f(n, ...) { if n == 0 { return select('#', ...), #(...) }\n"
        "return f(n - 1, [n], ...) }; print(f(12))",
        "List(n)",
        "12 1",
    ),
    "only indexed once built": (
        ROWS + "print(rows[2][2], rows[2][3])",
        "made[len(made) + 1] = i",
        "2 nil",
    ),
    "measured once built": (ROWS + "print(#rows[2])", "put_item(", "2"),
    "a loop that adds to another list": (
        "func twice(xs) { ys, out := xs, 0; more := []\n"
        "for i := 1; i <= #ys; i++ { more = append(more, ys[i] * 2) }; return more }\n"
        "print(twice(twice([1]))[1])",
        "range(1, len(ys) + 1)",
        "4",
    ),
    "a loop that adds to its own list under another name": (
        "func f() { xs := [1]; ys := xs\n"
        "for i := 1; i <= #ys; i++ { if i < 3 { append(xs, i) } }; return #xs }; print(f())",
        "while i <= len(ys)",
        "3",
    ),
    "a default that is made when it is needed": (
        "d := {}; for _, k := range ['a', 'a'] { d[k] = d[k] || {n: 0}; d[k].n++ }; print(d.a.n)",
        "if k not in d:",
        "2",
    ),
    "a queue with named ends": (
        "func take(q) { q[q.first] = nil; q.first++ }\n"
        "q := {first: 1}; q[#arg + 1] = 7; take(q); print(q.first, q[1])",
        'q["first"] += 1',
        "2 nil",
    ),
    "an assertion": (
        'func check(n) { assert(n > 0, "got ${n}"); return n }; print(pcall(check, 0))',
        'error(f"got {n}")',
        "false got 0",
    ),
}


@pytest.mark.parametrize(("source", "python", "printed"), CASES.values(), ids=CASES)
def test_the_python_and_its_result(leia, source, python, printed):
    assert python in python_of(source)
    assert leia(source).split() == printed.split()


def test_a_store_in_a_missing_row_fails_as_any_does(leia_error):
    assert "attempt to index a nil value" in leia_error(ROWS + "rows[#rows[2] + 1][1] = rows[1][3]")
