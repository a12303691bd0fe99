"""Trace events as OpenTelemetry spans, by the GenAI semantic conventions."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from ..host.trace import Event
from ..values.results import Results, take

if TYPE_CHECKING:
    from opentelemetry.trace import Span, TracerProvider

_ENDINGS = ("turn_end", "turn_error", "tool_result", "tool_error", "tool_fatal", "react_stopped")
# The conventions' names, where they are not ours.
_PROVIDER_NAMES = {"claude": "anthropic", "gemini": "gcp.gemini"}
_TURN, _AGENT = None, "agent"

# The open spans of this task, outermost first: whose each is, and its call, _TURN or _AGENT.
_open: ContextVar[tuple[tuple[OpenTelemetrySink, str | None, Span], ...]] = ContextVar(
    "open_spans", default=()
)


class OpenTelemetrySink:
    """For `Host(trace=...)`: an `invoke_agent`, `chat` or `execute_tool` span for each such step.

    They are children of the application's current span, or of the agent or tool that caused them.
    """

    def __init__(self, tracer_provider: TracerProvider | None = None) -> None:
        try:
            from opentelemetry import trace
        except ImportError:
            raise ImportError(
                "OpenTelemetry is not installed: pip install opentelemetry-api"
            ) from None
        self._api = trace
        self._tracer = trace.get_tracer("leia_runtime", tracer_provider=tracer_provider)

    def around_agent(self, name: str, call: Callable[[], Results]) -> Results:
        outer, error = _open.get(), None
        span = self._start(_AGENT, "invoke_agent", name, {}, {"gen_ai.agent.name": name})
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
            _open.set(outer)
            span.end()

    def __call__(self, event: Event) -> None:
        kind = event["type"]
        if kind == "turn_start":
            provider = str(event.get("provider", "unknown")).partition("-compatible")[0]
            provider = provider.removesuffix(" llm")
            model = event.get("model") or event.get("provider_model")
            names = {
                "gen_ai.request.model": model,
                "gen_ai.provider.name": _PROVIDER_NAMES.get(provider, provider),
            }
            self._start(_TURN, "chat", model or "", event, names)
        elif kind == "tool_call":
            names = {
                "gen_ai.tool.name": event.get("tool"),
                "gen_ai.tool.call.id": event.get("call_id"),
                "gen_ai.tool.type": "function",
            }
            self._start(_call_of(event), "execute_tool", event.get("tool", ""), event, names)
        elif kind in _ENDINGS and self._is_open(_TURN if "turn" in kind else _call_of(event)):
            self._end(event)
        elif kind != "turn_stream":
            fields = {f"leia.{name}": value for name, value in event.items() if name != "type"}
            self._innermost().add_event(kind, _attributes(fields))

    def _start(
        self, key: str | None, operation: str, subject: str, event: Event, names: dict[str, Any]
    ) -> Span:
        api = self._api
        common = {"gen_ai.operation.name": operation, "leia.step": event.get("step")}
        span = self._tracer.start_span(
            f"{operation} {subject}".strip(),
            context=api.set_span_in_context(self._innermost()),
            kind=api.SpanKind.CLIENT if key is _TURN else api.SpanKind.INTERNAL,
            attributes=_attributes(common | names),
        )
        _open.set((*_open.get(), (self, key, span)))
        return span

    def _end(self, event: Event) -> None:
        span = self._innermost()
        _open.set(tuple(entry for entry in _open.get() if entry[2] is not span))
        usage = event.get("usage", {})
        outcome = {
            "gen_ai.usage.input_tokens": usage.get("input_tokens"),
            "gen_ai.usage.output_tokens": usage.get("output_tokens"),
            "leia.status": event.get("status"),
        }
        if event["type"] in ("turn_error", "tool_error", "tool_fatal"):
            self._mark_failed(span, event.get("error_kind", "_OTHER"), event.get("message"))
        span.set_attributes(_attributes(outcome))
        span.end()

    def _mark_failed(self, span: Span, kind: str, message: str | None = None) -> None:
        span.set_attribute("error.type", kind)
        span.set_status(self._api.StatusCode.ERROR, message)

    def _own(self) -> list[tuple[str | None, Span]]:
        return [(key, span) for sink, key, span in _open.get() if sink is self]

    def _is_open(self, key: str | None) -> bool:
        return any(open_key == key for open_key, _ in self._own()[-1:])

    def _innermost(self) -> Span:
        own = self._own()
        return own[-1][1] if own else self._api.get_current_span()


def _call_of(event: Event) -> str:
    return f"{event.get('tool')} {event.get('call_id')}"


def _attributes(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if isinstance(value, (str, int, float))}
