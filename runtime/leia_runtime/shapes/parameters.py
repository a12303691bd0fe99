"""Typed parameters: a `params` table with named keys."""

from typing import Any

from .checking import Checker
from .keywords import Schema
from .schemas import normalised


def parameter_schema(params: dict[str, Any]) -> Schema:
    """`params` is always a record, whatever its keys are. Raises SpecError."""
    return normalised({"type": "object", "fields": params})


def argument_faults(schema: Schema, given: dict[str, Any]) -> list[str]:
    """What is wrong with the arguments that were given. A whole float becomes a wanted integer."""
    missing = [f'missing argument "{name}"' for name in schema["required"] if name not in given]
    faults = Checker(schema | {"required": []}, from_script=True).faults(given)
    return missing + faults
