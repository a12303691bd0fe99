import asyncio
import enum
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest

from conversations import call
from leia_runtime import ModelError, ScriptedProvider, define_agent, python_tool, to_python


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


@dataclass
class Parcel:
    size: Size
    tags: set[str] = field(default_factory=set)


class Address(TypedDict):
    city: str
    floor: "NotRequired[int]"


def ship(
    parcels: list[Parcel],
    to: Address,
    note: str | None,
    day: Annotated[date, "When to send it"] = date(2030, 1, 1),
    speed: Literal["slow", "fast"] = "slow",
    weight: float = 0,
) -> dict:
    """Send parcels."""
    ship.given = parcels, to, note, day, speed, weight
    return {"first": parcels[0], "day": day}


@pytest.fixture
def outcome(model):
    """What the model is told after calling a function with some arguments."""

    def run(function, /, **arguments):
        tool = python_tool(function, name="tool")
        provider = model(call("tool", **arguments), "done")
        define_agent(name="a").with_options(tools=[tool]).invoke("q")
        told = provider.requests[1].messages[-1]
        return told.error or told.value

    return run


def test_the_schema_comes_from_annotations_and_the_docstring():
    tool = python_tool(ship)
    schema = to_python(tool.schema)
    members = schema["properties"]
    assert (tool.name, tool.description) == ("ship", "Send parcels.")
    assert (schema["required"], members["to"]["required"]) == (["parcels", "to", "note"], ["city"])
    assert members["day"] == {"type": "string", "format": "date", "description": "When to send it"}
    assert members["parcels"]["items"]["properties"]["size"]["enum"] == ["s", "l"]


GOOD = {"parcels": [{"size": "l", "tags": ["b", "a"]}], "to": {"city": "Oslo"}, "note": None}


def test_arguments_and_results_are_converted(outcome):
    told = outcome(ship, **GOOD, day="2030-02-03", weight=2)
    assert told == {"first": {"size": "l", "tags": ["a", "b"]}, "day": "2030-02-03"}
    parcel = Parcel(Size.LARGE, {"a", "b"})
    assert ship.given == ([parcel], {"city": "Oslo"}, None, date(2030, 2, 3), "slow", 2.0)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"to": None}, 'missing field "to"'),
        ({"to": {"city": "Oslo", "floor": "2"}}, '"to.floor" has type string, want integer'),
        ({"speed": "warp"}, '"speed" is not one of the allowed values'),
        ({"day": "soon"}, "must be a date"),
        ({"urgent": True}, 'there is no field "urgent"'),
    ],
)
def test_arguments_that_do_not_fit_never_reach_the_function(outcome, change, fault):
    ship.given = None
    assert fault in outcome(ship, **GOOD | change)
    assert ship.given is None


def test_a_model_cannot_replace_what_a_partial_bound(outcome):
    def orders(limit: int, /, *, user: str, **filters: str):
        return [limit, user]

    assert outcome(partial(orders, user="me"), limit=1) == [1, "me"]
    assert "no field" in outcome(partial(orders, user="me"), limit=1, user="another")


def test_the_model_hears_of_a_failure_unless_its_kind_is_fatal(outcome):
    def fail(kind=None):
        raise ModelError(kind, "spent") if kind else KeyError("k")

    assert outcome(fail) == "the tool failed"
    with pytest.raises(ModelError, match="spent"):
        outcome(fail, kind="quota")


def test_what_cannot_be_a_tool_is_refused_at_once():
    def odd(data: bytes): ...

    for function, fault in ((odd, "cannot make a tool of odd"), (lambda: 1, "name=")):
        with pytest.raises(TypeError, match=fault):
            define_agent(name="a").with_options(tools=[function])


def test_a_vendored_agent_takes_a_tool_that_the_installed_runtime_made(built, model):
    provider = model(call("send", **GOOD), "done")
    agent = built("--vendor", desk='a := agent { name: "a" }')("desk").a
    assert agent.with_options(tools=[python_tool(ship, name="send")]).invoke("q") == "done"
    assert provider.requests[1].messages[-1].value["day"] == "2030-01-01"
    with pytest.raises(TypeError, match="another copy"):
        agent.with_options(tools=[define_agent(name="installed")])


def test_an_async_tool_runs_on_the_callers_loop_or_else_on_its_own(model):
    loops = []

    async def where() -> int:
        loops.append(asyncio.get_running_loop())
        return 1

    async def from_a_loop():
        await agent.ainvoke("q")
        agent.invoke("q")
        return asyncio.get_running_loop()

    provider = model(*[call("where"), "done"] * 3)
    agent = define_agent(name="a").with_options(tools=[where])
    own = asyncio.run(from_a_loop())
    agent.invoke("q")
    assert [loop is own for loop in loops] == [True, False, False]
    assert [request.messages[-1].value for request in provider.requests[1::2]] == [1, 1, 1]


def test_a_time_budget_cancels_an_async_tool(model):
    async def forever() -> None:
        await asyncio.Event().wait()

    model(call("forever"))
    agent = define_agent(name="a").with_options(tools=[forever], budget={"time": 0.05})
    with pytest.raises(ModelError, match="deadline"):
        agent.invoke("q")


def book(city: str, nights: Annotated[int, "At most 9."], db: object = None, pets: bool = False):
    """Book a room.

    Args:
        city (str): Where to stay,
            such as: Oslo.

        nights: How long.
        db: The connection.

    Returns:
        A reference.
    """


def test_a_docstring_describes_the_parameters():
    tool = python_tool(partial(book, db=1))
    assert tool.description == "Book a room.\n\nReturns:\n    A reference."
    assert to_python(tool.schema.properties) == {
        "city": {"type": "string", "description": "Where to stay, such as: Oslo."},
        "nights": {"type": "integer", "description": "At most 9."},
        "pets": {"type": "boolean"},
    }


@pytest.mark.parametrize(
    "text", ["Args:\n    none at all", "Args:\n    **rest: Filters.", "Args:\n\nNone."]
)
def test_a_section_that_cannot_be_moved_stays(text):
    assert python_tool(lambda city, **rest: 1, name="t", description=text).description == text


def test_a_schema_is_offered_and_checked_for_a_function_of_any_keywords(model):
    seen, count = [], {"type": "integer", "minimum": 1}
    schema = {"type": "object", "properties": {"top-k": count}, "required": ["top-k"]}
    search = partial(lambda **given: seen.append(given), user="ann")
    calls = [{"top-k": 2.0, "q": [1]}, {"top-k": 0}, {"top-k": 1, "user": "bob"}]
    provider = model(*(ScriptedProvider.call("search", **each) for each in calls), "Done.")
    tool = python_tool(search, name="search", schema=schema)
    define_agent(name="a").with_options(tools=[tool]).invoke("q")
    assert provider.requests[0].tools[0].schema == schema
    assert seen == [{"user": "ann", "top-k": 2, "q": [1]}] and type(seen[0]["top-k"]) is int
    errors = [each.error for each in provider.requests[-1].messages if each.error]
    assert "top-k" in errors[0] and 'no field "user"' in errors[1]
    with pytest.raises(TypeError, match="JSON Schema"):
        python_tool(search, name="search", schema={"q": "string"})
