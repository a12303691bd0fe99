"""Model aliases that lead back to themselves."""

from collections.abc import Iterator

from leia_runtime.tooling import find_cycle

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
        for cycle in _cycles(subject, aliases):
            last = max(range(len(cycle)), key=lambda place: aliases[cycle[place]].start)
            message = f"model alias cycle: {' -> '.join([*cycle[last:], *cycle[: last + 1]])}"
            hint = "end the chain in a table of provider settings, or in a name that is no alias"
            yield subject.error("alias-cycle", message, aliases[cycle[last]].value, hint)


def _cycles(subject: Subject, aliases: Fields) -> Iterator[list[str]]:
    targets = {
        name: tuple(filter(None, map(subject.text, subject.items(at.value) or [at.value])))
        for name, at in aliases.items()
    }
    while cycle := find_cycle(targets):
        yield cycle
        for name in cycle:
            del targets[name]
