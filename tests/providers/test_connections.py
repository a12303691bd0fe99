"""Reuse, retries, time limits, proxies and certificates."""

import gzip
import json
import os
import select
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import httpx
import pytest

from leia_runtime.host import deadline
from leia_runtime.host.protocol import Message, ProviderConfig, Request
from leia_runtime.providers.factory import provider_for
from leia_runtime.values.errors import ModelError
from leia_runtime.web import connections, environment
from leia_runtime.web import exchange as exchanges
from leia_runtime.web.client import fetch
from leia_runtime.web.errors import WebError
from model_server import ModelServer, chunk, failure, hang, head, raw, reset, say
from wires import ask, refused

STREAM_HEAD = head(200, {"Transfer-Encoding": "chunked"})
ENDING = chunk('data: {"choices": [{"finish_reason": "stop"}]}\n\ndata: [DONE]\n\n')
FIRST_WORD = chunk('data: {"choices":[{"delta":{"content":"Once"}}]}\n\n')
ANSWER = json.dumps({"choices": [{"message": {"content": "a"}, "finish_reason": "stop"}]}).encode()


def echo(body):
    return body["messages"][0]["content"]


def trickle(start, drop):
    def send(exchange):
        exchange.send(start)
        while True:
            exchange.wait(0.01)
            exchange.send(drop)

    return send


NEVER_ENDING = {
    "silent": hang,
    "headers": trickle(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
    "body": trickle(head(200, {"Content-Length": 10**6}), b" "),
    "body of no stated length": trickle(head(200, {"Connection": "close"}), b" "),
    "keep-alives": trickle(STREAM_HEAD + FIRST_WORD, chunk(": wait\n\n")),
}


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [("GET /a", b"a", b"b"), ("GET", b"a: b\r\nc", b"d"), ("GET", b"a", b"secret\r\nc: d")],
)
def test_no_part_of_a_request_can_pass_for_another(server, method, name, value):
    limits = {"seconds": 5, "most_bytes": 100, "follow_redirects": False}
    with pytest.raises(WebError, match="Invalid") as caught:
        fetch(method, server.url, b"", {name: value}, **limits)
    assert "secret" not in str(caught.value) and not server.connections


@pytest.mark.parametrize(
    ("start", "connections"),
    [
        (b"HTTP/1.1 200 OK\r\n", 1),
        (b"HTTP/1.1 200\n", 1),
        (b"HTTP/1.1 103 Early Hints\r\nConnection: close\r\n\r\nHTTP/1.1 200 OK\r\n", 1),
        (b"HTTP/1.1 200 OK\r\nConnection: Close\r\n", 2),
        (b"HTTP/1.0 200 OK\r\n", 2),
        (b"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n", 1),
    ],
)
def test_the_head_of_a_reply(server, start, connections):
    rest = b"X-Note: a\r\n\tb\r\nx-note:c:d\r\nCONTENT-LENGTH: 2 \r\n\r\n"
    server.script(
        *(lambda exchange, end=end: exchange.send(start + rest + end) for end in (b"", b"hi"))
    )
    limits = {"seconds": 5, "most_bytes": 100, "follow_redirects": False}
    for method, expected in ("HEAD", b""), ("GET", b"hi"):
        response, body = fetch(method, server.url, b"", {}, **limits)
        assert (response.status_code, response.headers["x-note"], body) == (
            200,
            "a b, c:d",
            expected,
        )
    assert server.connections == connections


def test_one_connection_serves_calls_streams_errors_and_other_threads(server):
    server.script("a", "b", failure(400), "c")
    ask(server), ask(server, pieces=[]), refused(server)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(ask, server).result().text == "c"
    assert server.connections == 1


def test_500_concurrent_callers_keep_their_connections(server):
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    together = threading.Barrier(500, timeout=60)
    server.respond = lambda body: (together.wait(), echo(body))[1]
    questions = [str(number) for number in range(1000)]
    with ThreadPoolExecutor(500) as threads:
        results = threads.map(lambda text: ask(server, messages=[Message("user", text)]), questions)
        assert [result.text for result in results] == questions
    assert server.connections == 500


def test_a_dead_kept_alive_connection_costs_no_retry(server, monkeypatch):
    monkeypatch.setenv("LEIA_LLM_RETRIES", "0")
    server.script("a", "b")
    ask(server)
    server.drop_connections()
    assert ask(server).text == "b"


def test_what_follows_a_reply_does_not_pass_for_the_next(server):
    whole = head(200, {"Content-Length": len(ANSWER)}) + ANSWER
    server.script(lambda exchange: exchange.send(whole * 2), "b")
    assert [ask(server).text, ask(server).text, server.connections] == ["a", "b", 2]


def test_a_kept_connection_has_the_timeout_of_each_request(server, monkeypatch):
    server.script("a", lambda exchange: (exchange.wait(1.2), say("b")(exchange)))
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "1")
    assert ask(server).text == "a"
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "60")
    assert (ask(server).text, server.connections) == ("b", 1)


def test_a_request_that_the_server_has_read_is_sent_again_only_as_a_retry(server, monkeypatch):
    server.script("a", reset, "b", reset, "never sent")
    assert [ask(server).text, ask(server).text] == ["a", "b"]
    monkeypatch.setenv("LEIA_LLM_RETRIES", "0")
    assert refused(server).kind == "network" and len(server.requests) == 4


def test_a_reply_that_closes_its_connection_or_follows_interim_ones(server):
    def hinted(exchange):
        exchange.send(head(102, {}) + head(103, {"Link": "</a>"}))
        say("b")(exchange)

    server.script(raw(ANSWER, headers={"Connection": "close"}), hinted, "c")
    assert [ask(server).text for _ in "abc"] == ["a", "b", "c"] and server.connections == 2


@pytest.mark.parametrize(
    "reply",
    [
        head(200, {"Content-Length": 999}) + ANSWER,
        head(200, {"Content-Length": "many"}) + ANSWER,
        STREAM_HEAD + chunk(ANSWER),
        STREAM_HEAD + chunk(ANSWER) + b"0",
        STREAM_HEAD + chunk(ANSWER) + b"0\r\n",
        b"HTTP/1.1 200 OK\r\nServer: s\r\n",
        b"HTTP/1.1 200 OK\r\nno colon\r\n\r\n" + ANSWER,
    ],
)
def test_a_reply_that_is_cut_short_or_malformed(server, reply):
    def cut_short(exchange):
        exchange.send(reply)
        raise ConnectionAbortedError

    server.respond = lambda body: cut_short
    assert "broke off the connection" in str(refused(server))


def test_compressed_replies_are_decoded_within_the_size_limit(server):
    gzipped = {"Content-Encoding": "gzip"}
    server.script(
        raw(gzip.compress(ANSWER), headers=gzipped),
        raw(zlib.compress(ANSWER), headers={"Content-Encoding": "deflate"}),
        raw(gzip.compress(bytes(65 * 2**20), 1), headers=gzipped),
        raw(ANSWER, headers=gzipped),
    )
    assert [ask(server).text, ask(server).text] == ["a", "a"]
    assert str(refused(server)).endswith("a reply of more than 64 MiB")
    assert "cannot be decompressed" in str(refused(server))


def test_connections_use_tcp_keep_alive(server):
    server.script("a")
    ask(server)
    connection = connections.borrow(httpx.URL(server.url))
    assert connection.opened.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)


def test_a_server_that_always_resets(server):
    server.respond = lambda body: reset
    error = refused(server)
    assert (error.kind, len(server.requests)) == ("network", 3)
    assert f"at 127.0.0.1:{server.port} broke off the connection" in str(error)


def test_a_port_where_nothing_listens(server):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        server.origin = f"http://127.0.0.1:{bound.getsockname()[1]}"
        assert "cannot be reached" in str(refused(server))


def test_a_stream_that_breaks_after_text_is_not_retried(server):
    def break_off(exchange):
        exchange.send(STREAM_HEAD + FIRST_WORD)
        raise ConnectionAbortedError

    server.script(break_off, "again")
    assert refused(server, pieces=(pieces := [])).kind == "network" and pieces == ["Once"]


def test_a_failing_callback_ends_the_turn_and_spoils_no_later_one(server):
    server.script(say(chunks=["a", "b"]), "next")
    provider = provider_for(ProviderConfig("m", "openai", server.url, "", "small"))
    with pytest.raises(TypeError):
        provider.turn(Request(stream=True), lambda piece: piece + 1)
    assert ask(server).text == "next"


def test_a_stream_left_open_after_its_end_marker(server, monkeypatch):
    monkeypatch.setattr(exchanges, "_DRAIN_SECONDS", 0)
    server.script(lambda exchange: exchange.send(STREAM_HEAD + FIRST_WORD + ENDING))
    assert ask(server, pieces=[]).text == "Once"


@pytest.mark.parametrize("kind", NEVER_ENDING)
def test_the_timeout_ends_a_reply_that_never_does(server, monkeypatch, kind):
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "0.1")
    server.script(NEVER_ENDING[kind])
    error = refused(server, pieces=[] if kind == "keep-alives" else None)
    assert error.kind == "network" and str(error).endswith("timed out after 0.1 s")


def test_a_long_timeout_ends_a_request_that_is_not_read_or_not_answered(server, monkeypatch):
    monkeypatch.setattr(connections, "_LONGEST_SOCKET_TIMEOUT", 0)
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "0.1")
    server.script(hang)
    assert str(refused(server)).endswith("timed out after 0.1 s")
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        server.origin = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        error = refused(server, messages=[Message("user", "a" * 2**25)])
    assert str(error).endswith("timed out after 0.1 s")


@pytest.mark.parametrize("kind", ["silent", "headers"])
def test_a_deadline_cuts_a_request_short(server, kind):
    server.script(NEVER_ENDING[kind])
    with deadline.Deadline(0.1), pytest.raises(ModelError, match="deadline exceeded"):
        ask(server)


@pytest.mark.parametrize("reply", [hang, failure(503, headers={"Retry-After": "100"})])
def test_cancelling_ends_a_request_or_a_pause(server, reply):
    limit = deadline.Deadline()
    server.respond = lambda body: (threading.Timer(0.02, limit.cancel).start(), reply)[1]
    with limit, pytest.raises(ModelError, match="cancelled"):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "1.5", "retry-after-ms": "2500"}, 2.5),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "soon"}, pytest.approx(0.001, rel=0.26)),
        ({"Retry-After": "-5"}, pytest.approx(0.001, rel=0.26)),
    ],
)
def test_retry_after_sets_the_pause(server, monkeypatch, headers, seconds):
    monkeypatch.setattr(deadline, "sleep", (pauses := []).append)
    server.script(failure(429, headers=headers), "ok")
    assert (ask(server).text, pauses) == ("ok", [seconds])


def test_a_wait_that_is_too_long_fails_at_once(server):
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    server.script(
        *(failure(429, headers={"Retry-After": wait}) for wait in ("121", tomorrow, "50"))
    )
    assert "asks for a wait of 121 s" in str(refused(server))
    assert "asks for a wait" in str(refused(server))
    with deadline.Deadline(40):
        assert refused(server).kind == "rate_limit"


def test_the_provider_may_say_whether_to_retry(server):
    yes, no = ({"x-should-retry": word} for word in ("true", "false"))
    server.script(failure(400, headers=yes), failure(500, "last", headers=no))
    assert str(refused(server)).endswith("status 500: last")


def test_a_setting_that_is_no_number(server, monkeypatch):
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "nan")
    assert str(refused(server)).startswith("LEIA_LLM_TIMEOUT must be a number")


def test_an_error_page_is_shown_short_and_harmless(server):
    server.script(raw("<h1>\x1b[2JGone</h1>" + "x" * 100_000, 404))
    message = str(refused(server))
    assert "<h1> [2JGone</h1>" in message and len(message) < 1100


def test_a_reply_past_the_size_limit(server, pieces):
    def flood(exchange):
        exchange.send(STREAM_HEAD)
        while True:
            exchange.send(chunk(b"x" * 2**20))

    server.script(flood)
    assert str(refused(server, pieces=pieces)).endswith("a reply of more than 64 MiB")


def test_pieces_arrive_while_the_reply_is_still_open(server):
    arrived = threading.Event()

    def in_two_parts(exchange):
        exchange.send(STREAM_HEAD + FIRST_WORD)
        if arrived.wait(20):
            exchange.send(ENDING + chunk(""))
        raise ConnectionAbortedError

    server.script(in_two_parts)
    provider = provider_for(ProviderConfig("m", "openai", server.url, "", "small"))
    assert provider.turn(Request(stream=True), lambda piece: arrived.set()).text == "Once"


def test_proxy_variables(server, monkeypatch):
    with ModelServer("from the proxy") as proxy, ModelServer("direct") as exempt:
        monkeypatch.setenv("HTTP_PROXY", f"http://user:word@127.0.0.1:{proxy.port}")
        monkeypatch.setenv("NO_PROXY", f"127.0.0.1:{exempt.port}")
        assert [ask(server).text, ask(exempt).text] == ["from the proxy", "direct"]
    assert proxy.requests[0].path == f"{server.url}/chat/completions"
    assert "proxy-authorization" in proxy.requests[0].headers


NO_PROXY_ENTRIES = (
    "|*|a.test, *|a.test|.a.test|A.TEST|a.test:81|https://a.test|http://|all://*.a.test"
    "|127.0.0.1/32|https://127.0.0.1|127.0.0.1:81|::1|localhost"
)
HOSTS = "a.test b.a.test ba.test a.test:81 127.0.0.1 127.0.0.1:81 [::1] localhost"


@pytest.mark.parametrize("entry", NO_PROXY_ENTRIES.split("|"))
def test_no_proxy_means_what_it_does_to_httpx(server, monkeypatch, entry):
    monkeypatch.setenv("ALL_PROXY", server.origin)
    monkeypatch.setenv("NO_PROXY", entry)
    client = httpx.Client(verify=False)  # It sends nothing.
    for host in HOSTS.split():
        for url in (httpx.URL(f"http://{host}"), httpx.URL(f"https://{host}")):
            direct = client._transport_for_url(url) is client._transport
            assert (environment.proxy_for(url) is None) == direct, url


@pytest.mark.parametrize(("status", "attempts"), [(407, 1), (503, 3)])
def test_a_proxy_that_refuses_a_tunnel(server, monkeypatch, status, attempts):
    with ModelServer(respond=lambda body: failure(status)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.origin)
        server.url = server.url.replace("http:", "https:")
        server.origin = server.origin.replace("http:", "https:")
        assert f"cannot be reached: {status}" in str(refused(server))
    assert [request.method for request in proxy.requests] == ["CONNECT"] * attempts


def test_a_proxy_keeps_its_connection_and_cannot_outlast_the_timeout(server, monkeypatch):
    with ModelServer("a", "b", NEVER_ENDING["headers"]) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        assert [ask(server).text, ask(server).text, proxy.connections] == ["a", "b", 1]
        monkeypatch.setenv("LEIA_LLM_TIMEOUT", "0.1")
        assert "timed out" in str(refused(server))


def test_a_bad_proxy_variable_is_named_but_not_shown(server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"ftp://user:hunter2@127.0.0.1:{server.port}")
    message = str(refused(server))
    assert "proxy variable" in message and "hunter2" not in message


def tunnel(exchange):
    host, port = exchange.request.path.split(":")
    with socket.create_connection((host, int(port))) as onward:
        exchange.send(head(200, {}))
        other = {onward: exchange.socket, exchange.socket: onward}
        while data := (ready := select.select([*other], [], [])[0][0]).recv(2**16):
            other[ready].sendall(data)
    raise ConnectionAbortedError


@pytest.fixture(params=["direct", "through a proxy"])
def either_route(request, monkeypatch):
    with ModelServer(respond=lambda body: tunnel) as proxy:
        if request.param != "direct":
            monkeypatch.setenv("HTTPS_PROXY", proxy.origin)
        yield
    assert bool(proxy.requests) == (request.param != "direct")


@pytest.fixture
def tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=t"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


def test_https_trusts_the_systems_certificates(tls, tmp_path, monkeypatch):
    (tmp_path / "key.pem").unlink()
    subprocess.run(["openssl", "rehash", tmp_path], check=True, capture_output=True)
    paths = ssl.get_default_verify_paths()._replace(capath=str(tmp_path))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(environment, "_context_trusting", environment._context_trusting.__wrapped__)
    with ModelServer("a", tls=tls) as server:
        assert ask(server).text == "a"


def test_a_long_timeout_ends_a_silent_https_reply(tls, tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "_LONGEST_SOCKET_TIMEOUT", 0)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    with ModelServer("a", hang, tls=tls) as server:
        assert ask(server).text == "a"
        monkeypatch.setenv("LEIA_LLM_TIMEOUT", "0.1")
        assert "timed out" in str(refused(server))


def test_https_trusts_only_the_certificates_named(tls, tmp_path, monkeypatch, either_route):
    certificate = tmp_path / "cert.pem"
    with ModelServer("a", "b", NEVER_ENDING["headers"], tls=tls) as server:
        assert "CERTIFICATE_VERIFY_FAILED" in str(refused(server)) and not server.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        assert "SSL_CERT_FILE" in str(refused(server))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert [ask(server).text, ask(server, pieces=[]).text, server.connections] == ["a", "b", 2]
        monkeypatch.setenv("LEIA_LLM_TIMEOUT", "0.1")
        assert "timed out" in str(refused(server))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_httpx_loads_late_and_a_forked_child_has_its_own_connection(server):
    server.script("parent", "child", "parent again")
    program = """
import os, sys
from leia_runtime.host.protocol import Request
from leia_runtime.providers.factory import environment_provider
provider = environment_provider()
print("httpx" in sys.modules)
print(provider.turn(Request(), print).text, flush=True)
if os.fork():
    os.wait()
print(provider.turn(Request(), print).text)
"""
    variables = os.environ | server.environment
    output = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
    assert (output, server.connections) == ("False\nparent\nchild\nparent again\n", 2)
