"""Kept-alive connections, each of which serves one request at a time.

httpx's own transport costs more CPU than the rest of a model call, and its shared pool slows with
the square of its size. So a direct connection reads with `http.client`, and the pool is a stack.
"""

import selectors
import socket
import ssl
from collections import deque
from contextlib import suppress
from time import monotonic
from typing import Any

import httpx

from ..locks import after_fork
from .environment import proxy_for, ssl_context
from .errors import WebError
from .replies import DirectReply, HttpxReply
from .requests import Head

_CONNECT_SECONDS = 10.0
_IDLE_SECONDS = 60.0
_MOST_ORIGINS = 32
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Connection:
    opened: socket.socket | None = None
    aborted = False
    last_used = 0.0

    def send(self, head: Head, body: bytes | None, seconds: float) -> DirectReply | HttpxReply:
        raise NotImplementedError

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


class _Direct(Connection):
    def send(self, head: Head, body: bytes | None, seconds: float) -> DirectReply:
        request = head.encoded(body)
        opened = self.opened or self._connect(head.url, min(seconds, _CONNECT_SECONDS))
        if opened.gettimeout() != seconds:  # Setting it is a system call.
            opened.settimeout(seconds)
        with suppress(OSError):  # A server may answer and hang up before it has read the body.
            opened.sendall(request)
        return DirectReply(opened, head.method)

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

    def send(self, head: Head, body: bytes | None, seconds: float) -> HttpxReply:
        request = head.for_httpx(body)
        timeout = {"connect": min(seconds, _CONNECT_SECONDS), "read": seconds, "write": seconds}
        request.extensions = {"timeout": timeout, "trace": self._note}
        try:
            return HttpxReply(self._transport.handle_request(request))
        except httpx.ProxyError as error:
            raise WebError("cannot be reached", str(error), transient=self._status != 407) from None

    def _note(self, event: str, facts: dict[str, Any]) -> None:
        """httpx's `trace` extension is the one way to its socket, and to a tunnel's status."""
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._adopt(facts["return_value"].get_extra_info("socket"))
        elif event.endswith(".receive_response_headers.complete"):
            self._status = facts["return_value"][1]


# For each origin, the most recently used last. Threads can append and pop without a lock.
_idle: dict[tuple[str, bytes], deque[Connection]] = {}
after_fork(_idle.clear)  # Two processes on one socket would read each other's replies.


def borrow(head: Head) -> Connection:
    with suppress(LookupError):
        idle = _idle[head.origin]
        while (connection := idle.pop()).is_stale():
            connection.close()
        return connection
    proxy = proxy_for(head.url)
    return _Proxied(head.url, proxy) if proxy else _Direct()


def give_back(head: Head, connection: Connection) -> None:
    connection.last_used = now = monotonic()
    if (idle := _idle.get(head.origin)) is None:
        idle = _idle.setdefault(head.origin, deque())
        for origin in list(_idle)[:-_MOST_ORIGINS]:
            _idle.pop(origin, None)
    idle.append(connection)
    with suppress(IndexError):
        while idle[0].last_used < now - _IDLE_SECONDS:
            idle.popleft()
