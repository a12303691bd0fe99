"""What holds of all the helpers: their arguments, their results and when they are loaded."""

import random
import re
from pathlib import Path

import pytest

from leia_runtime import LeiaError, Table, from_python, llm
from leia_runtime.helpers.modules import LAZY
from leia_runtime.values.jsontext import dumps
from leia_runtime.values.results import every
from projects import contents, leiac, python, write

PLACES = {name: place for name, place in LAZY["llm"].items() if place.startswith("contracts.")}
HELPERS = sorted({place.partition(":")[2] for place in PLACES.values()})
WITH_ERROR = {name for name in HELPERS if name.startswith("replay_")} - {"replay_trace_event"}
FIELDS = sorted(
    {
        word
        for path in Path(__file__).parents[2].glob("runtime/leia_runtime/contracts/*.py")
        for word in re.findall(r"[a-z][a-z_]+", path.read_text())
    }
)


def junk(chance, depth=0):
    """A table with many of the fields that any helper reads, holding values of any type."""
    if depth and (depth > 2 or chance.random() < 0.75):
        return chance.choice([True, False, 0, 3, -1.5, float("nan"), "", "x", "\udcff", len])
    made = Table(*(junk(chance, depth + 1) for _ in range(chance.randrange(3))))
    for name in chance.sample(FIELDS, len(FIELDS) // (2, 40, 400)[depth]):
        made[name] = junk(chance, depth + 1)
    return made


@pytest.fixture(scope="module")
def odd_tables():
    chance = random.Random(6)
    return [junk(chance) for _ in range(12)]


def test_any_tables_give_a_result_and_are_left_unchanged(odd_tables):
    before = [*map(dumps, odd_tables)]
    for name in HELPERS:
        for start in range(len(odd_tables) - 2):
            given = odd_tables[start : start + 3]
            results = every(llm[name](*(["id", *given] if name == "plan_node" else given)))
            assert len(results) == 1 + (name in WITH_ERROR)
            assert sum(isinstance(result, Table) for result in results) == 1
    assert [*map(dumps, odd_tables)] == before


@pytest.mark.parametrize("name", HELPERS)
def test_a_first_argument_of_the_wrong_type_is_refused(name):
    with pytest.raises(LeiaError, match=rf"^bad argument #1 to 'llm\.{name}' \(.+ expected\)$"):
        llm[name](7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("budgetOutcomeTraceEvent()", "#1 to 'llm.budget_outcome_event' (budget outcome table"),
        ("tool_outcome({}, 1, 2)", "#3 to 'llm.tool_outcome' (options table"),
        ('policy_outcome({}, "all")', "#2 to 'llm.policy_outcome' (policy table"),
        ("planning_trace({}, false)", "#2 to 'llm.planning_trace' (events table"),
        ("replay_index([]).match()", "#1 to 'llm.replay_index.match' (request table"),
        ("replay_index([]).replay({}, 1)", "#2 to 'llm.replay_index.replay' (replay_key string"),
    ],
)
def test_a_bad_argument_is_named(leia_error, call, message):
    assert leia_error(f"llm.{call}") == f"bad argument {message} expected)"


def test_a_result_shares_no_table_with_its_source_and_ignores_metatables(emitted):
    assert emitted("""
        inherited := {__index: {status: "inherited", n: 2}}
        payload := {rows: [1], inner: setmetatable({}, inherited)}
        source := setmetatable({payload: payload}, inherited)
        event := llm.trace_event(source, "extra")
        source.payload.rows[1] = 9
        emit([event.status, event.payload.rows[1], event.payload.inner.n == nil])
    """) == [["ok", 1, True]]


@pytest.mark.parametrize(
    "make", ["t.a = t\nt.b = t", "for i := 1; i <= 5000; i++ { t = {a: t} }"], ids=["cycle", "deep"]
)
def test_a_cyclic_or_very_deep_table_is_an_ordinary_error(emitted, make):
    messages = emitted(f"""
        t := {{}}
        {make}
        emit(select(2, pcall(llm.trace_event, {{payload: t}})))
        emit(select(2, pcall(llm.replay_record, {{response: t}})))
        emit(select(2, pcall(llm.replay_http_record, {{request: {{headers: t}}}})))
        emit(select(2, pcall(llm.validate_package_contract, {{schemas: t}})))
        emit(select(2, pcall(llm.tool_registry, [{{name: "t", schema: t}}])))
        emit(select(2, pcall(llm.replay_index([]).replay, {{messages: [{{value: t}}]}})))
        emit(llm.tool_outcome({{args: t}}, t).result_type)
    """)
    assert messages == ["a table holds itself, or is nested more than 200 deep"] * 6 + ["table"]


def test_a_table_at_the_limit_is_copied_and_hashed():
    nested = from_python({})
    for _ in range(195):
        nested = Table(a=nested)
    record, _ = llm.replay_record(Table(response=nested))
    assert dumps(record.response) == dumps(nested)


TURN = """
result, _ := llm.turn({user: "q", replay: {mode: "fixture_replay", response: "a"}})
print(result.text)
"""
RUN = """
import sys
from generated.x import main
main()
print(*sorted(name.rpartition(".")[2] for name in sys.modules if ".contracts" in name))
"""


@pytest.mark.parametrize(
    ("source", "printed", "used"),
    [
        (TURN, "a", ""),
        ('print(llm.planNode("n").id)', "n", "contracts fields findings planning redaction"),
    ],
    ids=["unused", "used"],
)
def test_a_program_loads_and_vendors_only_the_helpers_it_uses(in_tmp_path, source, printed, used):
    write({"x.leia": source})
    leiac("build", "x.leia")
    assert python("-c", RUN).stdout == f"{printed}\n{used}\n"
    leiac("build", "x.leia", "--vendor")
    copied = (Path(name) for name in contents("generated/_runtime") if "contracts" in name)
    assert sorted(path.stem.replace("__init__", "contracts") for path in copied) == used.split()
    # Without site-packages, only the copy can serve.
    assert python("-S", "-c", RUN).stdout == f"{printed}\n{used}\n"
