"""lmai's grammar, which reads one directive, and what to say when it cannot."""

import re
from functools import cache
from typing import Any

from parsimonious.grammar import Grammar

from leia_runtime.tooling import KEYS, NAME

from ..diagnostics import Diagnostic, nearest
from ..source import SourceFile
from .matching import quickened

FORMS = {
    "MODEL": "MODEL <provider>[:<model>]",
    "TEMPERATURE": "TEMPERATURE <number>",
    "MAXTOKENS": "MAXTOKENS <integer>",
    "SYSTEM": 'SYSTEM "…"` or `SYSTEM do … end',
    "PROMPT": 'PROMPT <name> = "…"` or `PROMPT <name> do … end',
    "SHAPE": "SHAPE <name> = <json>` or `SHAPE <name> do … end",
    "SET": "SET <name> = <value>",
    "ASK": 'ASK <prompt or "…"> -> <variable> [AS <shape>]',
    "WHEN": "WHEN <path> [<comparison> <value>] THEN <ASK, PRINT, USAGE or RETURN>",
    "PRINT": 'PRINT <path or "…">',
    "USAGE": "USAGE",
    "RETURN": 'RETURN <path, "…" or JSON>',
}

_RULES = r"""
line        = blanks (declaration / guarded) comment line_end
declaration = model / temperature / maxtokens / system / prompt / shape / set
guarded     = guard* (ask / print / usage / return)

model       = MODEL word
temperature = TEMPERATURE number
maxtokens   = MAXTOKENS number
system      = SYSTEM (string / block)
prompt      = PROMPT name ((equals string) / block)
shape       = SHAPE name ((equals rest) / block)
set         = SET name equals rest
block       = DO comment body

guard       = WHEN path (comparison operand)? THEN
ask         = ASK (string / name) arrow name (AS name)?
print       = PRINT (string / path)?
usage       = USAGE blanks
return      = RETURN rest?
"""

STRING = r'"(?:[^"\\\n]|\\.)*+"'
BLOCK_END = r"\n[ \t]*(?i:end)[ \t]*(?=\n|\Z)"
_BLANKS = r"[^\S\n]*+"
_NOT_THEN = r"[^\S\n]++(?!(?i:THEN)\b)"

# Each token takes the blanks after it. A quote that is never closed is an ordinary character.
_TOKENS = {
    **{word: rf"(?i:{word})\b" for word in [*FORMS, "THEN", "AS", "DO"]},
    "blanks": "",
    "comment": r"(?:#.*)?",
    "line_end": r"(?=\n|\Z)",
    "equals": "=",
    "arrow": "->",
    "comparison": r"(?:!=|<=|>=|=|<|>)(?![=<>])",
    "name": NAME,
    "path": NAME + KEYS,
    "word": rf'{STRING}|[^\s#"]+',
    "number": r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "string": STRING,
    "rest": rf'(?=[^#\n])(?:{STRING}|[^#"\n])*+(?:"[^#\n]*)?',
    "operand": rf'(?!(?i:THEN)\b)(?:{STRING}|[^\s#"]|{_NOT_THEN})++',
    "body": rf"(?=\n)(?s:.*?){BLOCK_END}",
}


@cache
def grammar() -> Grammar:
    tokens = (f"{name} = ~{f'(?:{pattern}){_BLANKS}'!r}" for name, pattern in _TOKENS.items())
    return Grammar(_RULES + "\n".join(tokens))


@cache
def _quick_line() -> Any:
    return quickened(grammar())["line"]


def match_line(text: str, start: int) -> Any:
    """The parse tree of a directive. Only the slower grammar can raise ParseError at its fault."""
    return _quick_line().match_core(text, start, None, None) or grammar()["line"].match(text, start)


def syntax_error(source: SourceFile, start: int, position: int) -> Diagnostic:
    """Why the directive at `start` could not be read past `position`."""
    line = source.lines[source.line_of(start) - 1].strip()
    before = source.text[start:position]
    after = source.text[position : start + len(line)]
    found = "" if after.startswith("#") else "".join(after.split(maxsplit=1)[:1])
    words = re.findall(r"(?i)(?:^|\bthen\s+)(\w+)", re.sub(STRING, "", before))
    directive = next((word.upper() for word in reversed(words) if word.upper() in FORMS), None)

    def say(code: str, message: str, hint: str | None) -> Diagnostic:
        return Diagnostic(code, message, source, position, position + len(found), hint)

    if found[:1] in ("“", "”", "‘", "’", "„", "'"):
        return say("wrong-quote", f"{found[0]} does not start a string", 'use straight quotes: "…"')
    if found.startswith('"') and not re.match(STRING, after):
        hint = "end it on this line, with \\n for a new line, or use `PROMPT <name> do … end`"
        return say("unclosed-string", "this string is never closed", hint)
    if directive is None:
        hint = f"a line starts with {', '.join(FORMS)}"
        if found.lower() == "end":
            hint = "a body ends at the first line that holds only `end`, in any letter case"
        fault = say("unknown-directive", f"`{found[:40]}` is not a directive", hint)
        return fault.suggesting(found, nearest(found.upper(), FORMS))
    if not after and opens_block(line) and directive in ("SYSTEM", "PROMPT", "SHAPE"):
        return say("unclosed-block", "this `do` has no `end`", "put `end` alone on a line")
    hint = f"write `{FORMS[directive]}`"
    if directive == "WHEN" and re.match(r"[=!<>]{2}", found):
        hint = "the comparisons are = != < <= > >="
    if not found:
        return say("syntax", f"this {directive} ends too soon", hint)
    return say("syntax", f"unexpected `{found[:40]}` in {directive}", hint)


def opens_block(line: str) -> bool:
    return line.partition("#")[0].lower().split()[-1:] == ["do"]
