"""The evaluation harness: finding `evaluate` blocks, running them, and reporting on them."""

from typing import Any, TypeAlias

# A part of the report, as plain data. `schema.py` lists the fields of each.
Fields: TypeAlias = dict[str, Any]

# In place of a recording's path: each block has its own, which pytest uses too.
OWN_RECORDINGS = "-"
