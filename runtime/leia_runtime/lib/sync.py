"""The `sync` module. Its objects are tables of functions, called with a dot or a colon."""

from collections import OrderedDict
from collections.abc import Callable

from ..program.library import Library
from ..tasks.blocking import Blocked
from ..tasks.family import current_family
from ..tasks.reachability import Entry
from ..tasks.tasks import note_failure, start_task
from ..tasks.waiting import Queue, guard, refuse_if_late, wake_all
from ..values.arguments import bad_argument, need_function, need_integer
from ..values.errors import LeiaError
from ..values.faults import error_text
from ..values.results import Results, Value
from ..values.table import Table
from .context import is_context, with_cancel


def _methods(**functions: Callable[..., Results]) -> Table:
    def as_method(function: Callable[..., Results]) -> Value:
        def method(*arguments: Value) -> Results:
            by_colon = arguments and isinstance(arguments[0], Table)
            return function(*(arguments[1:] if by_colon else arguments))

        return method

    return Table(**{name: as_method(function) for name, function in functions.items()})


class _Counter:
    def __init__(self) -> None:
        self._count = 0
        self._waiting: Queue = OrderedDict()

    def add(self, delta: Value = None, *_: Value) -> None:
        change = need_integer(delta, "sync.waitgroup.add", 1)
        with guard:
            if self._count + change < 0:
                raise LeiaError("sync: negative WaitGroup counter")
            self._count += change
            if self._count == 0:
                wake_all(self._waiting)

    def done(self, *_: Value) -> None:
        self.add(-1)

    def wait(self, *_: Value) -> None:
        with guard:
            if self._count == 0:
                return refuse_if_late()
            waiter = Blocked("see a group finish")
            waiter.join(self._waiting)
        waiter.wait()
        refuse_if_late()


class _Lock:
    """Held by one writer or by any number of readers, in the order in which they asked."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._holders = 0
        self._is_exclusive = False
        self._waiting: Queue = OrderedDict()  # Each with whether it wants the lock to itself.

    def acquire(self, exclusive: bool, wait: bool = True) -> bool:
        with guard:
            if not self._waiting and self._grant(exclusive):
                return True
            if not wait:
                return False
            waiter = Blocked("take a lock")
            waiter.join(self._waiting, exclusive)
        return bool(waiter.wait())

    def release(self, exclusive: bool) -> None:
        with guard:
            if not self._holders or self._is_exclusive != exclusive:
                action, state = ("unlock", "locked") if exclusive else ("runlock", "read-locked")
                raise LeiaError(f"{self._name}.{action}: mutex is not {state}")
            self._holders -= 1
            while self._waiting:
                waiter, wants_it_alone = next(iter(self._waiting.items()))
                if not self._grant(wants_it_alone):
                    break
                waiter.wake()

    def _grant(self, exclusive: bool) -> bool:
        if self._holders and (exclusive or self._is_exclusive):
            return False
        self._holders += 1
        self._is_exclusive = exclusive
        return True

    def functions(self, prefix: str, exclusive: bool) -> dict[str, Callable[..., Results]]:
        def lock(*_: Value) -> None:
            self.acquire(exclusive)

        return {
            f"{prefix}lock": lock,
            f"{prefix}unlock": lambda *_: self.release(exclusive),
            f"try{prefix}lock": lambda *_: self.acquire(exclusive, wait=False),
        }


def waitgroup(*_: Value) -> Table:
    counter = _Counter()
    methods = _methods(add=counter.add, done=counter.done)
    methods["wait"] = counter.wait  # A wrapper's closure would hide a lost task from the reaper.
    return methods


def mutex(*_: Value) -> Table:
    return _methods(**_Lock("sync.mutex").functions("", exclusive=True))


def rwmutex(*_: Value) -> Table:
    lock = _Lock("sync.rwmutex")
    return _methods(**lock.functions("", exclusive=True), **lock.functions("r", exclusive=False))


def once(*_: Value) -> Table:
    lock = _Lock("sync.once")
    has_run = False
    failure: Exception | None = None

    def do(function: Value = None, *_: Value) -> None:
        nonlocal has_run, failure
        need_function(function, "sync.once.do", 1)
        lock.acquire(exclusive=True)
        try:
            if not has_run:
                has_run = True
                function()
        except Exception as error:
            failure = error
        lock.release(exclusive=True)  # Not for an abandoned task, whose call never ends.
        if failure is not None:
            raise failure

    return _methods(do=do)


def group(context: Value = None, *_: Value) -> Table:
    if context is None:
        context = with_cancel()[0]
    elif not is_context(context):
        raise bad_argument("sync.group", 1, "context expected")
    running = _Counter()
    failures: list[str] = []

    def cancel(*_: Value) -> None:
        if callable(context["cancel"]):
            context["cancel"]()

    def collect(error: Exception | None) -> None:
        try:
            if error is not None:
                note_failure(running, error)
                failures.append(error_text(error))
                cancel()
        finally:
            running.done()

    def start(function: Value = None, *arguments: Value) -> None:
        need_function(function, "sync.group.start", 1)
        running.add(1)
        try:
            start_task(Entry(function, (context, *arguments)), collect)
        except LeiaError:
            running.done()
            raise

    def wait(*_: Value) -> Results:
        running.wait()
        current_family().failures.pop(running, None)
        return not failures, failures[0] if failures else None, len(failures)

    return _methods(start=start, go=start, wait=wait, cancel=cancel, context=lambda *_: context)


sync = Library(
    "sync",
    {"waitgroup": waitgroup, "mutex": mutex, "rwmutex": rwmutex, "once": once, "group": group},
)
