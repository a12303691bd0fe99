"""The return annotations of the AI helpers and the globals hold, as the compiler trusts."""

import random

import pytest

import leia_runtime
from leia_runtime import Host, LeiaError, List, Result, Table, llm
from leia_runtime.values.table import fields_of
from leiac.analysis import kinds, library
from leiac.predefined import FUNCTIONS

MODULES = ["llm", "msg", "history", "chat", "loop"]
GLOBALS = set(FUNCTIONS) - {"print", "require", "collectgarbage"}


class Echo:
    def turn(self, request, on_text):
        return Result(text='{"a": 1}')


def names_in(group):
    if group == "globals":
        return sorted([*GLOBALS, *library.BLOCK_FUNCTIONS.values()])
    return [f"{group}.{name}" for name in fields_of(getattr(leia_runtime, group))]


def arguments_for(rng):
    def function(*_):
        return rng.choice([(), "a", (Table(), None), (None, "failed")])

    def scalar():
        return rng.choice([None, True, 0, 2, 0.5, "", "a", "user", function])

    def table():
        tool = llm.tool("a", function)
        message = Table(role="user", text="a")
        fields = {
            **{"name": "a", "user": "a", "id": "a", "text": "a", "type": "string", "fn": function},
            **{"tools": List(tool), "messages": List(message), "output": Table(a=1), "tool": "a"},
        }
        chosen = rng.sample(sorted(fields), rng.randint(0, 6))
        record = Table(
            **{name: scalar() if rng.random() < 0.1 else fields[name] for name in chosen}
        )
        return rng.choice([record, record, record, List(record), List(message), List(tool), tool])

    return [rng.choice([scalar, table])() for _ in range(rng.randint(0, 3))]


def call(name, function, arguments):
    """A block's function takes the block's fields as keywords."""
    if name not in library.BLOCK_FUNCTIONS.values():
        return function(*arguments)
    block = next((each for each in arguments if isinstance(each, Table)), Table())
    return function(**fields_of(block))


def fits(value, kind):
    if isinstance(value, Table):
        return kind.may_be(kinds.FOREIGN_TABLE)
    if value is None or type(value) in (bool, int, float, str):
        return kind.may_be(kinds.kind_of_constant(value).bits)
    return not isinstance(value, (tuple, list, dict)) and kind.may_be(kinds.FOREIGN)


@pytest.mark.parametrize("group", [*MODULES, "globals"])
def test_results_are_what_the_compiler_takes_them_for(group, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, checked = random.Random(20), set()
    shapes = {library.builtin(name): (name, library.results_of(name)) for name in names_in(group)}
    with Host(provider=Echo()):
        for function, (name, shape) in shapes.items():
            for _ in range(0 if shape.open else 150):
                try:
                    results = call(name, function, arguments_for(rng))
                except LeiaError:
                    continue
                assert (type(results) is tuple) == (shape.size != 1), name
                values = (results,) if shape.size == 1 else results
                assert len(values) == shape.size and all(map(fits, values, shape.kinds)), name
                checked.add(name)
    assert len(checked) > 0.7 * sum(not shape.open for _, shape in shapes.values())
