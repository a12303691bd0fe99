"""The `uuid` module."""

import os
import re

from ..host.effects import Effect, handlers, perform
from ..program.library import Library
from ..values.arguments import need_string
from ..values.results import Results, Value
from ..values.table import Table

_FORM = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# By the first digit of the fourth group.
_VARIANTS = ["NCS"] * 8 + ["RFC4122"] * 4 + ["Microsoft"] * 2 + ["Future"] * 2


def version_4(random: bytes) -> str:
    """The UUID for 16 random bytes."""
    digits, variant = random.hex(), "89ab"[random[8] >> 6]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def v4(*_: Value) -> str:
    """Each is an effect of its own. A seed would make them predictable, and could be used twice."""
    if not handlers.get():
        return version_4(os.urandom(16))
    return str(perform(Effect("seed", {"for": "uuid"}), lambda: version_4(os.urandom(16))))


def v4_raw(*_: Value) -> str:
    return v4().replace("-", "")


def nil(*_: Value) -> str:
    return "00000000-0000-0000-0000-000000000000"


def is_valid(s: Value = None, *_: Value) -> bool:
    return re.fullmatch(_FORM, need_string(s, "uuid.isValid", 1)) is not None


def parse(s: Value = None, *_: Value) -> Results:
    if not is_valid(need_string(s, "uuid.parse", 1)):
        return None, "invalid UUID format"
    variant = _VARIANTS[int(s[19], 16)]
    return Table(version=int(s[14], 16), variant=variant, bytes=s.replace("-", ""))


uuid = Library("uuid", {"v4": v4, "v4Raw": v4_raw, "nil": nil, "isValid": is_valid, "parse": parse})
