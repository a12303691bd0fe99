"""The `string` module. An ASCII string is its own bytes, so only others are ever encoded."""

from typing import TypeGuard

from ..program.library import Library
from ..values.arguments import bad_argument, need_integer, need_string, need_table
from ..values.encoding import byte_length, bytes_of, first_invalid
from ..values.results import Results, Value
from ..values.table import Table, items_of, list_of
from ..values.text import INFINITY, from_bytes, mend, plain_text, to_bytes
from .characters import WHITE_SPACE, explode, span, to_lower, to_upper
from .checks import check_string_size, need_strings, optional_integer, optional_string
from .members import functions_in


def len_(s: Value = None, *_: Value) -> int:
    if type(s) is str and s.isascii():
        return len(s)
    return byte_length(need_string(s, "string.len", 1))


def sub(s: Value = None, i: Value = None, j: Value = None, *_: Value) -> str:
    if type(s) is str and type(i) is int and i > 0 and s.isascii():
        if type(j) is int and j >= 0:
            return s[i - 1 : j]
        if j is None:
            return s[i - 1 :]
    text = need_string(s, "string.sub", 1)
    first, last = need_integer(i, "string.sub", 2), optional_integer(j, -1, "string.sub", 3)
    if text.isascii():
        return text[span(len(text), first, last)]
    data = bytes_of(text)
    return from_bytes(data[span(len(data), first, last)])


def byte(s: Value = None, i: Value = 1, j: Value = None, *_: Value) -> Results:
    if j is None and type(s) is str and type(i) is int and 0 < i <= len(s):
        return ord(s[i - 1]) if s.isascii() else bytes_of(s)[i - 1]
    data = bytes_of(need_string(s, "string.byte", 1))
    first = optional_integer(i, 1, "string.byte", 2)
    codes = data[span(len(data), first, optional_integer(j, first, "string.byte", 3))]
    return codes[0] if len(codes) == 1 else tuple(codes) or None


def char(*codes: Value) -> str:
    if len(codes) == 1 and type(codes[0]) is int and 0 <= codes[0] < 128:
        return chr(codes[0])
    data = bytearray()
    for position, code in enumerate(codes, 1):
        number = need_integer(code, "string.char", position)
        if not 0 <= number < 256:
            raise bad_argument("string.char", position, "value out of range")
        data.append(number)
    return from_bytes(bytes(data))


def upper(s: Value = None, *_: Value) -> str:
    if type(s) is str and s.isascii():
        return s.upper()
    return to_upper(need_string(s, "string.upper", 1))


def lower(s: Value = None, *_: Value) -> str:
    if type(s) is str and s.isascii():
        return s.lower()
    return to_lower(need_string(s, "string.lower", 1))


def title(s: Value = None, *_: Value) -> str:
    text = need_string(s, "string.title", 1)
    pairs = zip(" " + text, text, to_upper(text), strict=False)
    return "".join([capital if before in WHITE_SPACE else own for before, own, capital in pairs])


def reverse(s: Value = None, *_: Value) -> str:
    return mend(need_string(s, "string.reverse", 1)[::-1])


def _repeated(function: str, s: Value, n: Value, separator: str) -> str:
    text, times = need_string(s, function, 1), need_integer(n, function, 2)
    unit = text + separator
    if times <= 0 or not unit:
        return ""
    check_string_size(byte_length(unit) * times, function)
    return mend(unit * (times - 1) + text if separator else text * times)


def rep(s: Value = None, n: Value = None, separator: Value = None, *_: Value) -> str:
    if (
        type(s) is str
        and type(n) is int
        and separator is None
        and n < 1024 > len(s)
        and s.isascii()
    ):
        return s * n
    return _repeated("string.rep", s, n, optional_string(separator, "", "string.rep", 3))


def repeat(s: Value = None, n: Value = None, *_: Value) -> str:
    return _repeated("string.repeat", s, n, "")


def split(s: Value = None, separator: Value = None, *_: Value) -> Table:
    if type(s) is not str or type(separator) is not str:
        need_strings("string.split", s, separator)
    if not separator:
        return list_of(explode(s))
    if first_invalid(separator) is None:
        return list_of(s.split(separator))
    return list_of(map(from_bytes, to_bytes(s).split(to_bytes(separator))))


def join(parts: Value = None, separator: Value = None, *_: Value) -> str:
    items = items_of(need_table(parts, "string.join", 1))
    glue = need_string(separator, "string.join", 2)
    try:
        return mend(glue.join(items))
    except TypeError:
        return mend(glue.join(map(plain_text, items)))


def trim(s: Value = None, cutset: Value = None, *_: Value) -> str:
    if type(s) is str and cutset is None:
        return s.strip(WHITE_SPACE)
    return need_string(s, "string.trim", 1).strip(need_string(cutset, "string.trim", 2))


def trim_left(s: Value = None, cutset: Value = None, *_: Value) -> str:
    text = need_string(s, "string.trimLeft", 1)
    return text.lstrip(optional_string(cutset, WHITE_SPACE, "string.trimLeft", 2))


def trim_right(s: Value = None, cutset: Value = None, *_: Value) -> str:
    text = need_string(s, "string.trimRight", 1)
    return text.rstrip(optional_string(cutset, WHITE_SPACE, "string.trimRight", 2))


def _as_bytes(function: str, s: Value, part: Value) -> tuple[bytes, bytes]:
    """For a part that is not ASCII, and so may be a piece of a character."""
    return bytes_of(need_string(s, function, 1)), to_bytes(need_string(part, function, 2))


def has_prefix(s: Value = None, part: Value = None, *_: Value) -> bool:
    if type(s) is str and type(part) is str and part.isascii():
        return s.startswith(part)
    return bytes.startswith(*_as_bytes("string.hasPrefix", s, part))


def has_suffix(s: Value = None, part: Value = None, *_: Value) -> bool:
    if type(s) is str and type(part) is str and part.isascii():
        return s.endswith(part)
    return bytes.endswith(*_as_bytes("string.hasSuffix", s, part))


def contains(s: Value = None, part: Value = None, *_: Value) -> bool:
    if type(s) is str and type(part) is str and part.isascii():
        return part in s
    return bytes.find(*_as_bytes("string.contains", s, part)) >= 0


def count(s: Value = None, part: Value = None, *_: Value) -> int:
    if type(s) is str and type(part) is str and part.isascii():
        return s.count(part)
    return bytes.count(*_as_bytes("string.count", s, part))


def replace_all(s: Value = None, old: Value = None, new: Value = None, *_: Value) -> str:
    if type(s) is not str or type(old) is not str or type(new) is not str:
        need_strings("string.replaceAll", s, old, new)
    if len(s) * len(new) > 1 << 24:
        check_string_size(s.count(old) * len(new), "string.replaceAll")
    if old.isascii():
        return mend(s.replace(old, new))
    return from_bytes(to_bytes(s).replace(to_bytes(old), to_bytes(new)))


def _padding(function: str, s: Value, n: Value, pad: Value) -> tuple[bytes, bytes, int]:
    """The text, enough whole pads to reach the width, and the width."""
    data = to_bytes(need_string(s, function, 1))
    width = max(need_integer(n, function, 2), 0)
    unit = to_bytes(optional_string(pad, " ", function, 3) or " ")
    check_string_size(width, function)
    return data, unit * -((len(data) - width) // len(unit)), width


def _pads_plainly(s: Value, n: Value, pad: Value) -> TypeGuard[str]:
    """Whether spaces pad ASCII to a width so small that it needs no check against the limit."""
    return pad is None and type(s) is str and type(n) is int and 0 < n < 1024 and s.isascii()


def pad_left(s: Value = None, n: Value = None, pad: Value = None, *_: Value) -> str:
    if _pads_plainly(s, n, pad):
        return s.rjust(n)[-n:]
    data, pads, width = _padding("string.padLeft", s, n, pad)
    return from_bytes((pads + data)[-width:]) if width else ""


def pad_right(s: Value = None, n: Value = None, pad: Value = None, *_: Value) -> str:
    if _pads_plainly(s, n, pad):
        return s.ljust(n)[:n]
    data, pads, width = _padding("string.padRight", s, n, pad)
    return from_bytes((data + pads)[:width])


def is_numeric(s: Value = None, *_: Value) -> bool:
    text = need_string(s, "string.isNumeric", 1).strip(WHITE_SPACE)
    if "_" in text or not (text.isascii() and text.isprintable()):
        return False
    try:
        return abs(float(text)) != INFINITY or text[-1].isalpha()
    except ValueError:
        return False


_LAZY = {
    "format": "lib.formatting:format_text",
    **{name: f"lib.patterns.search:{name}" for name in ("find", "match", "gmatch", "gsub")},
}
string = Library("string", functions_in(globals()), _LAZY)
