"""A library's table changes while another file's coroutine or task holds up a loop over it."""

import pytest

from outcomes import ENTRY, Project, outcome_of
from support import ENGINES

# Each gives `start(body)`, whose result runs `body(pause)` up to its next pause.
STARTERS = {
    "coroutine": "func(body) { return coroutine.wrap(func() { body(coroutine.yield) }) }",
    "task": """func(body) {
        resumed, paused := make(chan), make(chan)
        go func() {
            _ = <-resumed
            body(func() { paused <- true; _ = <-resumed })
            close(paused)
        }()
        return func() { resumed <- true; _ = <-paused }
    }""",
}

LIBRARIES = {
    "grown by its maker": (
        """queue, total := [1], 0
        step := start(func(pause) { for i := 1; i <= #queue; i++ { total += queue[i]; pause() } })
        step(); table.insert(queue, 10); step(); step()
        return total""",
        11,
    ),
    "shrunk by its maker": (
        """queue, total := [1, 10], 0
        step := start(func(pause) { for i := 1; i <= #queue; i++ { total += queue[i]; pause() } })
        step(); table.remove(queue); step()
        return total""",
        1,
    ),
    "walked by a helper": (
        """counts, total := {a: 1}, 0
        func walk(t, pause) { for _, n := range t { total += n; pause() } }
        step := start(func(pause) { walk(counts, pause) })
        step(); counts.b = 10; step()
        return total""",
        1,
    ),
    "grown by a suspended maker": (
        """box, total := {}, 0
        step := start(func(pause) { own := [1]; box.list = own; pause(); append(own, 10) })
        step()
        list := box.list || []
        for i := 1; i <= #list; i++ { total += list[i]; if i == 1 { step() } }
        return total""",
        11,
    ),
    "grown by another call of the same function": (
        """shared, total := [], 0
        func work(pause, step) {
            own := [1]
            if pause { shared = own; pause(); append(own, 10); return }
            list := shared
            for i := 1; i <= #list; i++ { total += list[i]; if i == 1 { step() } }
        }
        step := start(func(pause) { work(pause) })
        step(); work(nil, step)
        return total""",
        11,
    ),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("starter", STARTERS)
@pytest.mark.parametrize("library", LIBRARIES)
def test_the_loop_sees_the_change(engine, starter, library):
    body, expected = LIBRARIES[library]
    files = {
        ENTRY: f"print(require('library').sum({STARTERS[starter]}))",
        "library.leia": f"func sum(start) {{ {body} }}\nreturn {{sum: sum}}",
    }
    assert outcome_of(ENGINES[engine], Project(files)) == (f"{expected}\n", None)
