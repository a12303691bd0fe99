"""Loaded copies of a Leia program. Each serves one row at a time, and starts each as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from typing import Any

from leia_runtime.tooling import (
    Effect,
    Family,
    Matcher,
    Program,
    SourceMap,
    ValuesRead,
    VectorCaches,
    handlers,
)

from .checkpoint import Checkpoint, HiddenState
from .facts import Facts

_CHANCE = {"clock": "reads the clock", "seed": "draws random numbers"}
# What belongs to one run, and is never carried to the next.
_OF_ONE_RUN = (Family, ValuesRead)
# Caches that programs share, and the program, whose states are saved one by one.
_NO_VALUES = (Matcher, SourceMap, VectorCaches, Program)


class Copy:
    """A program, whose top level `load` runs. `obstacle` says why it can serve only one row."""

    def __init__(self, program: Program, vectors: VectorCaches) -> None:
        self.program, self.obstacle = program, ""
        self.agent: Any = None
        # Whether the last row left no thread that might still change the program's values.
        self.is_released = False
        # What the top level read and printed, which counts for each row.
        self.facts: Facts = {}
        self.printed = ""
        self._checkpoint: Checkpoint | None = None
        # A text has one vector whoever asks, so all copies share them.
        program.states[VectorCaches] = vectors

    def load(self, top_level: Callable[[Program], Any], output: StringIO, *shared: type) -> None:
        """Call within a run. No instance of a `shared` class is saved."""

        def watch(effect: Effect, act: Callable[[], Any]) -> Any:
            self.obstacle = self.obstacle or _CHANCE.get(effect.kind, "")
            return act()

        outer = handlers.set((*handlers.get(), watch))
        try:
            self.agent = top_level(self.program)
        finally:
            handlers.reset(outer)
        self.printed = output.getvalue()
        if self.is_busy:
            self.obstacle = "starts a task or a coroutine"
        if not self.obstacle:
            self._save(shared)

    @property
    def is_busy(self) -> bool:
        family = self.program.state(Family)
        return bool(family.tasks or family.coroutines)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.is_released = False
        try:
            yield
        finally:
            self.is_released = not self.is_busy

    def renew(self) -> bool:
        """Undo what a run did, once it is over. Gives whether the copy can serve another."""
        if self._checkpoint is None or not self._checkpoint.restore():
            return False
        self.program.states = self._states.copy()
        return True

    def _save(self, shared: tuple[type, ...]) -> None:
        states = self.program.states
        self._states = {kind: state for kind, state in states.items() if kind not in _OF_ONE_RUN}
        roots = [self.agent, *self._states.values()]
        try:
            self._checkpoint = Checkpoint(roots, (*_NO_VALUES, *shared))
        except HiddenState as hidden:
            self.obstacle = f"keeps state that cannot be put back (Python's `{hidden}`)"
