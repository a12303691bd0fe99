"""What pydantic says of a type holds wherever that type stands."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pydantic
import pytest
from annotated_types import MaxLen
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model
from typing_extensions import TypedDict

from conversations import call
from leia_runtime import ModelError, define_agent


def answer(model, output, reply):
    model(reply)
    return define_agent(name="a").with_options(output=output, output_retries=0).invoke("q")


def even(n):
    assert n % 2 == 0, "must be even"
    return n


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date
    pair: tuple[int, int]


class Row(TypedDict, total=False):
    count: Annotated[int | None, Field(ge=1, description="Units")]
    tags: Annotated[list[str], MaxLen(1)]
    half: Annotated[int, AfterValidator(even)]
    day: Annotated[date, Field(gt=date(2026, 1, 1))]


@pydantic.dataclasses.dataclass
class Aliased:
    count: int = Field(alias="Count", ge=1)


@dataclass
class Cat:
    lives: int = 9


def test_a_strict_model_is_read_as_json(model):
    value = answer(model, Strict, '{"day": "2026-05-01", "pair": [1, 2]}')
    assert value == Strict(day=date(2026, 5, 1), pair=(1, 2))


def test_a_pydantic_dataclass_has_its_aliases(model):
    assert answer(model, Aliased, '{"Count": 2}').count == 2


@pytest.mark.parametrize(
    ("output", "reply", "fault"),
    [
        (Row, '{"count": 0}', "at least 1"),
        (Row, '{"tags": ["a", "b"]}', "at most 1 items"),
        (Row, '{"half": 3}', "must be even"),
        (Row, '{"day": "2020-01-01"}', "greater than"),
        (Aliased, '{"Count": 0}', "at least 1"),
        (Cat | Row, '{"error": "I cannot"}', "none of the fields"),
        (list[Cat], '[{"lives": 1}, {"error": "I cannot"}]', r'\[2\]" has none of the fields'),
    ],
)
def test_what_a_type_rules_out_is_refused(model, output, reply, fault):
    with pytest.raises(ModelError, match=fault):
        answer(model, output, reply)


def test_two_models_may_share_a_name(model):
    first, second = (
        create_model("Box", item=(create_model("Item", x=(kind, ...)), ...)) for kind in (int, str)
    )
    boxes = answer(model, tuple[first, second], '[{"item": {"x": 1}}, {"item": {"x": "a"}}]')
    assert [box.item.x for box in boxes] == [1, "a"]


def test_a_choice_that_no_reply_can_be_is_refused_at_once():
    with pytest.raises(TypeError, match="put this in a field"):
        define_agent(name="a").with_options(output=Cat | None)


def test_a_tools_parameter_has_its_description_and_limits(model):
    def order(count: Annotated[int, Field(ge=1, description="Units")]):
        raise AssertionError

    provider = model(call("order", count=0), "done")
    define_agent(name="a").with_options(tools=[order]).invoke("q")
    [tool] = provider.requests[0].tools
    assert tool.schema["properties"]["count"]["description"] == "Units"
    assert provider.requests[1].messages[-1].error.endswith("must be at least 1")
