import gzip
import re

import pytest

from leia_runtime import fs
from leia_runtime.application.host import Host
from leia_runtime.host.capabilities import CAPABILITIES
from leia_runtime.host.deadline import Deadline
from leia_runtime.lib.net import net
from model_server import ModelServer, hang, raw


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHADE", "teal")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("os.expand(`$SHADE-$LEIA_UNSET-$`), os.environ().SHADE", "teal--$\tteal"),
        ('os.setenv("SHADE", ""), os.getenv("SHADE") == ""', "true\ttrue"),
        ('os.unsetenv("SHADE"), process.env().SHADE', "true\tnil"),
        ('os.setenv("A=B", "")', "nil\tsetenv: invalid argument"),
        ('process.run(["sh", "-c", "echo $A$SHADE"], {env: {A: 1}}).stdout', "1teal\n"),
        ('#process.run("cat", {stdin: string.rep("x", 300000), timeout: 60}).stdout', "300000"),
        ('process.run("pwd", {dir: "/"}).stdout', "/\n"),
        ('process.run("pwd", {dir: "none"}).err', "chdir none: no such file or directory"),
        ('process.run(["sh", "-c", "kill -9 $$"]).err', "signal: killed"),
        ('process.exec("sh", "-c", "exit 3")', "nil\texit status 3"),
        ('process.shell("cat; echo x >&2").stderr', "x\n"),
        ('process.which("no-such-program"), process.pid() == os.getpid()', "nil\ttrue"),
        (
            'process.setArgs("f.leia", "x"), process.args()[0], process.entry().args[1]',
            "nil\tf.leia\tx",
        ),
    ],
)
def test_os_and_process(leia, expression, expected):
    assert leia(f"print({expression})") == expected + "\n"


@pytest.mark.parametrize("call", ["slow, {timeout: 0.05}", "(context.withTimeout(0.05)), slow"])
def test_a_slow_command_is_stopped(leia, call):
    assert leia(f"""
        slow := ["sh", "-c", "sleep 60; true"]
        r := process.run({call})
        print(r.ok, r.code, r.cancelled, r.err)
    """) == "false\t-1\ttrue\tdeadline exceeded\n"


def test_log(leia):
    printed = leia("""
        log.debug("hidden"); log.info("a", 1)
        log.setTimestamp(false); log.setPrefix("job"); log.setLevel(log.ERROR)
        log.warn("hidden"); log.fatal("b")
        log.setShowLevel(false)
        print(log.count(), log.history()[2], log.format(log.INFO, "c"))
    """)
    rest = re.escape(" [INFO] a 1\n[FATAL] job b\n2\t[FATAL] job b\tjob c\n")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d" + rest, printed)


def test_the_log_keeps_only_its_latest_lines(leia):
    printed = leia("""
        log.setTimestamp(false)
        log.setShowLevel(false)
        for i := 1; i <= 10001; i++ { log.info(i) }
        lines := log.history()
        for i := 1; i <= 5; i++ { log.info(string.rep("é", 150000)) }
        print(#lines, lines[1], #log.history(), log.count())
    """)
    assert printed.endswith("\n10000\t2\t3\t10006\n")


def test_a_request_and_its_response(leia):
    reply = raw({"n": 1}, 404, {"x-request-id": "7", "Set-Cookie": "a=b"})
    with ModelServer(reply, raw("plain")) as server:
        printed = leia(f"""
            r, err := net.put("{server.url}", "[1]", {{headers: {{Token: "t"}}}})
            print(r.status, r.statusText, r.ok, r.headers["X-Request-Id"], r.json().n, err)
            print(http.get("{server.url}").body)
        """)
    assert printed == "404\t404 Scripted\tfalse\t7\t1\tnil\nplain\n"
    put, get = server.requests
    assert (put.method, put.body, put.headers["token"]) == ("PUT", [1], "t")
    assert "content-type" not in put.headers and "cookie" not in get.headers


def test_redirects_are_followed_unless_refused(leia):
    moved = raw("", 302, {"Location": "/new"})
    with ModelServer(moved, raw("found"), moved) as server:
        assert leia(f"""
            print(net.get("{server.url}").body)
            print(net.request({{url: "{server.url}", followRedirects: false}}).status)
        """) == "found\n302\n"


def test_a_redirect_keeps_no_cookie_and_a_loop_of_them_ends(leia):
    again = raw("", 302, {"Location": "/again", "Set-Cookie": "a=b"})
    with ModelServer(respond=lambda body: again) as server:
        assert "maximum allowed redirects" in leia(f'print(net.get("{server.url}"))')
    assert (len(server.requests), server.connections) == (11, 1)
    assert not any("cookie" in request.headers for request in server.requests)


def test_a_compressed_body_is_decoded_and_a_false_length_is_corrected(leia):
    with ModelServer(raw(gzip.compress(b"small"), 200, {"Content-Encoding": "gzip"})) as server:
        options = '{headers: {["Content-Length"]: "1"}}'
        assert leia(f'print(net.post("{server.url}", "[1]", {options}).body)') == "small\n"
    assert server.bodies == [[1]]


def test_a_cancellation_breaks_off_a_request():
    limit = Deadline()
    with ModelServer(respond=lambda body: (limit.cancel(), hang)[1]) as server, limit:
        assert net["get"](server.url) == (None, f'Get "{server.url}": cancelled')


def test_a_failed_request_is_soft_and_shows_no_secret(leia):
    with ModelServer(hang) as server:
        printed = leia(f"""
            print(net.get("{server.url}?key=secret", {{timeout: 0.05}}))
            print(net.delete("{server.url}", {{headers: {{Token: "secret\\n"}}}}))
            print((net.get("no address")))
        """)
    assert printed.splitlines() == [
        f'nil\tGet "{server.url}": deadline exceeded (timeout)',
        f'nil\tDelete "{server.url}": invalid header field "Token"',
        "nil",
    ]


GATED = {
    "file_read": 'fs.exists("a"); fs.readfile("a"); fs.stat("a"); fs.readdir("."); glob`*`; '
    'fs.copy("a", "b"); fs.chdir("."); fs.cwd(); io.open("a", "w+"); io.lines("a"); io.input("a")',
    "file_write": 'fs.writefile("a", ""); fs.appendfile("a", ""); fs.copy("a", "b"); '
    'fs.mkdir("a"); fs.removeAll("a"); os.remove("a"); os.rename("a", "b"); os.tmpname(); '
    'io.open("a", "r+"); io.output("a"); io.tmpfile()',
    "env_read": 'os.getenv("A"); os.environ(); os.expand(""); process.env(); env`A`',
    "env_write": 'os.setenv("A", ""); os.unsetenv("A"); process.run("true", {env: {A: ""}})',
    "network": 'net.get(""); net.post("", ""); net.request({url: ""}); http.get("")',
    "process": 'process.run("true"); process.exec("true"); process.which("true"); cmd`true`',
    "shell": 'process.shell("true"); sh`true`',
}


@pytest.mark.parametrize("capability", GATED)
def test_a_denied_call_raises(leia, capability):
    calls = GATED[capability].split("; ")
    source = "\n".join(f"print(pcall(func() {{ return {call} }}))" for call in calls)
    with Host(capabilities={capability: False}):
        assert leia(source) == f"false\t{CAPABILITIES[capability]}\n" * len(calls)
    assert len(fs.readdir(".")) == 0


@pytest.mark.parametrize("call", ["os.exit()", "io.read()", "log.info()", "process.args()"])
def test_the_sandbox_has_no_host_modules(leia_error, call):
    with Host(sandbox=True):
        assert "disabled by the host" in leia_error(call)
