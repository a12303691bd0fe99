"""What compiling one source gives."""

from typing import NamedTuple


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
