"""What crosses the boundary: a normalised request, its result, and who answers it.

Everything here is plain Python data, never a table.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from ..shared import shared_class
from ..values.file import Part, facts_of

# All that a model learns of a Python exception, whose text may hold a password or a query.
TOOL_FAILED = "the tool failed"


def event_json(type: str, /, **fields: Any) -> str:
    """One line of ASCII, as a server-sent event needs. A file is given by its facts."""
    from json import dumps

    return dumps({"type": type, **fields}, default=facts_of)


@shared_class
class ToolCall(NamedTuple):
    """A model's call of a tool. It is also an event of `Agent.events`."""

    id: str
    tool: str
    args: dict[str, Any]
    # Why the arguments could not be read. Such a call is never run.
    fault: str = ""
    # What the provider wants sent back unchanged with this call, as JSON text.
    state: str = ""

    def to_json(self) -> str:
        return event_json("tool_call", id=self.id, tool=self.tool, args=self.args)


class Message(NamedTuple):
    role: str
    text: str = ""
    tool_call: ToolCall | None = None
    tool_use_id: str = ""
    value: Any = None
    error: str = ""
    # In place of `text` and `value`, if the message holds a file.
    parts: Sequence[Part] = ()


class Tool(NamedTuple):
    name: str
    description: str = ""
    params: Sequence[str] = ()
    requires: Sequence[str] = ()
    schema: Any = None


def params_schema(params: Sequence[str]) -> dict[str, Any]:
    """The schema of a tool that gives none: each of its params is a required string."""
    properties = {name: {"type": "string"} for name in params}
    return {"type": "object", "properties": properties, "required": list(params)}


class Embedding(NamedTuple):
    """Texts to turn into vectors. `purpose` is "document", "query" or ""."""

    texts: Sequence[str] = ()
    purpose: str = ""
    # With 0, the model's own number.
    dimensions: int = 0


class Request(NamedTuple):
    model: str = ""
    messages: Sequence[Message] = ()
    tools: Sequence[Tool] = ()
    force_tool: str = ""
    max_tokens: int = 0
    temperature: float | None = None
    top_p: float | None = None
    response_format: Any = None
    stream: bool = False
    stop: Sequence[str] = ()
    metadata: Mapping[str, str] | None = None
    # The `output` example or schema, which a provider has its server enforce.
    output_shape: Any = None
    # The last alias on the way to `model`, if any. If it names no provider model, `model` is
    # the alias itself or "".
    alias: str = ""
    # The provider model of a `default` table. No `model` is then named, so that a Host's provider
    # keeps to its own.
    default_model: str = ""
    # Whether this is a repair, which must be answered with no call of a tool. Not recorded.
    must_answer: bool = False
    # Whether `output_shape` is an lmai example, which the prompt itself shows. Then neither
    # is recorded.
    shape_in_prompt: bool = False
    # How hard the model is to think, such as "low". With "", nothing is asked.
    reasoning: str = ""
    # Whether to mark the prompt for caching, where the provider needs that. Not recorded.
    cache: bool = False
    # Set in a request for vectors, which has no messages, and goes to a provider's `embed`.
    embedding: Embedding | None = None


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0
    # None is unknown, which a Leia script reads as 0.
    cost: float | None = None
    latency_ms: int = 0
    # Parts of `input_tokens`: those read from the provider's cache, and those written to it.
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    # A part of `output_tokens`.
    reasoning_tokens: int = 0
    # The attempts that failed before this one, at this model or at those before it in a list.
    retries: int = 0
    # The model that answered.
    model: str = ""


# Of a request that was not billed.
NO_USAGE = Usage(cost=0.0)


def usage_fields(usage: Usage, with_zeros: bool = False) -> dict[str, Any]:
    """As a script or a trace has it: upstream's four fields, and the others that are not empty."""
    fields = usage._asdict()
    if not with_zeros:
        fields = {name: fields[name] for at, name in enumerate(fields) if at < 4 or fields[name]}
    return fields | {"cost": 0.0, "cost_unknown": True} if usage.cost is None else fields


class Result(NamedTuple):
    """`status` is "final_answer", "tool_calls" or "stop". `reason` is the provider's own word."""

    status: str = "final_answer"
    text: str = ""
    calls: Sequence[ToolCall] = ()
    reason: str = ""
    usage: Usage = Usage()
    # The provider's id for the reply, for traces. Not recorded.
    id: str = ""
    # One for each text of the request's `embedding`.
    vectors: Sequence[Sequence[float]] = ()


class Price(NamedTuple):
    """For a million tokens. Cached and cache-writing tokens cost as `input` unless given."""

    input: float = 0.0
    # An embedding model needs none. Output with no price has an unknown cost, unless input is free.
    output: float | None = None
    cached: float | None = None
    cache_write: float | None = None


class ProviderConfig(NamedTuple):
    """One entry of a script's `model` block."""

    name: str = ""
    protocol: str = ""
    base_url: str = ""
    api_key: str = ""
    provider_model: str = ""
    provider: str = ""
    price: Price | None = None
    retries: int | None = None
    # In seconds, for each attempt.
    timeout: float | None = None
    # Pairs of name and value. These two are not dicts, so that a config can be a dict's key.
    headers: tuple[tuple[str, str], ...] = ()
    # A JSON object, as text, which is merged into the body of each request.
    extra: str = ""

    def __repr__(self) -> str:
        return f"ProviderConfig(name={self.name!r}, protocol={self.protocol!r}, ...)"


class Route(NamedTuple):
    """Where a model's name leads: a request's fields of the same names, and the alias's entry."""

    model: str
    alias: str
    default_model: str
    config: ProviderConfig | None


OnText = Callable[[str], object]


class Provider(Protocol):
    def turn(self, request: Request, on_text: OnText) -> Result | Awaitable[Result]:
        """Answer one request, or raise ProviderError. If it streams, pass on each piece of text."""


class Exchange(NamedTuple):
    """A request that was sent or replayed, and what came of it."""

    request: Request
    result: Result = Result(status="", usage=NO_USAGE)
    # The text as it was streamed.
    pieces: Sequence[str] = ()
    # The failure as `{kind, message, ...details}`, if there was one.
    error: Mapping[str, Any] | None = None


# Gives a recorded exchange, and what gives its fields for a trace. Raises ProviderError.
Kept = Callable[[], tuple[Exchange, Callable[[], dict[str, Any]]]]


class Recording(Protocol):
    """The replay and the recorders that are in force."""

    @property
    def arrivals(self) -> Any:
        """Is told when a lane starts to `run` and comes to `rest`, unless it is None."""

    @property
    def replays_effects(self) -> bool:
        """Whether there is a replay, of a recording that covers effects."""

    @property
    def variables(self) -> frozenset[str]:
        """The environment variables for which a replay has a stand-in."""

    @property
    def has_answers(self) -> bool:
        """Whether it replays or refreshes."""

    def kept(self, request: Request) -> Kept | None:
        """None if the request is to be sent."""

    def sending(self) -> AbstractContextManager[None]:
        """Around a live request."""

    def add_key(self, key: str) -> None:
        """Keep a provider's key or token out of what is recorded."""

    def add(self, exchange: Exchange, started: float) -> None: ...

    def perform(self, effect: Any, act: Callable[[], Any]) -> Any: ...
