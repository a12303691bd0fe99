"""The schema of typed parameters. Only an agent's can be files, since no JSON value is one."""

from typing import Any

from .keywords import FILE_TYPE, Schema, only_keywords
from .schemas import normalised


def file_as_any(spec: Any, lists: int = 0) -> tuple[Any, int | None]:
    """The spec with `any` for `file`, and how many lists hold that. None if it is no file's."""
    if spec in ("file", "file?"):
        return spec.replace("file", "any"), lists
    if type(spec) is list and len(spec) == 1:
        item, found = file_as_any(spec[0], lists + 1)
        return [item], found
    if type(spec) is dict and "type" in spec and only_keywords(spec):
        key = "items" if spec["type"] == "array" and "items" in spec else "type"
        inner, found = file_as_any(spec[key], lists + (key == "items"))
        return spec | {key: inner}, found
    return spec, None


def parameters_schema(specs: dict[str, Any], files: bool) -> Schema:
    """`specs` has one for each parameter, or is a JSON Schema of them all. Raises SpecError."""
    if specs.get("type") == "object" and type(specs.get("properties")) is dict:
        return normalised(specs)
    read = {name: file_as_any(spec) if files else (spec, None) for name, spec in specs.items()}
    schema = normalised({"type": "object", "fields": {name: read[name][0] for name in read}})
    for name, (_, lists) in read.items():
        if lists is not None:
            innermost = schema["properties"][name]
            for _ in range(lists):
                innermost = innermost["items"]
            innermost["type"] = FILE_TYPE
    return schema
