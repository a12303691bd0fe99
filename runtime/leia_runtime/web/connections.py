"""Kept-alive connections, each an httpx transport that serves one request at a time.

httpx's own transport costs more CPU than the rest of a model call, and its shared pool slows with
the square of its size. So a direct connection reads with `http.client`, and the pool is a stack.
"""

import re
import selectors
import socket
import ssl
import sys
from collections import deque
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

import httpx

from ..locks import after_fork
from .environment import proxy_for, ssl_context
from .errors import WebError
from .replies import Reader, StrictResponse

_IDLE_SECONDS = 60.0
_MOST_ORIGINS = 32
# A socket with a timeout polls before each read and write. So a long limit is left to the watchdog,
# which is up to 50 ms late. On Windows that may be unable to wake a blocked read.
_LONGEST_SOCKET_TIMEOUT = inf if sys.platform == "win32" else 10.0
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_WORD = re.compile(rb"[!-~]+").fullmatch
_HEADER_NAME = re.compile(rb"[^:\s][^:\r\n]*").fullmatch
_HEADER_VALUE = re.compile(rb"[^\r\n]*").fullmatch

Origin = tuple[str, bytes]


class Connection(httpx.BaseTransport):
    opened: socket.socket | None = None
    aborted = False
    last_used = 0.0
    origin: Origin

    def abort(self) -> None:
        """Break off a blocked read or write, from any thread."""
        self.aborted = True
        if opened := self.opened:
            with suppress(OSError):
                socket.socket.shutdown(opened, socket.SHUT_RDWR)  # TLS's own is not thread-safe.

    def close(self) -> None:
        if self.opened:
            self.opened.close()

    __del__ = close

    def is_stale(self) -> bool:
        """An idle socket has something to read only if the server has closed it."""
        if not self.opened or self.opened.fileno() < 0:
            return True
        return self.last_used < monotonic() - _IDLE_SECONDS or bool(self._selector.select(0))

    def _adopt(self, opened: socket.socket) -> socket.socket:
        self.opened, self._selector = opened, _Selector()
        self._selector.register(opened.fileno(), selectors.EVENT_READ)
        # A gateway may drop a connection that is silent for as long as a model thinks.
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if idle := getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None)):
            opened.setsockopt(socket.IPPROTO_TCP, idle, 60)
        if self.aborted:
            self.abort()
        return opened


def _head_of(request: httpx.Request) -> bytes:
    """Raises ValueError for a part that could pass for another header, or another request."""
    start, fields = (request.method.encode(), request.url.raw_path), request.headers.raw
    names, values = zip(*fields, strict=True)
    if not all(map(_WORD, start)):
        raise ValueError("Invalid method or path: it holds a space or a control character")
    if not all(map(_HEADER_NAME, names)):
        raise ValueError("Invalid header name")
    if not _HEADER_VALUE(b"".join(values)):
        raise ValueError("Invalid header value: it holds a line end")
    return b"\r\n".join([b"%b %b HTTP/1.1" % start, *map(b": ".join, fields), b"\r\n"])


class _Direct(Connection):
    _reader: Reader

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        assert isinstance(request.stream, httpx.SyncByteStream)
        # One write saves a system call and a packet.
        whole = b"".join([_head_of(request), *request.stream])
        timeout = request.extensions["timeout"]
        opened = self.opened or self._connect(request.url, timeout["connect"])
        seconds = timeout["read"] if timeout["read"] < _LONGEST_SOCKET_TIMEOUT else None
        if opened.gettimeout() != seconds:  # Setting it is a system call.
            opened.settimeout(seconds)
        with suppress(OSError):  # A server may answer and hang up before it has read the body.
            opened.sendall(whole)
        return StrictResponse(self._reader, request.method).response()

    def is_stale(self) -> bool:
        return super().is_stale() or self._reader.has_surplus()

    def _connect(self, url: httpx.URL, seconds: float) -> socket.socket:
        host, secure = url.raw_host.decode(), url.scheme == "https"
        context = ssl_context() if secure else None
        try:
            opened = socket.create_connection((host, url.port or (443 if secure else 80)), seconds)
            self._adopt(opened).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if context:
                opened = context.wrap_socket(
                    opened, server_hostname=host, do_handshake_on_connect=False
                )
                self._adopt(opened)
                opened.do_handshake()
        except OSError as error:
            raise httpx.ConnectError(str(error)) from error
        self._reader = Reader(opened)
        return opened


class _Proxied(Connection):
    """httpx's own transport, which speaks to http, https and socks5 proxies."""

    def __init__(self, url: httpx.URL, address: str) -> None:
        self._status = 0
        # Loading certificates takes 25 ms, so plain HTTP gets a context that trusts nobody.
        verify = ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            context = ssl_context() if httpx.URL(address).scheme == "https" else None
            self._transport = httpx.HTTPTransport(
                verify=verify,
                limits=httpx.Limits(max_connections=1, keepalive_expiry=_IDLE_SECONDS),
                proxy=httpx.Proxy(address, ssl_context=context),
            )
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            # The error's own text may show the proxy's password.
            fault = "is not an http, https or socks5 URL"
            fault = "needs `pip install httpx[socks]`" if type(error) is ImportError else fault
            raise WebError(f"cannot be reached, as the proxy variable {fault}") from None

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.extensions["trace"] = self._note
        try:
            return self._transport.handle_request(request)
        except httpx.ProxyError as error:
            raise WebError("cannot be reached", str(error), transient=self._status != 407) from None

    def _note(self, event: str, facts: dict[str, Any]) -> None:
        """httpx's `trace` extension is the one way to its socket, and to a tunnel's status."""
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._adopt(facts["return_value"].get_extra_info("socket"))
        elif event.endswith(".receive_response_headers.complete"):
            self._status = facts["return_value"][1]


# For each origin, the most recently used last. Threads can append and pop without a lock.
_idle: dict[Origin, deque[Connection]] = {}
after_fork(_idle.clear)  # Two processes on one socket would read each other's replies.


def borrow(url: httpx.URL) -> Connection:
    origin = url.scheme, url.netloc
    try:
        idle = _idle[origin]
        while (connection := idle.pop()).is_stale():
            connection.close()
    except LookupError:
        proxy = proxy_for(url)
        connection = _Proxied(url, proxy) if proxy else _Direct()
        connection.origin = origin
    return connection


def give_back(connection: Connection) -> None:
    connection.last_used = now = monotonic()
    if (idle := _idle.get(connection.origin)) is None:
        idle = _idle.setdefault(connection.origin, deque())
        for origin in list(_idle)[:-_MOST_ORIGINS]:
            _idle.pop(origin, None)
    idle.append(connection)
    try:
        while idle[0].last_used < now - _IDLE_SECONDS:
            idle.popleft()
    except IndexError:  # Another thread has taken the last one.
        return
