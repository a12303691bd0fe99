"""Waiting on a thread for the application's async code: a tool, a hook, a store or a provider."""

from __future__ import annotations

from collections.abc import Callable
from types import AsyncGeneratorType, GeneratorType
from typing import Any


def completed(result: Any) -> Any:
    """What a function returned, or what that comes to if the function is async."""
    if type(result) in (GeneratorType, AsyncGeneratorType):
        name = result.__qualname__
        raise TypeError(f"{name} is a generator, so its body has not run: use return, not yield")
    if not hasattr(type(result), "__await__"):
        return result
    from .event_loops import wait_for

    return wait_for(result)


def completed_call(function: Callable[..., Any], first: Any, callback: Callable[..., Any]) -> Any:
    """`function(first, callback)`, completed. The callback may block, so it runs on this thread."""
    receivers = [callback]
    result = function(first, lambda news: receivers[-1](news))
    if not hasattr(type(result), "__await__"):
        return result
    from functools import partial
    from queue import SimpleQueue

    from .event_loops import Errands, wait_for

    errands: Errands = SimpleQueue()
    receivers.append(lambda news: errands.put(partial(callback, news)))
    return wait_for(result, errands)
