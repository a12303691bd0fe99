"""The provider for an entry of a `model` block, or for the LEIA_LLM_* variables."""

import os
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from ..host.active import current_host
from ..host.protocol import Provider, ProviderConfig
from ..values.errors import ProviderError, explained
from ..values.jsontext import loads
from .routing.accounting import start_meter as start_meter
from .routing.settings import extra_in, headers_in, read_variable, with_extra

if TYPE_CHECKING:
    from .wire import HttpProvider

# The module and class of each wire. Only the one in use is imported.
WIRES = {
    "openai": "OpenAIProvider",
    "openai_responses": "ResponsesProvider",
    "anthropic": "AnthropicProvider",
    "ollama": "OllamaProvider",
    "gemini": "GeminiProvider",
}
_OTHER_NAMES = {"chat-completions": "openai", "messages": "anthropic", "claude": "anthropic"}
# How the keys of a wire's own vendor start, and nobody else's.
_KEY_PREFIXES = {"openai": ("sk-proj-", "sk-svcacct-"), "anthropic": ("sk-ant-",)}
_PROTOCOLS = (
    "the protocols are openai, openai_compatible, openai_responses, anthropic,"
    " anthropic_compatible, ollama and gemini"
)
COMMANDS = ("codex", "cursor-agent")


def _normalised(protocol: str) -> str:
    return protocol.strip().lower().replace("_", "-")


@lru_cache(maxsize=256)
def provider_for(config: ProviderConfig) -> Provider:
    """Only the entry's own key is sent: a script cannot spend one from the environment unasked."""
    protocol = _normalised(config.protocol)
    vendor = protocol.removesuffix("-compatible").removesuffix("-compat")
    wire = _OTHER_NAMES.get(vendor, vendor.replace("-", "_"))
    if wire not in WIRES:
        message = f'unsupported llm provider protocol "{config.protocol}" for model "{config.name}"'
        raise ProviderError("provider", explained(message, _PROTOCOLS))
    is_vendors_key = config.api_key.strip().startswith(_KEY_PREFIXES.get(wire, ()))
    if vendor != protocol and not (config.base_url.strip() or is_vendors_key):
        # Most often a variable is unset, and the key belongs to some other service.
        raise ProviderError(
            "provider",
            f'model "{config.name}" has protocol "{config.protocol}" but no base_url; '
            f'set one, or use protocol "{vendor}" for that vendor\'s own service',
        )
    make = getattr(import_module(f".{wire}", __package__), WIRES[wire])
    provider: HttpProvider = make(config.base_url, config.api_key, config.provider_model)
    provider.configure(config)
    return provider


def environment_provider(entry: ProviderConfig | None = None) -> Provider | None:
    """The default provider, if LEIA_LLM_PROTOCOL or LEIA_LLM_BASE_URL is set.

    `entry` is one with no protocol, whose settings go over those of the variables.
    """
    variable = os.environ.get
    protocol, url = variable("LEIA_LLM_PROTOCOL", ""), variable("LEIA_LLM_BASE_URL", "")
    if not (protocol or url):
        return None
    key, model = variable("LEIA_LLM_API_KEY", ""), variable("LEIA_LLM_MODEL", "")
    if (command := _normalised(protocol)) in COMMANDS:
        from .commands import command_provider

        if "process" in current_host().denied:
            raise ProviderError("provider", f"The host does not allow the {command} command.")
        return command_provider(command, key, model)
    headers, extra = variable("LEIA_LLM_HEADERS", ""), variable("LEIA_LLM_EXTRA", "")
    return _default_provider((protocol or "openai", url, key, model), headers, extra, entry)


@lru_cache(maxsize=256)
def _default_provider(
    service: tuple[str, str, str, str], headers: str, extra: str, entry: ProviderConfig | None
) -> Provider:
    own = entry or ProviderConfig()
    shared_headers = read_variable("LEIA_LLM_HEADERS", headers or "{}", headers_in)
    shared_extra = loads(read_variable("LEIA_LLM_EXTRA", extra or "{}", extra_in) or "{}")
    config = ProviderConfig(
        "LEIA_LLM_*",
        *service,
        retries=own.retries,
        timeout=own.timeout,
        headers=(*shared_headers, *own.headers),
        extra=extra_in(with_extra(shared_extra, loads(own.extra or "{}"))),
    )
    return provider_for(config)
