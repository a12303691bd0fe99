"""The blocks by tag, for `dialect.eval_block`, which has their fields as a table."""

from collections.abc import Callable

from ..agents.models import register_models
from ..values.results import Results, Value
from ..values.table import Table, fields_of
from .agents import define_agent, define_tool
from .prompts import prompt_of
from .turns import turn


def _given_a_table(block: Callable[..., Value]) -> Callable[[Table], Results]:
    return lambda body: block(**fields_of(body))


BLOCKS: dict[str, Callable[[Table], Results]] = {
    "model": register_models,
    "tool": _given_a_table(define_tool),
    "agent": _given_a_table(define_agent),
    "turn": _given_a_table(turn),
    "prompt": prompt_of,
}
