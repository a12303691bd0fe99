"""The `hash` module."""

import hashlib
import hmac
from binascii import crc32 as _crc32
from collections.abc import Callable

from ..program.library import Library
from ..values.arguments import need_string
from ..values.results import Value
from ..values.text import to_bytes
from .checks import need_strings


def _digest(name: str) -> Callable[..., str]:
    function, start = f"hash.{name}", getattr(hashlib, name)

    def digest(s: Value = None, *_: Value) -> str:
        return str(start(to_bytes(need_string(s, function, 1)), usedforsecurity=False).hexdigest())

    return digest


def hmac_sha256(key: Value = None, s: Value = None, *_: Value) -> str:
    need_strings("hash.hmacSHA256", key, s)
    return hmac.digest(to_bytes(key), to_bytes(s), "sha256").hex()


def crc32(s: Value = None, *_: Value) -> int:
    return _crc32(to_bytes(need_string(s, "hash.crc32", 1)))


_DIGESTS = {name: _digest(name) for name in ("md5", "sha1", "sha256", "sha512")}
hash = Library("hash", _DIGESTS | {"hmacSHA256": hmac_sha256, "crc32": crc32})
