"""The `url` module. It splits as RFC 3986 does, and refuses what Go's parser refuses.

`urlsplit` and `urljoin` would give other results: they drop control characters, empty segments and
an empty query, and resolve nothing under a scheme that they do not know, such as `s3`.
"""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote_to_bytes, urlencode

from ..program.library import Library
from ..values.arguments import bad_argument, need_string, need_table
from ..values.results import Results, Value
from ..values.table import Table, entries_of
from ..values.text import from_bytes, plain_text, to_bytes
from .checks import need_strings
from .members import functions_in

_PARTS = re.compile(
    r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.DOTALL
)
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2}).{0,2}", re.DOTALL)
_BAD_IN_HOST = re.compile(r"[ \\^`{|}]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_SAFE_IN_USER = "$&+,;="
_SAFE_IN_PATH = _SAFE_IN_USER + "/:@"
_SAFE_IN_FRAGMENT = _SAFE_IN_PATH + "?!()*"
_SAFE_AS_WRITTEN = _SAFE_IN_FRAGMENT + "%'[]"


class _Malformed(Exception):
    pass


class _Reference(NamedTuple):
    """The five parts, still escaped. None is absent, which differs from empty."""

    scheme: str | None
    authority: str | None
    path: str
    query: str | None
    fragment: str | None

    def text(self) -> str:
        return (
            (f"{self.scheme.lower()}:" if self.scheme else "")
            + ("" if self.authority is None else f"//{self.authority}")
            + ("/" if self.authority and self.path[:1] not in ("", "/") else "")
            + self.path
            + ("" if self.query is None else f"?{self.query}")
            + (f"#{self.fragment}" if self.fragment else "")
        )


def _unescape(text: str) -> str:
    if bad := _BAD_ESCAPE.search(text):
        raise _Malformed(f'invalid URL escape "{bad[0]}"')
    return from_bytes(unquote_to_bytes(to_bytes(text)))


def _escape(text: str, safe: str) -> str:
    return quote(to_bytes(text), safe)


def _split(text: str) -> _Reference:
    return _Reference(*next(_PARTS.finditer(text)).groups())


def _host_and_port(address: str) -> tuple[str, str]:
    if address.startswith("["):
        host, bracket, port = address[1:].rpartition("]")
        if not bracket:
            raise _Malformed("missing ']' in host")
    else:
        host = address.rsplit(":", 1)[0]
        port = address[len(host) :]
    if not re.fullmatch("(:[0-9]*)?", port):
        raise _Malformed(f'invalid port "{port}" after host')
    if bad := _BAD_IN_HOST.search(host):
        raise _Malformed(f'invalid character "{bad[0]}" in host name')
    return _unescape(host), port[1:]


def _fields(text: str) -> Table:
    scheme, authority, path, query, fragment = _split(text)
    if _CONTROL.search(text.partition("#")[0]):
        raise _Malformed("net/url: invalid control character in URL")
    if text.startswith(":"):
        raise _Malformed("missing protocol scheme")
    if not scheme and ":" in path.partition("/")[0]:
        raise _Malformed("first path segment in URL cannot contain colon")
    credentials, has_user, address = (authority or "").rpartition("@")
    user, has_password, password = credentials.partition(":")
    host, port = _host_and_port(address)
    return Table(
        scheme=(scheme or "").lower(),
        host=host,
        port=port,
        path="" if scheme and not path.startswith("/") else _unescape(path),
        fragment=_unescape(fragment or ""),
        raw=text,
        user=_unescape(user) if has_user else None,
        password=_unescape(password) if has_password else None,
        query=_query(query or "", strict=False),
    )


def _parse(text: str) -> Table:
    try:
        return _fields(text)
    except _Malformed as error:
        raise _Malformed(f'parse "{text}": {error}') from None


def _query(text: str, strict: bool = True) -> Table:
    found: dict[str, str] = {}
    for pair in filter(None, text.split("&")):
        key, _, value = pair.replace("+", " ").partition("=")
        try:
            if ";" in pair:
                raise _Malformed("invalid semicolon separator in query")
            found.setdefault(_unescape(key), _unescape(value))
        except _Malformed:
            if strict:
                raise
    return Table(**found)


def encode(s: Value = None, *_: Value) -> str:
    return quote_plus(to_bytes(need_string(s, "url.encode", 1)))


def query_encode(t: Value = None, *_: Value) -> str:
    entries = entries_of(need_table(t, "url.queryEncode", 1))
    pairs = sorted((plain_text(key), plain_text(value)) for key, value in entries)
    return urlencode(pairs, errors="surrogateescape")


def build(t: Value = None, *_: Value) -> str:
    parts = need_table(t, "url.build", 1)

    def text(name: str, safe: str) -> str:
        value = parts[name]
        if value is not None and type(value) not in (str, int):
            raise bad_argument("url.build", 1, f"string expected in field '{name}'")
        return "" if value is None else _escape(str(value), safe)

    scheme, host, port = text("scheme", "+"), text("host", _SAFE_IN_USER + ":[]"), text("port", "")
    authority = f"[{host}]" if host.count(":") > 1 and host[0] != "[" else host
    if port:
        authority += f":{port}"
    if parts["user"] is not None:
        password = "" if parts["password"] is None else ":" + text("password", _SAFE_IN_USER)
        authority = f"{text('user', _SAFE_IN_USER)}{password}@{authority}"
    path = text("path", _SAFE_IN_PATH)
    query = query_encode(parts["query"]) if isinstance(parts["query"], Table) else ""
    fragment = text("fragment", _SAFE_IN_FRAGMENT)
    has_authority = authority or (scheme and path)
    return _Reference(
        scheme, authority if has_authority else None, path, query or None, fragment
    ).text()


def _without_dots(path: str) -> str:
    segments = path.removeprefix("/").split("/")
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if segments[-1] in (".", "..") else kept)


def _resolve(base_text: str, text: str) -> str:
    _parse(base_text)
    _parse(text)
    base = _split(base_text)
    scheme, authority, path, query, fragment = _split(text)
    if scheme and authority is None and not path.startswith("/"):  # As in "mailto:name".
        return text
    if not scheme and authority is None:
        authority = base.authority
        if not path:
            path, query = base.path, base.query if query is None else query
        elif not path.startswith("/"):
            path = base.path[: base.path.rfind("/") + 1] + path
    path = _escape(path and _without_dots(path), _SAFE_AS_WRITTEN)
    fragment = _escape(fragment or "", _SAFE_AS_WRITTEN)
    return _Reference(scheme or base.scheme, authority, path, query, fragment).text()


def join(base: Value = None, reference: Value = None, *_: Value) -> Results:
    need_strings("url.join", base, reference)
    try:
        return _resolve(base, reference)
    except _Malformed as error:
        return None, str(error)


def _reader(function: str, read: Callable[[str], Value]) -> Callable[..., Results]:
    """A function of one string, which gives nil and the reason if that is malformed."""

    def call(s: Value = None, *_: Value) -> Results:
        try:
            return read(need_string(s, function, 1))
        except _Malformed as error:
            return None, str(error)

    return call


decode = _reader("url.decode", lambda text: _unescape(text.replace("+", " ")))
query_decode = _reader("url.queryDecode", _query)
parse = _reader("url.parse", _parse)
get_host = _reader("url.getHost", lambda text: _parse(text)["host"])
get_path = _reader("url.getPath", lambda text: _parse(text)["path"])


def is_valid(s: Value = None, *_: Value) -> bool:
    parts = parse(need_string(s, "url.isValid", 1))
    return isinstance(parts, Table) and bool(parts["scheme"] and parts["host"])


url = Library("url", functions_in(globals()))
