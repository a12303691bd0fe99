"""A loop's tool calls: clearing them, running them in turn or together, and keeping them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..host.active import current_host
from ..host.protocol import Message
from ..host.trace import emit, tracing
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value, internal_error
from ..values.kinds import is_function, truthy
from ..values.results import Value, first
from ..values.table import Table
from .listener import Runner
from .messages import INTERRUPTED, call_message, error_message, message_to_send, result_message
from .requests import Task, budget_in, context_messages, is_cancellation, output_in, request_for
from .tools import (
    TRANSIENT_KINDS,
    decision_on,
    find_tool,
    needs_approval,
    pay_for,
    refusal_of,
    run_cleared,
    tools_of,
)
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

# How many calls run at once under `parallel_tools: true`.
DEFAULT_OVERLAP = 16
# The field of a waiting call whose tool has run, and paused beside another. It holds that pause.
PAUSED = "paused"

# The kinds of tool error that go back to the model. Any other ends the loop.
_REPORTED_KINDS = ("validation", "policy", "user", "capability", *TRANSIENT_KINDS)
_DEADLINE_REASONS = ("deadline exceeded", "context deadline exceeded")


class Pause(Exception):
    """A loop has come to a call that waits for approval. The call is not in its history.

    If the tool itself paused, as another agent can, `cause` is the error that it gave. `others`
    are the pauses of tools that ran beside it.
    """

    others: Sequence[Pause] = ()

    def __init__(self, loop: Caller, call: Table, cause: Table | None = None) -> None:
        self.loop, self.call, self.cause = loop, call, cause


class Performed(NamedTuple):
    """What a call adds to a loop's `history` and `sent`, and what then stops the loop."""

    messages: list[Table]
    sent: list[Message]
    stop: BaseException | None


class Caller:
    """What a loop holds, and how it takes up its calls.

    `history` has the script's messages, and `sent` each of them converted once. `waiting` has
    the calls that the model has asked for, and that are still to be taken up.
    """

    def __init__(self, task: Task, history: list[Table] | None = None) -> None:
        self.options = options = task.options
        if "replay" in options:
            raise invalid("replay works only in llm.turn: give an agent a recording to replay")
        self.listener, self.step, self.traced = task.listener, 0, tracing()
        self.approve_when = hook_in(options, "approve_when")
        self.validate, self.output = hook_in(options, "validate"), output_in(options)
        self.budget, self._overlap = budget_in(options), _overlap_in(options)
        self.tools = tools_of(options.get("tools"), strict=True)
        self.context = context_messages(options)
        self.history = task.messages("loop") + self.context if history is None else history
        self.waiting, self._were_held = _take_waiting(self.history)
        self.begun: list[Table] = []  # The calls that have started, and are not yet in the history.
        self.sent = [message_to_send(message) for message in self.history]
        self.request, self.provider = request_for(
            options, self.tools, bool(task.listener), self.output, task.program
        )
        named = (options.get("ctx"), options.get("context"), options.get("cancel"))
        self._cancellations = [value for value in named if value and is_cancellation(value)]

    def _check_cancelled(self) -> None:
        for context in self._cancellations:
            if reason := text_of(first(context["err"]())):
                raise ModelError("deadline" if reason in _DEADLINE_REASONS else "cancelled", reason)

    def add(self, message: Table, place: int | None = None) -> None:
        place = len(self.history) if place is None else place
        self.sent.insert(place, message_to_send(message))
        self.history.insert(place, message)

    def take_up(self, held: bool = False) -> None:
        """Run the waiting calls. Those `held` behind a pause need `approve_when` to clear them."""
        if self._overlap > 1 and len(self.waiting) > 1:
            self._take_up_together(held)
        while self.waiting:
            self._trace_call(call := self.waiting.popleft())
            self.perform(call, self._cleared(call, held))

    def _take_up_together(self, held: bool) -> None:
        """Overlap the calls as far as one that needs approval. All that finish are kept."""
        from ..tasks.together import Together

        hold: Exception | None = None

        def jobs() -> Iterator[Callable[[], Performed]]:
            nonlocal hold
            while self.waiting:
                try:
                    run = self._cleared(call := self.waiting[0], held)
                    if self.listener:
                        self.listener.tool_call(call)
                except Exception as raised:
                    hold = raised
                    return
                yield partial(traced, self.waiting.popleft(), self._paid_for(call, run))

        def traced(call: Table, run: Runner) -> Performed:
            self._trace_call(call)  # On the call's own thread, where its span can be current.
            return self._attempt(call, run)

        together = Together(partial(Performed, [], []), lambda each: each.stop)
        self._keep(*together.run(jobs(), self._overlap, len(self.history)))
        if hold:
            self._trace_call(self.waiting.popleft())
            raise hold

    def _paid_for(self, call: Table, run: Runner) -> Runner:
        """Budgets count overlapping calls in order, so every run has the same ones refused."""
        if run != self._run_tool:
            return run
        try:
            pay_for(call)
        except ModelError as refusal:
            error = error_value(refusal)
            return lambda _: (None, error)
        return partial(self._run_tool, is_paid=True)

    def _cleared(self, call: Table, held: bool) -> Runner:
        """What runs the call, or refuses it. Raises Pause, or Returned if a rule fails."""
        if call[PAUSED] is not None:
            cause = failure("pending", "delegated agent paused for approval", pending=call[PAUSED])
            raise Pause(self, updated(call, **{PAUSED: None}), cause)
        if refusal := refusal_of(call, self.tools):
            return lambda _: (None, refusal)
        try:
            pauses = needs_approval(call, self.tools, self.approve_when or held)
        except Exception as raised:
            raise Returned(self.broken(call, raised)) from raised
        is_decided, denial = decision_on(call, self.tools) if pauses else (True, None)
        if not is_decided:
            raise Pause(self, call)
        return self._run_tool if denial is None else lambda _: (None, denial)

    def _run_tool(self, call: Table, is_paid: bool = False) -> tuple[Value, Value]:
        def on_retry(attempt: int, error: Table) -> None:
            self._check_cancelled()
            self.trace("tool_retry", call, error, attempt=attempt)

        retries = integer_of(self.options.get("max_tool_retries"))
        return run_cleared(call, self.tools, retries, on_retry, is_paid)

    def broken(self, call: Table, raised: Exception) -> Table:
        """The error that ends a run whose `approve_when` or store has failed."""
        error = internal_error(raised)
        self.trace("tool_fatal", call, error)
        return error

    def perform(self, call: Table, run: Runner) -> None:
        """Add a call to the history, with the value or the error that `run` gives for it."""
        if self.listener:
            self.listener.tool_call(call)
        self._keep(self._attempt(call, run))

    def _keep(self, *calls: Performed) -> None:
        """Add the calls to the history. Then raise the first failure, or else the first pause."""
        self.begun.clear()
        pauses: list[Pause] = []
        failures: list[BaseException] = []
        for _, _, stop in calls:
            if isinstance(stop, Pause):
                pauses.append(stop)
            elif stop:
                failures.append(stop)
        for each in calls:
            if failures or not each.stop:
                self.history += each.messages
                self.sent += each.sent
            if failures and each.stop and each.messages and each is not calls[-1]:
                self.add(error_message(each.messages[0]["tool_call"]["id"], INTERRUPTED))
        if failures:
            raise failures[0]
        if pauses:
            pauses[0].others = pauses[1:]
            raise pauses[0]

    def _attempt(self, call: Table, run: Runner) -> Performed:
        """Run a call. It leaves the history as it is, so several can run at once."""
        asked = call_message(call)
        self.begun.append(asked)
        messages, sent = [asked], [message_to_send(asked)]  # Before the tool can change the call.
        try:
            self._check_cancelled()
            value, error = run(call)
        except ModelError as cancelled:
            value, error = None, error_value(cancelled)
        except BaseException as ending:  # Such as `os.exit`. The history still tells of the call.
            return Performed(messages, sent, ending)
        if error is None:
            try:
                sent.append(message_to_send(answer := result_message(call["id"], value)))
            except LeiaError as unsendable:
                error = failure("internal", f"the result cannot be sent: {unsendable}")
        if (kind := kind_of(error)) == "pending":
            return Performed(messages, sent, Pause(self, call, error))
        if self.listener:
            self.listener.tool_result(call, value, error)
        for observe in current_host().tool_observers if self.traced else ():
            said = "" if error is None else str(LeiaError(error))
            observe(
                Message("tool", tool_use_id=text_of(call["id"]), error=said) if said else sent[-1]
            )
        if error is None:
            self.trace("tool_result", call)
        elif kind in _REPORTED_KINDS:
            self.trace("tool_error", call, error)
            answer = error_message(call["id"], text_of(error["message"]) or kind)
            sent.append(message_to_send(answer))
        else:
            self.trace("tool_fatal", call, error_kind=kind)
            return Performed(messages, sent, Returned(error))
        return Performed([asked, answer], sent, None)

    def _trace_call(self, call: Table) -> None:
        if self.traced:
            tool = find_tool(text_of(call["tool"]), self.tools)
            self.trace("tool_call", call, description=tool and text_of(tool["description"]))

    def trace(self, type: str, call: Value = None, error: Value = None, **fields: Any) -> None:
        if not self.traced:
            return
        if call:
            fields.update(tool=text_of(call["tool"]), call_id=text_of(call["id"]))
        if error:
            fields.update(error_kind=kind_of(error), message=text_of(error["message"]))
        emit(type, step=self.step, **fields)


def hook_in(options: Options, field: str) -> Value:
    if truthy(hook := options.get(field)) and not is_function(hook):
        raise invalid(f"{field} must be a function")
    return hook or None


def _overlap_in(options: Options) -> int:
    given = options.get("parallel_tools", False)
    if type(given) is bool:
        return DEFAULT_OVERLAP if given else 1
    if (most := integer_of(given)) < 1 or most != given:
        raise invalid("parallel_tools is true, false, or the most calls to run at once")
    return most


def _take_waiting(history: list[Table]) -> tuple[deque[Table], bool]:
    """The calls that a pause left on the last call's message, and whether they are `held`."""
    for place in reversed(range(len(history))):
        message = history[place]
        if message["role"] == "assistant":
            if waiting := tables_in(message["waiting"]):
                history[place] = updated(message, waiting=None, held=None)
            return deque(waiting), truthy(message["held"])
    return deque(), False
