"""Recognises API keys in plain text, so that none is shown even if a file does not parse."""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_SHORTEST_SECRET = 12
_TELLING_LENGTH = 8  # A message that holds this many characters of a key leaks it.

_PREFIXES = "sk- sk_live_ csk- gsk_ xai- pplx- nvapi- hf_ r8_ AIza ghp_ github_pat_ xoxb- xoxp-"
_KEY = r"[\w.+/=~-]"
_PREFIXED = re.compile(
    rf"(?:(?<![\w-])|(?<=\\[nt]))((?:{'|'.join(_PREFIXES.split())})[\w-]{{16,}})", re.ASCII
)
_LABEL = r"""api[_-]?key["'\]]{0,2}[ \t]*(?::=|[:=])[ \t]*"""
_LABELLED = re.compile(
    rf"""(?ai)(?:{_LABEL}["'`“‘]+|\bset \w*{_LABEL}|[?&]api_?key=|bearer )({_KEY}+)"""
)
# Where a key would stand in a line that may not parse. It is hidden, but not reported.
_AFTER_LABEL = re.compile(r"""(?i)api[_-]?key[\s:="'`“‘\]]{1,12}([^\s"'`”’(),]+)""")
_CHANGE_OF_KIND = re.compile("[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_WORDS = re.compile("[A-Za-z0-9]+")
_NAME_OR_ADDRESS = re.compile(r"[${<]*[A-Z_]+[}>]?|\w+://.*|.*\s.*", re.DOTALL)
_PLACEHOLDER = re.compile(
    r"(?i)(?<![a-z])(?:test(?:ing)?|dummy|fake|mock|stub|example|sample|placeholder|local(?:host)?"
    r"|none?|not?|empty|unused|ignored|any(?:thing)?|your|change_?-?me|replace|redacted|todo"
    r"|ollama|vllm|(?:lm)?studio|abc123|x{4,})(?![a-z])"
)


def is_random(text: str) -> bool:
    """Whether it holds a long run of characters that nobody would have chosen as words."""
    if len(text) >= 24 and len(_CHANGE_OF_KIND.findall(text)) > len(text) / 5:
        return True
    return any(
        len(word) >= (20 if word.isalpha() else 16) and len(set(word)) > 10
        for word in _WORDS.findall(text)
    )


def is_secret(text: str) -> bool:
    """Whether a text that is known to be used as a key is more than a placeholder."""
    if len(text) < _SHORTEST_SECRET or _NAME_OR_ADDRESS.fullmatch(text):
        return False
    return is_random(text) or not _PLACEHOLDER.search(text)


def evident_keys(text: str) -> Iterator[Span]:
    """Random text that has a vendor's prefix or is labelled as a key, even in a comment."""
    for pattern in (_PREFIXED, _LABELLED):
        yield from (found.span(1) for found in pattern.finditer(text) if is_random(found[1]))


class Mask:
    """`text` is the given text with stars for whatever may be a key."""

    def __init__(self, text: str, known: Iterable[Span] = ()) -> None:
        spans = [*known, *evident_keys(text)]
        for found in _AFTER_LABEL.finditer(text):
            is_quoted = text[found.start(1) - 1] in "\"'`“‘"
            if is_secret(found[1]) and (is_quoted or is_random(found[1])):
                spans.append(found.span(1))
        self._pieces = {piece for start, end in spans for piece in _pieces(text[start:end])}
        characters = list(text) if spans else []
        for start, end in spans:
            characters[start:end] = re.sub(".", "*", text[start:end])
        self.text = "".join(characters) if spans else text

    def words(self, text: str) -> str:
        """Another text, without the words that hold a telling part of those keys."""

        def shown(word: re.Match[str]) -> str:
            return word[0] if self._pieces.isdisjoint(_pieces(word[0])) else "***"

        return re.sub(f"{_KEY}+", shown, text)


def _pieces(text: str) -> Iterator[str]:
    return (text[at : at + _TELLING_LENGTH] for at in range(len(text) - _TELLING_LENGTH + 1))
