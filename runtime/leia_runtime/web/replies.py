"""A reply whose head has arrived, read by httpx or, at a fraction of the cost, by `http.client`."""

from collections.abc import Iterator
from email.errors import MissingHeaderBodySeparatorDefect
from functools import partial
from http.client import HTTPException, HTTPResponse
from io import BufferedReader, RawIOBase
from socket import socket
from typing import Any, cast

import httpx

from .turnstile import pass_turnstile

# Each read of a socket hands the GIL to another thread, so a reply should take few.
_BUFFER_BYTES = 2**16


class HttpxReply:
    will_close = False  # httpx sees to its own socket.

    def __init__(self, response: httpx.Response) -> None:
        self._response, self.status, self.close = response, response.status_code, response.close

    def for_httpx(self) -> httpx.Response:
        return self._response

    def chunks(self) -> Iterator[bytes]:
        response = self._response
        # These expand a chunk at most 1,000 times. Others, or two in a row, could fill the memory.
        compressed = response.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
        return response.iter_bytes() if compressed else response.iter_raw()


class _Incoming(RawIOBase):
    """Stands in for a socket, which HTTPResponse asks only to `makefile`."""

    may_end = False

    def __init__(self, opened: socket) -> None:
        self._receive = opened.recv_into

    def makefile(self, mode: str) -> BufferedReader:
        return BufferedReader(self, _BUFFER_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._receive(buffer)
        pass_turnstile()
        if not (count or self.may_end):
            raise HTTPException("the reply is missing or cut short")
        return count


class DirectReply(HTTPResponse):
    """HTTPResponse takes some broken replies for whole ones. This class refuses them."""

    def __init__(self, opened: socket, method: str) -> None:
        incoming = _Incoming(opened)
        super().__init__(cast(socket, incoming), method=method)
        self.begin()
        while self.status < 200:  # Of the interim replies, http.client skips only 100.
            self.headers = None  # type: ignore[assignment]
            self.begin()
        bad_length = self.length is None and not self.chunked and "content-length" in self.headers
        if bad_length or MissingHeaderBodySeparatorDefect in map(type, self.headers.defects):
            raise HTTPException("the reply has a malformed header")
        incoming.may_end = self.length is None and not self.chunked

    def for_httpx(self) -> httpx.Response:
        fields = [(name.encode(), _unfolded(value)) for name, value in self.headers.raw_items()]
        return httpx.Response(
            self.status,
            headers=fields,
            stream=_Stream(self._raw_chunks()),
            extensions={"reason_phrase": self.reason.encode("latin-1")},
        )

    def chunks(self) -> Iterator[bytes]:
        if "content-encoding" in self.headers:
            return HttpxReply(self.for_httpx()).chunks()
        return self._raw_chunks()

    def _raw_chunks(self) -> Iterator[bytes]:
        return iter(partial(self.read1, _BUFFER_BYTES), b"")


class _Stream(httpx.SyncByteStream):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks


def _unfolded(value: str) -> bytes:
    return b" ".join(map(bytes.strip, value.encode("latin-1").splitlines()))
