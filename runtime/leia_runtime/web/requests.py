"""A request without its body, which is checked and encoded once however often it is sent."""

import re
from functools import cached_property

import httpx

_WORD = re.compile(rb"[!-~]+").fullmatch
_HEADER_NAME = re.compile(rb"[^:\s][^:\r\n]*").fullmatch
_HEADER_VALUE = re.compile(rb"[^\r\n]*").fullmatch


class Head:
    """The body that it is sent with gives the Content-Length. A body of None gives none."""

    def __init__(self, method: str, url: httpx.URL, headers: httpx.Headers) -> None:
        self.method, self.url, self.origin = method, url, (url.scheme, url.netloc)
        self._fields = [field for field in headers.raw if field[0].lower() != b"content-length"]

    def encoded(self, body: bytes | None) -> bytes:
        if body is None:
            return self._lines + b"\r\n"
        return b"%bContent-Length: %d\r\n\r\n%b" % (self._lines, len(body), body)

    def for_httpx(self, body: bytes | None) -> httpx.Request:
        length = [] if body is None else [(b"Content-Length", b"%d" % len(body))]
        stream = httpx.ByteStream(body or b"")
        return httpx.Request(self.method, self.url, headers=self._fields + length, stream=stream)

    @cached_property
    def _lines(self) -> bytes:
        """Raises ValueError for a part that could pass for another header, or another request."""
        start = self.method.encode(), self.url.raw_path
        names, values = zip(*self._fields, strict=True)
        if not all(map(_WORD, start)):
            raise ValueError("Invalid method or path: it holds a space or a control character")
        if not all(map(_HEADER_NAME, names)):
            raise ValueError("Invalid header name")
        if not all(map(_HEADER_VALUE, values)):
            raise ValueError("Invalid header value: it holds a line end")
        return b"\r\n".join([b"%b %b HTTP/1.1" % start, *map(b": ".join, self._fields), b""])
