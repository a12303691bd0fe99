"""The agent loop, which every entry point shares: ask, run the calls, and ask again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from ..boundary import Fallback, send
from ..host.protocol import Message, Request, Result
from ..host.trace import emit
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value
from ..values.results import Value
from ..values.table import Table, list_of
from .calls import Caller, Pause
from .listener import flow_listener, listening
from .messages import call_table
from .requests import Task, turn_table
from .values import Returned, integer_of

DEFAULT_STEPS = 8

# A result table and an error, as a script gets them, or else a pause.
Outcome: TypeAlias = tuple[Table | None, Value] | Pause


class Loop(Caller):
    """One run, which asks the model until it answers."""

    _turn = 0
    # Whether an answer's result has its last turn, which only a script can read.
    shows_turn = True

    def run(self) -> Table:
        """The result table. Raises Pause, Returned or ModelError."""
        self.take_up(self._were_held)
        limit = integer_of(self.options.get("max_steps"))
        self._to_send = self._windowed()
        while self.step < (limit if limit > 0 else DEFAULT_STEPS):
            reply = self._ask_model(self._to_send(), first_step=self.step == 0)
            if reply.status == "final_answer":
                return self._finish(reply)
            if reply.status != "tool_calls":
                return self.stop(reply.reason or reply.status, turn_table(reply))
            self.waiting.extend(call_table(call, self.tools) for call in reply.calls)
            self.take_up()
            self.step += 1
        return self.stop("max_steps", None)

    def _windowed(self) -> Callable[[], list[Message]]:
        limit = integer_of(self.options.get("max_history_tokens"))
        if limit <= 0:
            return self.sent.copy
        from .window import Window

        questions = 1 + sum(message["role"] in ("user", None) for message in self.context)
        window = Window(limit, self.history, questions)
        return lambda: [self.sent[place] for place in window.places()]

    def _ask_model(self, messages: list[Message], first_step: bool, attempt: int = 0) -> Result:
        model, _, tools, forced, *rest = self.request
        # Forcing a call at every step would leave no room for an answer.
        forced = forced if first_step or forced == "none" else ""
        request = Request._make((model, messages, tools, forced, *rest))
        if attempt:
            request = request._replace(must_answer=True)
        if self.listener is None:
            return self.ask(request, self.provider, attempt=attempt)
        self._turn = self._turn if attempt else self.listener.next_turn()
        with self.listener.reply(request, self._turn) as on_text:
            return self.ask(request, self.provider, on_text=on_text, attempt=attempt)

    def ask(self, request: Request, provider: Fallback, **how: Any) -> Result:
        self._check_cancelled()
        reply = send(request, provider, step=self.step, **how)
        self._check_cancelled()
        return reply

    def _finish(self, reply: Result) -> Table:
        value = None
        if self.output or self.validate:
            from .output import checked_answer

            reply, value = checked_answer(reply, self.output, self.options, self._ask_for_repair)
        self.trace("react_done", model=self.request.model, status="done")
        turn = turn_table(reply) if self.shows_turn else None
        return self._result("done", reply.text, "", value, turn)

    def _ask_for_repair(self, prompt: str, attempt: int) -> Result:
        return self._ask_model([*self._to_send(), Message("user", prompt)], False, attempt)

    def stop(self, reason: str, last_turn: Table | None) -> Table:
        self.trace("react_stopped", model=self.request.model, status="stopped", message=reason)
        return self._result("stopped", "", reason, None, last_turn)

    def _result(self, status: str, text: str, reason: str, value: Value, turn: Value) -> Table:
        history = list_of(self.history)
        return Table(
            status=status, text=text, reason=reason, value=value, result=turn, history=history
        )


def run_loop(
    task: Task, drive: Callable[[Loop], Table] = Loop.run, history: list[Table] | None = None
) -> Outcome:
    """All that `drive` does spends the loop's own budget. A `history` replaces the messages."""
    if flow_listener.get():  # The loop has its own. Its tools and hooks have none.
        outcome: Outcome = listening(None, run_loop, task, drive, history)
        return outcome
    try:
        loop = Loop(task, history)
        if loop.budget is None:
            return drive(loop), None
        with loop.budget:
            return drive(loop), None
    except Pause as pause:
        return pause.with_traceback(None)
    except (Returned, ModelError) as error:
        return None, traced_failure(error)


def traced_failure(error: LeiaError) -> Value:
    if isinstance(error, ModelError) and not error.sent:
        emit("react_error", error_kind=error.kind, message=str(error))
    return error_value(error)
