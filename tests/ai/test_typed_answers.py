"""Python's classes as an agent's `output`, and what `with_options` accepts."""

import asyncio
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypedDict

import pytest
from pydantic import BaseModel, field_validator, model_validator

from conversations import call, texts
from leia_runtime import ApprovalPending, ModelError, Table, define_agent, define_tool, llm
from leia_runtime.agents.definition import LOOP_FIELDS
from leia_runtime.python.options import Options
from projects import python, write


@dataclass
class Visit:
    day: date
    guests: int

    def __post_init__(self):
        if self.guests > 9:
            raise ValueError("at most 9 guests")


class Room(BaseModel):
    name: str
    floor: str

    @field_validator("name", "floor")
    @classmethod
    def capitalised(cls, text):
        if not text.istitle():
            raise ValueError(f"capitalise {text}")
        return text


class Note(TypedDict):
    text: str | None


REPLY, VISIT = '{"day": "2026-05-01", "guests": 4}', Visit(date(2026, 5, 1), 4)


@pytest.fixture
def ask():
    return define_agent(name="ask", output=Table(n=1))


@pytest.mark.parametrize(
    ("output", "reply", "value"),
    [
        (Visit, REPLY, VISIT),
        (list[Visit], f"[{REPLY}]", [VISIT]),
        (Room | Visit, REPLY, VISIT),
        (Room, 'So: {"name": "A", "floor": "B",}', Room(name="A", floor="B")),
        (Note, '{"text": null}', {"text": None}),
    ],
)
def test_every_method_gives_the_type(ask, model, output, reply, value):
    provider, typed = model(otherwise=reply), ask.with_options(output=output)
    stream = typed.stream("q")
    assert "".join(stream) == reply

    async def awaited():
        stream = typed.astream("q")
        assert [piece async for piece in stream]
        return [await typed.ainvoke("q"), (await typed.arun("q")).value, stream.result.value]

    found = [typed.invoke("q"), typed.run("q").value, stream.result.value, *asyncio.run(awaited())]
    assert found == [value] * 6
    assert len({id(request.output_shape) for request in provider.requests}) == 1


def test_resuming_gives_the_type(ask, model):
    def book() -> str:
        return "booked"

    model(call("book"), REPLY)
    with pytest.raises(ApprovalPending) as paused:
        ask.with_options(output=Visit, tools=[book], approve_when=lambda call: True).invoke("q")
    assert paused.value.resume(True) == VISIT


@pytest.mark.parametrize(
    ("output", "reply", "faults"),
    [
        (Visit, REPLY.replace("4", "40"), ["is not valid: at most 9 guests"]),
        (
            list[Visit],
            f"[{REPLY.replace('4', '40')}, {REPLY}, {REPLY.replace('4', '50')}]",
            [f'field "[{place}]" is not valid: at most 9 guests' for place in (1, 3)],
        ),
        (
            Room,
            '{"name": "a", "floor": "b"}',
            ['field "name" is not valid: capitalise a', 'field "floor" is not valid: capitalise b'],
        ),
    ],
)
def test_a_classs_objections_go_into_one_repair(ask, model, output, reply, faults):
    provider = model(otherwise=reply)
    with pytest.raises(ModelError) as caught:
        ask.with_options(output=output).invoke("q")
    assert caught.value.reply == caught.value.details["reply"] == reply
    _, repair = provider.requests
    assert [line[2:] for line in texts(repair)[1].splitlines() if line[:2] == "- "] == faults


def test_a_validator_may_change_the_data_that_it_is_given(ask, model):
    class Stamped(BaseModel):
        day: date

        @model_validator(mode="before")
        @classmethod
        def stamp(cls, data):
            data["day"] = VISIT.day
            return data

    model('{"day": "2000-01-01"}')
    assert ask.with_options(output=Stamped).invoke("q").day == VISIT.day


def test_a_null_or_a_further_key_does_not_stop_a_class(ask, model):
    @dataclass
    class Seat:
        row: int = 1
        name: str = "any"
        note: str | None = "none yet"

    model('{"row": null, "name": null, "note": null, "other": 1}')
    assert ask.with_options(output=Seat).invoke("q") == Seat(1, "any", None)


def test_validate_takes_the_typed_value_and_may_be_async(ask, model):
    async def is_even(visit):
        return visit.guests % 2 == 0, "guests come in pairs"

    provider = model(REPLY.replace("4", "3"), REPLY, "text", "text")
    assert ask.with_options(output=Visit, validate=is_even).invoke("q") == VISIT
    assert "guests come in pairs" in texts(provider.requests[1])[1]
    assert ask.with_options(output=None, validate=str.islower).invoke("q") == "text"
    with pytest.raises(ModelError, match="False and a message") as caught:
        ask.with_options(output=None, validate=lambda text: "too short").invoke("q")
    assert isinstance(caught.value.__cause__, TypeError)


def test_a_flow_gives_an_instance_only_of_what_it_returned(module, model):
    provider = model(otherwise=REPLY)
    passing = define_agent(name="passing", flow=define_agent(name="inner", output=Visit))
    assert passing.invoke("q") == VISIT

    def changed(guests):
        result, _ = define_agent(name="inner", output=Visit)("q")
        result.value.guests = guests
        return result

    changing = define_agent(name="changing", flow=changed)
    assert changing.invoke(5) == {"day": "2026-05-01", "guests": 5}
    assert changing.with_options(output=Visit).invoke(5) == Visit(VISIT.day, 5)
    with pytest.raises(ModelError, match="want integer"):
        changing.with_options(output=Visit).invoke("five")
    with pytest.raises(TypeError, match="has a flow"):
        changing.with_options(validate=bool)
    turn = module('turn := agent { name: "turn", flow: func(q) { return llm.turn({user: q}) } }')
    assert turn["turn"].with_options(output=Visit).invoke("q") == VISIT
    assert [*provider.requests[-1].output_shape["properties"]] == ["day", "guests"]


def test_a_class_is_a_tools_schema():
    tool = define_tool(name="book", schema=Visit, fn=lambda visit: visit.guests)
    arguments = Table(day="May", guests=4)
    _, error = llm.dispatch(Table(tool="book", args=arguments), Table(tool))
    assert 'field "day" must be a date' in error.message
    assert llm.validate_output(REPLY, Visit) == (True, "")


@pytest.mark.parametrize(
    "options",
    [
        *({"model": ["a", 1]}, {"temperature": "hot"}, {"max_tokens": True}, {"tools": "search"}),
        *({"output": 5}, {"output": str}, {"output": Path(".")}, {"output": False}),
        *({"stop": [1]}, {"messages": ["hi"]}, {"budget": {"turns": "3"}}, {"validate": True}),
        {"output": {"type": "object", "properties": {"n": "integr"}}},
    ],
)
def test_with_options_refuses_at_once_what_it_does_not_understand(ask, options):
    with pytest.raises(TypeError):
        ask.with_options(**options)


def test_every_field_of_a_loop_is_an_option():
    assert LOOP_FIELDS - Options.__annotations__.keys() == {"output", "validate"}


USE = """
from dataclasses import dataclass
from typing import TypedDict, assert_type
from pydantic import BaseModel
from leia_runtime import Agent

class Room(BaseModel):
    name: str
@dataclass
class Visit:
    guests: int
class Note(TypedDict):
    text: str

def use(ask: Agent[[str], str]) -> None:
    assert_type(ask.with_options(output=Room, temperature=0).invoke("q"), Room)
    assert_type(ask.with_options(output=list[Visit]).run("q").value, list[Visit])
    assert_type(ask.with_options(output=Note).invoke("q"), Note)
    assert_type(ask.with_options(output=Room | Visit).invoke("q"), Room | Visit)
    assert_type(ask.with_options(tools=[len, ask], validate=str.islower).invoke("q"), str)
    ask.with_options(output={"n": 1}).invoke("q")["n"]
    ask.with_options(output=Visit, validate=lambda visit: (visit.guests > 0, "invite someone"))
    ask.with_options(temprature=0)  # wrong
    ask.with_options(tools=5)  # wrong
    ask.with_options(output=5)  # wrong
    ask.with_options(output=Room).invoke("q").nmae  # wrong
"""


def test_mypy_knows_the_options_and_the_answers_type(in_tmp_path):
    write({"use.py": USE})
    runtime = str(Path(__file__).parents[2] / "runtime")
    command = ("-m", "mypy", "--strict", "--follow-imports=silent", "use.py")
    report = python(*command, status=1, MYPYPATH=runtime).stdout
    faults = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    lines = enumerate(Path("use.py").read_text().splitlines(), 1)
    assert faults == {number for number, line in lines if line.endswith("# wrong")}, report
