"""`http.client` takes some broken replies for whole ones. These classes refuse them."""

from collections.abc import Iterator
from email.errors import MissingHeaderBodySeparatorDefect
from http.client import HTTPException, HTTPResponse, IncompleteRead
from io import BufferedReader

import httpx

from .turnstile import Paced

# Each read of a socket hands the GIL to another thread, so a reply should take few.
_BUFFER_BYTES = 2**16


class _WholeLines(BufferedReader):
    def readline(self, size: int | None = -1) -> bytes:
        line = super().readline(size)
        if not line.endswith(b"\n"):
            raise HTTPException("the reply is missing or cut short")
        return line


class StrictResponse(HTTPResponse):
    def begin(self) -> None:
        self.fp = _WholeLines(Paced(self.fp.detach()), _BUFFER_BYTES)
        super().begin()
        while self.status < 200:  # Of the interim replies, http.client skips only 100.
            self.headers = None  # type: ignore[assignment]
            super().begin()
        bad_length = self.length is None and not self.chunked and "content-length" in self.headers
        if bad_length or MissingHeaderBodySeparatorDefect in map(type, self.headers.defects):
            raise HTTPException("the reply has a malformed header")


class Body(httpx.SyncByteStream):
    def __init__(self, reply: HTTPResponse) -> None:
        self._reply = reply

    def __iter__(self) -> Iterator[bytes]:
        while chunk := self._reply.read1(_BUFFER_BYTES):
            yield chunk
        if self._reply.length:
            raise IncompleteRead(b"", self._reply.length)

    def close(self) -> None:
        self._reply.close()
