"""Finding the provider for a request, and asking it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

from ..host.active import ActiveHost, guarding_hosts
from ..host.protocol import OnText, Provider, ProviderConfig, Request, Result, Route
from ..tasks.awaiting import completed_call
from ..values.errors import ProviderError, explained
from .outcomes import as_model_error, checked, checked_usage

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
    "llm provider not configured for this thread, while another is {}: give the agent that Host "
    "by with_options(host=...), or enter it here too, or enter Host() to make live requests"
)
_NO_FILES = (
    "the request holds a file, and the provider {} takes none: "
    "have it send each message's `parts`, and give it the attribute `takes_files = True`"
)


def choose_provider(host: ActiveHost, fallback: Fallback) -> Provider:
    if isinstance(fallback, list):
        from ..providers.routing.fallback import Fallbacks

        return Fallbacks(fallback, partial(choose_provider, host), ask_model)
    if host.provider is not None:
        return host.provider
    if guarding_hosts and not host.hosts:
        for doing in guarding_hosts.copy().values():
            raise ProviderError("provider", _STRAY_THREAD.format(doing))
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
    from ..providers import factory

    return factory


def ask_model(
    provider: Provider, config: ProviderConfig | None, request: Request, on_text: OnText
) -> Result:
    """One model's reply, with its usage complete. Raises ModelError."""
    completed = _built_in().start_meter(provider, config, request)
    try:
        if not getattr(provider, "takes_files", False) and any(m.parts for m in request.messages):
            # It would find no text in such a message, and its model would make an answer up.
            raise ProviderError("request", _NO_FILES.format(type(provider).__name__))
        if request.embedding is None:
            return checked(completed_call(provider.turn, request, on_text), completed)
        from ..providers.embedding.asking import ask_for_vectors

        return checked(ask_for_vectors(provider, request), completed)
    except Exception as raised:
        error = as_model_error(raised, config)
        error.usage = error.usage and completed(checked_usage(error.usage), failed=True)
    raise error from error.__cause__
