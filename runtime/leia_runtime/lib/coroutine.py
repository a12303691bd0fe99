"""The `coroutine` module. A coroutine has a thread, which runs only while its resumer waits.

One whose function is a generator does without, where it can: see `tasks/generators.py`.
"""

from __future__ import annotations

import sys
from _thread import allocate_lock, get_ident
from contextvars import Context, ContextVar, Token, copy_context
from functools import partial, wraps
from types import FrameType
from typing import Any
from weakref import ref

from ..host.effects import handlers
from ..host.lanes import Lane, adopt, current_lane
from ..locks import after_fork
from ..program.library import Library
from ..program.program import current_program, deep_yielders
from ..tasks.family import Abandoned, Family, current_family
from ..tasks.generators import (
    Steps,
    Threadless,
    depth_under,
    is_generator,
    not_resumable,
    run_to_end,
    running,
)
from ..tasks.reachability import Entry, Sleeper
from ..tasks.reaper import unwatch, watch
from ..tasks.threads import start_thread
from ..tasks.waiting import guard
from ..values.arguments import bad_argument, need_function
from ..values.errors import ExitError, LeiaError
from ..values.faults import error_text
from ..values.kinds import Opaque
from ..values.names import parameter_names
from ..values.results import Results, Value, every

_UNSET = object()

# The started coroutines, by thread.
_routines: dict[int, _Routine] = {}


class Coroutine(Opaque):
    """What a script holds. The thread does not, so that it can be ended when this is dropped."""

    __slots__ = ("__weakref__", "_routine")
    _type_name = "coroutine"

    def __init__(self, function: Value) -> None:
        function = getattr(function, "_generator", function)
        self._routine: _Routine | Threadless = (
            Threadless(function) if is_generator(function) else _Routine(function, self)
        )

    def __del__(self) -> None:
        if type(self._routine) is _Routine:
            self._routine.abandon()

    def _resume(self, arguments: tuple[Value, ...]) -> Results:
        # What is recorded of a coroutine must not depend on how it was compiled.
        if (deep_yielders or handlers.get()) and type(self._routine) is Threadless:
            self._give_thread()
        return self._routine.resume(arguments)

    def _give_thread(self) -> None:
        with guard:
            routine = self._routine
            if type(routine) is Threadless and routine.status == "suspended":
                routine.status = "running"  # For any task that is about to resume it.
                rest = partial(_go_on, routine.steps) if routine.steps else routine.function
                self._routine = _Routine(rest, self)


def _go_on(steps: Steps, *arguments: Value) -> Results:
    return run_to_end(steps, arguments, _pause)


class _BorrowedContext:
    """Keeps a thread's context variables those of its resumer, but for any that it set itself."""

    def __init__(self) -> None:
        self._lent = Context()
        self._first_tokens: dict[ContextVar[Any], Token[Any]] = {}

    def follow(self, resumer: Context) -> None:
        lent, self._lent = self._lent, resumer
        if resumer == lent:
            return
        for variable in {*lent, *resumer}:
            if variable.get(_UNSET) is not lent.get(variable, _UNSET):
                continue
            if variable in resumer:
                self._first_tokens.setdefault(variable, variable.set(resumer[variable]))
            elif variable in self._first_tokens:
                variable.reset(self._first_tokens.pop(variable))


class _Routine:
    def __init__(self, function: Value, handle: Coroutine) -> None:
        self.status = "suspended"
        self._entry, self._handle = Entry(function), ref(handle)
        self._frame: FrameType | None = None  # That of the `pause` in which it is suspended.
        self._thread: int | None = None
        self._resumer = 0
        self.depth = 0
        self._borrowed = _BorrowedContext()
        self._context = Context()
        self._lane: Lane | None = None
        # What crosses at a switch, in either direction: values, or an exception.
        self._handed: tuple[Value, ...] | BaseException = ()
        self._resumed, self._paused = allocate_lock(), allocate_lock()
        self._resumed.acquire()
        self._paused.acquire()

    def resume(self, arguments: tuple[Value, ...]) -> tuple[Value, ...]:
        resumer, outer = get_ident(), running.routine
        with guard:
            if self.status != "suspended":
                raise not_resumable(self.status)
            self.depth = depth_under(outer) if outer else 1
            self.status = "running"
        if self._thread is None:
            self._start()
        if outer:
            outer.status = "normal"
        self._resumer, self._context, self._handed = resumer, copy_context(), arguments
        self._lane = current_lane()
        self._resumed.release()
        self._paused.acquire()
        if outer:
            outer.status = "running"
        try:
            return self._take_handed()
        finally:
            self.status = "dead" if self._thread is None else "suspended"

    def _start(self) -> None:
        try:
            watch(self, self._asleep)
            self._thread = start_thread(current_program().call, self._run, current_family()).ident
        except Exception:
            unwatch(self)
            self.status = "suspended"
            raise

    def _run(self, family: Family) -> None:
        thread = get_ident()
        _routines[thread] = running.routine = self
        family.coroutines.add(self.abandon)
        try:
            self._entry.arguments = self._await_turn()
            outcome: tuple[Value, ...] | BaseException = every(self._results())
        except BaseException as raised:
            outcome = raised
        del _routines[thread]
        family.coroutines.discard(self.abandon)
        unwatch(self)
        self._thread, self._entry = None, Entry(None)
        if self.status != "dead":
            self._hand_back(outcome)
        del outcome  # Its traceback holds this frame.

    def _results(self) -> Results:
        if is_generator(self._entry.function):
            return run_to_end(self._entry.run(), None, self.pause)
        return self._entry.run()

    def pause(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        self._frame = sys._getframe()
        self._hand_back(values)
        return self._await_turn()

    def abandon(self) -> None:
        """The garbage collector calls this at any moment, so it must take no lock."""
        if self.status == "suspended" and self._thread is not None:
            self.status, self._handed = "dead", Abandoned()
            self._resumed.release()

    def _asleep(self) -> Sleeper | None:
        """A coroutine that can reach its own handle is never dropped, so the reaper finds it."""
        handles = [self._handle()]
        if self.status != "suspended" or self._frame is None or None in handles:
            return None
        # A generator holds its closure's cells, though no frame of the thread shows them.
        function = self._entry.function
        cells = function.__closure__ or () if is_generator(function) else ()
        return Sleeper(self._frame, self._entry, handles, self.abandon, cells=cells)

    def _hand_back(self, outcome: tuple[Value, ...] | BaseException) -> None:
        self._handed = outcome
        self._paused.release()

    def _await_turn(self) -> tuple[Value, ...]:
        self._resumed.acquire()
        self._frame = None
        self._borrowed.follow(self._context)
        adopt(self._lane)
        return self._take_handed()

    def _take_handed(self) -> tuple[Value, ...]:
        handed, self._handed = self._handed, ()
        if isinstance(handed, BaseException):
            raise handed
        return handed


def working_thread(thread: int) -> int:
    """The thread of the innermost coroutine that this thread has resumed, or else itself."""
    for inner, routine in _routines.copy().items():
        if routine._resumer == thread and routine.status in ("running", "normal"):
            return working_thread(inner)
    return thread


@after_fork
def _lose_threads() -> None:
    for thread in _routines.keys() - {get_ident()}:
        _routines.pop(thread).status = "dead"


def _pause(values: tuple[Value, ...]) -> tuple[Value, ...]:
    if (routine := running.routine) is None:
        raise LeiaError("attempt to yield from outside a coroutine")
    return routine.pause(values)


def yielding(generator: Value) -> Value:
    """A module's generator as a function, for Python to call. A coroutine takes the generator."""

    @wraps(generator)
    def call(*arguments: Value, **named: Value) -> Results:
        return run_to_end(generator(*arguments, **named), None, _pause)

    vars(call).update(_generator=generator, _parameter_names=parameter_names(generator))
    return call


def _need_coroutine(value: Value, function: str) -> Coroutine:
    if type(value) is Coroutine:
        return value
    raise bad_argument(function, 1, "coroutine expected")


def create(function: Value = None, *_: Value) -> Value:
    return Coroutine(need_function(function, "coroutine.create", 1))


def resume(handle: Value = None, *arguments: Value) -> Results:
    resumed = _need_coroutine(handle, "coroutine.resume")
    try:
        return True, *every(resumed._resume(arguments))
    except ExitError:
        raise
    except Exception as error:
        return False, error_text(error)


def yield_(*values: Value) -> Results:
    return _pause(values)


def status(handle: Value = None, *_: Value) -> str:
    return _need_coroutine(handle, "coroutine.status")._routine.status


def wrap(function: Value = None, *_: Value) -> Value:
    handle = Coroutine(need_function(function, "coroutine.wrap", 1))

    def resume_wrapped(*arguments: Value) -> Results:
        return handle._resume(arguments)

    return resume_wrapped


def is_yieldable(*_: Value) -> bool:
    return running.routine is not None


coroutine = Library(
    "coroutine",
    {
        "create": create,
        "resume": resume,
        "yield": yield_,
        "status": status,
        "wrap": wrap,
        "isyieldable": is_yieldable,
    },
)
