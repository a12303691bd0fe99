"""The agent loop, which every entry point shares: ask, run the calls, and ask again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..boundary import send
from ..host.protocol import Message, ProviderConfig, Request, Result
from ..host.trace import emit, tracing
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_text, error_value
from ..values.kinds import is_function, truthy
from ..values.results import Value, first
from ..values.table import Table, list_of
from .messages import call_message, call_table, error_message, message_to_send, result_message
from .requests import (
    ON_TEXT,
    budget_in,
    context_messages,
    is_cancellation,
    opening_messages,
    request_for,
    turn_table,
)
from .tools import TRANSIENT_KINDS, offered_tools, run_call
from .values import (
    Options,
    Returned,
    failure,
    integer_of,
    invalid,
    kind_of,
    tables_in,
    text_of,
    updated,
)

if TYPE_CHECKING:
    from ..approval.resuming import Resumption

DEFAULT_STEPS = 8

# The kinds of tool error that go back to the model. Any other ends the loop.
_REPORTED_KINDS = ("validation", "policy", "user", "capability", *TRANSIENT_KINDS)
_DEADLINE_REASONS = ("deadline exceeded", "context deadline exceeded")


class Loop:
    """One run. `history` has the script's messages, and `sent` each of them converted once.

    `agent` is the name and the arguments of the agent that runs it, which a snapshot keeps.
    """

    def __init__(
        self,
        options: Options,
        agent: tuple[str, Sequence[Value]] | None = None,
        history: list[Table] | None = None,
    ) -> None:
        if "replay" in options:
            raise invalid("replay works only in llm.turn: give an agent a recording to replay")
        self.options, self.agent, self.step = options, agent, 0
        self.approve_when = approval_hook(options)
        self.budget = budget_in(options)
        self.tools = offered_tools(options)
        self.context = context_messages(options)
        if history is None:
            history = opening_messages(options, "loop") + self.context
        self.history = history
        self._waiting, self._were_held = _take_waiting(history)
        self.sent = [message_to_send(message) for message in history]
        self.request, self.provider = request_for(options, self.tools)
        self.traced = tracing()
        named = (options.get("ctx"), options.get("context"), options.get("cancel"))
        self._cancellations = [value for value in named if value and is_cancellation(value)]

    def run(self) -> Table:
        if paused := self.take_up(self._waiting, self._were_held):
            return paused
        limit = integer_of(self.options.get("max_steps"))
        to_send = self._windowed()
        while self.step < (limit if limit > 0 else DEFAULT_STEPS):
            request = self.request_with(to_send(), first_step=self.step == 0)
            reply = self.ask(request, self.provider, on_text=self.options.get(ON_TEXT))
            if reply.status == "final_answer":
                return self._finish(reply)
            if reply.status != "tool_calls":
                return self._stop(reply.reason or reply.status, turn_table(reply))
            if paused := self.take_up([call_table(call) for call in reply.calls]):
                return paused
            self.step += 1
        return self._stop("max_steps", None)

    def _windowed(self) -> Callable[[], list[Message]]:
        limit = integer_of(self.options.get("max_history_tokens"))
        if limit <= 0:
            return self.sent.copy
        from ..helpers.histories import Window

        questions = 1 + sum(message["role"] in ("user", None) for message in self.context)
        window = Window(limit, self.history, questions)
        return lambda: [self.sent[place] for place in window.places()]

    def request_with(self, messages: list[Message], first_step: bool = False) -> Request:
        model, _, tools, forced, *rest = self.request
        # Forcing a call at every step would leave no room for an answer.
        forced = forced if first_step or forced == "none" else ""
        return Request._make((model, messages, tools, forced, *rest))

    def ask(self, request: Request, provider: ProviderConfig | None, **how: Any) -> Result:
        self._check_cancelled()
        reply = send(request, provider, step=self.step, **how)
        self._check_cancelled()
        return reply

    def _check_cancelled(self) -> None:
        for context in self._cancellations:
            from ..lib.context import context_error

            if (reason := context_error(context)) is not None:
                raise ModelError("deadline" if reason in _DEADLINE_REASONS else "cancelled", reason)

    def add(self, message: Table, place: int | None = None) -> None:
        converted = message_to_send(message)
        place = len(self.history) if place is None else place
        self.history.insert(place, message)
        self.sent.insert(place, converted)

    def take_up(self, calls: list[Table], held: bool = False) -> Table | None:
        """Run calls in order, and give the loop's result if one of them pauses it.

        Calls that were `held` behind a pause wait for approval unless `approve_when` clears them.
        """
        for place, call in enumerate(calls):
            self.trace("tool_call", call)
            paused = None
            if (self.approve_when or held) and not call["fault"]:
                paused = self._pause_if_needed(call, calls, place + 1)
            if paused := paused or self.perform(call, calls, place + 1):
                return paused
        return None

    def _pause_if_needed(self, call: Table, calls: list[Table], later: int) -> Table | None:
        try:
            if self.approve_when and not truthy(first(self.approve_when(call))):
                return None
            from ..approval.pausing import pause

            return pause(self, call, calls[later:])
        except Exception as raised:
            raise self._broken(call, raised) from raised

    def _broken(self, call: Table, raised: Exception) -> Returned:
        error = failure("internal", error_text(raised))
        self.trace("tool_fatal", call, error)
        return Returned(error)

    def perform(
        self,
        call: Table,
        calls: list[Table],
        later: int,
        resumption: Resumption | None = None,
        retry: bool = True,
    ) -> Table | None:
        """Run one call and add it and its outcome to the history. `calls[later:]` wait for it."""
        self.add(call_message(call))
        retries = integer_of(self.options.get("max_tool_retries")) if retry else 0

        def on_retry(attempt: int, error: Table) -> None:
            self._check_cancelled()
            self.trace("tool_retry", call, error, attempt=attempt)

        try:
            self._check_cancelled()
            value, error = run_call(call, self.tools, retries, on_retry, resumption)
        except ModelError as cancelled:
            value, error = None, error_value(cancelled)
        if error is None:
            try:
                self.add(result_message(call["id"], value))
                self.trace("tool_result", call)
                return None
            except LeiaError as unsendable:
                error = failure("internal", f"the result cannot be sent: {unsendable}")
        kind = kind_of(error)
        if kind == "pending":
            from ..approval.pausing import pause_with_tool

            try:
                return pause_with_tool(self, call, calls[later:], error)
            except Exception as raised:
                raise self._broken(call, raised) from raised
        if kind not in _REPORTED_KINDS:
            self.trace("tool_fatal", call, error_kind=kind)
            raise Returned(error)
        self.trace("tool_error", call, error)
        self.add(error_message(call["id"], text_of(error["message"]) or kind))
        return None

    def _finish(self, reply: Result) -> Table:
        value = None
        if self.request.output_shape is not None:
            from .output import checked_answer

            reply, value = checked_answer(self, reply)
        self.trace("react_done", model=self.request.model, status="done")
        return Table(
            status="done",
            text=reply.text,
            reason="",
            value=value,
            result=turn_table(reply),
            history=list_of(self.history),
        )

    def _stop(self, reason: str, last_turn: Table | None) -> Table:
        self.trace("react_stopped", model=self.request.model, status="stopped", message=reason)
        history = list_of(self.history)
        return Table(status="stopped", text="", reason=reason, result=last_turn, history=history)

    def trace(
        self, type: str, call: Table | None = None, error: Table | None = None, **fields: Any
    ) -> None:
        if not self.traced:
            return
        if call:
            fields.update(tool=text_of(call["tool"]), call_id=text_of(call["id"]))
        if error:
            fields.update(error_kind=kind_of(error), message=text_of(error["message"]))
        emit(type, step=self.step, **fields)


def approval_hook(options: Options) -> Value:
    hook = options.get("approve_when")
    if truthy(hook) and not is_function(hook):
        raise invalid("approve_when must be a function")
    return hook or None


def with_waiting(message: Table, waiting: list[Table], held: bool) -> Table:
    """The message of a paused call, on which the calls behind it ride until a loop takes them up.

    `held` says that `approve_when` has yet to see them.
    """
    return updated(message, waiting=list_of(waiting), held=held or None) if waiting else message


def _take_waiting(history: list[Table]) -> tuple[list[Table], bool]:
    for place in reversed(range(len(history))):
        message = history[place]
        if message["role"] == "assistant":
            if waiting := tables_in(message["waiting"]):
                history[place] = updated(message, waiting=None, held=None)
            return waiting, truthy(message["held"])
    return [], False


def run_loop(
    options: Options,
    drive: Callable[[Loop], Table] = Loop.run,
    agent: tuple[str, Sequence[Value]] | None = None,
    history: list[Table] | None = None,
) -> tuple[Table | None, Value]:
    """The result and the error of a loop. All that `drive` does spends the loop's own budget."""
    try:
        loop = Loop(options, agent, history)
        if loop.budget is None:
            return drive(loop), None
        with loop.budget:
            return drive(loop), None
    except Returned as returned:
        return None, returned.value
    except ModelError as error:
        return None, traced_failure(error)


def traced_failure(error: ModelError) -> Table:
    if not error.sent:
        emit("react_error", error_kind=error.kind, message=str(error))
    value: Table = error_value(error)
    return value
