"""The providers that an lmai script names, and the order in which `auto` tries them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..host.active import current_host
from ..host.protocol import Provider, ProviderConfig
from ..host.secrets import known_key
from ..values.errors import ProviderError
from .factory import environment_provider, provider_for

if TYPE_CHECKING:
    from .ollama import OllamaProvider

# Who answers for `auto` when the LEIA_LLM_* variables are set.
DEFAULT_NAME = "host"


def resolve(name: str, allow_stub: bool = False) -> tuple[str, Provider]:
    """The name of who will answer, and the provider, which has a model for requests that name none.

    Only `auto` falls back, and to the stub only if that is allowed.
    """
    if name == "stub":
        from .stub import EchoStub

        return name, EchoStub()
    if name in _PROVIDERS:
        return name, _PROVIDERS[name]()
    if name != "auto":
        known = ", ".join(["auto", *_PROVIDERS, "stub"])
        raise ProviderError("provider", f'unknown provider "{name}": choose from {known}')
    if (default := environment_provider()) is not None:
        return DEFAULT_NAME, default
    tried = ["any server: set LEIA_LLM_PROTOCOL, LEIA_LLM_BASE_URL and LEIA_LLM_MODEL"]
    refusal = None
    for candidate, make in (_PROVIDERS | {"ollama": _running_ollama}).items():
        try:
            return candidate, make()
        except ProviderError as error:
            tried.append(f"{candidate}: {error}")
            refusal = refusal or (error if error.details.get("status") == 402 else None)
    if allow_stub:
        return resolve("stub")
    if refusal and current_host().keys:
        raise refusal  # The caller is the host's customer, who cannot set up its machine.
    lines = ["no model provider is available. These were tried:", *tried]
    ending = "\nTo run with no model, use `MODEL stub` or --allow-stub."
    raise ProviderError("provider", "\n  ".join(lines) + ending)


def _variable(*names: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _key(provider: str, *variables: str) -> str:
    """From the Host's hook if it has one, and otherwise from the environment."""
    hook = current_host().keys
    message = f"No key for {provider}: " + ("add one." if hook else f"set {variables[0]}.")
    try:
        key = hook(provider) if hook else _variable(*variables)
    except Exception as refusal:
        key, message = None, str(refusal) or message
    if not key:
        raise ProviderError("auth", message, status=402)
    return known_key(key)


def _http(name: str, protocol: str, url: str, key: str, model: str) -> Provider:
    return provider_for(ProviderConfig(name, protocol, url, key, model))


def _ollama() -> OllamaProvider:
    from .ollama import OllamaProvider

    return OllamaProvider("", _variable("OLLAMA_API_KEY"), _variable("OLLAMA_MODEL"))


def _running_ollama() -> Provider:
    provider = _ollama()
    try:
        provider.installed_model()
    except ProviderError as error:
        advice = "start Ollama and pull a model, or set OLLAMA_HOST"
        raise ProviderError(error.kind, f"{error}; {advice}") from None
    return provider


def _leumas_slm() -> Provider:
    url = _variable("LEUMAS_SLM_BASE_URL")
    if not url:
        raise ProviderError("provider", "No address for leumas-slm: set LEUMAS_SLM_BASE_URL.")
    key, model = _variable("LEUMAS_SLM_API_KEY"), _variable("LEUMAS_SLM_MODEL") or "leumas-slm"
    return _http("leumas-slm", "openai", url, key, model)


def _openai() -> Provider:
    key, model = _key("openai", "OPENAI_API_KEY"), _variable("OPENAI_MODEL") or "gpt-5.4-mini"
    return _http("openai", "openai", _variable("OPENAI_BASE_URL"), key, model)


def _claude() -> Provider:
    key = _key("claude", "ANTHROPIC_API_KEY")
    model = _variable("ANTHROPIC_MODEL") or "claude-sonnet-5"
    return _http("claude", "anthropic", _variable("ANTHROPIC_BASE_URL"), key, model)


def _gemini() -> Provider:
    key = _key("gemini", "GOOGLE_API_KEY", "GEMINI_API_KEY")
    model = _variable("GEMINI_MODEL") or "gemini-3.8-flash"
    return _http("gemini", "gemini", _variable("GOOGLE_GEMINI_BASE_URL"), key, model)


def _command(name: str, *, takes_key: bool) -> Provider:
    from shutil import which

    from .commands import command_provider

    host = current_host()
    if "process" in host.denied:
        raise ProviderError("provider", f"The host does not allow the {name} command.")
    if which(name) is None:
        raise ProviderError("provider", f"No {name} command is on PATH: install it and log in.")
    # With no hook, the command finds its own login or variable.
    return command_provider(name, _key(name) if takes_key and host.keys else "")


_PROVIDERS: dict[str, Callable[[], Provider]] = {
    "ollama": _ollama,
    "leumas-slm": _leumas_slm,
    "openai": _openai,
    "claude": _claude,
    "gemini": _gemini,
    "cursor-agent": lambda: _command("cursor-agent", takes_key=True),
    "codex": lambda: _command("codex", takes_key=False),
}
