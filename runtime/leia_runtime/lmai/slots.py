"""Templates and their {{slots}}."""

import re
from typing import Any

from ..values.names import python_name
from .data import MISSING, lookup, slot_text
from .errors import ScriptError

NAME = r"[^\W\d]\w*"
KEYS = r"(?:\.\w+(?:-\w+)*)*"
SLOT = re.compile(rf"\{{\{{[ \t]*({NAME})({KEYS})[ \t]*\}}\}}")


def fill(template: str, /, **values: Any) -> str:
    """Expand each slot once. The values are named as Python spells them: `class_` for `class`."""

    def expand(slot: re.Match[str]) -> str:
        name, keys = slot.groups()
        root = values.get(python_name(name), MISSING)
        value = lookup(root, keys[1:]) if keys else root
        if value is MISSING:
            raise ScriptError("slot", f"unresolved slot {slot[0]}: {_why(name, keys[1:], root)}")
        return slot_text(value)

    return SLOT.sub(expand, template)


def _why(name: str, keys: str, root: Any) -> str:
    if root is MISSING:
        return f"no input, SET or earlier ASK gave `{name}` a value"
    if isinstance(root, str):
        return f"`{name}` is text, which has no keys"
    return f"`{name}` has nothing at `{keys}`"
