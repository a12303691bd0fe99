"""What a test or a range proves is written as plain Python, and what it does not prove is not."""

import pytest

from emitted import python_of

# Each has a program, a piece of its Python, and what it prints.
CASES = {
    "index under a guard": (
        "ys := []; append(ys, 7)\n" "i := 1; for i <= #ys { print(ys[i]); i++ }",
        "ys[i - 1]",
        "7",
    ),
    "removal after the guard": (
        "xs := [5]; i := 1; if i <= #xs { table.remove(xs); print(xs[i]) }",
        "item(",
        "nil",
    ),
    "index that may be 0": (
        "xs := [5]; for i := 0; i <= #xs; i++ { print(xs[i]) }",
        "item(",
        "nil 5",
    ),
    "bound less a variable": (
        "xs := []; append(xs, 1); append(xs, 2)\n"
        "for k := 1; k <= 2; k++ { for i := 1; i <= #xs - k; i++ { print(xs[i + 1]) } }",
        "xs[i]",
        "2",
    ),
    "swap past the end": (
        "xs := [1, 2]; i, j := 2, 4; xs[i], xs[j] = xs[j], xs[i]; print(#xs, xs[4])",
        "xs.swap(i, j)",
        "1 2",
    ),
    "queue": ("q := [1]; print(table.remove(q, 1), table.remove(q, 1))", "q.pop(0)", "1 nil"),
    "pair": ("p := [3, 4]; print(p[1] * p[2])", "p[0] * p[1]", "12"),
    "tested key": (
        "d := {}; for _, k := range ['a', 'a'] { if d[k] == nil { d[k] = 0 }; d[k] += 1 }\n"
        "print(d.a)",
        "if k not in d:",
        "2",
    ),
    "missing row": (
        "g := {}; g[1] = {x: 1}; print(pcall(func(i) { return g[i].x }, 2))",
        'g[i]["x"]',
        "false attempt to index a nil value",
    ),
    "ASCII": (
        "s := 'ab'; for i := 1; i <= #s; i++ { print(s:sub(i), s:byte(i)) }",
        "ord(s[i - 1])",
        "ab 97 b 98",
    ),
    "other text": (
        "s := 'é'; for i := 1; i <= #s; i++ { print(s:byte(i)) }",
        "string.byte(s, i)",
        "195 169",
    ),
    "masked shift": (
        "x := 3; x = (x << 63 | x << 4) & 0xFF; print(x ^ 1)",
        "((x << 63) | (x << 4)) & 0xFF",
        "49",
    ),
    "shift that wraps": ("x := 1; print(x << 63)", "shift_left(", "-9223372036854775808"),
    "bits of nil": (
        "d := {}; d[1] = 1; print(pcall(func(k) { return d[k] ^ 1 }, 2))",
        "get(k) ^ 1",
        "false attempt to perform bitwise operation on a nil value",
    ),
    "whole quotient": ("n := 7; print(math.floor(n / 2))", "n // 2", "3"),
    "quotient that a float rounds": (
        "n := 9007199254740993; print(math.floor(n / 1))",
        "floor(n / 1)",
        "9007199254740992",
    ),
    "divisor that may be 0": (
        "for n := 0; n < 2; n++ { print(math.floor(4 / n)) }",
        "math.floor(quotient(4, n))",
        "+Inf 4",
    ),
    "pcall": (
        "func f(n) { if n > 1 { error('big') }; return n }\n"
        "for i := 1; i <= 2; i++ { ok, v := pcall(f, i); if ok { print(v + 1) } else { print(v) }}",
        "show(v + 1)",
        "2 big",
    ),
    "closure that is only called": (
        "func call(f) { return f() }; for i := 1; i <= 2; i++ { print(call(func() { return i })) }",
        "for i in range(1, 3):",
        "1 2",
    ),
    "closure that is kept": (
        "fs := []; func keep(f) { append(fs, f) }\n"
        "for i := 1; i <= 2; i++ { keep(func() { return i }) }; print(fs[1]())",
        "Cell(1)",
        "3",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_python(name):
    source, expected, _ = CASES[name]
    assert expected in python_of(source)


@pytest.mark.parametrize("name", CASES)
def test_the_result(leia, name):
    source, _, printed = CASES[name]
    assert leia(source).split() == printed.split()
