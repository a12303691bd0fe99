"""Agents: Leia calls one as a function, and Python through its methods."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, Unpack, overload

from ..agents.definition import AgentValue, Definition
from ..agents.listener import Listener
from ..report.failure import note_source
from ..values.results import Results, Value
from .runs import Run, answer_of, bound, call, exception_for, finished, refuse_file, run_of

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from ..values.table import Table
    from .options import Options, Verdict
    from .pending import Approval, ApprovalPending
    from .streams import AsyncStream, Stream

P = ParamSpec("P")
R = TypeVar("R")
Answer = TypeVar("Answer")


class Agent(AgentValue, Generic[P, R]):
    """An agent with the parameters `P`, whose answer is an `R`.

    Called as a function it follows Leia's convention, and gives a result table and an error.
    Its methods take and give plain Python data, and raise a LeiaError on any failure.
    """

    __slots__ = ("_given", "_source")

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        # For pickling a copy that `with_options` made: the first agent, and all the options.
        self._source: Agent[P, R] | None = None
        self._given: dict[str, Any] = {}

    def __call__(self, *arguments: Value) -> Results:
        for argument in arguments:
            refuse_file(argument)
        return call(self._definition, arguments)

    def invoke(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """The answer: the checked `output` if the agent has one, and otherwise its text."""
        agent = self._definition
        answer: R = answer_of(agent, self._finish(call, agent, bound(agent, args, kwargs)))
        return answer

    def run(self, /, *args: P.args, **kwargs: P.kwargs) -> Run[R]:
        """The answer, with its text, the usage of all requests and the conversation."""
        return self._run(args, kwargs)

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> Stream[R]:
        """The model's text, piece by piece. Afterwards the stream's `result` is the Run."""
        from .streams import Stream

        return Stream(lambda listener: self._run(args, kwargs, listener))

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

    @overload
    def with_options(
        self,
        /,
        *,
        output: TypeForm[Answer],
        validate: Callable[[Answer], Verdict] | None = ...,
        **options: Unpack[Options],
    ) -> Agent[P, Answer]: ...

    @overload
    def with_options(
        self,
        /,
        *,
        output: Mapping[str, Any] | list[Any] | Table | None,
        validate: Callable[[Any], Verdict] | None = ...,
        **options: Unpack[Options],
    ) -> Agent[P, Any]: ...

    @overload
    def with_options(
        self, /, *, validate: Callable[[R], Verdict] | None = ..., **options: Unpack[Options]
    ) -> Agent[P, R]: ...

    def with_options(self, /, **options: Any) -> Agent[P, Any]:
        """A copy in which these request fields replace the agent's own.

        `tools` may hold Python functions, `output` may be a class, and `history` is a conversation
        to continue.
        """
        from .options import overridden

        copy: Agent[P, R] = Agent(overridden(self._definition, options))
        copy._source, copy._given = self._source or self, self._given | options
        return copy

    def resume(self, pending: ApprovalPending | str, approval: Approval) -> R:
        """Decide a paused call and carry on to the answer. A token needs the agent's `store`."""
        return self.__leia_resume__(pending, approval).value

    async def aresume(self, pending: ApprovalPending | str, approval: Approval) -> R:
        """`resume` off the event loop."""
        return await _in_background(lambda: self.resume(pending, approval))

    def __leia_resume__(self, pending: ApprovalPending | str, approval: Approval) -> Run[R]:
        from .pending import resumption

        carry_on = resumption(self._definition, pending, approval)
        return run_of(self._definition, lambda: self._finish(carry_on))

    def __repr__(self) -> str:
        return str(self._definition)

    def __reduce__(self) -> tuple[Any, ...]:
        from .options import pickled

        return pickled(self._source or self, self._definition, self._given)

    def _run(self, args: Any, kwargs: dict[str, Any], listener: Listener | None = None) -> Run[R]:
        agent, arguments = self._definition, bound(self._definition, args, kwargs)
        return run_of(agent, lambda: self._finish(call, agent, arguments, listener))

    def _finish(self, start: Callable[..., Results], *arguments: Any) -> Value:
        """The result of a call that came to an answer. Anything else is raised."""
        result, error = finished(self._definition, start, arguments)
        if error is None:
            return result
        exception = exception_for(error)
        if exception.kind == "pending":
            from .pending import paused

            exception = paused(self, self._definition, error["pending"]) or exception
        note_source(exception, self._definition.origin.place())
        raise exception


async def _in_background(function: Callable[[], Answer]) -> Answer:
    from .asynchronous import in_background

    return await in_background(function)


def typed_agent(signature: Callable[P, R]) -> Agent[P, R]:
    """For type checkers: generated stubs declare each agent as a function under this decorator."""
    raise TypeError("typed_agent is for .pyi files only")
