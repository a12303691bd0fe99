"""A scripted OpenAI-compatible model server on loopback, for tests and benchmarks.

    with ModelServer(call("lookup", key="a"), "Found it.") as server:
        ...                                     # point a provider at server.url
        server.bodies[1]["messages"]            # what it was sent

A reply is a string, or what `say`, `call`, `calls`, `failure` or `raw` gives. Replies are used in
order, and are streamed if the request asks. When none is left, `respond(body)` gives the reply.
"""

import json
import socket
import struct
import threading
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple
from unittest.mock import ANY

API_KEY = "scripted-key-not-secret"
MODEL = "scripted-model"
# What a script's JSON usage holds for this server's replies, beside its counts.
DETAILS = {"cost": None, "cached_tokens": 0, "reasoning_tokens": 0, "request_retries": 0}
DETAILS |= {"latency_ms": ANY, "models": [MODEL]}


class Received(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]  # with names in lower case
    body: Any


def say(text=None, *, chunks=(), calls=(), finish=None, usage=(10, 5)):
    """A completion. `calls` holds (name, arguments) or (name, arguments, id)."""
    pieces = list(chunks) or ([text] if text else [])

    def send(exchange):
        made = [_tool_call(exchange.server, *entry) for entry in calls]
        reason = finish or ("tool_calls" if made else "stop")
        tokens = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        if not exchange.request.body.get("stream"):
            message = {"role": "assistant", "content": "".join(pieces) if pieces else text}
            message |= {"tool_calls": made} if made else {}
            choice = {"index": 0, "message": message, "finish_reason": reason}
            return raw({"choices": [choice], "usage": tokens})(exchange)
        deltas = [{"role": "assistant"}, *({"content": piece} for piece in pieces)]
        deltas += [{"tool_calls": [entry | {"index": i}]} for i, entry in enumerate(made)]
        parts = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        parts.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        return events(*parts, {"choices": [], "usage": tokens}, "[DONE]")(exchange)

    return send


def _tool_call(server, name, arguments, identifier=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    identifier = identifier or f"call_{next(server.call_numbers)}"
    return {"id": identifier, "type": "function", "function": {"name": name, "arguments": text}}


def call(name, /, **arguments):
    """A reply that calls one tool."""
    return say(calls=[(name, arguments)])


def calls(*entries):
    """A reply that calls several tools, each (name, arguments). Text arguments go as they are."""
    return say(calls=entries)


def failure(status, message="scripted failure", headers=None, **fields):
    """An HTTP error. Add `NO_RETRY` as its headers to have a 429 or 5xx fail at once."""
    return raw({"error": {"message": message, **fields}}, status, headers)


NO_RETRY = {"x-should-retry": "false"}


def _bytes(value):
    if isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def raw(body, status=200, headers=None):
    """Any body: bytes, text, or data to send as JSON."""
    content = _bytes(body)
    fields = {"Content-Type": "application/json", "Content-Length": len(content)} | (headers or {})
    return lambda exchange: exchange.send(head(status, fields) + content)


def chunked(*pieces, kind="text/event-stream", pause=0.0):
    """A body in the pieces given, with `pause` seconds before each."""
    start = head(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
    frames = [start, *map(chunk, pieces), chunk(b"")]

    def send(exchange):
        for frame in frames if pause else [b"".join(frames)]:
            exchange.wait(pause)
            exchange.send(frame)

    return send


def events(*items, pause=0.0):
    """Server-sent events, one for each item."""
    return chunked(*(b"data: %b\n\n" % _bytes(item) for item in items), pause=pause)


def head(status, fields):
    lines = [f"HTTP/1.1 {status} Scripted", *(f"{k}: {v}" for k, v in fields.items()), "", ""]
    return "\r\n".join(lines).encode()


def chunk(piece):
    return b"%x\r\n%b\r\n" % (len(_bytes(piece)), _bytes(piece))


def hang(exchange):
    """A reply that never comes."""
    exchange.wait(None)


def reset(exchange):
    """Drops the connection, as a crashed server does."""
    exchange.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    raise ConnectionAbortedError


class Exchange(NamedTuple):
    """What a reply is given. Any function of one of these is a reply."""

    server: "ModelServer"
    socket: socket.socket
    request: Received

    def send(self, data):
        self.socket.sendall(data)

    def wait(self, seconds):
        if seconds != 0 and self.server.stopped.wait(seconds):
            raise ConnectionAbortedError


class ModelServer:
    def __init__(self, *replies, respond=None, delay=0.0, tls=None):
        self.replies = deque(replies)
        self.respond = respond or (lambda body: failure(400, "no scripted reply is left"))
        self.delay = delay
        self.requests = []
        self.connections = 0
        self.call_numbers = iter(range(1, 2**62))
        self.stopped = threading.Event()
        self._tls = tls
        self._open = set()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.port = self._listener.getsockname()[1]
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/v1"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def script(self, *replies):
        self.replies.extend(replies)

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    @property
    def environment(self):
        """The variables that make this server the default provider."""
        return {
            "LEIA_LLM_PROTOCOL": "openai_compatible",
            "LEIA_LLM_BASE_URL": self.url,
            "LEIA_LLM_API_KEY": API_KEY,
            "LEIA_LLM_MODEL": MODEL,
            "no_proxy": "127.0.0.1",
        }

    def drop_connections(self):
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        if not self.stopped.is_set():
            self.stopped.set()
            # Closing a listener does not wake its thread on every system. A connection does.
            socket.create_connection(("127.0.0.1", self.port)).close()
            self._acceptor.join()
            self.drop_connections()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _accept(self):
        with self._listener:
            while True:
                connection, _ = self._listener.accept()
                if self.stopped.is_set():
                    return connection.close()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._tls:
                    connection = self._tls.wrap_socket(
                        connection, server_side=True, do_handshake_on_connect=False
                    )
                self.connections += 1
                self._open.add(connection)
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        with suppress(OSError), connection, connection.makefile("rb") as reader:
            while request := _read_request(reader):
                self.requests.append(request)
                exchange = Exchange(self, connection, request)
                try:
                    reply = self.replies.popleft()
                except IndexError:
                    reply = self.respond(request.body)
                exchange.wait(self.delay)
                (say(reply) if isinstance(reply, str) else reply)(exchange)
        self._open.discard(connection)


def _read_request(reader):
    line = reader.readline().decode("latin-1")
    if not line:
        return None
    method, path, _ = line.split(" ")
    headers = {}
    while field := reader.readline().decode("latin-1").strip():
        name, _, value = field.partition(":")
        headers[name.lower()] = value.strip()
    length = int(headers.get("content-length", 0))
    content = reader.read(length)
    if len(content) < length:
        return None
    return Received(method, path, headers, json.loads(content) if content else None)
