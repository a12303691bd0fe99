"""One request and its reply, within a time and a size, and ended by a cancellation."""

from __future__ import annotations

import ssl
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPException
from math import inf
from time import monotonic
from typing import Any

import httpx

from ..host.deadline import OnCancel, time_left
from .connections import borrow, give_back
from .errors import TimedOut, TooLarge, WebError
from .turnstile import in_progress
from .watchdog import Watchdog

_CONNECT_SECONDS = 10.0
_DRAIN_SECONDS = 0.5
_FAULTS = (httpx.RequestError, HTTPException, OSError)

_watchdog = Watchdog()


class Exchange:
    """`with` sends the request, once. Any fault of the network comes out as a WebError."""

    def __init__(self, request: httpx.Request, seconds: float, most_bytes: int) -> None:
        self.expires = monotonic() + seconds
        self._request, self._seconds, self._most_bytes = request, seconds, most_bytes
        self._connection = borrow(request.url)
        self._on_cancel = OnCancel(self._connection.abort)
        self._read_to_end = False

    def __enter__(self) -> Exchange:
        seconds = max(self._seconds, 0.001)
        timeout = {"connect": min(seconds, _CONNECT_SECONDS), "read": seconds, "write": seconds}
        self._request.extensions["timeout"] = timeout
        try:
            _watchdog.watch(self)
            in_progress.add(self)
            self._on_cancel.__enter__()
            self.response = self._connection.handle_request(self._request)
        except BaseException as error:
            self._release()
            if isinstance(error, _FAULTS):
                raise self._failure(error) from None
            raise
        self._body: Any = self.response.stream
        self.status, self.headers = self.response.status_code, self.response.headers
        self.chunks = self._read_chunks()
        return self

    def __exit__(self, *_: object) -> None:
        self._body.close()
        del self.chunks  # It refers to this object, and the cycle would wait for the collector.
        self._release()

    def read(self) -> bytes:
        return b"".join(self.chunks)

    def drain(self) -> None:
        """Read what follows a stream's end marker, so that the connection can be used again."""
        self.expires = min(self.expires, monotonic() + _DRAIN_SECONDS)
        with suppress(WebError):
            self.read()

    def hand_over(self, take: Callable[[str], object], piece: str) -> None:
        """The time that `take` spends on a piece of the reply is not the server's."""
        left, self.expires = self.expires - monotonic(), inf
        take(piece)
        allowed = time_left()
        self.expires = monotonic() + (left if allowed is None else min(left, allowed))

    def abort(self) -> None:
        self._connection.abort()

    def _release(self) -> None:
        self._on_cancel.__exit__()
        _watchdog.forget(self)
        in_progress.discard(self)
        if self._read_to_end and not self._connection.aborted:
            give_back(self._connection)
        else:
            self._connection.close()

    def _read_chunks(self) -> Iterator[bytes]:
        size = 0
        codings = [value for name, value in self.headers.raw if name.lower() == b"content-encoding"]
        # These expand a chunk at most 1,000 times. Others, or two in a row, could fill the memory.
        compressed = b",".join(codings).lower() in (b"gzip", b"deflate")
        try:
            for chunk in self.response.iter_bytes() if compressed else self._body:
                size += len(chunk)
                if size > self._most_bytes:
                    raise TooLarge(f"sent a reply of more than {self._most_bytes >> 20} MiB")
                yield chunk
        except _FAULTS as error:
            raise self._failure(error) from None
        if self._connection.aborted:  # A reply of no stated length ends when its socket does.
            raise self._timed_out()
        self._read_to_end = True

    def _timed_out(self) -> TimedOut:
        return TimedOut(f"timed out after {self._seconds:.3g} s")

    def _failure(self, error: BaseException) -> WebError:
        if self._connection.aborted or monotonic() >= self.expires:
            return self._timed_out()
        detail = str(error) or type(error).__name__
        if isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout)):
            return WebError("cannot be reached", detail, transient=not _is_untrusted(error))
        if isinstance(error, httpx.DecodingError):
            return WebError("sent a reply that cannot be decompressed", detail)
        return WebError("broke off the connection", detail, transient=True)


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__context__
    return error is not None
