"""Agents: Leia calls one as a function, and Python through its methods."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from ..agents.conversation import Conversation, History
from ..agents.definition import AgentValue, Bindings, Definition, extern_names
from ..agents.listener import Listener
from ..report.failure import note_source
from ..values.errors import LeiaError
from ..values.faults import internal_error
from ..values.results import Results, Value
from .runs import (
    Run,
    answer_of,
    bound,
    call,
    exception_for,
    finished,
    history_of,
    refuse_file,
    text_in,
)

if TYPE_CHECKING:
    from typing_extensions import ParamSpec, TypeForm

    from ..values.table import Table
    from .options import Options, Verdict
    from .pending import Approval, ApprovalPending, Resumption
    from .streams import AsyncEventStream, AsyncStream, EventStream, Stream

    B = ParamSpec("B", default=...)
else:
    from typing import ParamSpec

    B = ParamSpec("B")  # Before Python 3.13 it can have no default.

P = ParamSpec("P")
R = TypeVar("R")
Answer = TypeVar("Answer")


class Agent(AgentValue, Generic[P, R, B]):
    """An agent with the parameters `P`, whose answer is an `R`. `B` is what `bind` takes.

    Called as a function it follows Leia's convention, and gives a result table and an error.
    Its methods take and give plain Python data, and raise a LeiaError on any failure.
    """

    __slots__ = ("_given", "_resumption", "_source")
    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)  # So that `Agent[P, R]` may leave out B.

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        # For pickling a copy: the first agent, and all the options given since.
        self._source: Agent[..., Any] | None = None
        self._given: dict[str, Any] = {}
        # In an agent that `after` made: what starts its runs, in place of a call with arguments.
        self._resumption: Resumption | None = None

    def __call__(self, *arguments: Value) -> Results:
        if self._resumption:
            return self._resumption(self._definition, None, None)
        for argument in arguments:
            refuse_file(argument)
        return call(self._definition, arguments)

    def invoke(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """The answer: the checked `output` if the agent has one, and otherwise its text."""
        return self._finish(args, kwargs)[0]

    def run(self, /, *args: P.args, **kwargs: P.kwargs) -> Run[R]:
        """The answer, with its text, the usage of all requests and the conversation."""
        return self._run(args, kwargs)

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> Stream[R]:
        """The model's text, piece by piece. Afterwards the stream's `result` is the Run."""
        from .streams import Stream

        return Stream(lambda listener: self._run(args, kwargs, listener))

    def events(self, /, *args: P.args, **kwargs: P.kwargs) -> EventStream[R]:
        """Text, partial output, tool calls and results, and a pause. `result` is then the Run."""
        from .streams import EventStream

        return EventStream(lambda listener: self._run(args, kwargs, listener))

    async def ainvoke(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """`invoke` off the event loop. Cancelling it stops further requests and tool calls."""
        return await _in_background(lambda: self.invoke(*args, **kwargs))

    async def arun(self, /, *args: P.args, **kwargs: P.kwargs) -> Run[R]:
        """`run` off the event loop."""
        return await _in_background(lambda: self.run(*args, **kwargs))

    def astream(self, /, *args: P.args, **kwargs: P.kwargs) -> AsyncStream[R]:
        """`stream`, for `async for`."""
        from .streams import AsyncStream

        return AsyncStream(lambda listener: self._run(args, kwargs, listener))

    def aevents(self, /, *args: P.args, **kwargs: P.kwargs) -> AsyncEventStream[R]:
        """`events`, for `async for`."""
        from .streams import AsyncEventStream

        return AsyncEventStream(lambda listener: self._run(args, kwargs, listener))

    @overload
    def with_options(
        self,
        /,
        *,
        output: TypeForm[Answer],
        validate: Callable[[Answer], Verdict] | None = ...,
        **options: Unpack[Options],
    ) -> Agent[P, Answer, B]: ...

    @overload
    def with_options(
        self,
        /,
        *,
        output: Mapping[str, Any] | list[Any] | Table | None,
        validate: Callable[[Any], Verdict] | None = ...,
        **options: Unpack[Options],
    ) -> Agent[P, Any, B]: ...

    @overload
    def with_options(
        self, /, *, validate: Callable[[R], Verdict] | None = ..., **options: Unpack[Options]
    ) -> Agent[P, R, B]: ...

    def with_options(self, /, **options: Any) -> Agent[P, Any, B]:
        """A copy in which these request fields replace the agent's own.

        `tools` may hold Python functions, `output` may be a class, and `history` is a conversation
        to continue.
        """
        from .options import overridden

        return self._copy(overridden(self._definition, options), options)

    def bind(self, /, *args: B.args, **functions: B.kwargs) -> Agent[P, R, B]:
        """A copy in which these functions are the bodies of the extern tools of their names.

        They also serve the agents, flows and tasks that it starts.
        """
        given: dict[str, Any] = functions
        if args:
            raise TypeError("bind takes each function under its tool's name: bind(name=function)")
        for name, function in given.items():
            if not callable(function):
                raise TypeError(f"bind needs a function for {name}, not {type(function).__name__}")
        agent = self._definition
        for name in given.keys() - extern_names if agent.bindings else ():
            _refuse_misspelt(name, agent.bindings)
        return self._copy(agent._replace(bindings={**agent.bindings, **given}), {})

    def _copy(self, definition: Definition, options: dict[str, Any]) -> Agent[P, R, B]:
        copy: Agent[P, R, B] = Agent(definition)
        copy._source, copy._given = self._source or self, self._given | options
        copy._resumption = self._resumption
        return copy

    def after(self, pending: ApprovalPending | str, approval: Approval) -> Agent[[], R, B]:
        """An agent with no parameters, whose call acts on the decision and carries the run on.

        A token needs the agent's `store`.
        """
        from .pending import resumption

        copy: Agent[[], R, B] = Agent(self._definition)
        copy._source, copy._given = self._source or self, self._given
        copy._resumption = resumption(pending, approval)
        return copy

    def pending(self, token: str) -> ApprovalPending:
        """The pause that has this token, to read before deciding it. It stays as it is."""
        from .pending import found

        return found(self._undecided(), self._definition, token)

    async def apending(self, token: str) -> ApprovalPending:
        """`pending` off the event loop."""
        return await _in_background(lambda: self.pending(token))

    def reopen(self, token: str, *, idle: float) -> bool:
        """Make a token good again whose resumption was killed. Gives whether it was such a one.

        That is taken to be so if it has noted no progress for `idle` seconds.
        """
        from .pending import reopened

        return reopened(self._definition, self.pending(token), idle)

    async def areopen(self, token: str, *, idle: float) -> bool:
        """`reopen` off the event loop."""
        return await _in_background(lambda: self.reopen(token, idle=idle))

    def resume(self, pending: ApprovalPending | str, approval: Approval) -> R:
        """`after(pending, approval).invoke()`."""
        return self.after(pending, approval).invoke()

    async def aresume(self, pending: ApprovalPending | str, approval: Approval) -> R:
        """`after(pending, approval).ainvoke()`."""
        return await self.after(pending, approval).ainvoke()

    def __repr__(self) -> str:
        return str(self._definition)

    def __reduce__(self) -> tuple[Any, ...]:
        from .options import pickled

        if self._resumption:
            raise TypeError("cannot pickle what `after` gives: pickle the agent and the pause")
        return pickled(self._source or self, self._definition, self._given)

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

    def _undecided(self) -> Agent[..., R]:
        """This agent without a decision, so that a later pause does not hold the earlier one."""
        if self._resumption is None:
            return self
        copy: Agent[..., R] = Agent(self._definition)
        copy._source, copy._given = self._source, self._given
        return copy

    def _exception_for(self, error: Value) -> LeiaError:
        exception = exception_for(error)
        if exception.kind == "pending":
            from .pending import paused

            agent = self._undecided()
            exception = paused(agent, self._definition, error["pending"]) or exception
        note_source(exception, self._definition.origin.place())
        return exception


def _refuse_misspelt(name: str, before: Bindings) -> None:
    """It would leave the earlier function in force, which may be another user's.

    No other unknown name is refused, since a function may yet declare its tool.
    """
    from difflib import get_close_matches

    if name not in before and (meant := get_close_matches(name, before, 1, 0.8)):
        raise TypeError(f"there is no extern tool {name}: did you mean {meant[0]}?")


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


async def _in_background(function: Callable[[], Answer]) -> Answer:
    from .asynchronous import in_background

    return await in_background(function)


def typed_agent(signature: Callable[P, R]) -> Agent[P, R]:
    """For type checkers: generated stubs declare each agent as a function under this decorator."""
    raise TypeError("typed_agent is for .pyi files only")


def typed_agent_with(
    bind: Callable[B, None],
) -> Callable[[Callable[P, R]], Agent[P, R, B]]:
    """`typed_agent`, in a program that has extern tools. They are the parameters of `bind`."""
    raise TypeError("typed_agent_with is for .pyi files only")
