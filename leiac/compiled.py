"""What compiling one source gives."""

from collections.abc import Set
from typing import NamedTuple


class Extern(NamedTuple):
    """An extern tool: its keyword in `bind`, and the stub's class for its function, if any."""

    keyword: str
    protocol: str = ""
    # Whose stub has that class, if it is another module's.
    module: str = ""


# A tool whose name only a run can tell.
UNNAMED_EXTERN = Extern("*")
_EXTERN = "<extern> "


class Compiled(NamedTuple):
    python: str
    # For each line of `python`, the source line of its statement, or 0.
    source_lines: list[int]
    # The text of a `.pyi` file to put beside the module, if it needs one.
    stub: str | None = None
    # The names given to `require` and `import` as constants, but for standard modules.
    requires: tuple[str, ...] = ()
    # The fields in which it may export a function with side effects: see `importing.effects`.
    actors: frozenset[str] = frozenset()
    # The fields in which it assumed that the files it requires export no such function.
    trusted: frozenset[str] = frozenset()
    # The public names that are shapes, and the required files whose shapes its stub would name.
    shapes: frozenset[str] = frozenset()
    borrowed: frozenset[str] = frozenset()
    # The keyword and protocol of each extern tool that it declares.
    externs: frozenset[tuple[str, str]] = frozenset()
    # The public names that are plainly agents. A function may make others.
    agents: frozenset[str] = frozenset()


def shape_fact(file: str, name: str, module: str) -> str:
    """For a compilation's `foreign`: a required file has this shape, in this module."""
    return f"<shape {name} of {file}>{module}"


def shape_home(foreign: Set[str], file: str, name: str) -> str | None:
    start = shape_fact(file, name, "")
    return next((each.removeprefix(start) for each in foreign if each.startswith(start)), None)


def extern_fact(extern: Extern) -> str:
    """For a compilation's `foreign`: a required file, or one that it requires, has this tool."""
    return _EXTERN + " ".join(extern)


def externs_in(foreign: Set[str]) -> list[Extern]:
    return [Extern(*each.split(" ")[1:]) for each in foreign if each.startswith(_EXTERN)]
