"""The tree of an lmai script. `start` and `end` are offsets in the source."""

from typing import Any, NamedTuple


class Path(NamedTuple):
    """`name.keys`, where `keys` is as written and may be empty."""

    name: str
    keys: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.name}.{self.keys}" if self.keys else self.name


class Name(NamedTuple):
    text: str
    start: int
    end: int


class Template(NamedTuple):
    text: str
    slots: tuple[Path, ...]


class Data(NamedTuple):
    """A constant. It is `bare` if it was not JSON, and so was taken as text."""

    value: Any
    start: int
    end: int
    bare: bool = False


class Document(NamedTuple):
    """The JSON that RETURN gives, whose strings are templates."""

    value: Any
    slots: tuple[Path, ...]


class Setting(NamedTuple):
    """MODEL, TEMPERATURE, MAXTOKENS or SYSTEM. The name is in capitals."""

    name: Name
    value: str | float | Template


class Prompt(NamedTuple):
    name: Name
    template: Template


class Shape(NamedTuple):
    name: Name
    example: Data


class Set(NamedTuple):
    name: Name
    data: Data


class Ask(NamedTuple):
    prompt: Name | Template
    target: Name
    shape: Name | None


class Print(NamedTuple):
    value: Path | Template


class Usage(NamedTuple):
    pass


class Return(NamedTuple):
    value: Path | Document


class Condition(NamedTuple):
    """A comparison, or with no `right` a test of truth."""

    path: Path
    comparison: str = ""
    right: Data | None = None


Declaration = Setting | Prompt | Shape | Set
Statement = Ask | Print | Usage | Return


class Line(NamedTuple):
    """One directive. `above` has the comments before it, and "" for each run of blank lines."""

    directive: Declaration | Statement
    guards: tuple[Condition, ...]
    start: int
    end: int
    above: tuple[str, ...] = ()
    beside: str = ""


class Script(NamedTuple):
    lines: tuple[Line, ...]
    # The comments after the last directive.
    closing: tuple[str, ...]
