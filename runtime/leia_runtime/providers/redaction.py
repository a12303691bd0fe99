"""Keeping a key out of whatever a provider sends back."""

import re
from collections import deque
from typing import Any

from ..host.protocol import OnText, Result, ToolCall

MASK = "[redacted]"
# A shorter key is a placeholder such as "ollama" or "not-needed", which an answer may well hold.
_SHORTEST_SECRET = 12


def redact_error(text: str, key: str) -> str:
    """The text without the key, in its JSON- and URL-escaped spellings too."""
    if not key:
        return text
    pattern = "".join(rf"(?:\\?{re.escape(c)}|(?i:(?:%|\\u00){ord(c):02x}))" for c in key)
    if len(key) < _SHORTEST_SECRET:
        pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
    return re.sub(pattern, MASK, text)


def redact_result(result: Result, key: str) -> Result:
    if len(key) < _SHORTEST_SECRET:
        return result
    if not (result.calls or key in result.text or key in result.reason):
        return result
    status, text, calls, reason, usage = result
    calls = [ToolCall(*(_redact(field, key) for field in call)) for call in calls]
    return Result(status, _redact(text, key), calls, _redact(reason, key), usage)


def _redact(data: Any, key: str) -> Any:
    if type(data) is str:
        return data.replace(key, MASK)
    if type(data) is dict:
        return {name.replace(key, MASK): _redact(item, key) for name, item in data.items()}
    return [_redact(item, key) for item in data] if type(data) is list else data


class RedactedStream:
    """Passes pieces on as they came, but holds back any that may be the start of the key."""

    def __init__(self, on_text: OnText, key: str) -> None:
        self.started = False
        self._on_text = on_text
        self._key = key
        self._initial = key[0] if len(key) >= _SHORTEST_SECRET else None
        self._held: deque[str] = deque()

    def send(self, piece: str) -> None:
        self.started = True
        held, initial = self._held, self._initial
        if initial is None or not (held or initial in piece):
            self._on_text(piece)
            return
        held.append(piece)
        text = "".join(held)
        if self._key in text:
            text = text.replace(self._key, MASK)
            self._held = deque([text])
        start = text.find(initial, max(0, len(text) - len(self._key)))
        while start >= 0 and not self._key.startswith(text[start:]):
            start = text.find(initial, start + 1)
        self.release(start if start >= 0 else len(text))

    def release(self, length: float = float("inf")) -> None:
        """Pass on the held pieces that lie wholly within so many characters."""
        while self._held and (length := length - len(self._held[0])) >= 0:
            self._on_text(self._held.popleft())
