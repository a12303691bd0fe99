"""Whatever a provider returns or raises, in the runtime's own types."""

from collections.abc import Callable
from typing import Any

from ..host.protocol import ProviderConfig, Result, ToolCall, Usage
from ..values.errors import ModelError, ProviderError
from ..values.faults import error_text


def checked(result: Any, completed: Callable[[Usage], Usage] = lambda usage: usage) -> Result:
    """A reply in this runtime's own types, and exactly as its recording will give it back."""
    if getattr(result, "_fields", None) != Result._fields:
        raise TypeError(f"a provider must return a Result, not {type(result).__name__}")
    status, text, reason = result.status, result.text, result.reason
    if not (isinstance(status, str) and isinstance(text, str) and isinstance(reason, str)):
        raise TypeError("the status, text and reason of a Result must be strings")
    usage = completed(checked_usage(result.usage))
    if not result.calls or status == "stop":
        return Result(
            status or "final_answer", text, (), reason, usage, str(result.id), result.vectors or ()
        )
    calls = [*map(_checked_call, result.calls)]
    return Result("tool_calls", text, calls, reason, usage, str(result.id))


def checked_usage(used: Usage) -> Usage:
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


def as_model_error(raised: Exception, config: object) -> ModelError:
    """Any exception as a ModelError. The original is its cause, unless that holds a key."""
    if isinstance(raised, ModelError):
        error = raised
    else:
        kind = "network" if isinstance(raised, (ConnectionError, TimeoutError)) else "provider"
        error = ProviderError(kind, error_text(raised), exception=type(raised).__name__)
        error.__cause__ = raised
    if not isinstance(config, ProviderConfig):
        return error
    from ..providers.redaction import redact_foreign_error

    if (message := redact_foreign_error(str(error), config)) == str(error):
        return error
    redacted = rebuilt(error.kind, message, **error.details)
    redacted.usage = error.usage
    return redacted


def rebuilt(kind: str, message: str, **details: Any) -> ModelError:
    family = ModelError if kind in ("budget", "cancelled", "deadline") else ProviderError
    return family(kind, message, **details)
