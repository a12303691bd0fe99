"""Agents: Leia calls one as a function, and Python through its methods."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, cast, overload

from ..agents.definition import Bindings, extern_names
from ..values.results import Results, Value
from .invoking import Invoker
from .runs import Run, call, refuse_file

if TYPE_CHECKING:
    from typing_extensions import ParamSpec, TypeForm

    from ..values.table import Table
    from .options import Options, Verdict
    from .pending import Approval, ApprovalPending
    from .streams import AsyncEventStream, AsyncStream, EventStream, Stream

    B = ParamSpec("B", default=...)
else:
    from typing import ParamSpec

    B = ParamSpec("B")  # Before Python 3.13 it can have no default.

P = ParamSpec("P")
R = TypeVar("R")
Answer = TypeVar("Answer")


class Agent(Invoker[R], Generic[P, R, B]):
    """An agent with the parameters `P`, whose answer is an `R`. `B` is what `bind` takes.

    Called as a function it follows Leia's convention, and gives a result table and an error.
    Its methods take and give plain Python data, and raise a LeiaError on any failure.
    """

    __slots__ = ()
    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)  # So that `Agent[P, R]` may leave out B.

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

    def after(self, pending: ApprovalPending | str, approval: Approval) -> Agent[[], R, B]:
        """An agent with no parameters, whose call acts on the decision and carries the run on.

        A token needs the agent's `store`.
        """
        from .pending import resumption

        return cast("Agent[[], R, B]", self._with_decision(resumption(pending, approval)))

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


def _refuse_misspelt(name: str, before: Bindings) -> None:
    """It would leave the earlier function in force, which may be another user's.

    No other unknown name is refused, since a function may yet declare its tool.
    """
    from difflib import get_close_matches

    if name not in before and (meant := get_close_matches(name, before, 1, 0.8)):
        raise TypeError(f"there is no extern tool {name}: did you mean {meant[0]}?")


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
