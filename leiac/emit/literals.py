"""The text of literals and comments, as black would write it. Users' text stays text."""

import re
import unicodedata
from collections.abc import Sequence
from textwrap import dedent

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_MAYBE_ESCAPED = re.compile(r"[^ -\[\]-~]")
# Words that would make a comment an instruction to a formatter, a checker or Python itself.
_PRAGMA = re.compile(r"\b(?:(fmt|yapf|type|ruff|isort|mypy|pyright|flake8|coding)\s*[:=]|(no)qa)")


def _is_visible(character: str) -> bool:
    """Also if it is newer than this Python's Unicode, so that all versions write the same."""
    is_new = unicodedata.category(character) == "Cn" and ord(character) & 0xFFFE != 0xFFFE
    return is_new or character.isprintable()


def _escape(found: re.Match[str]) -> str:
    character = found[0]
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if _is_visible(character) else character.encode("unicode_escape").decode()


def _body(text: str, quote: str) -> str:
    if quote != '"""':
        return _MAYBE_ESCAPED.sub(_escape, text).replace(quote, f"\\{quote}")
    body = "\n".join(_MAYBE_ESCAPED.sub(_escape, line) for line in text.split("\n"))
    # An editor or a hook would strip a space at the end of a line.
    return re.sub(r'"(?=""|"?\Z)', r'\\"', body).replace(" \n", "\\x20\n")


def _quote(text: str, multiline: bool) -> str:
    if multiline and "\n" in text:
        return '"""'
    return "'" if text.count('"') > text.count("'") else '"'


def string_literal(text: str, multiline: bool = False) -> str:
    """If `multiline`, each line of the text is a line of the literal."""
    quote = _quote(text, multiline)
    return f"{quote}{_body(text, quote)}{quote}"


def docstring_literal(text: str) -> str:
    """Without the indentation of its later lines, which depends on where it stands."""
    first, _, rest = text.strip().partition("\n")
    text = f"{first}\n{dedent(rest)}\n" if rest else first
    padded = " " * text.startswith('"') + text + " " * text.endswith('"')
    return '"""' + _body(padded, '"""') + '"""'


def fstring_literal(
    texts: Sequence[str], holes: Sequence[str], multiline: bool = False
) -> str | None:
    """An f-string with the code of each hole between two texts, if Python 3.11 allows it."""
    joined = "".join(holes)
    if any(character in joined for character in "\\#'\n"):
        return None
    quote = _quote("".join(texts), multiline)
    if '"' in joined and quote == "'":
        quote = '"'
    bodies = [_body(text, quote).replace("{", "{{").replace("}", "}}") for text in texts]
    fields = ["{" + hole.replace('"', "'") + "}" for hole in holes]
    body = "".join(text + field for text, field in zip(bodies, [*fields, ""], strict=True))
    return f"f{quote}{body}{quote}"


def number_literal(value: float) -> str:
    """A number that is not negative."""
    if isinstance(value, int) and value.bit_length() > 10_000:  # Python limits decimal digits.
        return f"0x{value:X}"
    return repr(value).replace("inf", "1e999").replace("e+", "e")


def comment_text(text: str) -> str:
    printable = _MAYBE_ESCAPED.sub(lambda found: found[0] if _is_visible(found[0]) else " ", text)
    harmless = _PRAGMA.sub(lambda found: f"{found[1]} -" if found[1] else "no qa", printable)
    return f"# {harmless}".rstrip()
