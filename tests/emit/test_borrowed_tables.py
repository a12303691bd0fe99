"""A table stays a Python list or dict through the library, type tests and stores of nil."""

import pytest

from emitted import python_of

HEAP = """
func pop(heap) {
    top := heap[1]
    heap[1] = heap[#heap]
    table.remove(heap)
    if #heap == 2 && heap[1].cost > heap[2].cost { heap[1], heap[2] = heap[2], heap[1] }
    return top.cost
}
heap := [{cost: 1}, {cost: 2}, {cost: 3}]
print(pop(heap), pop(heap), pop(heap), #heap)
"""

# Each has a program, a piece of its Python, and what it prints.
CASES = {
    "slice": ("xs := [1, 2, 3]; ys := table.slice(xs, 2); print(#ys, ys[1] + 1)", "xs[1:]", "2 3"),
    "slice from before the start": (
        "xs := [1, 2, 3]; print(#table.slice(xs, -1, 2), #table.slice(xs, 1, -1))",
        "sliced(xs, -1, 2)",
        "2 0",
    ),
    "copy": (
        "xs := [2, 1]; ys := table.copy(xs); table.sort(ys); print(xs[1], ys[1], xs == ys)",
        "xs.copy()",
        "2 1 false",
    ),
    "keys, without a removed one": (
        "d := {a: 1, b: 2}; d.a = nil; d.a = 3; print(table.keys(d)[1], table.count(d))",
        "list(_d)",
        "b 2",
    ),
    "contains": ("xs := ['a']; print(table.contains(xs, 'a'))", '"a" in xs', "true"),
    "contains a boolean": ("print(table.contains([1, 0], true))", "table.contains(", "false"),
    "equal records are not the same": (
        "rows := [{n: 1}]; print(table.indexOf(rows, {n: 1}), table.indexOf(rows, rows[1]))",
        "Table(n=1)",
        "nil 1",
    ),
    "map": (
        "ys := table.map([{n: 1}], func(row) { return row.n + 1 }); print(ys[1])",
        'row["n"] + 1',
        "2",
    ),
    "map that leaves a hole": (
        "ys := table.map([1, 2, 3], func(n) { return n != 2 && n || nil })\n"
        "for _, y := range ipairs(ys) { print(y) }; print(#ys)",
        "items_of(",
        "1 3",
    ),
    "merge": (
        "a := {n: 1}; b := {n: #arg > 5 && 2 || nil, m: 3}; print(table.merge(a, b).n + a.m)",
        "merged(a, ",
        "4",
    ),
    "JSON": (
        "print(json.encode({a: [], b: {}, c: [{n: 1}]}))",
        '{"a": [], "b": {}',
        '{"a":[],"b":{},"c":[{"n":1}]}',
    ),
    "JSON of a list that was made as a record": (
        "xs := {}; print(json.encode(xs)); append(xs, 1); print(json.encode(xs))",
        "Table()",
        "{} [1]",
    ),
    "heap": (HEAP, "heap[0], heap[1] = heap[1], heap[0]", "1 2 3 0"),
    "hole in a list": (
        "xs := [1, 2, 3]; xs[2] = nil\n"
        "for i := range xs { print(i) }; table.remove(xs); print(#xs)",
        "set_item(_xs, 2, None)",
        "1 3 1",
    ),
    "entry of a field that is replaced": (
        "t := {xs: [1]}; i := 1; if t.xs[i] { t.xs = []; print(t.xs[i]) }",
        "item(",
        "nil",
    ),
    "bound that the result cannot change": (
        "func longer(xs) { ys := []; for i := 1; i <= #xs + 1; i++ { ys[i] = i }; return ys }\n"
        "print(#longer(longer([])))",
        "in range(1, len(xs) + 2)",
        "2",
    ),
    "bound that a closure's own list cannot change": (
        "func grown(xs) { return func() {\n"
        "    ys := [0]; for i := 1; i <= #xs; i++ { append(ys, i) }; return ys\n"
        "} }\n"
        "print(#grown(grown([1])())())",
        "in range(1, len(xs) + 1)",
        "3",
    ),
    "bound that a closure changes through a captured list": (
        "func grown(xs) { ys := xs; n := 0; add := func() { append(ys, 1) }\n"
        "    for i := 1; i <= #xs; i++ { n++; if i == 1 { add() } }; return n }\n"
        "print(grown([1]))",
        "while i <= len(xs)",
        "2",
    ),
    "literal with a number for a key": (
        "d := {[2]: 'b'}; d[1] = 'a'; for k := range d { print(k) }; print(#d)",
        'Array.of({2: "b"})',
        "1 2 2",
    ),
    "tested type": (
        "func size(v) { if type(v) == 'number' { return v + 1 }; return v.n }\n"
        "print(size(1), size({n: 5}))",
        "return v + 1",
        "2 5",
    ),
    "assertion": (
        "d := {a: [1]}; k := 'a'; xs := d[k]; assert(xs, 'none'); append(xs, 2); print(#xs)",
        "xs.append(2)",
        "2",
    ),
    "iterator of the file's own": (
        "func upto(n) { i := 0; return func() { i++; if i <= n { return {n: i} } } }\n"
        "for row := range upto(2) { print(row.n * 2) }",
        'row["n"] * 2',
        "2 4",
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


@pytest.mark.parametrize(
    "source", ["print(#table.copy([1]))", "d := {a: 1}; print(table.count(d))"]
)
def test_a_call_that_python_makes_itself_imports_no_module(source):
    assert "table" not in python_of(source)
