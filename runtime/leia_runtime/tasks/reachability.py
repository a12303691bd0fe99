"""Finding the blocked threads that nothing can ever wake.

Python's collector takes every thread's stack for a root, so it never finds these. This is the same
method, trial deletion, with the blocked stacks counted as part of the heap: an object with more
references than can be accounted for is in use, and so is all that it leads to. A reference that
is overlooked therefore only keeps a thread. One must never be counted that does not exist.
"""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import Context
from itertools import chain
from types import (
    AsyncGeneratorType,
    CellType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    ModuleType,
)
from typing import Any, NamedTuple

from ..program.program import Program
from ..values.defer import Deferred
from ..values.results import Results, Value
from .family import Family, Task
from .threads import collector_paused
from .waiting import Waiter

# From 3.14 a local variable may borrow its reference, and without the GIL no count is exact.
IS_POSSIBLE = sys.version_info < (3, 14) and "t" not in getattr(sys, "abiflags", "")

_OBJECTS_PER_SLEEPER = 1000
_IS_FUNCTION = 1  # inspect.CO_OPTIMIZED


class Entry:
    """A thread's first call. The function is a copy, so every reference to it is the thread's."""

    def __init__(self, function: Value, arguments: tuple[Value, ...] = ()) -> None:
        self.function, self.arguments = function, arguments
        self.is_private = type(function) is FunctionType
        if self.is_private:
            code, namespace = function.__code__, function.__globals__
            self.function = FunctionType(
                code, namespace, None, function.__defaults__, function.__closure__
            )
            self.function.__kwdefaults__ = function.__kwdefaults__

    def run(self) -> Results:
        return self.function(*self.arguments)


# Not followed. A frame or generator would show its locals a second time; the rest lead everywhere.
_OPAQUE = (
    *(FrameType, GeneratorType, CoroutineType, AsyncGeneratorType),
    *(CodeType, ModuleType, type, Context, Program, Family, Task, Waiter, Entry),
)


class Sleeper(NamedTuple):
    """A thread that is blocked beneath `frame`. Only by way of `handles` can it be woken."""

    frame: FrameType
    entry: Entry
    handles: list[Any]
    end: Callable[[], None]
    beneath: FrameType | None = None  # The first frame that does not count as its stack.
    cells: tuple[CellType, ...] = ()  # Some that its frames are known to hold.


def unwakeable(sleepers: list[Sleeper]) -> list[Sleeper]:
    """Needs the guard, so that none of them wakes meanwhile."""
    from_stacks: Counter[int] = Counter()
    private: set[int] = set()
    stacks = [_held_by(sleeper, from_stacks, private) for sleeper in sleepers]
    objects = _reached([*stacks, *chain.from_iterable(each.handles for each in sleepers)])
    private.update(id(each) for each in objects if type(each) is Deferred)  # Each is one frame's.
    leads_to, unexplained = _references(objects)
    for sleeper, stack in zip(sleepers, stacks, strict=True):
        for handle in sleeper.handles:
            leads_to[id(handle)].append(id(stack))
    pending = [key for key in leads_to.keys() - private if unexplained[key] != from_stacks[key]]
    in_use = set()
    while pending:
        if (key := pending.pop()) not in in_use:
            in_use.add(key)
            pending += leads_to.get(key, ())
    return [each for each, stack in zip(sleepers, stacks, strict=True) if id(stack) not in in_use]


def _held_by(sleeper: Sleeper, from_stacks: Counter[int], private: set[int]) -> list[Any]:
    """What a sleeper's stack holds. Notes its references, and what nothing else can refer to."""
    entry = sleeper.entry
    held = [*_variables(sleeper), *sleeper.cells]
    from_stacks.update(map(id, held))
    own = [sleeper.handles, sleeper.cells, entry.arguments]
    own += [entry.function] * entry.is_private
    held += own
    private.update(map(id, [held, *own]))
    return held


def _variables(sleeper: Sleeper) -> Iterator[Any]:
    """One item for each reference that a stack is certain to hold."""
    frame: FrameType | None = sleeper.frame
    entry = sleeper.entry
    while frame is not None and frame is not sleeper.beneath:
        code = frame.f_code
        if code is Entry.run.__code__ and entry.is_private:
            # The frame that this called holds its closure's cells. Other frames' cannot be seen.
            yield from entry.function.__closure__ or ()
        elif code.co_flags & _IS_FUNCTION:
            variables = frame.f_locals
            if type(variables) is dict:  # Before 3.13 it is a copy, which the frame keeps.
                yield variables
            for name in code.co_varnames:
                if name in variables and name not in code.co_cellvars:
                    yield variables[name]
        frame = frame.f_back


def _reached(roots: list[Any]) -> list[Any]:
    """The roots and the containers that they lead to, nearest first, up to a limit."""
    found = {id(each): each for each in roots}
    objects, limit = list(found.values()), _OBJECTS_PER_SLEEPER * len(roots)
    for holder in objects:
        for each in filter(gc.is_tracked, gc.get_referents(holder)):
            if len(objects) >= limit:
                return objects
            is_namespace = type(each) is dict and "__name__" in each
            if not (id(each) in found or is_namespace or issubclass(type(each), _OPAQUE)):
                found[id(each)] = each
                objects.append(each)
    return objects


def _references(objects: list[Any]) -> tuple[dict[int, list[int]], Counter[int]]:
    """What each object refers to, and how many references to it come from none of the others."""
    objects.append([])  # Nothing else refers to this, so its count is what counting itself adds.
    with collector_paused():
        facts: list[Any] = list(
            chain(map(sys.getrefcount, objects), map(gc.get_referents, objects))
        )
    keys, counts, referents = list(map(id, objects)), facts[: len(objects)], facts[len(objects) :]
    leads_to = {key: list(map(id, each)) for key, each in zip(keys, referents, strict=True)}
    unexplained = Counter({key: n - counts[-1] for key, n in zip(keys, counts, strict=True)})
    unexplained.subtract(chain.from_iterable(leads_to.values()))
    return leads_to, unexplained
