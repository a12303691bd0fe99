"""Model aliases that lead back to themselves."""

from collections.abc import Iterator

from ..diagnostics import Diagnostic
from ..syntax import tree
from .definitions import model_tables
from .subject import Fields, Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    tables = model_tables(subject)
    # A block adds to those before it, but only the file's own statements are sure to run in turn.
    combined: Fields = {}
    for statement in subject.block.statements:
        if type(statement) is tree.Perform:
            combined |= subject.fields(tables.get(statement.expression))
    for aliases in [*map(subject.fields, set(map(subject.value, tables.values()))), combined]:
        for cycle in _cycles({name: subject.text(at.value) for name, at in aliases.items()}):
            last = max(range(len(cycle)), key=lambda place: aliases[cycle[place]].start)
            message = f"model alias cycle: {' -> '.join([*cycle[last:], *cycle[: last + 1]])}"
            hint = "end the chain in a table of provider settings, or in a name that is no alias"
            yield subject.error("alias-cycle", message, aliases[cycle[last]].value, hint)


def _cycles(targets: dict[str, str | None]) -> Iterator[list[str]]:
    seen: set[str] = set()
    for start in targets:
        path: list[str] = []
        name: str | None = start
        while name in targets and name not in seen:
            seen.add(name)
            path.append(name)
            name = targets[name]
        if name in path:
            yield path[path.index(name) :]
