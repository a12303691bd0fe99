"""Says what is wrong with JSON text in Go's words, which recordings hold.

Python's decoder is no help here: it points at a token where Go names a character, and its
messages change between versions.
"""

import re

from .convert import MAX_DATA_DEPTH

TRAILING_DATA = "invalid JSON: trailing data"

# A token, or as much of one as is sound. If it breaks off, a named group says where.
_TOKEN = re.compile(
    r"""[ \t\r\n]*+(?P<token>
        "(?:[^"\\\x00-\x1f]++ | \\["\\/bfnrt] | \\u[0-9a-fA-F]{4})*+
            (?:" | (?P<hex>\\u[0-9a-fA-F]*) | (?P<escape>\\) | (?P<string>))
      | -?(?:0|[1-9][0-9]*+)
            (?:(?P<point>\.(?![0-9])) | (?:\.[0-9]++)?(?:[eE][-+]?+(?:[0-9]++ | (?P<power>)))?)
      | (?P<sign>-) | true | false | null | (?P<word>t(?:ru?)? | f(?:a(?:ls?)?)? | n(?:ul?)?)
      | .?)""",
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED = {
    "hex": "in \\u hexadecimal character escape",
    "escape": "in string escape code",
    "string": "in string literal",
    "point": "after decimal point in numeric literal",
    "power": "in exponent of numeric literal",
    "sign": "in numeric literal",
}
_WORDS = {"t": "true", "f": "false", "n": "null"}
# For each state of the reader: how a token may start, and what Go says of any other.
_STATES = {
    "value": ('[{"-0123456789tfn', "looking for beginning of value"),
    "key": ('"', "looking for beginning of object key string"),
    "colon": (":", "after object key"),
    "[": (",]", "after array element"),
    "{": (",}", "after object key:value pair"),
}


def syntax_fault(text: str) -> str | None:
    """The first fault, or None if there is none up to the limit of nesting."""
    state, previous, documents = "value", "", 0
    brackets: list[str] = []
    for found in _TOKEN.finditer(text):
        token = found["token"]
        if not token and not brackets:
            return None if documents else "EOF"
        allowed, context = _STATES[state]
        if not token or (token[0] not in allowed and previous + token not in ("[]", "{}")):
            return _fault(text, found.start("token"), context)
        if found["word"]:
            word = _WORDS[token[0]]
            return _fault(text, found.end(), f"in literal {word} (expecting '{word[len(token)]}')")
        for part, context in _UNFINISHED.items():
            if found[part] is not None:
                return _fault(text, found.end(), context)
        if token in ("[", "{"):
            brackets.append(token)
            if len(brackets) > MAX_DATA_DEPTH:
                break
        elif token in ("]", "}"):
            brackets.pop()
        if not brackets and (documents := documents + 1) > 1:
            return TRAILING_DATA
        state, previous = _next_state(state, token, brackets), token
    return None


def _next_state(state: str, token: str, brackets: list[str]) -> str:
    if not brackets or token == ":":
        return "value"
    if token in ("[", "{", ","):
        return "key" if brackets[-1] == "{" else "value"
    return "colon" if state == "key" and token != "}" else brackets[-1]


def _fault(text: str, at: int, context: str) -> str:
    if at >= len(text):
        return "unexpected EOF"
    shown = "'\\''" if text[at] == "'" else repr(text[at])
    return f"invalid character {shown} {context}"
