"""Agents: Leia calls one as a function, and Python through its methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from ..host.trace import as_agent
from ..program.program import current_program
from ..report.stack import Origin
from ..values.arguments import bad_argument, need_table
from ..values.kinds import is_function
from ..values.names import parameter_names
from ..values.results import Results, Value, take
from ..values.table import Table, fields_of
from .loop import run_loop
from .requests import ON_TEXT, merged
from .values import Options, failure, options_of, text_of, texts_of

if TYPE_CHECKING:
    from ..approval.resuming import Resumption
    from ..host.protocol import OnText
    from ..python.pending import Approval, ApprovalPending
    from ..python.runs import Run
    from ..python.streams import AsyncStream, Stream

P = ParamSpec("P")
R = TypeVar("R")


class Agent(Generic[P, R]):
    """An agent with the parameters `P`, whose answer is an `R`.

    Called as a function it follows Leia's convention, and gives a result table and an error.
    Its methods take and give plain Python data, and raise a LeiaError on any failure.
    """

    __slots__ = (
        *("__weakref__", "_config", "_description", "_flow", "_given", "_name", "_output"),
        *("_origin", "_overrides", "_parameter_names", "_program", "_source"),
    )

    def __init__(self, name: str, config: Value, flow: Value, description: Options) -> None:
        """`config` is a function, or the request fields of a block that has none."""
        self._name, self._config, self._flow = name, config, flow
        declared = description.get("params")
        self._parameter_names = parameter_names(config) if declared is None else texts_of(declared)
        self._description = text_of(description.get("description"))
        self._output = description.get("output")
        self._program, self._origin = current_program(), Origin()
        # From `with_options`: the first agent, and the options as given and as converted.
        self._source: Agent[P, R] | None = None
        self._given: dict[str, Any] = {}
        self._overrides: Options = {}

    def __call__(self, *arguments: Value) -> Results:
        return self._program.call(self._start, arguments)

    def invoke(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """The answer: the checked `output` if the agent has one, and otherwise its text."""
        answer: R = _runs().invoke(self, args, kwargs)
        return answer

    def run(self, /, *args: P.args, **kwargs: P.kwargs) -> Run[R]:
        """The answer, with its text, the usage of all requests and the conversation."""
        run: Run[R] = _runs().run(self, args, kwargs)
        return run

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> Stream[R]:
        """The model's text, piece by piece. Afterwards the stream's `result` is the Run."""
        from ..python.streams import Stream

        return Stream(lambda on_text: _runs().run(self, args, kwargs, on_text))

    async def ainvoke(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """`invoke` off the event loop. Cancelling it stops further requests and tool calls."""
        from ..python.asynchronous import in_background

        return await in_background(lambda: self.invoke(*args, **kwargs))

    async def arun(self, /, *args: P.args, **kwargs: P.kwargs) -> Run[R]:
        """`run` off the event loop."""
        from ..python.asynchronous import in_background

        return await in_background(lambda: self.run(*args, **kwargs))

    def astream(self, /, *args: P.args, **kwargs: P.kwargs) -> AsyncStream[R]:
        """`stream`, for `async for`."""
        from ..python.streams import AsyncStream

        return AsyncStream(lambda on_text: _runs().run(self, args, kwargs, on_text))

    def with_options(self, /, **options: Any) -> Agent[P, R]:
        """A copy in which these request fields replace the agent's own.

        `tools` may hold Python functions, and `history` is a conversation to continue.
        """
        from ..python.options import converted

        copy = object.__new__(type(self))
        for slot in self.__slots__[1:]:
            setattr(copy, slot, getattr(self, slot))
        copy._source, copy._given = self._source or self, self._given | options
        copy._overrides = self._overrides | converted(options)
        return copy

    def resume(self, pending: ApprovalPending | str, approval: Approval) -> R:
        """Decide a paused call and carry on to the answer. A token needs the agent's `store`."""
        from ..python.pending import resume

        answer: R = resume(self, pending, approval).value
        return answer

    async def aresume(self, pending: ApprovalPending | str, approval: Approval) -> R:
        """`resume` off the event loop."""
        from ..python.asynchronous import in_background

        return await in_background(lambda: self.resume(pending, approval))

    def __repr__(self) -> str:
        return f"<agent {self._name}({', '.join(self._parameter_names)})>"

    def __reduce__(self) -> tuple[Any, ...]:
        from ..python.options import pickled

        return pickled(self)

    def _start(
        self,
        arguments: Sequence[Value],
        on_text: OnText | None = None,
        resumption: Resumption | None = None,
    ) -> Results:
        """One call. Its caller has entered the agent's program."""
        return as_agent(self._name, lambda: self._perform(arguments, on_text, resumption))

    def _perform(
        self, arguments: Sequence[Value], on_text: OnText | None, resumption: Resumption | None
    ) -> Results:
        options, error = self._options(arguments)
        if error is not None:
            return None, error
        if on_text:
            options[ON_TEXT] = on_text
        if resumption:
            return resumption.carry_on(options)
        if self._flow is None:
            return run_loop(options, agent=(self._name, arguments))
        from .turns import run_flow

        return run_flow(self._flow, arguments, options)

    def _options(self, arguments: Sequence[Value]) -> tuple[Options, Value]:
        """A new dict of all the options for one call, or else an error."""
        if type(self._config) is dict:
            options = self._config.copy()
            if arguments and arguments[0] is not None and "messages" not in options:
                options.setdefault("user", arguments[0])
        else:
            config, error = take(2, self._config(*arguments))
            if error is not None:
                return {}, error
            if not isinstance(config, Table):
                return {}, failure("validation", "agent config function must return a table")
            options = fields_of(config)
        if defaults := self._program.state(Defaults).options:
            options = merged(defaults, options)
        if self._overrides:
            options = merged(options, self._overrides)
            options = {name: value for name, value in options.items() if value is not None}
        return options, None

    def _as_tool(self) -> Table:
        from .delegation import toolof

        return toolof(self)


def typed_agent(signature: Callable[P, R]) -> Agent[P, R]:
    """For type checkers: generated stubs declare each agent as a function under this decorator."""
    raise TypeError("typed_agent is for .pyi files only")


def _runs() -> Any:
    from ..python import runs

    return runs


class Defaults:
    """What `llm.agent_defaults` set in one program."""

    def __init__(self) -> None:
        self.options: Options = {}


def agent(
    name: Value = None, config: Value = None, flow: Value = None, options: Value = None, *_: Value
) -> Agent[..., Any]:
    if type(name) is not str or not is_function(config):
        raise bad_argument("llm.agent", None, "name, config function expected")
    if flow is not None and not is_function(flow):
        raise bad_argument("llm.agent", 3, "flow function expected")
    return Agent(name, config, flow, options_of(options))


def agent_defaults(defaults: Value = None, *_: Value) -> tuple[bool, None]:
    table = need_table(defaults, "llm.agent_defaults", 1)
    current_program().state(Defaults).options = fields_of(table)
    return True, None


def run_agent(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    return run_with_defaults(fields_of(need_table(config, "llm.run_agent", 1)))


def run_with_defaults(options: Options) -> tuple[Table | None, Value]:
    return run_loop(merged(current_program().state(Defaults).options, options))
