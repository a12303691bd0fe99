"""The `Args:` section of a docstring, as descriptions in a schema."""

import re
from typing import Any

_SECTION = r"(?m)^( *)(?:Args|Arguments): *\n((?:\1 +\S.*(?:\n|\Z)| *\n)+)"
_ENTRY = r"(\*{0,2}\w+) *(?:\(.*?\))? *:(.*)"


def documented(description: str, schema: Any) -> tuple[str, Any]:
    """The description without that section, and the schema with what the section says.

    A parameter keeps a description that it has. If the section cannot be moved whole, it stays.
    """
    properties = schema.get("properties") if type(schema) is dict else None
    section = "Arg" in description and re.search(_SECTION, description)
    if type(properties) is not dict or not section:
        return description, schema
    entries = _entries(section[2])
    # In a closed schema, any other entry is of a parameter that the model is not to know of.
    is_closed = schema.get("additionalProperties") is False
    if not entries or not (is_closed or entries.keys() <= properties.keys()):
        return description, schema
    described = {
        name: {"description": entries[name]} | each
        for name, each in properties.items()
        if entries.get(name) and type(each) is dict
    }
    rest = description[: section.start()] + description[section.end() :]
    return rest.strip(), schema | {"properties": properties | described}


def _entries(section: str) -> dict[str, str]:
    """Each `name (type): text`, with the lines indented under it. Empty if a line is neither."""
    lines = [line for line in section.splitlines() if line.strip()]
    entries: dict[str, str] = {}
    name, margin = "", min((len(line) - len(line.lstrip()) for line in lines), default=0)
    for line in lines:
        if name and line[margin].isspace():
            entries[name] = f"{entries[name]} {line.strip()}".strip()
        elif entry := re.fullmatch(_ENTRY, line.strip()):
            name = entry[1]
            entries[name] = entry[2].strip()
        else:
            return {}
    return entries
