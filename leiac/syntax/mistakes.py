"""The messages for syntax errors, and where parsing resumes after one."""

import re
from collections.abc import Iterator

from ..limits import MAX_NESTING
from . import tree
from .problem import Problem
from .tokens import COMMENT, QUOTED, RAW, RESERVED, WORD, Mismatch

_LEXEME = re.compile(
    rf"(?P<comment>{COMMENT})|(?P<string>{QUOTED}|{RAW})|(?P<word>{WORD})|\d\w*"
    r"""|(?P<endless>/\*|`)(?s:.*)|(?P<unclosed>["']).*"""
    r"|\.\.=|\.\.\.?|[=!]==|\*\*=|<<=|>>=|\|\|=?|&&=?|[-+*/%&|^~:=!<>]=|\+\+|--|<-|[-=]>|<>|\S",
    re.ASCII,
)
_ASSIGNED = re.compile(r" *:?=(?!=)")
_STATEMENT_START = re.compile(r"\w+ *(?::=|\()|(?:func|if|for|return)\b")
_NAMED_BLOCK = re.compile(r"(agent|tool) +(\w+) *[({]")
_ENDS_IN_HOLE = re.compile(r'".*\$\{[^{}]*"')
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SMART_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u00b4"

# What other languages have, and how Leia says it.
_FOREIGN = {
    "while": "write `for condition { ... }`",
    "switch match": "write `if ... { } else if ... { }`",
    "elif elsif": "write `else if`",
    "function def fn": "write `func name(a, b) { ... }`",
    "let local var": "declare a variable with `name := value`",
    "try catch except": "write `ok, err := pcall(func() { ... })`",
    "throw raise": "write `error(value)`",
    "then do end": "a body goes between `{` and `}`",
    "and": "write `&&`",
    "or": "write `||`",
    "not": "write `!`",
    "in": "write `for key, value := range table`",
    "~= <> !==": "write `!=`",
    "===": "write `==`",
    "~": "`^` is both exclusive or and bitwise not",
    "?": "write `condition && a || b`, or use `if`",
    "=> ->": "write `func(a) { return ... }`",
}
_FOREIGN_HINTS = {word: hint for words, hint in _FOREIGN.items() for word in words.split()}
# Those that one word of Leia replaces.
_RESPELT = {
    **{"while": "for", "and": "&&", "or": "||", "===": "=="},
    **dict.fromkeys(["elif", "elsif"], "else if"),
    **dict.fromkeys(["function", "def", "fn"], "func"),
    **dict.fromkeys(["~=", "<>", "!=="], "!="),
}
_MISSING_UPDATES = ("%=", "..=", "**=", "&=", "|=", "^=", "<<=", ">>=", "||=", "&&=")
_KEY_AS_INDEX = "a `[key]` after a value is an index: put a comma between them"
_NO_COMMENT = "a comment starts with `//`"

# Hints by what was expected and what was found. None stands for anything.
_HINTS = {
    ("`{`", "="): "to compare, write `==`",
    ("`{`", ":="): "declare the variable on the line before",
    ("`(`", "."): "write `t.name = func(...) { ... }`",
    ("`]`", ","): "`[` after a value is an index, and in `{ }` a key; a comma may be missing",
    ("`,` or `)`", "..."): "pass a list's items with `unpack(list)`",
    ("`,` or `)`", "="): "arguments have no names or defaults: pass a table such as {name: 1}",
    ("`,` or `)`", None): "put a comma between arguments, and `)` after the last",
    ("an expression", "="): "a field is written `name: value`, and a comparison `==`",
    ("an expression", ":"): _KEY_AS_INDEX,
    ("a field such as `name: value`", ":"): _KEY_AS_INDEX,
    ("an expression", "."): "a number needs a digit before its point, as in 0.5",
    ("an expression", "--"): f"write `-(-x)` to negate twice; {_NO_COMMENT}",
    ("an expression", "++"): "`x++` is a statement, and has no value",
    ("an expression", ";"): "if this is a `for`, it needs all three clauses or only a condition",
    ("an expression", "else"): "`else` must follow the `}` of an `if`",
    ("an expression", "range"): "write `for key, value := range table`",
    ("an expression", "$"): "`${}` works only inside a string",
    ("a statement", None): "a call needs parentheses, and a declaration is `name := value`",
}


def _lexemes(text: str, start: int) -> Iterator[re.Match[str]]:
    return (found for found in _LEXEME.finditer(text, start) if found.lastgroup != "comment")


def _starts_line(text: str, place: int) -> bool:
    return not text[text.rfind("\n", 0, place) + 1 : place].strip()


def reserved_word(word: str, start: int, hint: str) -> Problem:
    return Problem("reserved-word", f"`{word}` is a reserved word", start, start + len(word), hint)


def too_deep(place: int) -> Problem:
    message = f"this is nested more than {MAX_NESTING} deep"
    return Problem("too-deep", message, place, place + 1, "move inner parts into named functions")


def _foreign(word: str, start: int) -> Problem | None:
    hint = _FOREIGN_HINTS.get(word)
    if word in _MISSING_UPDATES:
        hint = f"write `x = x {word[:-1]} y`"
    if hint is None:
        return None
    end = start + len(word)
    return Problem("not-leia", f"Leia has no `{word}`", start, end, hint, _RESPELT.get(word))


def unused_value(text: str, first: tree.Expression, end: int) -> Problem:
    """An expression where a statement should be."""
    following = next(_lexemes(text, end), None)
    if text[first.start] != "#" and following and (problem := _bad_lexeme(following)):
        return problem
    hint = "a statement is a call, an assignment with `=`, or a declaration with `:=`"
    match first:
        case tree.Name(name) if foreign := _foreign(name, first.start):
            return foreign
        case tree.Binary("=="):
            hint = "to assign, write `=`"
        case tree.TableLiteral(is_list=False):
            hint = "`{` here starts a table; there are no bare blocks"
    hint = _NO_COMMENT if text[first.start] == "#" else hint
    return Problem("unused-value", "this value is not used", first.start, end, hint)


def _bad_lexeme(found: re.Match[str]) -> Problem | None:
    start, opening = found.start(), found[0][0]
    if found.lastgroup == "endless" and opening == "/":
        message = "this comment is never closed"
        return Problem("unclosed-comment", message, start, start + 2, "end it with `*/`")
    if found.lastgroup in ("endless", "unclosed"):
        hint = "close it on this line, or use backticks for text of several lines"
        hint = "end it with as many backticks as it starts with" if opening == "`" else hint
        return Problem("unclosed-string", "this string is never closed", start, start + 1, hint)
    if opening in _SMART_QUOTES:
        hint = "replace it with a straight quote, \" or '"
        message = f"{opening} is a typographic quote"
        straight = "'" if opening in "\u2018\u2019\u201a\u00b4" else '"'
        return Problem("smart-quote", message, start, start + 1, hint, straight)
    if opening in "@\\" or not (opening.isascii() and opening.isprintable()):
        shown = f"`{opening}`" if opening.isprintable() else f"U+{ord(opening):04X}"
        hint = "it can stand only in a string or a comment; names use A to Z, digits and `_`"
        return Problem("bad-character", f"unexpected character {shown}", start, start + 1, hint)
    return None


def _indent(text: str, place: int) -> int:
    line = text[text.rfind("\n", 0, place) + 1 : place + 1]
    return len(line) - len(line.lstrip())


def _unclosed_bracket(text: str, passed: list[re.Match[str]]) -> Problem | None:
    """The open bracket, or one whose closer is indented as if it were meant for another."""
    opened: list[int] = []
    suspect = None
    for before, found in zip([None, *passed], passed, strict=False):
        if found[0] in _CLOSERS:
            opened.append(found.start())
        elif found[0] in _CLOSERS.values() and opened:
            opener = opened.pop()
            on_new_line = before and "\n" in text[before.end() : found.start()]
            if not suspect and on_new_line and _indent(text, found.start()) < _indent(text, opener):
                suspect = opener
    if not opened:
        return None
    place = suspect or opened[-1]
    message, hint = f"this `{text[place]}` is never closed", f"add a `{_CLOSERS[text[place]]}`"
    return Problem("unclosed-bracket", message, place, place + 1, hint)


def explain(text: str, start: int, mismatch: Mismatch) -> Problem:
    """The error for a statement that starts at `start` and could not be read."""
    place, expected = mismatch.position, mismatch.expected
    passed = []
    for found in _lexemes(text, start):
        if found.end() > place:
            break
        passed.append(found)
    else:
        last = passed[-1].span() if passed else (start, start)
        ending = Problem("unexpected-end", f"expected {expected} after this", *last, None)
        return _unclosed_bracket(text, passed) or ending
    word, place = found[0], found.start()
    if word in RESERVED and ("name" in expected or _ASSIGNED.match(text, found.end())):
        return reserved_word(word, place, "choose another name")
    if problem := _bad_lexeme(found) or _foreign(word, place):
        return problem
    on_new_line = _starts_line(text, place)
    if passed and not on_new_line and (problem := _foreign(passed[-1][0], passed[-1].start())):
        return problem
    is_closer = word in _CLOSERS.values()
    wants_closer = expected[-2] in _CLOSERS.values()
    if is_closer and not passed:
        message = f"this `{word}` closes nothing"
        return Problem("stray-bracket", message, place, place + 1, "remove it", "")
    left_open = is_closer or (on_new_line and _STATEMENT_START.match(text, place))
    if wants_closer and left_open and (problem := _unclosed_bracket(text, passed)):
        return problem
    shown = "a string" if found.lastgroup == "string" else f"`{word[:30]}`"
    hint = _HINTS.get((expected, word)) or _HINTS.get((expected, None))
    if passed and _ENDS_IN_HOLE.fullmatch(passed[-1][0]):
        hint = "a `\"` inside `${}` ends the string: use single quotes there, as in `${a || 'b'}`"
    if named := _NAMED_BLOCK.match(text, place):
        hint = f'write `{named[2]} := {word} {{ name: "{named[2]}" ... }}`'
    message = f"expected {expected}, but found {shown}"
    replacement = "==" if (expected, word) == ("`{`", "=") else None
    return Problem("unexpected-token", message, place, found.end(), hint, replacement)


def next_statement(text: str, start: int, failure: int) -> int:
    """Where the next top-level statement seems to start, after the one at `start` has failed."""
    for found in _lexemes(text, start):
        place = found.start()
        at_margin = place > failure and text[place - 1] == "\n" and found.lastgroup == "word"
        if at_margin and found[0] not in ("else", "elseif", "case", "default", "end"):
            return place
    return len(text)
