"""Who answers a script's MODEL."""

from __future__ import annotations

from ..host.active import current_host
from ..host.protocol import Provider, Result

PROVIDER_NAMES = (
    *("auto", "ollama", "leumas-slm", "openai", "claude", "gemini", "cursor-agent", "codex"),
    "stub",
)


class Route:
    def __init__(self, model: str, allow_stub: bool) -> None:
        name, _, self.model = model.partition(":")
        self._name, self._allow_stub = name.lower(), allow_stub
        self._found: Provider | None = None

    def provider(self) -> Provider:
        """Found once for a run, and only if neither a replay nor the Host's provider answers."""
        if self._found is None:
            from ..providers.named import resolve

            self._name, self._found = resolve(self._name, self._allow_stub)
        return self._found

    def who_gave(self, reply: Result) -> str:
        if reply.reason == "stub":
            return "stub"
        host = current_host()
        return "host" if self._name == "auto" or (host.provider and not host.replay) else self._name
