"""From a run to the reader of its stream: making the events, and holding a few of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from ..agents.messages import call_to_send
from ..agents.values import data_of, kind_of, text_of
from ..host import deadline
from ..host.journaling import is_replaying
from ..host.protocol import OnText, Request
from ..providers.conversation import response_schema, wants_json
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table
from .events import Partial, Text, ToolResult
from .workers import stepping_aside

# How many events a run may be ahead of its reader.
CAPACITY = 64


class Relay:
    """A run's Listener, and the bounded queue of its events. None follows the last event.

    If it `is_text_only`, its events are the bare pieces of text.
    """

    def __init__(self, is_text_only: bool) -> None:
        self.is_text_only, self.next_turn = is_text_only, partial(next, count(1))
        self.on_arrival: Callable[[], object] | None = None
        self.arrivals: SimpleQueue[Any] = SimpleQueue()
        # A semaphore that a finalizer may release too, since this queue is reentrant.
        self._room: SimpleQueue[None] = SimpleQueue()
        self.make_room = partial(self._room.put, None)
        for _ in range(CAPACITY):
            self.make_room()
        self.callers_deadlines: tuple[deadline.Deadline, ...] = ()
        self._credited_until = 0.0

    def put_at_once(self, event: object) -> None:
        self.arrivals.put(event)
        if wake := self.on_arrival:
            wake()

    def put(self, event: object) -> None:
        try:
            self._room.get_nowait()
        except Empty:
            self._wait_for_room()
        self.put_at_once(event)

    def _wait_for_room(self) -> None:
        """Only the caller's deadlines end the wait. The run's own leave out this time."""
        started, callers = monotonic(), self.callers_deadlines
        ends = [each.ends - started for each in callers if each.ends is not None]
        with stepping_aside(), deadline.OnCancel(self.make_room), suppress(Empty):
            self._room.get(timeout=max(0, min(ends)) if ends else None)
        # Several of a run's threads may have waited through the same time.
        started, self._credited_until = max(started, self._credited_until), monotonic()
        deadline.postpone(self._credited_until - started, but=callers)

    @contextmanager
    def reply(self, request: Request, turn: int) -> Iterator[OnText]:
        if self.is_text_only:
            yield self.put
            return
        is_first, reader = True, None
        if request.output_shape is not None or wants_json(request):
            from ..shapes.partial import PartialReader

            shape = request.output_shape
            reader = PartialReader(response_schema(request) if shape is None else shape)

        def on_text(piece: str) -> None:
            nonlocal is_first
            self.put(Text(piece, turn, is_first))
            is_first = False
            if reader and (view := reader.feed(piece)):
                self.put(Partial(view.data, turn))

        yield on_text
        if reader and (view := reader.finish()):
            self.put(Partial(view.data, turn))

    def tool_call(self, call: Table) -> None:
        if not (self.is_text_only or is_replaying(call)):
            self.put(call_to_send(call)._replace(state=""))

    def tool_result(self, call: Table, value: Value, error: Value) -> None:
        if self.is_text_only or is_replaying() or kind_of(error) == "pending":
            return
        result = partial(ToolResult, text_of(call["id"]), text_of(call["tool"]))
        if error is not None:
            return self.put(result(error=kind_of(error) or "runtime"))
        try:
            event = result(data_of(value, files=[]))
        except LeiaError:  # It has a cycle.
            event = result(error="internal")
        self.put(event)
