"""The `turn` block, which has a file of its own so that only programs with one take its code."""

from typing import Any

from ..agents.turns import take_turn
from ..values.table import Table
from .definitions import read_fields


def turn(**fields: Any) -> tuple[Table | None, Table | None]:
    return take_turn(read_fields(fields))
