"""The cells of a CSV row, read as the types that an agent's parameters declare."""

import re
from contextlib import suppress
from typing import Any

from leia_runtime.tooling import Checker, Schema, loads

# 1.200 is a thousand times more where the decimal mark is a comma.
THOUSANDS_OR_DECIMALS = re.compile(r"\s*-?[1-9][0-9]{0,2}\.[0-9]{3}\s*")
DECIMAL_COMMA = re.compile(r"\s*-?[0-9. ]+,[0-9]+\s*")


def takes_only(schema: Schema) -> str:
    """Gives "integer" or "number" for a parameter that takes no other text, and otherwise ""."""
    if _fits("text", schema) or not any(
        _fits(_value(each, schema), schema) for each in ("1", "1200")
    ):
        return ""
    return "number" if _fits(_value("1.5", schema), schema) else "integer"


def typed_cells(cells: dict[str, str], schema: Schema) -> dict[str, Any]:
    """An empty cell is left out, unless its parameter is a required text."""
    values = {name: _value(cell, schema["properties"][name]) for name, cell in cells.items()}
    return {
        name: value
        for name, value in values.items()
        if cells[name].strip()
        or (name in schema["required"] and _fits(value, schema["properties"][name]))
    }


def _value(cell: str, schema: Schema) -> Any:
    """The first reading that fits. If none does, the text, which the agent then refuses."""
    text = cell.strip()
    readings: list[Any] = [cell, text]
    with suppress(ValueError):  # A spreadsheet writes TRUE and FALSE.
        data = loads(text.lower() if text.lower() in ("true", "false") else text)
        if type(data) is not str and schema.keys() - {"description"}:
            readings = [data, *readings] if _fits(data, schema) else [*readings, data]
    return next((each for each in readings if _fits(each, schema)), readings[-1])


def _fits(data: Any, schema: Schema) -> bool:
    return not Checker({"allOf": [schema]}).fault(data)
