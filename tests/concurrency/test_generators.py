"""A coroutine that yields only in its own function is a generator, and behaves as any other."""

import gc
import threading

import pytest

from emitted import imported, python_of
from leia_runtime import LeiaError, Table, coroutine, first
from leia_runtime.program.program import deep_yielders
from support import printed_by, run_compiled, run_interpreted

ALIKE = {
    "values both ways": """
        co := coroutine.create(func(a, ...) {
            x, y := coroutine.yield(a, ...)
            print("${coroutine.yield()} ${x}", y, coroutine.isyieldable())
            return coroutine.yield(nil)
        })
        for i := 1; i <= 5; i++ {
            print(coroutine.resume(co, i, nil, 3))
            print(coroutine.status(co))
        }
        print(coroutine.isyieldable())
    """,
    "nesting": """
        outer := nil
        func look() { print(coroutine.status(outer), coroutine.resume(outer)) }
        outer = coroutine.create(func() {
            coroutine.yield(coroutine.wrap(func() { look(); coroutine.yield(1) })())
            coroutine.wrap(look)()
            look()
        })
        print(coroutine.resume(outer))
        print(coroutine.resume(outer))
    """,
    "errors and defer": """
        func failing(n) {
            defer print("deferred", n)
            coroutine.yield(n)
            return n + {}
        }
        kept, dropped := coroutine.wrap(failing), coroutine.wrap(failing)
        print(kept(1), dropped(2))
        dropped = nil
        collectgarbage()
        print(pcall(kept))
        print(pcall(kept))
    """,
    "a named function that counts": """
        func squares(n) { for i := 1; i <= n; i++ { coroutine.yield(i * i % n) } }
        func unreached() { return false && coroutine.yield() }
        step := coroutine.wrap(squares)
        print(step(3), step(), coroutine.wrap(unreached)())
    """,
    "a pipeline": """
        func count(n) {
            return coroutine.wrap(func() { for i := 1; i <= n; i++ { coroutine.yield(i) } })
        }
        func map(f, source) {
            return coroutine.wrap(func() { for x := range source { coroutine.yield(f(x)) } })
        }
        for x := range map(tostring, map(func(x) { return x * x }, count(3))) { print(x) }
    """,
}
LIBRARY = """
    func repeat(f) { for { coroutine.yield(f()) } }
    func start() { return coroutine.wrap(repeat) }
"""


@pytest.fixture(autouse=True)
def no_other_module():
    earlier = deep_yielders.copy()
    deep_yielders.clear()
    yield
    deep_yielders.update(each for each in earlier if each())


@pytest.mark.parametrize("source", ALIKE.values(), ids=ALIKE)
def test_a_generator_does_as_a_thread_does(source):
    assert 'coroutine["yield"]' not in python_of(source)
    assert printed_by(run_compiled, source) == printed_by(run_interpreted, source)


@pytest.mark.parametrize(
    "source",
    [
        "coroutine.wrap(func() { coroutine.yield(); pcall(coroutine.yield) })",
        "coroutine.wrap(func() { coroutine.yield(); defer coroutine.yield() })",
        "func f() { coroutine.yield() }; coroutine.wrap(f); f()",
        'import co "coroutine"; return co',
        'return require("coroutine")',
        'return func() { return require("other") }',
    ],
)
def test_a_module_says_that_it_may_yield_at_any_depth(source):
    assert "may_yield=True" in python_of(source)


def test_it_takes_a_thread_once_another_module_may_yield():
    holder = Table(act=threading.get_ident)
    step = first(imported(LIBRARY).start())
    assert first(step(lambda: holder.act())) == threading.get_ident()
    other = imported('func pause() { coroutine.yield("inner"); return "outer" }')
    holder.act = other.pause
    assert [first(step()) for _ in range(3)] == ["inner", "outer", "inner"]
    del other, step, holder.act
    gc.collect()


def test_python_can_still_call_a_public_function_that_yields():
    repeat = imported(LIBRARY).repeat
    with pytest.raises(LeiaError, match="outside a coroutine"):
        repeat(lambda: 1)
    assert first(coroutine.wrap(lambda: repeat(lambda: 1))()) == 1
    with pytest.raises(LeiaError, match="that Python supplied"):
        coroutine.wrap(repeat)(coroutine["yield"])
