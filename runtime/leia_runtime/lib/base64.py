"""The `base64` module."""

import re
from base64 import b64decode, b64encode, urlsafe_b64decode, urlsafe_b64encode

from ..program.library import Library
from ..values.arguments import need_string
from ..values.results import Results, Value
from ..values.text import from_bytes, to_bytes

_STANDARD = re.compile(rb"[A-Za-z0-9+/\r\n]*")
_URL_SAFE = re.compile(rb"[A-Za-z0-9_\r\n-]*")
_BREAKS = b"\r\n"


def encode(s: Value = None, *_: Value) -> str:
    return b64encode(to_bytes(need_string(s, "base64.encode", 1))).decode()


def url_encode(s: Value = None, *_: Value) -> str:
    return urlsafe_b64encode(to_bytes(need_string(s, "base64.urlEncode", 1))).decode().rstrip("=")


def _digits(data: bytes, alphabet: re.Pattern[bytes]) -> tuple[int, int]:
    """Where the digits end, and how many of them are left over from the last group of four."""
    digits = next(alphabet.finditer(data))[0]
    return len(digits), len(digits.translate(None, _BREAKS)) % 4


def _padding_fault(data: bytes, end: int, spare: int) -> int | None:
    if end == len(data):
        return end - spare if spare else None
    if spare < 2 or data[end] != ord("="):
        return end
    rest = data[end + 1 :].lstrip(_BREAKS)
    if spare == 2:
        if not rest.startswith(b"="):
            return len(data) - len(rest) - bool(rest)
        rest = rest[1:].lstrip(_BREAKS)
    return len(data) - len(rest) if rest else None


def _illegal(offset: int) -> tuple[None, str]:
    return None, f"illegal base64 data at input byte {offset}"


def decode(s: Value = None, *_: Value) -> Results:
    data = to_bytes(need_string(s, "base64.decode", 1))
    fault = _padding_fault(data, *_digits(data, _STANDARD))
    return from_bytes(b64decode(data)) if fault is None else _illegal(fault)


def url_decode(s: Value = None, *_: Value) -> Results:
    data = to_bytes(need_string(s, "base64.urlDecode", 1))
    end, spare = _digits(data, _URL_SAFE)
    if end < len(data):
        return _illegal(end)
    return _illegal(end - 1) if spare == 1 else from_bytes(urlsafe_b64decode(data + b"=="))


base64 = Library(
    "base64", {"encode": encode, "decode": decode, "urlEncode": url_encode, "urlDecode": url_decode}
)
