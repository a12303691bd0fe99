"""The `prompt` block."""

from typing import Any

from ..agents.values import read_fields
from ..values.table import Table


def prompt(**fields: Any) -> Table:
    return prompt_of(Table(**read_fields(fields)))


def prompt_of(body: Table) -> Table:
    role = body["role"] if type(body["role"]) is str else None
    return Table(text=body["text"], body=body, options=Table(fail_fast=False), role=role or None)
