"""Trace events as OpenTelemetry spans, by the GenAI semantic conventions."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from ..host.trace import Event
from ..values.results import Results, take

if TYPE_CHECKING:
    from opentelemetry.trace import Span, TracerProvider

_ENDINGS = ("turn_end", "turn_error", "tool_result", "tool_error", "tool_fatal", "react_stopped")
# The conventions' names, where they are not ours.
_PROVIDER_NAMES = {"claude": "anthropic", "gemini": "gcp.gemini", "openai_responses": "openai"}
_FIELD_NAMES = {
    "temperature": "gen_ai.request.temperature",
    "top_p": "gen_ai.request.top_p",
    "max_tokens": "gen_ai.request.max_tokens",
    "stream": "gen_ai.request.stream",
    "output_type": "gen_ai.output.type",
    "server_address": "server.address",
    "server_port": "server.port",
    "response_id": "gen_ai.response.id",
    "tool": "gen_ai.tool.name",
    "call_id": "gen_ai.tool.call.id",
    "description": "gen_ai.tool.description",
    "step": "leia.step",
    "status": "leia.status",
}
_USAGE_NAMES = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_write_tokens": "gen_ai.usage.cache_creation.input_tokens",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens",
    "model": "gen_ai.response.model",
}
_PROVIDER = "gen_ai.provider.name"
_TURN, _AGENT = None, "agent"


class _Open(NamedTuple):
    sink: OpenTelemetrySink
    key: str | None  # a tool's call, _TURN or _AGENT
    span: Span
    # The span that was current before this one, and the token that makes it so again.
    outer: Span
    token: Any


# The open spans of this task, outermost first. Each sink that listens has its own for a step.
_open: ContextVar[tuple[_Open, ...]] = ContextVar("open_spans", default=())


class OpenTelemetrySink:
    """For `Host(trace=...)`: an `invoke_agent`, `chat` or `execute_tool` span for each such step.

    Each is a child of the current span, and is itself current while it lasts.
    """

    def __init__(self, tracer_provider: TracerProvider | None = None) -> None:
        try:
            from opentelemetry import context, trace
        except ImportError:
            raise ImportError(
                "OpenTelemetry is not installed: pip install opentelemetry-api"
            ) from None
        self._api, self._context = trace, context
        self._tracer = trace.get_tracer("leia_runtime", tracer_provider=tracer_provider)

    def around_agent(self, name: str, call: Callable[[], Results]) -> Results:
        error, names = None, {"gen_ai.agent.name": name, _PROVIDER: "unknown"}
        span = self._start(_AGENT, "invoke_agent", name, {}, names)
        try:
            results = call()
            error = take(2, results)[1]
            return results
        except Exception as raised:
            error = raised
            raise
        finally:
            if error is not None:
                kind = getattr(error, "kind", None)
                self._mark_failed(span, kind if type(kind) is str else "_OTHER")
            while self._close() is not span:  # An exception can leave a tool's span open.
                pass

    def __call__(self, event: Event) -> None:
        kind = event["type"]
        if kind == "turn_start":
            self._start_turn(event)
        elif kind == "tool_call":
            names = {"gen_ai.tool.type": "function"}
            self._start(_call_of(event), "execute_tool", event.get("tool", ""), event, names)
        elif kind in _ENDINGS and self._is_open(_TURN if "turn" in kind else _call_of(event)):
            self._end(event)
        elif kind != "turn_stream":
            fields = {f"leia.{name}": value for name, value in event.items() if name != "type"}
            own = self._own()
            (own[-1].span if own else self._parent()).add_event(kind, _attributes(fields))

    def _start_turn(self, event: Event) -> None:
        name = str(event.get("provider", "unknown")).partition("-compatible")[0]
        name = name.removesuffix(" llm")
        provider = _PROVIDER_NAMES.get(name, name)
        # An agent's provider is known only once it asks. A request inside a tool is not its own.
        if self._is_open(_AGENT):
            self._own()[-1].span.set_attribute(_PROVIDER, provider)
        model = event.get("model") or event.get("provider_model")
        names = {"gen_ai.request.model": model, _PROVIDER: provider}
        self._start(
            _TURN, "embeddings" if "text_count" in event else "chat", model or "", event, names
        )

    def _start(
        self, key: str | None, operation: str, subject: str, event: Event, names: dict[str, Any]
    ) -> Span:
        api = self._api
        common = {"gen_ai.operation.name": operation, **_renamed(event, _FIELD_NAMES)}
        span = self._tracer.start_span(
            f"{operation} {subject}".strip(),
            context=api.set_span_in_context(self._parent()),
            kind=api.SpanKind.CLIENT if key is _TURN else api.SpanKind.INTERNAL,
            attributes=_attributes(common | names),
        )
        outer, token = api.get_current_span(), self._context.attach(api.set_span_in_context(span))
        _open.set((*_open.get(), _Open(self, key, span, outer, token)))
        return span

    def _end(self, event: Event) -> None:
        span = self._own()[-1].span
        span.set_attributes(_renamed(event, _FIELD_NAMES))
        span.set_attributes(_renamed(event.get("usage", {}), _USAGE_NAMES))
        if "reason" in event:
            span.set_attribute("gen_ai.response.finish_reasons", [event["reason"]])
        if event["type"] in ("turn_error", "tool_error", "tool_fatal"):
            self._mark_failed(span, event.get("error_kind", "_OTHER"), event.get("message"))
        self._close()

    def _close(self) -> Span:
        """End this sink's innermost span."""
        entries, closed = list(_open.get()), self._own()[-1]
        del entries[place := entries.index(closed)]
        if place == len(entries):
            self._context.detach(closed.token)
        else:  # Another sink's span is still current, and will restore what this one replaced.
            entries[place] = entries[place]._replace(outer=closed.outer, token=closed.token)
        _open.set(tuple(entries))
        closed.span.end()
        return closed.span

    def _mark_failed(self, span: Span, kind: str, message: str | None = None) -> None:
        span.set_attribute("error.type", kind)
        span.set_status(self._api.StatusCode.ERROR, message)

    def _own(self) -> list[_Open]:
        return [entry for entry in _open.get() if entry.sink is self]

    def _is_open(self, key: str | None) -> bool:
        return any(entry.key == key for entry in self._own()[-1:])

    def _parent(self) -> Span:
        """The current span, passing over those of other sinks."""
        span = self._api.get_current_span()
        for entry in reversed(_open.get()):
            if entry.span is span and entry.sink is not self:
                span = entry.outer
        return span


def _call_of(event: Event) -> str:
    return f"{event.get('tool')} {event.get('call_id')}"


def _renamed(fields: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names[name]: value for name, value in fields.items() if name in names}


def _attributes(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if isinstance(value, (str, int, float))}
