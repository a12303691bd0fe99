"""Whether a call's arguments fit the `schema` of its tool."""

from contextlib import suppress
from typing import Any

from .checking import Checker
from .keywords import is_explicit, schema_type
from .remembering import remembered
from .schemas import SpecError, normalised


def argument_faults(arguments: Any, schema: Any) -> list[str]:
    """Both were tables. A `schema` that is no JSON Schema of an object only describes the tool."""
    if (schema := _binding(schema)) is None:
        return []
    return Checker(schema, from_script=True).faults({} if arguments in (None, []) else arguments)


@remembered
def _binding(schema: Any) -> Any:
    if not is_explicit(schema) or schema_type(schema.get("type")) not in ("object", None):
        return None
    with suppress(SpecError):  # It is sent as written, so it may have words of a vendor's own.
        return normalised(schema)
    return schema
