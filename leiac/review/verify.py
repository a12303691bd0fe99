"""Running one program compiled and interpreted, and finding where the two runs first differ."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

from leia_runtime.tooling import record_fields

from ..project.compiling import compile_cached
from ..project.layout import Layout
from ..project.plan import Planner
from ..project.uses import EVERYTHING, Uses, runtime_uses
from .runs import ReplayedRun, without_addresses

# Modules through which a program acts on the world, with the members that only look at it.
_ACTING = {
    "fs": {"readfile", "exists", "isfile", "isdir", "stat", "readdir", "glob", "cwd"},
    "os": {"getenv", "time", "clock", "date", "exit"},
    "io": {"read", "write", "lines"},
    "process": {"args", "entry", "exit"},
    "net": set(),
    "http": set(),
}
_UNRECORDED = ("fs", "os", "io")
_ACTING_TAGS = ("sh", "$", "cmd")
_VARYING = ("time", "rand", "uuid", "go")

# What they are called, their texts, and how to show one.
_Facts: TypeAlias = tuple[str, Iterable[str], Callable[[str], str]]


class Difference(NamedTuple):
    what: str
    compiled: str
    interpreted: str


def uses_of(path: str) -> Uses:
    """What a program and the files that it requires use of the runtime."""
    planner = Planner(Layout([], {}), lambda source, *_: compile_cached(source))
    planner.add([path])
    return runtime_uses(unit.compiled.python for unit in planner.units.values())


def side_effects(uses: Uses, are_replayed: bool) -> list[str]:
    """The modules and tags through which the program may change something outside itself.

    If effects `are_replayed`, only those that no recording holds.
    """
    modules = [name for name, harmless in _ACTING.items() if uses.get(name, set()) - harmless]
    if are_replayed:
        return [name for name in modules if name in _UNRECORDED]
    tags = uses.get("tagged", set())
    return modules + [f"{tag}``" for tag in _ACTING_TAGS if tag in tags or EVERYTHING in tags]


def causes_of_variation(uses: Uses, are_replayed: bool) -> list[str]:
    return [name for name in (["go"] if are_replayed else _VARYING) if name in uses]


def first_difference(
    compiled: ReplayedRun, interpreted: ReplayedRun, *, has_tasks: bool
) -> Difference | None:
    """Requests come first, as a difference there explains those that follow."""
    facts = zip(_facts(compiled, has_tasks), _facts(interpreted, has_tasks), strict=True)
    for (what, left, show), (_, right, _) in facts:
        for number, (one, other) in enumerate(zip_longest(left, right, fillvalue=""), 1):
            if one != other:
                return Difference(what.format(number), one and show(one), other and show(other))
    return None


def _facts(run: ReplayedRun, has_tasks: bool) -> Iterator[_Facts]:
    requests = (_text(record_fields(record)["Request"]) for record in run.records)
    yield "request {}", requests, _laid_out
    yield "line {} of the output", run.printed.splitlines(keepends=True), str
    yield "how the run ended", [f"{run.failure or 'it succeeded'}\n"], str
    events = [_text({k: v for k, v in event.items() if k[-3:] != "_ms"}) for event in run.events]
    yield "trace event {}", sorted(events) if has_tasks else events, _laid_out


def _text(data: Any) -> str:
    return without_addresses(json.dumps(data, ensure_ascii=False, default=str))


def _laid_out(text: str) -> str:
    """Indenting is slow, so it is left for the one text that is shown."""
    return json.dumps(json.loads(text), ensure_ascii=False, indent=2) + "\n"
