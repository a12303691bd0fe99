"""Keeping keys out of whatever a provider sends back."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ..host.protocol import OnText, ProviderConfig, Result, ToolCall, Usage
from ..host.secrets import MASK, is_secret_name
from ..values.jsontext import loads

# A shorter key is a placeholder such as "ollama" or "not-needed", which an answer may well hold.
_SHORTEST_SECRET = 12
# The same for a custom provider's error, in which a key is not looked for as a whole word.
_SHORTEST_FOREIGN_SECRET = 8
_SCHEME = r"(?i)^(bearer|basic|token|key|api-?key) +"


class Secrets(NamedTuple):
    in_replies: tuple[str, ...]
    in_errors: tuple[str, ...]


def secrets_of(config: ProviderConfig) -> Secrets:
    """The key, each header's value, and the texts of `extra`.

    An answer may rightly repeat a text of `extra`, such as a label to choose, so a reply loses
    only those that are named or made like a key. So it is with a header of several words, which
    may be a company's name.
    """
    headers = [(name, re.sub(_SCHEME, "", value)) for name, value in config.headers]
    keys = [config.api_key.strip(), *(value for _, value in headers if " " not in value)]
    texts = [(name, value) for name, value in headers if " " in value]
    texts += _long_texts(loads(config.extra), "") if config.extra else ()
    keys += [text for name, text in texts if _is_like_a_key(name, text)]
    return Secrets(tuple(keys), (*keys, *(text for _, text in texts)))


def _long_texts(data: Any, path: str) -> Iterator[tuple[str, str]]:
    if type(data) is dict:
        for name, item in data.items():
            yield from _long_texts(item, f"{path}.{name}")
    elif type(data) is list:
        for item in data:
            yield from _long_texts(item, path)
    elif type(data) is str and len(data) >= _SHORTEST_SECRET:
        yield path, data


def _is_like_a_key(path: str, text: str) -> bool:
    if is_secret_name(path):
        return True
    is_word = re.fullmatch(r"\S{16,}", text) and not path.endswith(("model", "models"))
    return bool(is_word and re.search("[0-9]", text))


@lru_cache(maxsize=256)
def _longest_first(keys: tuple[str, ...], shortest: int) -> tuple[str, ...]:
    """In this order, a key that holds another is not left half shown."""
    return tuple(sorted((key for key in keys if len(key) >= shortest), key=len, reverse=True))


def redact_error(text: str, *keys: str) -> str:
    """The text without the keys, in their JSON- and URL-escaped spellings too."""
    patterns = [*map(_spellings, _longest_first(keys, 1))]
    return re.sub("|".join(patterns), MASK, text) if patterns else text


def _spellings(key: str) -> str:
    pattern = "".join(rf"(?:\\?{re.escape(c)}|(?i:(?:%|\\u00){ord(c):02x}))" for c in key)
    return pattern if len(key) >= _SHORTEST_SECRET else rf"(?<![^\W_]){pattern}(?![^\W_])"


def redact_foreign_error(text: str, config: ProviderConfig) -> str:
    """For a failure that may not come from a built-in provider."""
    for key in _longest_first(secrets_of(config).in_errors, _SHORTEST_FOREIGN_SECRET):
        text = text.replace(key, MASK)
    return text


def redact_result(result: Result, *keys: str) -> Result:
    for key in _longest_first(keys, _SHORTEST_SECRET):
        usage = result.usage
        if (
            result.calls
            or key in result.text
            or key in f"{result.reason} {usage.model} {result.id}"
        ):
            result = result._replace(
                text=_redact(result.text, key),
                calls=[ToolCall(*(_redact(field, key) for field in call)) for call in result.calls],
                reason=_redact(result.reason, key),
                usage=redact_usage(usage, key),
                id=_redact(result.id, key),
            )
    return result


def redact_usage(usage: Usage, *keys: str) -> Usage:
    """The model's name is the server's own text."""
    for key in _longest_first(keys, _SHORTEST_SECRET):
        usage = usage._replace(model=usage.model.replace(key, MASK))
    return usage


def redact_data(data: Any, *keys: str) -> Any:
    for key in _longest_first(keys, _SHORTEST_SECRET):
        data = _redact(data, key)
    return data


def _redact(data: Any, key: str) -> Any:
    if type(data) is str:
        return data.replace(key, MASK)
    if type(data) is dict:
        return {name.replace(key, MASK): _redact(item, key) for name, item in data.items()}
    return [_redact(item, key) for item in data] if type(data) is list else data


class RedactedStream:
    """Passes pieces on as they came, but holds back any that may be the start of a key."""

    def __init__(self, on_text: OnText, *keys: str) -> None:
        self.started = False
        self._on_text = on_text
        self._keys = _longest_first(keys, _SHORTEST_SECRET)
        self._initials = {key[0] for key in self._keys}
        self._held: deque[str] = deque()

    def send(self, piece: str) -> None:
        self.started = True
        if not self._held and self._initials.isdisjoint(piece):
            self._on_text(piece)
            return
        self._held.append(piece)
        text = "".join(self._held)
        for key in self._keys:
            if key in text:
                text = text.replace(key, MASK)
                self._held = deque([text])
        self.release(min([_start_of_prefix(text, key) for key in self._keys]))

    def release(self, length: float = float("inf")) -> None:
        """Pass on the held pieces that lie wholly within so many characters."""
        while self._held and (length := length - len(self._held[0])) >= 0:
            self._on_text(self._held.popleft())


def _start_of_prefix(text: str, key: str) -> int:
    """Where the text ends with the beginning of the key, or else the text's length."""
    start = text.find(key[0], max(0, len(text) - len(key)))
    while start >= 0 and not key.startswith(text[start:]):
        start = text.find(key[0], start + 1)
    return start if start >= 0 else len(text)
