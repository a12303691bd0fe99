"""The `model` block."""

from typing import Any

from ..agents.models import register_models
from ..agents.values import read_fields
from ..values.table import Table


def define_models(**fields: Any) -> tuple[bool, None]:
    return register_models(Table(**read_fields(fields)))
