"""What can be written at the cursor, going by the text before it on its line."""

import re
from collections.abc import Iterator

from lsprotocol.types import CompletionItemKind as Kind

from leia_runtime.tooling import NAME, PROVIDER_NAMES, json_text

from ...syntax.lmai_grammar import BLOCK_END, FORMS, STRING, opens_block
from .. import manual
from ..answers import Choice, Choices, Signature, word_around
from .hover import about_prompt, about_shape, about_variable
from .script import Script

_STATEMENTS = ("ASK", "WHEN", "PRINT", "USAGE", "RETURN")
_SNIPPETS = {
    "ASK": "ASK ${1:prompt} -> ${0:reply}",
    "PROMPT": "PROMPT ${1:name} do\n$0\nend",
    "SHAPE": 'SHAPE ${1:name} = {"$2": $0}',
    "SET": "SET ${1:name} = $0",
    "WHEN": "WHEN $1 THEN $0",
}
_OWNER = rf"((?:{NAME}\.(?:[\w-]+\.)*)?)$"
_OPEN_SLOT = re.compile(rf"\{{\{{[ \t]*{_OWNER}")
_BARE_PATH = re.compile(rf"(?i:WHEN|PRINT|RETURN)\s+{_OWNER}")
_GUARDS = re.compile(r"(?i)\s*(?:WHEN\b.*\bTHEN\s+)?")
_PLACEHOLDER = re.compile(r'<[^<>]*>|"…"')


def completions(script: Script, offset: int) -> Choices | None:
    start, end = word_around(script.source.text, offset)
    before = _line_before(script, start)
    if slot := _OPEN_SLOT.search(before):
        return Choices(start, end, [*_path(script, slot[1], start)])
    if (typed := _directive_before(script, start)) is None:
        return None
    if re.fullmatch(r"(?i)MODEL\s+[\w-]*", typed):
        start, end = word_around(script.source.text, offset, "-")
        return Choices(start, end, [Choice(name, Kind.EnumMember) for name in PROVIDER_NAMES])
    return Choices(start, end, [*_words(script, typed, start, is_guarded="then" in before.lower())])


def signature(script: Script, offset: int) -> Signature | None:
    """The form of the directive that is being written."""
    words = (_directive_before(script, offset, in_string=True) or "").split(" ")
    if len(words) < 2 or (form := FORMS.get(words[0].upper())) is None:
        return None
    label = form.partition("`")[0]
    spans = [each.span() for each in _PLACEHOLDER.finditer(label)]
    active = sum(each.upper() in ("->", "=", "AS") for each in words[1:-1])
    return Signature(label, spans, manual.term("directive", words[0].upper()), active)


def _line_before(script: Script, place: int) -> str:
    return script.source.text[script.source.start_of(script.source.line_of(place)) : place]


def _directive_before(script: Script, place: int, in_string: bool = False) -> str | None:
    """The line so far, less its guards and strings. None in a body, a comment or a string."""
    in_body = False
    for line in script.source.lines[: script.source.line_of(place) - 1]:
        in_body = not re.match(BLOCK_END, f"\n{line}") if in_body else opens_block(line)
    before = re.sub(STRING, "_", _line_before(script, place))
    if in_body or "#" in before or ('"' in before and not in_string):
        return None
    return _GUARDS.sub("", before, 1)


def _words(script: Script, typed: str, place: int, is_guarded: bool) -> Iterator[Choice]:
    if not typed:
        for word in _STATEMENTS if is_guarded else FORMS:
            about = manual.term("directive", word)
            yield Choice(word, Kind.Keyword, "", about, snippet=_SNIPPETS.get(word, ""))
    elif path := _BARE_PATH.fullmatch(typed):
        yield from _path(script, path[1], place)
    elif re.fullmatch(r"(?i)ASK\s+", typed):
        for name in script.prompts:
            yield Choice(name, Kind.Function, "PROMPT", about_prompt(script, name))
    elif re.fullmatch(r"(?i)ASK\b.*->\s*\w+\s+AS\s+", typed):
        for name in script.shapes:
            yield Choice(name, Kind.Struct, "SHAPE", about_shape(script, name))
    elif re.fullmatch(r"(?i)ASK\b.*->\s*\w+\s+", typed):
        yield Choice("AS", Kind.Keyword)
    elif re.fullmatch(r"(?i)WHEN\s+\S.*(?<![=<>\s])\s+", typed):
        yield Choice("THEN", Kind.Keyword)


def _path(script: Script, owner: str, place: int) -> Iterator[Choice]:
    """The variables, or the keys under what `owner` leads to, as in `reply.items.`."""
    if not owner:
        names = (at[1] for at in script.mentions if at[0] == "variable" and at[2] != place)
        for name in dict.fromkeys(names):
            yield Choice(name, Kind.Variable, "", about_variable(script, name, [], place))
        return
    name, *keys = owner[:-1].split(".")
    example = script.example(name, keys, place)
    inner = {"0": example[0]} if isinstance(example, list) and example else example
    for key, value in inner.items() if isinstance(inner, dict) else ():
        yield Choice(key, Kind.Field, json_text(value)[:80])
