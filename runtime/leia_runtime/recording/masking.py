"""Keeping credentials, and text that a Host masks, out of a recording."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from ..host.protocol import Exchange

# In place of a credential. No quoting or escaping changes it, so a program can pass it on.
REDACTED = "REDACTED"
# In place of what matches a Host's `mask`.
MASKED = "[masked]"

Masks: TypeAlias = tuple[re.Pattern[str], ...]
Change: TypeAlias = Callable[[str], str]

_ENDING = (
    "(?:token|secret|passw(?:or)?d|passphrase|authorization|credentials?"
    "|(?:api|access|private|secret)[_-]?key)"
)
_SECRET_NAME = f"(?i)(?:{_ENDING}|cookie)$"
# A named credential in JSON text, in a header's line, and in a form, a URL or a list of variables.
_IN_TEXT = (
    rf'(?im)(?<!\\)"[\w.-]*{_ENDING}"\s*:\s*"(?:(?:bearer|basic) )?((?:[^"\\]|\\.)+)"'
    rf"|^[<> ]*[\w-]*{_ENDING}: (?:(?:bearer|basic) )?([\w.~+/=-]{{8,}})\r?$"
    rf"|{_ENDING}=([\w.~%+/=-]{{8,}})(?![^\s&;\"'])"
)
# A shorter secret may well be a word. It is looked for in requests alone, and only as a whole word.
_SHORTEST = 8
# A shorter value of a variable or a key is a placeholder such as "ollama".
_SHORTEST_KEY = 12
_WORD = r"[^\W_]+"


def changed(data: Any, change: Change) -> Any:
    """A copy of plain data or named tuples, with each of its texts changed."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, (dict, Mapping)):
        return {key: changed(item, change) for key, item in data.items()}
    if not isinstance(data, (list, tuple)):
        return data
    items = [changed(item, change) for item in data]
    return getattr(data, "_make", tuple if isinstance(data, tuple) else list)(items)


def masked(masks: Masks, text: str) -> str:
    """Masking the result again changes nothing."""
    for mask in masks:
        parts = text.split(MASKED)
        text = MASKED.join(mask.sub(lambda found: found[0] and MASKED, part) for part in parts)
    return text


def stands_for(recorded: Any, sent: Any) -> bool:
    """Whether two texts differ only where the recorded one had a credential."""
    if not (isinstance(recorded, str) and isinstance(sent, str) and REDACTED in recorded):
        return False
    credential = rf"(?:{REDACTED}|(?!{REDACTED})\S*?)"
    return bool(re.fullmatch(credential.join(map(re.escape, recorded.split(REDACTED))), sent))


class Secrets:
    """The credentials that a run has met. A request that passes one on is stored without it."""

    def __init__(self) -> None:
        # Each secret's spellings, under their first word: a text is searched once for them all.
        self._by_word: dict[str, set[str]] = {}
        self._known: set[str] = set()
        self._keys: list[str] = []
        self._variables: set[str] = set()

    def add_key(self, key: str) -> None:
        if len(key := key.strip()) >= _SHORTEST_KEY and key not in self._keys:
            self._keys.append(key)
            self._add(key)

    def add_environment(self) -> None:
        for name in os.environ:
            if re.search(f"(?i)(?:{_ENDING}|_key)$", name):
                self.add_key(os.environ.get(name, ""))

    def add_variables(self, names: list[str]) -> None:
        """A reply may bring their values into a prompt, where a replay has other values."""
        for name in names:
            if re.fullmatch(rf"\S{{{_SHORTEST},}}", value := os.environ.get(name, "")):
                self._variables.add(value)

    def from_outcome(self, outcome: Any, masks: Masks) -> Any:
        """An effect's outcome without its credentials, which are known from here on."""
        return changed(self._without_named(outcome), partial(self._hidden, masks, _SHORTEST))

    def from_request(self, request: Any, masks: Masks) -> Any:
        def hidden(text: str) -> str:
            text = self._hidden(masks, 1, text)
            for value in sorted(self._variables, key=len, reverse=True):
                text = text.replace(value, REDACTED)
            return text

        return changed(request, hidden)

    def from_reply(self, exchange: Exchange, masks: Masks) -> Exchange:
        hidden = partial(self._hidden, masks, _SHORTEST)
        _, result, pieces, error = exchange
        calls = [call._replace(args=changed(call.args, hidden)) for call in result.calls]
        result = result._replace(text=hidden(result.text), calls=calls)
        if (streamed := hidden("".join(pieces))) != "".join(pieces):
            pieces = [streamed]
        error = error and {**error, "message": hidden(error["message"])}
        return exchange._replace(result=result, pieces=pieces, error=error)

    def _add(self, secret: str) -> str:
        from urllib.parse import quote, quote_plus

        if secret not in self._known and REDACTED not in secret:
            self._known.add(secret)
            escaped = quote(secret, "", errors="replace"), quote_plus(secret, errors="replace")
            for spelling in {secret, json.dumps(secret)[1:-1], *escaped}:
                if word := re.search(_WORD, spelling):
                    self._by_word.setdefault(word[0], set()).add(spelling)
        return REDACTED

    def _hidden(self, masks: Masks, shortest: int, text: str) -> str:
        if self._by_word:
            for secret in sorted(set(self._candidates(text)), key=len, reverse=True):
                if len(secret) >= _SHORTEST:
                    text = text.replace(secret, REDACTED)
                elif len(secret) >= shortest:
                    text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", REDACTED, text)
        return masked(masks, text)

    def _candidates(self, text: str) -> Iterator[str]:
        yield from self._keys
        # A word may follow an escape, as in "Bearer%20..." or "\n...".
        words = re.findall(_WORD, re.sub(r"%[0-9A-F]{2}|\\[nrt]", " ", text) + " " + text)
        for word in self._by_word.keys() & words:
            yield from self._by_word[word].copy()

    def _without_named(self, data: Any, name: str = "") -> Any:
        if isinstance(data, dict):
            return {key: self._without_named(item, str(key)) for key, item in data.items()}
        if isinstance(data, (list, tuple)):
            if name.lower().endswith("headers") and _is_pair(data):
                return [data[0], self._without_named(data[1], data[0])]
            return [self._without_named(item, name) for item in data]
        if not (isinstance(data, str) and data):
            return data
        if name.lower().endswith("cookie"):
            return re.sub(r"(?:^|, )[^=;,\s]+=([^;,\s]+)", self._without_group, data)
        if re.search(_SECRET_NAME, name):
            return re.sub(r"(?is)^(?:(?:bearer|basic) )?(.+)", self._without_group, data)
        # This first search is much the quicker.
        is_named = re.search("token|secret|pass|auth|credential|key", data.lower())
        return re.sub(_IN_TEXT, self._without_group, data) if is_named else data

    def _without_group(self, found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        self._add(secret := found.string[start:end])
        if found[0].startswith('"') and "\\" in secret:
            self._add(_unescaped(secret))
        return found.string[found.start() : start] + REDACTED + found.string[end : found.end()]


def _is_pair(data: Sequence[Any]) -> bool:
    return len(data) == 2 and isinstance(data[0], str)


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text
