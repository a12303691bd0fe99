"""`http.client` takes some broken replies for whole ones. These classes refuse them."""

from collections.abc import Iterator
from email.errors import MissingHeaderBodySeparatorDefect
from functools import partial
from http.client import HTTPException, HTTPResponse
from io import BufferedReader, RawIOBase
from socket import socket
from typing import Any, Self

import httpx

from .turnstile import pass_turnstile

# Each read of a socket hands the GIL to another thread, so a reply should take few.
_BUFFER_BYTES = 2**16


class _Incoming(RawIOBase):
    """What a socket receives. Only a body of no stated length `may_end` when the socket does."""

    def __init__(self, opened: socket) -> None:
        self.opened, self.received, self.may_end = opened, 0, False

    def readinto(self, buffer: Any) -> int:
        count = self.opened.recv_into(buffer)
        pass_turnstile()
        if not (count or self.may_end):
            raise HTTPException("the reply is missing or cut short")
        self.received += count
        return count

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.received


class Reader(BufferedReader):
    """One buffer for all the replies on a connection. To `http.client` it is the socket."""

    raw: _Incoming

    def __init__(self, opened: socket) -> None:
        super().__init__(_Incoming(opened), _BUFFER_BYTES)

    def has_surplus(self) -> bool:
        """Whether more came than the last reply, which must not pass for the next one."""
        return self.tell() < self.raw.received

    def makefile(self, mode: str) -> Self:
        return self

    def close(self) -> None:
        """Each reply closes its file as it ends."""


class StrictResponse(HTTPResponse, httpx.SyncByteStream):
    """A reply whose head has been read. Iterating gives its body, in the pieces that come."""

    def __init__(self, reader: Reader, method: str) -> None:
        super().__init__(reader, method=method)  # type: ignore[arg-type]
        self._incoming, self.will_close = reader.raw, True
        self.begin()
        while self.status < 200:  # Of the interim replies, http.client skips only 100.
            self.headers = None  # type: ignore[assignment]
            self.begin()
        is_unbounded = self._incoming.may_end = self.length is None and not self.chunked
        bad_length = is_unbounded and "content-length" in self.headers
        if bad_length or MissingHeaderBodySeparatorDefect in map(type, self.headers.defects):
            raise HTTPException("the reply has a malformed header")

    def __iter__(self) -> Iterator[bytes]:
        return iter(partial(self.read1, _BUFFER_BYTES), b"")

    def close(self) -> None:
        if self.will_close:
            self._incoming.opened.close()

    def response(self) -> httpx.Response:
        return httpx.Response(
            self.status,
            headers=[(name.encode(), _unfolded(value)) for name, value in self.headers.raw_items()],
            stream=self,
            extensions={"reason_phrase": self.reason.encode("latin-1")},
        )


def _unfolded(value: str) -> bytes:
    lines = value.encode("latin-1").splitlines()
    return lines[0].strip() if len(lines) == 1 else b" ".join(map(bytes.strip, lines))
