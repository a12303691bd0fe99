"""`text = text .. more` on a field or a shared variable extends the text where it is."""

import tracemalloc

import pytest

from emitted import imported
from leia_runtime import first

PLACES = {
    "field": ("t := {s: start}", "t.s"),
    "path": ('t, k := json.decode(json.encode({a: [{s: start}]})), "s"', "t.a[1][k]"),
    "item": ("t := [start]", "t[1]"),
    "object": ("t := setmetatable({s: start}, {})", "t.s"),
    "captured": ("s := start", "s"),
    "global": ("shared = start", "shared"),
}


@pytest.mark.parametrize(("setup", "place"), PLACES.values(), ids=PLACES)
def test_no_copy_is_made(setup, place):
    module = imported(f"""
        shared := ""
        func writer(start) {{
            {setup}
            return func(more) {{ {place} = {place} .. more .. 1; return #{place} }}
        }}
    """)
    tracemalloc.start()
    try:
        write = first(module.writer("x" * 1_000_000))
        for _ in range(100):  # Python specialises `+=` once it has run a few times.
            write("y")
        tracemalloc.reset_peak()
        assert first(write("y")) == 1_000_202
        now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak - now < 500_000


def test_the_meaning_is_kept(leia):
    printed = leia(r"""
        long := string.rep("x", 5000)
        t, other := {s: long .. "\xc3"}, {s: long}
        func add(more) { t.s = t.s .. more() }
        add(func() { return "\xa9" })
        before := t.s
        add(func() { t.s = "lost"; return 1.5 })
        print(pcall(add, func() { return nil }))
        print(string.sub(before, 5001), string.sub(t.s, 5001))
        old := t
        add(func() { t = other; return "!" })
        print(#old.s, #other.s)
        t = setmetatable({}, {__index: old, __newindex: func(_, key, value) { print(#value) }})
        add(func() { return "ab" })
        for i := 1; i <= 2; i++ {
            own := long
            pcall(func() { own = own .. i })
            long = long .. #own
        }
        print(#old.s, string.sub(long, 5001))
    """)
    assert printed.splitlines() == [
        "false\tattempt to concatenate a nil value",
        "é\té1.5",
        "5005\t5006",
        "5007",
        "5005\t50015005",
    ]
