"""Kept-alive HTTP connections. Importing this module imports httpx.

httpx's Client costs more than the rest of a call, and its shared pool slows with the square of its
size. So each request borrows a transport that holds one connection, and drives it directly.
"""

from __future__ import annotations

import os
import socket
import ssl
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from time import monotonic
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx

from ..host.deadline import OnCancel
from ..locks import after_fork, mutex
from .failures import MAX_REPLY_BYTES, Failure, too_large
from .watchdog import Watchdog

_CONNECT_SECONDS = 10.0
_IDLE_SECONDS = 60.0
_DRAIN_SECONDS = 0.5
_ONE_CONNECTION = httpx.Limits(max_connections=1, keepalive_expiry=_IDLE_SECONDS)
_CONNECTED = (".connect_tcp.complete", ".start_tls.complete")

_watchdog = Watchdog()
_making_context = mutex()  # Otherwise every thread of a fan-out would make its own.
# For each origin, the most recently used last. Threads can append and pop without a lock.
_idle: defaultdict[tuple[str, bytes], deque[_Connection]] = defaultdict(deque)
# Two processes on one socket would read each other's replies.
after_fork(_idle.clear)


@cache
def _context_trusting(certificates: tuple[str | None, str | None] | None) -> ssl.SSLContext:
    """Loading certificates takes 25 ms, so plain HTTP gets a context that trusts nobody."""
    if certificates is None:
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx.create_ssl_context()


def _ssl_context(scheme: str) -> ssl.SSLContext:
    certificates = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    try:
        with _making_context:
            return _context_trusting(certificates if scheme == "https" else None)
    except OSError as error:
        summary = "cannot be verified, as SSL_CERT_FILE or SSL_CERT_DIR is unusable"
        raise Failure("network", summary, str(error)) from None


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()) or proxy_bypass(url.host):
        return None
    proxy = httpx.URL(address if "://" in address else f"http://{address}")
    return httpx.Proxy(
        proxy, ssl_context=_ssl_context("https") if proxy.scheme == "https" else None
    )


class _Connection:
    def __init__(self, url: httpx.URL) -> None:
        try:
            self.transport = httpx.HTTPTransport(
                verify=_ssl_context(url.scheme), limits=_ONE_CONNECTION, proxy=_proxy_for(url)
            )
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            # The error's own text may show the proxy's password.
            fault = "is not an http, https or socks5 URL"
            fault = "needs `pip install httpx[socks]`" if type(error) is ImportError else fault
            raise Failure("network", f"cannot be reached, as the proxy variable {fault}") from None
        self.socket: socket.socket | None = None
        self.last_used = 0.0

    def __del__(self) -> None:
        # Unlike the transport's own `close`, this takes no lock, so it is safe after a fork.
        if opened := getattr(self, "socket", None):
            opened.close()


class Endpoint:
    """A URL and its headers, prepared once."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        try:
            self.url = httpx.URL(url)
            self.origin = (self.url.scheme, self.url.netloc)
            self.url.raw_host.decode().encode("idna")
        except (httpx.InvalidURL, UnicodeError):
            raise Failure("request", "has a base_url that is not a valid URL") from None
        fixed = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        self.headers = [(b"Host", self.url.netloc), (b"User-Agent", b"leiac")]
        self.headers += [(k.encode(), value.encode()) for k, value in (fixed | headers).items()]

    def exchange(self, content: bytes | None, seconds: float) -> Response:
        """POST the content, or GET if there is none. Use the result in `with`."""
        return Response(self, content, seconds)


class Response:
    """One request and its reply. Any fault of the network comes out as a Failure."""

    def __init__(self, endpoint: Endpoint, content: bytes | None, seconds: float) -> None:
        self.expires = monotonic() + seconds
        self._endpoint, self._content, self._seconds = endpoint, content, seconds
        self._aborted = self._newly_connected = False
        self._reply: httpx.Response | None = None
        self._on_cancel = OnCancel(self.abort)
        try:
            self._connection = _idle[endpoint.origin].pop()
        except IndexError:
            self._connection = _Connection(endpoint.url)

    def __enter__(self) -> Response:
        try:
            _watchdog.watch(self)
            self._on_cancel.__enter__()
            self._reply = self._send()
        except BaseException:
            self.__exit__()
            raise
        self.status, self.headers = self._reply.status_code, self._reply.headers
        self.chunks = self._read_chunks(self._reply)
        return self

    def __exit__(self, *_: object) -> None:
        self._on_cancel.__exit__()
        _watchdog.forget(self)
        connection = self._connection
        if self._reply is not None:
            self._reply.close()
        if self._reply is None or self._aborted:
            return connection.transport.close()
        # The reply refers to this object, and the cycle would wait for the garbage collector.
        del self._reply, self.chunks
        connection.last_used = now = monotonic()
        idle = _idle[self._endpoint.origin]
        idle.append(connection)
        with suppress(IndexError):
            while idle[0].last_used < now - _IDLE_SECONDS:
                idle.popleft().transport.close()

    def read(self) -> bytes:
        return b"".join(self.chunks)

    def drain(self) -> None:
        """Read what follows a stream's end marker, so that the connection can be used again."""
        self.expires = min(self.expires, monotonic() + _DRAIN_SECONDS)
        with suppress(Failure):
            self.read()

    def abort(self) -> None:
        """Break off a blocked read or write, from any thread."""
        self._aborted = True
        if opened := self._connection.socket:
            with suppress(OSError):
                socket.socket.shutdown(opened, socket.SHUT_RDWR)

    def _send(self) -> httpx.Response:
        content, seconds = self._content or b"", max(self._seconds, 0.001)
        timeout = {"connect": min(seconds, _CONNECT_SECONDS), "read": seconds, "write": seconds}
        request = httpx.Request(
            "GET" if self._content is None else "POST",
            self._endpoint.url,
            headers=[*self._endpoint.headers, (b"Content-Length", b"%d" % len(content))],
            stream=httpx.ByteStream(content),
            extensions={"timeout": timeout, "trace": self._note},
        )
        while True:
            was_kept_alive = self._connection.socket is not None
            try:
                return self._connection.transport.handle_request(request)
            except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError) as error:
                # A server may close an idle connection just as it is used again.
                if not was_kept_alive or self._newly_connected or self._aborted:
                    raise self._failure(error) from None
                self._connection.socket = None
            except (httpx.TransportError, OSError) as error:
                raise self._failure(error) from None

    def _note(self, event: str, facts: dict[str, Any]) -> None:
        """httpx's `trace` extension is the one way to its socket before a reply has begun."""
        if event.endswith(_CONNECTED):
            self._newly_connected = True
            self._connection.socket = facts["return_value"].get_extra_info("socket")
            if self._aborted:
                self.abort()

    def _read_chunks(self, reply: httpx.Response) -> Iterator[bytes]:
        size = 0
        try:
            for chunk in reply.stream:  # type: ignore[union-attr]
                size += len(chunk)
                if size > MAX_REPLY_BYTES:
                    raise too_large()
                yield chunk
        except httpx.TransportError as error:
            raise self._failure(error) from None
        if self._aborted:  # A reply of no stated length ends when its socket does.
            raise self._failure(None)

    def _failure(self, error: Exception | None) -> Failure:
        if self._aborted or isinstance(error, (httpx.ReadTimeout, httpx.WriteTimeout)):
            return Failure("network", f"timed out after {self._seconds:.3g} s")
        detail = str(error) or type(error).__name__
        if isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)):
            transient = "CERTIFICATE_VERIFY_FAILED" not in detail
            return Failure("network", "cannot be reached", detail, transient=transient)
        return Failure("network", "broke off the connection", detail, transient=True)
