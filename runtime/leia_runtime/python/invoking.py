"""Taking a call from Python to its answer or its exception, with the history that it leaves."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ..agents.conversation import Conversation, History
from ..agents.definition import AgentValue, Definition
from ..agents.listener import Listener
from ..report.failure import note_source
from ..values.errors import LeiaError
from ..values.faults import internal_error
from ..values.results import Value
from .runs import Run, answer_of, bound, call, exception_for, finished, history_of, text_in

if TYPE_CHECKING:
    from .pending import Resumption

R = TypeVar("R")


class Invoker(AgentValue, Generic[R]):
    """What an Agent holds, and the one way of running it that all its methods share."""

    __slots__ = ("_given", "_resumption", "_source")

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        # For pickling a copy: the first agent, and all the options given since.
        self._source: AgentValue | None = None
        self._given: dict[str, Any] = {}
        # In an agent that `after` made: what starts its runs, in place of a call with arguments.
        self._resumption: Resumption | None = None

    def _copy(self, definition: Definition, options: dict[str, Any]) -> Self:
        copy = type(self)(definition)
        copy._source, copy._given = self._source or self, self._given | options
        copy._resumption = self._resumption
        return copy

    def _with_decision(self, resumption: Resumption | None) -> Self:
        copy = self._copy(self._definition, {})
        copy._resumption = resumption
        return copy

    def _run(self, args: Any, kwargs: dict[str, Any], listener: Listener | None = None) -> Run[R]:
        from ..application.meter import Meter

        with Meter() as counter:
            answer, result, history = self._finish(args, kwargs, listener, with_history=True)
        return Run(answer, text_in(result), counter.usage, history)

    def _finish(
        self,
        args: Any,
        kwargs: dict[str, Any],
        listener: Listener | None = None,
        with_history: bool = False,
    ) -> tuple[R, Value, History]:
        """The answer of a call, and its result. Anything else is raised, with the history."""
        agent, conversation = self._definition, Conversation(self._definition.earlier)
        if self._resumption and (args or kwargs):
            raise TypeError("after a decision an agent takes no arguments: the pause has them")
        given = () if self._resumption else (bound(agent, args, kwargs),)
        start, on_history = self._resumption or call, self._given.get("on_history")
        history: History | None = None
        try:
            result, error = finished(agent, start, (agent, *given, listener, conversation))
            if error is not None:
                raise self._exception_for(error)
            answer = answer_of(agent, result)
            history = history_of(result, conversation) if with_history or on_history else []
            return answer, result, history
        except LeiaError as failure:
            if not (failure.kind == "pending" and failure.history):
                failure.history = conversation.so_far()
            history = failure.history
            raise
        finally:
            # A decision that is refused knows no history, and must not replace the saved one.
            is_told = on_history and (
                not self._resumption or conversation.loop or conversation.flow
            )
            history = conversation.so_far() if is_told and history is None else history
            if conversation.flow:
                conversation.flow.close()
            if is_told:
                _tell(self._given["on_history"], history or [])

    def _undecided(self) -> Any:
        """This agent without a decision, so that a later pause does not hold the earlier one."""
        return self._with_decision(None) if self._resumption else self

    def _exception_for(self, error: Value) -> LeiaError:
        exception = exception_for(error)
        if exception.kind == "pending":
            from .pending import paused

            agent = self._undecided()
            exception = paused(agent, self._definition, error["pending"]) or exception
        note_source(exception, self._definition.origin.place())
        return exception


def _tell(on_history: Callable[[History], object], history: History) -> None:
    from ..host import deadline
    from ..tasks.awaiting import completed

    try:
        with deadline.suspended():  # It matters most when the call has been cancelled.
            completed(on_history(history))
    except Exception as raised:
        failure = exception_for(internal_error(raised))
        failure.history = history
        raise failure from raised
