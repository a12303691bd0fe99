"""Channels and `select`."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from itertools import count
from time import monotonic
from typing import Any, Literal

from ..host.effects import Effect, handlers, perform, unrecorded
from ..values.errors import LeiaError
from ..values.kinds import Opaque, type_name
from ..values.results import Value
from ..values.text import INFINITY
from .blocking import Blocked
from .waiting import Queue, guard, refuse_if_late

_SEND_ON_CLOSED = "send on closed channel"
_ticks = count()


class Channel(Opaque):
    __slots__ = (
        *("_buffer", "_capacity", "_closed", "_receivers", "_senders"),
        *("_chosen_at", "_due", "_reading", "_timer"),
    )
    _type_name = "channel"

    def __init__(self, size: int = 0) -> None:
        self._buffer: deque[Value] = deque()
        self._capacity = size
        self._closed = False
        self._receivers: Queue = OrderedDict()  # Each with the index of its case.
        self._senders: Queue = OrderedDict()  # Each with that index and its value.
        self._chosen_at = next(_ticks)
        # A timer needs no thread: whoever uses the channel first after this moment rings it.
        self._due = INFINITY
        self._reading: Callable[[], Value] | None = None
        self._timer: Literal["set", "rung"] | None = None

    def __len__(self) -> int:
        if self._timer and handlers.get() and not _is_over_as_recorded(self):
            return 0
        with guard:
            _ring_if_due(self)
            return len(self._buffer)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Value]:
        while True:
            value, ok = receive_ok(self)
            if not ok:
                return
            yield value


class Send:
    """`case channel <- value:`"""

    __slots__ = ("channel", "value")

    def __init__(self, channel: Value, value: Value) -> None:
        self.channel = _need_channel(channel, "send on")
        self.value = value


class Receive:
    """`case <-channel:`"""

    __slots__ = ("channel",)

    def __init__(self, channel: Value) -> None:
        self.channel = _need_channel(channel, "receive from")


def _need_channel(value: Value, use: str) -> Channel:
    if type(value) is Channel:
        return value
    raise LeiaError(f"attempt to {use} a {type_name(value)} value (channel expected)")


def make_channel(capacity: Value = None) -> Channel:
    if capacity is None:
        return Channel()
    if type(capacity) not in (int, float) or capacity < 0 or capacity % 1 != 0:
        raise LeiaError("make(chan): the capacity must be a non-negative integer")
    return Channel(int(capacity))


def timer(seconds: float, reading: Callable[[], Value] | None = None) -> Channel:
    """A channel that after the delay gets the value of `reading()`, or without that is closed."""
    channel = Channel(1)
    channel._due = monotonic() + seconds
    channel._reading, channel._timer = reading, "set"
    return channel


def send(channel: Value, value: Value) -> None:
    target = _need_channel(channel, "send on")
    with guard:
        if _can_send(target):
            _put(target, value)
            return
        waiter = Blocked("send")
        waiter.join(target._senders, (0, value))
    waiter.wait()


def receive_ok(channel: Value) -> tuple[Value, bool]:
    source = _need_channel(channel, "receive from")
    if source._timer and handlers.get():
        return _choose_as_recorded((Receive(source),), False)[1:]
    while True:
        with guard:
            if _can_receive(source):
                return _received(*_take(source))
            waiter = Blocked("receive", source._due)
            waiter.join(source._receivers, 0)
        if outcome := waiter.wait():
            return _received(outcome[1], outcome[2])


def _received(value: Value, ok: bool) -> tuple[Value, bool]:
    if not ok:
        refuse_if_late()
    return value, ok


def receive(channel: Value) -> Value:
    return receive_ok(channel)[0]


def choose(*cases: Send | Receive, default: bool = False) -> tuple[int | None, Value, bool]:
    """Carry out one case of a `select`, and give its index and what it received."""
    if not cases and not default:
        raise LeiaError("select has no cases, so it would wait forever")
    if handlers.get() and any(case.channel._timer for case in cases):
        return _choose_as_recorded(cases, default)
    is_overdue = False
    while True:
        with guard:
            index = _longest_unchosen(cases, is_overdue)
            if index is not None:
                case = cases[index]
                case.channel._chosen_at = next(_ticks)
                if isinstance(case, Receive):
                    return index, *_received(*_take(case.channel))
                _put(case.channel, case.value)
                return index, None, True
            if default:
                return None, None, False
            waiter = Blocked("select", min(case.channel._due for case in cases))
            for index, case in enumerate(cases):
                if isinstance(case, Receive):
                    waiter.join(case.channel._receivers, index)
                else:
                    waiter.join(case.channel._senders, (index, case.value))
        outcome: tuple[int, Value, bool] = waiter.wait()
        if outcome:
            return outcome[0], *_received(*outcome[1:])
        is_overdue = True


def _longest_unchosen(cases: tuple[Send | Receive, ...], timers_first: bool) -> int | None:
    """Of the ready cases. No channel starves, and unlike a random pick this replays."""
    ready = [
        (case.channel._chosen_at, index)
        for index, case in enumerate(cases)
        if (_can_receive if isinstance(case, Receive) else _can_send)(case.channel)
    ]
    if timers_first:  # One ended the wait, before whatever else has become ready since.
        ready = [each for each in ready if cases[each[1]].channel._timer] or ready
    return min(ready)[1] if ready else None


def close(channel: Value = None, *_: Value) -> tuple[()]:
    if not close_once(_need_channel(channel, "close")):
        raise LeiaError("close of closed channel")
    return ()


def close_once(channel: Channel) -> bool:
    """Close the channel if it is open, and say whether it was."""
    with guard:
        _ring_if_due(channel)
        was_open = not channel._closed
        _shut(channel)
    return was_open


def is_closed(channel: Channel) -> bool:
    if channel._timer and handlers.get() and not _is_over_as_recorded(channel):
        return False
    with guard:
        _ring_if_due(channel)
        return channel._closed


def capacity(channel: Value = None, *_: Value) -> int:
    return _need_channel(channel, "get the capacity of")._capacity


# A replay takes no time, so its timers cannot ring by the clock. Each use of one is an effect.


def _choose_as_recorded(
    cases: tuple[Send | Receive, ...], default: bool
) -> tuple[int | None, Value, bool]:
    made: list[tuple[int | None, Value, bool]] = []

    def act() -> dict[str, Any]:
        made.append(unrecorded(lambda: choose(*cases, default=default)))
        index = made[0][0]
        return {"case": index, "rung": index is not None and cases[index].channel._timer == "rung"}

    way = perform(Effect("clock", {"select": len(cases)}), act)
    if (index := way["case"]) is None:
        return None, None, False
    if way["rung"]:
        _ring_in_turn(cases[index].channel)
    elif not made:
        cases[index].channel._due = INFINITY  # A timer that was cancelled in time must not ring.
    return made[0] if made else (index, *unrecorded(lambda: choose(cases[index]))[1:])


def _is_over_as_recorded(channel: Channel) -> bool:
    """Whether a timer has rung or been closed."""

    def state() -> str | None:
        with guard:
            _ring_if_due(channel)
            return "closed" if channel._closed and channel._timer == "set" else channel._timer

    found = perform(Effect("clock", {"poll": "timer"}), state)
    if found == "rung":
        _ring_in_turn(channel)
    elif found == "closed":  # The task that closed it may not have got there yet.
        channel._due = INFINITY
        unrecorded(lambda: channel._closed or receive(channel))
    return bool(found != "set")


def _ring_in_turn(channel: Channel) -> None:
    """As the end of a sleep, it has a place among the replies that other tasks get."""
    perform(Effect("sleep", {"until": "timer"}), lambda: None)
    with guard:
        if channel._due != INFINITY:
            _ring(channel)


# The rest needs the guard.


def _can_send(channel: Channel) -> bool:
    return bool(channel._receivers or len(channel._buffer) < channel._capacity or channel._closed)


def _can_receive(channel: Channel) -> bool:
    if channel._timer:
        _ring_if_due(channel)
    return bool(channel._buffer or channel._senders or channel._closed)


def _put(channel: Channel, value: Value) -> None:
    if channel._closed:
        raise LeiaError(_SEND_ON_CLOSED)
    if channel._receivers:
        receiver, index = next(iter(channel._receivers.items()))
        receiver.wake((index, value, True))
    else:
        channel._buffer.append(value)


def _take(channel: Channel) -> tuple[Value, bool]:
    if channel._senders:
        sender, (index, value) = next(iter(channel._senders.items()))
        sender.wake((index, None, True))
        channel._buffer.append(value)
    return (channel._buffer.popleft(), True) if channel._buffer else (None, False)


def _shut(channel: Channel) -> None:
    channel._closed = True
    channel._due = INFINITY
    for receiver, index in list(channel._receivers.items()):
        receiver.wake((index, None, False))
    for sender in list(channel._senders):
        sender.wake(LeiaError(_SEND_ON_CLOSED))


def _ring_if_due(channel: Channel) -> None:
    if channel._due != INFINITY and monotonic() >= channel._due:
        _ring(channel)


def _ring(channel: Channel) -> None:
    channel._due, channel._timer = INFINITY, "rung"
    if channel._reading is None:
        _shut(channel)
    else:
        _put(channel, channel._reading())
