"""The one function through which every model request goes, from either language."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from time import perf_counter
from typing import Any, TypeAlias

from .host import deadline
from .host.active import ActiveHost, current_host, replaying_hosts
from .host.budgets import Budget, charge, spend_turn
from .host.capabilities import require_module
from .host.protocol import (
    NO_USAGE,
    Exchange,
    OnText,
    Provider,
    ProviderConfig,
    Request,
    Result,
    Route,
    ToolCall,
    Usage,
    usage_fields,
)
from .host.trace import emit
from .values.errors import ModelError, ProviderError, explained
from .values.faults import error_text
from .values.file import facts_of

# Who answers if neither a replay nor the Host's provider does: an entry of a script's `model`
# block, a list of models to try, or a function that finds the provider. With None, or no protocol,
# LEIA_LLM_* decides.
Fallback: TypeAlias = ProviderConfig | list[Route] | Callable[[], Provider] | None

_SET_UP = (
    "set LEIA_LLM_PROTOCOL (such as openai, anthropic or ollama), LEIA_LLM_MODEL and, if"
    " needed, LEIA_LLM_BASE_URL and LEIA_LLM_API_KEY; or replay a recording"
)
# A Python thread inherits no Host, so a test's thread pool would otherwise go live.
_STRAY_THREAD = (
    "llm provider not configured for this thread, while another is replaying: "
    "enter that Host here too, or Host() to make live requests"
)


def send(
    request: Request,
    fallback: Fallback = None,
    *,
    on_text: OnText | None = None,
    step: int | None = None,
    attempt: int = 0,
    budget: Budget | None = None,
) -> Result:
    """Answer a request under the current deadline, budgets and Host, or raise ModelError.

    `on_text` gets the pieces of a reply if `request.stream` is set; if it raises, the turn fails.
    `budget` is the call's own, which need not be active. `step` is the turn of an agent loop.

    Every `turn_*` event but `turn_replay*` is emitted here, with one exception: given a `step`,
    an error whose `sent` is false (budget, cancellation, no provider) is the loop's to trace.
    """
    if budget is not None:
        with budget:
            return send(request, fallback, on_text=on_text, step=step, attempt=attempt)
    turn = _Turn(request, on_text, step, attempt)
    host = turn.host
    if host.modules is not None and not callable(fallback):
        require_module("llm")  # A `turn` or `agent` block gets here without naming it.
    try:
        provider = None if host.replay else _choose_provider(host, fallback)
        spend_turn()
    except Exception as raised:
        error = _as_model_error(raised, fallback)
        if step is None:
            turn.trace("turn_error", error_kind=error.kind, message=str(error))
        raise error from error.__cause__

    if host.sinks:
        turn.trace_start(provider)
    try:
        result = turn.replay() if provider is None else turn.ask(provider, fallback)
    except Exception as raised:
        failure = _as_model_error(turn.text_failure or raised, fallback)
        error = deadline.interruption() or failure
        turn.fail(error, failure.usage or NO_USAGE)
        raise error from failure.__cause__
    turn.succeed(result)
    return result


class _Turn:
    """One request in progress. It reports to the budgets, totals, recorders and traces."""

    def __init__(self, request: Request, on_text: OnText | None, step: int | None, attempt: int):
        self.host, self.request, self.on_text = current_host(), request, on_text
        self.step, self.attempt, self.started = step, attempt, perf_counter()
        self.pieces: list[str] = []
        self.text_failure: Exception | None = None

    def ask(self, provider: Provider, fallback: Fallback) -> Result:
        if isinstance(fallback, list):
            result = provider.turn(self.request, self.deliver)
        else:
            config = None if callable(fallback) else fallback
            result = _ask(provider, config, self.request, self.deliver)
        if self.text_failure:
            raise self.text_failure
        if not self.pieces:
            self.deliver(result.text)
        return result

    def replay(self) -> Result:
        assert self.host.replay
        recorded, identity = self.host.replay.take(self.request)
        for piece in recorded.pieces or [recorded.result.text]:
            self.deliver(piece)
        if recorded.error:
            error = _rebuilt(**recorded.error)
            error.usage = recorded.result.usage
            raise error
        result = _checked(recorded.result)
        if self.host.sinks:
            self.trace_reply("replay_record_matched", "matched", result, **identity())
        return result

    def deliver(self, piece: str) -> None:
        if not piece or not self.request.stream:
            return
        deadline.check()
        self.pieces.append(piece)
        if self.host.sinks:
            self.trace("turn_stream", token=piece, message=piece)
        if self.on_text is not None:
            try:
                self.on_text(piece)
            except Exception as error:
                self.text_failure = ProviderError("provider", error_text(error))
                raise self.text_failure from error

    def succeed(self, result: Result) -> None:
        charge(result.usage)
        for count in self.host.counters:
            count(result.usage, False)
        if self.host.recorders or self.host.observers:
            self.publish(Exchange(self.request, result, self.pieces))
        if self.host.sinks:
            ending = {"reason": result.reason, "response_id": result.id}
            self.trace_reply("turn_end", result.status, result, **ending)

    def fail(self, error: ModelError, billed: Usage) -> None:
        error.sent, error.usage = True, billed
        charge(billed)
        for count in self.host.counters:
            count(billed, True)
        fields = {"kind": error.kind, "message": str(error), **error.details}
        self.publish(Exchange(self.request, Result("", usage=billed), self.pieces, fields))
        usage = None if billed == NO_USAGE else usage_fields(billed)
        self.trace("turn_error", error_kind=error.kind, message=str(error), usage=usage)

    def publish(self, exchange: Exchange) -> None:
        for record in self.host.recorders:
            record(exchange, self.started)
        for observe in self.host.observers:
            observe(exchange)

    def counts(self) -> dict[str, int]:
        if embedding := self.request.embedding:
            return {"text_count": len(embedding.texts)}
        return {"message_count": len(self.request.messages), "tool_count": len(self.request.tools)}

    def trace_start(self, provider: Provider | None) -> None:
        name, own = getattr(provider, "name", None), getattr(provider, "model", None)
        own = own if type(own) is str and not self.request.model else None
        parts = (part for message in self.request.messages for part in message.parts)
        request, address = self.request, getattr(provider, "address", None)
        self.trace(
            "turn_start",
            provider=name,
            provider_model=own,
            files=[facts_of(part) for part in parts if not isinstance(part, str)] or None,
            server_address=getattr(address, "hostname", None),
            server_port=getattr(provider, "port", None) if address else None,
            temperature=request.temperature,
            top_p=request.top_p,
            max_tokens=request.max_tokens or None,
            stream=request.stream or None,
            output_type=_output_type(request),
            **self.counts(),
        )

    def trace_reply(self, type: str, status: str, result: Result, **fields: Any) -> None:
        usage = usage_fields(result.usage)
        self.trace(type, status=status, usage=usage, **self.counts(), **fields)

    def trace(self, type: str, **fields: Any) -> None:
        emit(type, model=self.request.model, step=self.step, attempt=self.attempt or None, **fields)


def _output_type(request: Request) -> str | None:
    if type(wanted := request.response_format) is dict:
        return "text" if wanted.get("type") == "text" else "json"
    return None if request.output_shape is None else "json"


def _choose_provider(host: ActiveHost, fallback: Fallback) -> Provider:
    if isinstance(fallback, list):
        from .providers.routing.fallback import Fallbacks

        return Fallbacks(fallback, partial(_choose_provider, host), _ask)
    if host.provider is not None:
        return host.provider
    if replaying_hosts and not host.counters:
        raise ProviderError("provider", _STRAY_THREAD)
    if callable(fallback):
        return fallback()
    # A script that may choose an address can send anything there, and one that may add to a
    # request can make it ask for anything.
    is_confined = not host.script_providers or "network" in host.denied
    if is_confined and fallback and (fallback.protocol or fallback.headers or fallback.extra):
        fault = f'the host does not allow model "{fallback.name}" to declare its provider'
        raise ProviderError("provider", fault)
    if fallback is None or not fallback.protocol:
        default: Provider | None = _built_in().environment_provider(fallback)
        if default is None:
            raise ProviderError("provider", explained("llm provider not configured", _SET_UP))
        return default
    provider: Provider | None = (host.factory or _built_in().provider_for)(fallback)
    if provider is None:
        raise ProviderError("provider", "llm provider factory returned nil")
    return provider


@cache
def _built_in() -> Any:
    """The providers, which a replay never loads. An import statement would cost each call 1 us."""
    from .providers import factory

    return factory


def _ask(
    provider: Provider, config: ProviderConfig | None, request: Request, on_text: OnText
) -> Result:
    """One model's reply, with its usage complete. Raises ModelError."""
    completed = _built_in().start_meter(provider, config, request)
    try:
        if request.embedding is None:
            return _checked(provider.turn(request, on_text), completed)
        from .providers.embedding.asking import ask_for_vectors

        return _checked(ask_for_vectors(provider, request), completed)
    except Exception as raised:
        error = _as_model_error(raised, config)
        error.usage = error.usage and completed(_checked_usage(error.usage), failed=True)
    raise error from error.__cause__


def _checked(result: Any, completed: Callable[[Usage], Usage] = lambda usage: usage) -> Result:
    """A reply in this runtime's own types, and exactly as its recording will give it back."""
    if getattr(result, "_fields", None) != Result._fields:
        raise TypeError(f"a provider must return a Result, not {type(result).__name__}")
    status, text, reason = result.status, result.text, result.reason
    if not (isinstance(status, str) and isinstance(text, str) and isinstance(reason, str)):
        raise TypeError("the status, text and reason of a Result must be strings")
    usage = completed(_checked_usage(result.usage))
    if not result.calls or status == "stop":
        return Result(
            status or "final_answer", text, (), reason, usage, str(result.id), result.vectors or ()
        )
    calls = [*map(_checked_call, result.calls)]
    return Result("tool_calls", text, calls, reason, usage, str(result.id))


def _checked_usage(used: Usage) -> Usage:
    return Usage(
        int(used.input_tokens),
        int(used.output_tokens),
        None if used.cost is None else float(used.cost),
        int(used.latency_ms),
        int(used.cached_tokens),
        int(used.cache_write_tokens),
        int(used.reasoning_tokens),
        int(used.retries),
        str(used.model),
    )


def _checked_call(call: ToolCall) -> ToolCall:
    args = _in_key_order(dict(call.args or {}))
    return ToolCall(str(call.id), str(call.tool), args, call.fault, call.state)


def _in_key_order(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _in_key_order(data[key]) for key in sorted(data)}
    return [_in_key_order(item) for item in data] if isinstance(data, (list, tuple)) else data


def _as_model_error(raised: Exception, fallback: Fallback) -> ModelError:
    """Any exception as a ModelError. The original is its cause, unless that holds a key."""
    if isinstance(raised, ModelError):
        error = raised
    else:
        kind = "network" if isinstance(raised, (ConnectionError, TimeoutError)) else "provider"
        error = ProviderError(kind, error_text(raised))
        error.__cause__ = raised
    if not isinstance(fallback, ProviderConfig):
        return error
    from .providers.redaction import redact_foreign_error

    if (message := redact_foreign_error(str(error), fallback)) == str(error):
        return error
    redacted = _rebuilt(error.kind, message, **error.details)
    redacted.usage = error.usage
    return redacted


def _rebuilt(kind: str, message: str, **details: Any) -> ModelError:
    family = ModelError if kind in ("budget", "cancelled", "deadline") else ProviderError
    return family(kind, message, **details)
