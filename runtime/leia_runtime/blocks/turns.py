"""The `turn` block."""

from typing import Any

from ..agents.turns import take_turn
from ..agents.values import read_fields
from ..values.table import Table


def turn(**fields: Any) -> tuple[Table | None, Table | None]:
    return take_turn(read_fields(fields))
