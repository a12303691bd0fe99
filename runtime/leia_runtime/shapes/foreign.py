"""What pydantic's classes, and its notes in `Annotated`, say of a type."""

import json
from collections.abc import Callable, Iterator
from typing import Any, get_args

from .keywords import Schema

# The attributes of pydantic's `Field` and of the annotated-types package, as keywords.
_BOUNDS = {
    **{"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"},
    **{"multiple_of": "multipleOf", "min_length": "min{}", "max_length": "max{}"},
}
_COUNTED = {"string": "Length", "array": "Items", "object": "Properties"}


def _parts(note: Any) -> Iterator[Any]:
    """A `Field` keeps its limits in `metadata`."""
    yield note
    if type(inner := getattr(note, "metadata", None)) is list:
        yield from inner


def noted(schema: Schema, note: Any) -> Schema:
    """The schema, with the description and the limits that a note gives."""
    kinds = {each.get("type") for each in (schema, *schema.get("anyOf", ()))}
    counted = [word for kind, word in _COUNTED.items() if kind in kinds] or _COUNTED.values()
    keywords: Schema = {}
    for part in _parts(note):
        for name in ("description", "pattern"):
            if type(text := getattr(part, name, None)) is str:
                keywords[name] = text
        for name, keyword in _BOUNDS.items():
            if type(bound := getattr(part, name, None)) in (int, float):
                keywords |= {keyword.format(word): bound for word in counted}
    return schema | keywords


def needs_pydantic(annotation: Any) -> bool:
    """Whether this is a class of pydantic's, or has a note that only pydantic can check."""
    notes = getattr(annotation, "__metadata__", None)
    if notes is None:
        return hasattr(annotation, "__pydantic_validator__") and not get_args(annotation)
    parts = [part for note in notes if not hasattr(note, "added_to") for part in _parts(note)]
    return any(
        hasattr(part, "__get_pydantic_core_schema__")
        or any(type(getattr(part, name, None) or 0) not in (int, float) for name in _BOUNDS)
        for part in parts
    )


def by_pydantic(annotation: Any, definitions: Schema) -> tuple[Schema, Callable[[Any], Any]]:
    """Its schema and its reader. Its `$defs` are added to `definitions`."""
    from pydantic import TypeAdapter

    adapter, suffix = TypeAdapter(annotation), ""
    # A model may override the method.
    describe = (
        getattr(annotation, "model_json_schema", None) if isinstance(annotation, type) else None
    )
    while True:
        schema = (describe or adapter.json_schema)(ref_template=f"#/$defs/{{model}}{suffix}")
        own = {name + suffix: each for name, each in schema.pop("$defs", {}).items()}
        if all(definitions.get(name, each) == each for name, each in own.items()):
            break
        suffix += "_"  # Two classes have one name.
    definitions.update(own)
    # A strict model takes a date, an enum or a tuple only from JSON.
    return schema, lambda data: adapter.validate_json(json.dumps(data))
