"""The kinds of thing that an expression can be seen to stand for."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from leia_runtime.tooling import MODULES

from ...analysis.library import is_shape
from ...syntax import tree
from ..subject import library_of

if TYPE_CHECKING:
    from .origins import File

# The fields of the tables that the runtime gives, with the kind of any that is such a table too.
OUTCOMES: dict[str, dict[str, str | None]] = {
    "answer": {
        **dict.fromkeys(["value", "text", "status", "reason", "history"]),
        "result": "reply",
    },
    "reply": {**dict.fromkeys(["text", "status", "reason", "calls"]), "usage": "usage"},
    "usage": dict.fromkeys(["input_tokens", "output_tokens", "cost", "latency_ms"]),
    "error": dict.fromkeys(["kind", "message"]),
}


class Written(NamedTuple):
    """The value of this very expression, such as a table, a function or a block."""

    file: File
    node: tree.Expression

    def origin(self) -> Written | None:
        return self.file.origin(self.node)

    def members(self) -> dict[str, list[Member]]:
        """For a table literal: every value that it is written or stored with, by key."""
        return self.file.stores.members(self)

    def body(self) -> Written:
        """The fields of a shape, or else the value itself."""
        return Written(self.file, self.node.body) if is_shape(self.node) else self


class Member(NamedTuple):
    """A key of a table, and a value that it is given there."""

    file: File
    key: tree.Expression
    value: tree.Expression


class Standard(NamedTuple):
    """A module or a member of the library, such as "llm" or "llm.turn"."""

    name: str


class Item(Enum):
    INDEXED = auto()
    LOOPED = auto()


class Data(NamedTuple):
    """What lies at a path in the value that an `output`, or else a `params`, describes."""

    spec: Written
    is_output: bool
    path: tuple[str | Item, ...] = ()


class Outcome(NamedTuple):
    """A table of a kind in OUTCOMES. `value` describes its field of that name."""

    kind: str
    value: Data | None = None


Meaning: TypeAlias = Written | Standard | Data | Outcome | None


def is_module(name: str) -> bool:
    return name in MODULES or name in ("eval", "llm.config")


def part_of(owner: Meaning, step: str | Item) -> Meaning:
    """What a key or an item holds."""
    match owner, step:
        case Data(spec, is_output, path), _:
            return Data(spec, is_output, (*path, step))
        case Written(file) as table, str(name) if member := file.stores.only(table, name):
            return member.file.meaning(member.value)
        case Standard(module), str(name) if is_module(module) and library_of(module)._has(name):
            return Standard(f"{module}.{name}")
        case Outcome(kind, value), str(name):
            inner = OUTCOMES[kind].get(name)
            return value if name == "value" else Outcome(inner) if inner else None
    return None
