"""Noticing that every model call failed, which a script that handles its errors would hide."""

from collections.abc import Sequence

from leia_runtime.tooling import Event

_PROVIDER_FAULTS = ("auth", "rate_limit", "network", "request", "provider")


def is_provider_error(event: Event) -> bool:
    is_error = event["type"] in ("turn_error", "react_error")
    return is_error and event.get("error_kind") in _PROVIDER_FAULTS


def outage(turns: int, errors: Sequence[str]) -> str | None:
    if turns or not errors:
        return None
    return f"every model call failed ({len(errors)} in all). The first: {errors[0]}"
