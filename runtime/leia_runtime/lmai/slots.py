"""Templates and their {{slots}}."""

import re
from typing import Any

from ..values.file import Part
from ..values.names import python_name
from .data import MISSING, lookup, slot_parts
from .errors import ScriptError

NAME = r"[^\W\d]\w*"
KEYS = r"(?:\.\w+(?:-\w+)*)*"
SLOT = re.compile(rf"\{{\{{[ \t]*({NAME})({KEYS})[ \t]*\}}\}}")


def fill(template: str, /, **values: Any) -> str | list[Part]:
    """Expand each slot once. The values are named as Python spells them: `class_` for `class`.

    If a slot holds a file, the result is a list of the files and the texts around them.
    """
    parts: list[Part] = []
    texts: list[str] = []  # since the last file
    end = 0
    for slot in SLOT.finditer(template):
        name, keys = slot.groups()
        root = values.get(python_name(name), MISSING)
        value = lookup(root, keys[1:]) if keys else root
        if value is MISSING:
            raise ScriptError("slot", f"unresolved slot {slot[0]}: {_why(name, keys[1:], root)}")
        texts.append(template[end : slot.start()])
        end = slot.end()
        for part in slot_parts(value):
            if isinstance(part, str):
                texts.append(part)
            else:
                parts += ["".join(texts), part]
                texts.clear()
    rest = "".join(texts) + template[end:]
    return [*parts, rest] if parts else rest


def _why(name: str, keys: str, root: Any) -> str:
    if root is MISSING:
        return f"no input, SET or earlier ASK gave `{name}` a value"
    if isinstance(root, str):
        return f"`{name}` is text, which has no keys"
    return f"`{name}` has nothing at `{keys}`"
