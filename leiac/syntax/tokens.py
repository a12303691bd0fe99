"""Leia's tokens, as parsimonious expressions that swallow the blanks and comments after them."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from parsimonious.expressions import Expression
from parsimonious.nodes import RegexNode

from ..limits import MAX_STATEMENT_TOKENS
from .problem import Problem

# A node of parsimonious's parse tree. A token's `match` leaves out the gap after it.
Parsed: TypeAlias = Any
Finder: TypeAlias = Callable[[str, int], re.Match[str] | None]

_RESERVED = "break chan const continue defer else elseif false for func go goto if in nil range"
RESERVED = frozenset([*_RESERVED.split(), "return", "true", "var"])

COMMENT = r"//[^\n]*+|/\*(?s:.*?)\*/"
QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
RAW = r"```(?s:.*?)```|(?!```)`[^`]*+`"
WORD = r"[A-Za-z_]\w*+"
GAP = rf"(?:[ \t\n]++|{COMMENT})*+"
NAME = rf"(?!(?:{'|'.join(sorted(RESERVED))})\b){WORD}"
_COLON = rf"{GAP}:(?!=)"
_LABEL = rf"{NAME}(?={_COLON}(?!{GAP}{NAME}{GAP}\())"
# What follows the brace of a tagged block that holds fields, not statements.
FIELDS_START = rf"[\[}}]|(?:{NAME}|{QUOTED}){_COLON}"
_CLOSER = r"[)\]}]|\Z"

_match_gap = re.compile(GAP).match


def skip_gap(text: str, position: int) -> int:
    """The place of the next token."""
    gap = _match_gap(text, position)
    return gap.end() if gap else position


class Mismatch(Exception):
    """The text at `position` cannot go on. The grammar never needs to back out of a construct."""

    def __init__(self, position: int, expected: str) -> None:
        self.position = position
        self.expected = expected


class Tally:
    """What the tokens note during one match. It is passed where parsimonious's memo table goes."""

    def __init__(self) -> None:
        self.commented_gaps: dict[int, int] = {}  # Their ends, by their starts.
        self.tokens = 0


class Token(Expression):  # type: ignore[misc]
    """One token. With `expected`, its absence is a syntax error and not a cue to try the next."""

    __slots__ = ("expected", "find")

    def __init__(self, name: str, find: Finder, expected: str | None = None) -> None:
        super().__init__(name)
        self.find = find
        self.expected = expected

    def match_core(self, text: str, pos: int, cache: Tally, error: object) -> Parsed:
        found = self.find(text, pos)
        if found is None:
            if self.expected:
                raise Mismatch(pos, self.expected)
            return None
        end = stop = found.end()
        cache.tokens += stop > pos
        if cache.tokens > MAX_STATEMENT_TOKENS:
            message = f"this top-level statement has more than {MAX_STATEMENT_TOKENS:,} tokens"
            raise Problem("too-long", message, pos, stop, "split it, or read its data from a file")
        if text[stop : stop + 1] in " \n\t/":
            end = skip_gap(text, stop)
            if "/" in text[stop:end]:
                cache.commented_gaps[stop] = end
        node = RegexNode(self, text, pos, end)
        node.match = found
        return node

    def _as_rhs(self) -> str:
        return str(self.name)


_match_query_start = re.compile(rf"q{GAP}\{{").match
_BRACES = re.compile(r"[{}]")
_EVERYTHING = re.compile(r"(?s).*")


def _find_query(text: str, position: int) -> re.Match[str] | None:
    """`q { raw text }`, up to the brace that balances the first."""
    start = _match_query_start(text, position)
    if start is None:
        return None
    depth = 1
    for brace in _BRACES.finditer(text, start.end()):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return _EVERYTHING.match(text, position, brace.end())
    raise Mismatch(len(text), "`}`")


_KEYWORDS = "if else elseif for range func return goto const chan as case default"

_PATTERNS = {
    **{word.upper(): rf"{word}\b" for word in _KEYWORDS.split()},
    "JUMP": r"(?:break|continue)\b",
    "LATER": r"(?:defer|go)\b",
    "IMPORT": rf"""import\b(?={GAP}["'`(A-Za-z_])""",
    "SELECT": rf"select(?={GAP}\{{)",
    "EVALUATE": rf"evaluate(?={GAP}(?:{QUOTED}){GAP}\{{)",
    "MAKE": rf"make(?={GAP}\({GAP}chan\b)",
    "NAME": NAME,
    "LABEL": _LABEL,
    "KEY": rf"{WORD}(?={_COLON})",
    "QUOTED_KEY": rf"(?:{QUOTED})(?={_COLON}(?!{WORD}\())",
    "CONSTANT": r"(?:nil|true|false)\b",
    "NUMBER": r"0[xXbBoO]\w*|\d[\d_]*(?:\.(?!\.)[\d_]*)?(?:[eE][+-]\d)?\w*",
    "STRING": f"{QUOTED}|{RAW}",
    "RAW": RAW,
    "SHELL": rf"\$(?={GAP}!?{GAP}`)",
    "TAGGING": rf"!(?={GAP}[`{{])|(?=[`{{])",
    "STRING_TAGGING": rf"!(?={GAP}`)|(?=`)",
    "DENSE": r"\[ *\d* *\] *(?:[if](?:32|64)|bool)(?= *\{)",
    "ELLIPSIS": r"\.\.\.",
    "PREFIX": r"-(?![-=])|!(?!=)|[#^]|<-",
    "BINARY": r"\|\|?|&[&^]?|[=!]=|<(?!-)[<=]?|>[>=]?|\.\.(?!\.)|\*\*|[%^]"
    r"|\+(?![+=])|-(?![-=])|\*(?!=)|/(?![=*])",
    "DECLARE": ":=",
    "ASSIGN": ":=|=(?!=)",
    "UPDATE": r"[-+*/]=|<-",
    "STEP": r"\+\+|--",
    "ARROW": "<-",
    "DOT": r"\.(?!\.)",
    "METHOD": rf":(?={GAP}{NAME}{GAP}\()",
    "TIGHT_METHOD": rf":(?={NAME}\()",
    "COMMA": ",",
    "SEMICOLON": ";",
    "SEPARATOR": "[,;]?",
    "PAREN": r"\(",
    "BRACKET": r"\[",
    "BRACE": r"\{",
    "FIELDS": rf"\{{(?={GAP}(?:{FIELDS_START}))",
    # The rest only look ahead.
    "AT_SUFFIX": r"(?=[.(\[:])",
    "AT_FUNCTION_NAME": rf"(?=func\b{GAP}{WORD})",
    "AT_VALUE": rf"(?!{_LABEL}|default{_COLON}|case[ \t]+(?:\w|<-)|func\b{GAP}{WORD})"
    rf"""(?={NAME}|(?:func|nil|true|false)\b|[\d"'`(\[{{#!^$-]|\.\.\.|<-)""",
    "MORE": rf"(?!{_CLOSER})",
    "MORE_IN_CASE": rf"(?!{_CLOSER}|(?:case|default)\b)",
}

# Tokens that must be there: the pattern, and its description.
_REQUIRED = {
    "A_NAME": (NAME, "a name"),
    "A_WORD": (WORD, "a field name"),
    "A_PATH": (f"{QUOTED}|{RAW}", "a module path in quotes"),
    "A_PARAMETER": (rf"{NAME}|(?=\.\.\.)", "a parameter name"),
    "A_KEY": (rf"{WORD}|{QUOTED}", "a field such as `name: value`"),
    "A_RAW": (RAW, "a raw string"),
    "A_COLON": (":(?!=)", "`:`"),
    "A_SEMICOLON": (";", "`;`"),
    "AN_ASSIGN": (":=|=(?!=)", "`=`"),
    "AN_ARROW": ("<-", "`<-`"),
    "A_PAREN": (r"\(", "`(`"),
    "A_BRACE": (r"\{", "`{`"),
    "END_ARGUMENT": (r",|(?=\))", "`,` or `)`"),
    "END_PAREN": (r"\)", "`)`"),
    "END_BRACKET": (r"\]", "`]`"),
    "END_BRACE": (r"\}", "`}`"),
    "END_SELECT": (r"\}", "`case`, `default` or `}`"),
    "NO_EXPRESSION": ("(?!)", "an expression"),
    # A name with another value after it, as in `while x` or `print "x"`, starts no statement.
    "AT_SIMPLE": (
        rf"""(?!{NAME}[ \t]+(?:[\w"'#]|!\w)|(?:while|switch|elif) *\([^()\n]*\) *\{{)""",
        "a statement",
    ),
}


def make_tokens() -> dict[str, Token]:
    tokens = [Token("QUERY", _find_query)]
    for name, pattern in _PATTERNS.items():
        tokens.append(Token(name, re.compile(pattern, re.ASCII).match))
    for name, (pattern, expected) in _REQUIRED.items():
        tokens.append(Token(name, re.compile(pattern, re.ASCII).match, expected))
    return {token.name: token for token in tokens}
