"""A comparator of keys is not called by a sort, unless calling it would show."""

import pytest

from emitted import python_of
from support import printed_by, run_compiled, run_interpreted

BY_KEY = {
    "return a.n > b.n": 'descending("n")',
    "return b.at.n > a.at.n": 'ascending("at", "n")',
    "return #a.s < #b.s": 'ascending("s", by_length=True)',
    "return a[field] < b[field]": "ascending(field)",
    "return ranks[a.s] > ranks[b.s]": 'descending("s", KeyOf(ranks))',
    "x, y := a[1], b[1]; return !(x >= y)": "ascending(1)",
    "if a.s != b.s { return a.s > b.s }; return a.n < b.n": 'descending("s"), ascending("n")',
    "if a.n == b.n { return a.s < b.s } else { return a.n > b.n }": (
        'descending("n"), ascending("s")'
    ),
    "return a.n < b.n || a.n == b.n && a.s > b.s": 'ascending("n"), descending("s")',
    "if a.n < b.n { return true }; if a.n > b.n { return false }; return a.s < b.s": (
        'ascending("n"), ascending("s")'
    ),
}
CALLED = [
    "return a.n <= b.n",
    "return a.n < b.n || a.s < b.s",
    "return a.n < b.at.n",
    "unused := a.absent.n; return a.n < b.n",
    "print(a.n); return a.n < b.n",
]
ODD_ROWS = [
    "row(2.5, 'é')",
    "row(0 / 0, 'a')",
    r"row(1, '\xff')",
    "row('1', 'a')",
    "row(nil, 7)",
    "'text'",
    "setmetatable({}, {__index: func(_, key) { print(key); return row(2, 'b')[key] }})",
]


def program(body):
    return f"""
        func row(n, s) {{ return {{n, n: n, s: s, at: {{n: n}}}} }}
        func sorted(rows, field, ranks) {{
            func less(a, b) {{ {body} }}
            for place, each := range rows {{ if type(each) == "table" {{ each.id = place }} }}
            copy := table.copy(rows)
            print(pcall(func() {{ table.sort(rows, less) }}))
            print(pcall(func() {{ sort.by(copy, less) }}))
            for place, each := range rows {{ print(json.encode(each), json.encode(copy[place])) }}
        }}
        for _, odd := range [{", ".join(ODD_ROWS)}] {{
            rows := [row(2, "b"), row(1, "日"), odd, row(2.0, "a"), row(1, "b"), row(2, "b")]
            sorted(rows, "s", {{a: 2, b: 1, ["日"]: 2, ["é"]: 0}})
        }}
    """


@pytest.mark.parametrize("body", [*BY_KEY, *CALLED])
def test_the_order_and_the_faults_are_the_comparators(body):
    source = program(body)
    python = python_of(source)
    assert f"@compares({BY_KEY[body]})" in python if body in BY_KEY else "compares" not in python
    assert printed_by(run_compiled, source) == printed_by(run_interpreted, source)


def test_a_metamethod_is_left_unmarked():
    assert "compares" not in python_of("setmetatable({}, {__lt: func(a, b) { return a.n < b.n }})")
