"""The `coroutine` module. A coroutine has a thread, which runs only while its resumer waits."""

from __future__ import annotations

import sys
from _thread import allocate_lock, get_ident
from contextvars import Context, ContextVar, Token, copy_context
from types import FrameType
from typing import Any
from weakref import ref

from ..host.lanes import Lane, adopt, current_lane
from ..locks import after_fork
from ..program.library import Library
from ..program.program import current_program
from ..tasks.family import Abandoned, Family, current_family
from ..tasks.reachability import Entry, Sleeper
from ..tasks.reaper import unwatch, watch
from ..tasks.threads import start_thread
from ..tasks.waiting import guard
from ..values.arguments import bad_argument, need_function
from ..values.errors import ExitError, LeiaError
from ..values.faults import error_text
from ..values.kinds import Opaque
from ..values.results import Results, Value, every

MAX_NESTING = 1000
_UNSET = object()

# The started coroutines, by thread.
_routines: dict[int, _Routine] = {}


class Coroutine(Opaque):
    """What a script holds. The thread does not, so that it can be ended when this is dropped."""

    __slots__ = ("__weakref__", "_routine")
    _type_name = "coroutine"

    def __init__(self, function: Value) -> None:
        self._routine = _Routine(function, self)

    def __del__(self) -> None:
        self._routine.abandon()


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
        self._depth = 0
        self._borrowed = _BorrowedContext()
        self._context = Context()
        self._lane: Lane | None = None
        # What crosses at a switch, in either direction: values, or an exception.
        self._handed: tuple[Value, ...] | BaseException = ()
        self._resumed, self._paused = allocate_lock(), allocate_lock()
        self._resumed.acquire()
        self._paused.acquire()

    def resume(self, arguments: tuple[Value, ...]) -> tuple[Value, ...]:
        resumer = get_ident()
        outer = _routines.get(resumer)
        with guard:
            if self.status != "suspended":
                state = "dead" if self.status == "dead" else "non-suspended"
                raise LeiaError(f"cannot resume {state} coroutine")
            self._depth = outer._depth + 1 if outer else 1
            if self._depth > MAX_NESTING:
                raise LeiaError("call depth limit exceeded")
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
        _routines[thread] = self
        family.coroutines.add(self.abandon)
        try:
            self._entry.arguments = self._await_turn()
            outcome: tuple[Value, ...] | BaseException = every(self._entry.run())
        except BaseException as raised:
            outcome = raised
        del _routines[thread]
        family.coroutines.discard(self.abandon)
        unwatch(self)
        self._thread, self._entry = None, Entry(None)
        if self.status != "dead":
            self._hand_back(outcome)
        del outcome  # Its traceback holds this frame.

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
        return Sleeper(self._frame, self._entry, handles, self.abandon)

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


def _routine_of(value: Value, function: str) -> _Routine:
    if type(value) is Coroutine:
        return value._routine
    raise bad_argument(function, 1, "coroutine expected")


def create(function: Value = None, *_: Value) -> Value:
    return Coroutine(need_function(function, "coroutine.create", 1))


def resume(handle: Value = None, *arguments: Value) -> Results:
    routine = _routine_of(handle, "coroutine.resume")
    try:
        return True, *routine.resume(arguments)
    except ExitError:
        raise
    except Exception as error:
        return False, error_text(error)


def yield_(*values: Value) -> Results:
    routine = _routines.get(get_ident())
    if routine is None:
        raise LeiaError("attempt to yield from outside a coroutine")
    return routine.pause(values)


def status(handle: Value = None, *_: Value) -> str:
    return _routine_of(handle, "coroutine.status").status


def wrap(function: Value = None, *_: Value) -> Value:
    handle = Coroutine(need_function(function, "coroutine.wrap", 1))

    def resume_wrapped(*arguments: Value) -> Results:
        return handle._routine.resume(arguments)

    return resume_wrapped


def is_yieldable(*_: Value) -> bool:
    return get_ident() in _routines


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
