"""Keeping credentials, and text that a Host masks, out of a recording."""

from __future__ import annotations

import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias
from zlib import crc32

from ..host.credentials import REDACTED, is_credential, named_credentials, redacted
from ..host.protocol import Exchange

# In place of what matches a Host's `mask`.
MASKED = "[masked]"

Masks: TypeAlias = tuple[re.Pattern[str], ...]
Change: TypeAlias = Callable[[str], str]

# What a stored request has in place of a credential, or of a variable's value.
GAP = rf"{REDACTED}|<env:[^<>#]+#[0-9a-f]{{4}}>"

_SCHEME = "(?i:(?:bearer|basic|token) )?"
# Patterns for a name and its value. They are narrower than a request's, as a reply may be prose.
_FORMS = (
    (rf'(?<!\\)"([\w.-]++)"\s*:\s*"{_SCHEME}', r'(?:[^"\\]|\\.)++(?=")'),  # A field of JSON.
    (rf"(?m)^[<> ]*+([\w-]++): {_SCHEME}", r"(?m)[\w.~+/=-]{8,}+(?=\r?$)"),  # A header.
    (r"(?<![\w.-])([\w.-]++)=", r"""[\w.~%+/=-]{8,}+(?![^\s&;"'])"""),  # A form or a variable.
)
_URL_PASSWORD = r"://[^/?#\s:@]*+:([^/?#\s@\"']++)@"
_COOKIE = r"(?:^|[,;] )(?!(?i:domain|path|expires|max-age)=)[^=;,\s]+=([^;,\s]{8,})"
# A text without any of these has no named credential, which saves the slower searches.
_HINT = "token|secret|pass|auth|credential|key|sig|jwt|_pat|cookie"
# Any field of an object with such a name may be a credential.
_HOLDER = r"(?i)(?:tokens|secrets|credentials?|auth)$"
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


def stands_for(recorded: str, sent: str) -> bool:
    """Whether two texts differ only in the recorded one's gaps."""
    parts = re.split(GAP, recorded)
    filling = rf"(?:{REDACTED}|(?!{REDACTED})\S*?)"
    return len(parts) > 1 and bool(re.fullmatch(filling.join(map(re.escape, parts)), sent))


class Secrets:
    """The credentials that a run has met. A request that passes one on is stored without it."""

    def __init__(self) -> None:
        # Each secret's spellings, under their first word: a text is searched once for them all.
        self._by_word: dict[str, set[str]] = {}
        self._known: set[str] = set()
        # The latest keys, which are found inside a word too.
        self._keys: deque[str] = deque(maxlen=64)
        # The gap that is stored for each variable's value.
        self._variables: dict[str, str] = {}
        self._environment: set[tuple[str, str]] = set()

    @property
    def count(self) -> int:
        """It grows whenever there is more to hide."""
        return len(self._known) + len(self._variables)

    def add_key(self, key: str) -> bool:
        """Whether it is a new one."""
        key = key.strip()
        is_mixed = re.search("[0-9]", key) and re.search("[A-Za-z]", key)
        if key in self._known or len(key) < (_SHORTEST if is_mixed else _SHORTEST_KEY):
            return False
        self._add(key)
        self._keys += self._known & {key}
        return True

    def add_environment(self) -> None:
        new = os.environ.copy().items() - self._environment
        self._environment |= new
        for name, value in new:
            if is_credential(name, value) or name.upper().endswith("_KEY"):
                self.add_key(value)

    def add_sent(self, texts: Iterable[str]) -> None:
        """A request's own credentials, which its reply may well quote."""
        for text in texts:
            for start, end in _credentials_in(text):
                self.add_key(text[start:end])

    def add_variables(self, names: list[str]) -> None:
        """A reply may bring their values into a prompt, where a replay has other values.

        Sixteen bits of a checksum let a refresh tell that the value has changed.
        """
        for name in names:
            if re.fullmatch(rf"\S{{{_SHORTEST},}}", value := os.environ.get(name, "")):
                self._variables[value] = f"<env:{name}#{crc32(os.fsencode(value)) & 0xFFFF:04x}>"

    def from_outcome(self, outcome: Any, masks: Masks) -> Any:
        """An effect's outcome without its credentials, which are known from here on."""
        return changed(self._without_named(outcome), partial(self._hidden, masks, _SHORTEST))

    def from_request(self, request: Any, masks: Masks) -> Any:
        def hidden(text: str) -> str:
            text = self._hidden(masks, 1, text)
            for value in sorted(self._variables, key=len, reverse=True):
                text = text.replace(value, self._variables[value])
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

    def _add(self, secret: str) -> None:
        from urllib.parse import quote, quote_plus

        if secret not in self._known and REDACTED not in secret:
            self._known.add(secret)
            escaped = quote(secret, "", errors="replace"), quote_plus(secret, errors="replace")
            for spelling in {secret, json.dumps(secret)[1:-1], *escaped}:
                if word := re.search(_WORD, spelling):
                    self._by_word.setdefault(word[0], set()).add(spelling)

    def _hidden(self, masks: Masks, shortest: int, text: str) -> str:
        if self._by_word:
            for secret in sorted(set(self._candidates(text)), key=len, reverse=True):
                if len(secret) >= _SHORTEST:
                    text = text.replace(secret, REDACTED)
                elif len(secret) >= shortest:
                    text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", REDACTED, text)
        return masked(masks, text)

    def _candidates(self, text: str) -> Iterator[str]:
        yield from self._keys.copy()
        # A word may follow an escape, as in "Bearer%20..." or "\n...".
        words = re.findall(_WORD, re.sub(r"%[0-9A-F]{2}|\\[nrt]", " ", text) + " " + text)
        for word in self._by_word.keys() & words:
            yield from self._by_word[word].copy()

    def _without_named(self, data: Any, name: str = "", holder: str = "") -> Any:
        if isinstance(data, dict):
            return {key: self._without_named(item, str(key), name) for key, item in data.items()}
        if isinstance(data, (list, tuple)):
            if name.lower().endswith("headers") and _is_pair(data):
                return [data[0], self._without_named(data[1], data[0])]
            return [self._without_named(item, name) for item in data]
        if not (isinstance(data, str) and data):
            return data
        if name.lower().endswith("cookie") and "=" in data:
            return self._without(data, [found.span(1) for found in re.finditer(_COOKIE, data)])
        value = re.sub(f"^{_SCHEME}", "", data)
        if re.search(_HOLDER, holder) and is_credential("key", value):
            name = f"key_{name}"
        if value and is_credential(name, value):
            return self._without(data, [(len(data) - len(value), len(data))])
        text = self._without(data, [*_credentials_in(data)])
        if text.startswith(("{", "[")) and re.search(_HINT, text.lower()):
            with suppress(ValueError, RecursionError):  # To learn those that only nesting shows.
                self._without_named(json.loads(text))
        return text

    def _without(self, text: str, spans: list[tuple[int, int]]) -> str:
        for start, end in spans:
            self._add(text[start:end])
            self._add(_unescaped(text[start:end]))
        return redacted(text, spans)


def _credentials_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each begins and ends."""
    yield from (found.span(1) for found in re.finditer(_URL_PASSWORD, text))
    for form in _FORMS if re.search(_HINT, text.lower()) else ():
        yield from named_credentials(text, *form)


def _is_pair(data: Sequence[Any]) -> bool:
    return len(data) == 2 and isinstance(data[0], str)


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text
