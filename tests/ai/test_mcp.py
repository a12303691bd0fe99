"""`llm.mcp`, against real servers. They are slow to start, so the tests share them."""

import asyncio
import base64
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from leia_runtime import Deadline, Host, LeiaError, from_python, llm, to_python
from leiac.compiler import compile_source
from leiac.source import SourceFile
from model_server import call, calls

SERVER = str(Path(__file__).parents[1] / "mcp_server.py")
SECRET = "s3cret-0123456789abcdef"
LONG_NAME = "files.read/" + "x" * 80
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n a picture").decode()


@contextmanager
def serving(port=0):
    command = [sys.executable, SERVER, "http", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


@pytest.fixture(scope="module")
def processes():
    from leia_runtime.mcp.background import close_all

    with ExitStack() as stack:
        yield stack
        close_all()


@pytest.fixture(scope="module")
def port(processes):
    return processes.enter_context(serving())


def stdio(revision="new"):
    command = [sys.executable, SERVER, revision]
    return {"command": command, "env": {"SHOP_TOKEN": SECRET}, "cwd": os.path.dirname(SERVER)}


def http(port, revision="new", **headers):
    headers = {"Authorization": f"Bearer {SECRET}", **headers}
    return {"url": f"http://127.0.0.1:{port}/{revision}", "headers": headers}


@pytest.fixture(params=["stdio new", "stdio old", "http new", "http old"])
def fields(request, port):
    transport, revision = request.param.split()
    return stdio(revision) if transport == "stdio" else http(port, revision)


def written(fields, **more):
    """Leia's text for the server."""
    return f"llm.mcp(json.decode({json.dumps(json.dumps(fields | more))}))"


def attempt(fields, tool, **arguments):
    asked = from_python({"tool": tool, "args": arguments})
    return tuple(map(to_python, llm.dispatch(asked, from_python([llm.mcp(fields)]))))


def use(fields, tool, **arguments):
    value, error = attempt(fields, tool, **arguments)
    assert error is None
    return value


def eventually(condition):
    limit = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def agent_source(tools, more=""):
    return f"""
        helper := agent {{name: "helper", params: {{message: "string"}}, tools: [{tools}], {more}}}
        result, err := helper("Go.")
        print(err && err.kind .. ": " .. err.message || result.status)
    """


def offered(body):
    return [tool["function"]["name"] for tool in body["tools"]]


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def test_an_agent_uses_the_tools_of_every_page(leia, model_server, fields):
    plain = "files_read_" + "x" * 53
    asked = [("add", {"a": 1, "b": 2}), (plain, {}), ("fail", {}), ("refuse", {"code": -32603})]
    model_server.script(calls(*asked, ("add", {"a": "one"})), "Done.")
    assert leia(agent_source(written(fields, name="shop"))) == "done\n"
    first, second = model_server.bodies
    assert offered(first)[:3] == ["add", "login", plain] and "leak" in offered(first)
    schema = first["tools"][0]["function"]["parameters"]
    assert schema["properties"]["b"] == {"type": "integer", "default": None}
    total, read, failed, refused, invalid = results(second)
    assert (total, read) == ("3", '"done"') and "no such order" in failed
    assert "MCP server shop answered error -32603: refused" in refused and SECRET not in refused
    assert "bad arguments for add" in invalid


def test_each_revision_is_spoken(fields):
    is_new = fields.get("url", "").endswith("new") or "new" in fields.get("command", ())
    assert (use(fields, "state")["revision"] >= "2026") == is_new


def test_a_turn_offers_only_the_named_tools_and_dispatch_runs_them(leia, model_server, port):
    model_server.script(call("add", a=2, b=3))
    source = f"""
        tools := [{written(http(port), only=["state", "add"])}]
        reply := turn {{user: "Go.", tools: tools}}
        print(llm.dispatch(reply.calls[1], tools))
        _, err := llm.dispatch({{tool: "fail"}}, tools)
        print(err.message)
    """
    assert leia(source) == "5\tnil\ntool not in scope: fail\n"
    assert offered(model_server.bodies[0]) == ["add", "state"]


def test_only_must_name_tools_that_exist(leia, model_server, port):
    printed = leia(agent_source(written(http(port), only=["add", "sub"])))
    assert printed.startswith("validation: MCP server http has no tool sub: it has add, login")
    assert not model_server.bodies


def test_names_that_collide_get_their_servers_in_front(leia, model_server, port):
    own = 'tool {name: "fail", fn: func() { return "mine" }}'
    servers = [written(stdio(), only=["add", "fail", "give"])]
    servers += [written(http(port, revision), only=["add"]) for revision in ("new", "old")]
    model_server.script(calls(("http_add_2", {"a": 1, "b": 1}), ("fail", {})), "Done.")
    assert leia(agent_source(", ".join([*servers, own]))) == "done\n"
    names = ["mcp_server_add", "give", "mcp_server_fail", "http_add", "http_add_2", "fail"]
    assert offered(model_server.bodies[0]) == names
    assert results(model_server.bodies[1]) == ["2", '"mine"']


def text(words):
    return {"type": "text", "text": words}


LINK = {"type": "resource_link", "uri": "file:///a", "name": "a"}
PAGE = {"uri": "file:///a", "text": "A"}


@pytest.mark.parametrize(
    ("content", "data", "value"),
    [
        ([], None, ""),
        ([text("a"), text("b")], None, "a\nb"),
        ([text('{"a": [1]}')], None, '{"a": [1]}'),
        ([text('{"a": null}')], {"a": None}, {"a": None}),
        ([text("Found one.")], {"a": 1}, [{"a": 1}, "Found one."]),
        ([text("7")], {"result": "7"}, "7"),
        ([text("1"), text("2")], {"result": [1, 2]}, [1, 2]),
        ([text('{"result": 1}')], {"result": 1}, {"result": 1}),
        ([LINK, {"type": "resource", "resource": PAGE}], None, [LINK, PAGE]),
        (
            [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}],
            None,
            "[audio/wav content left out: the data is not a PNG, JPEG, GIF, WebP or PDF file]",
        ),
    ],
)
def test_results(port, content, data, value):
    result = {"content": content} | ({"structuredContent": data} if data else {})
    assert use(http(port), "give", result=json.dumps(result)) == value


def picture():
    content = [text("A chart."), {"type": "image", "data": PNG, "mimeType": "image/png"}]
    return call("give", result=json.dumps({"content": content}))


def test_an_image_reaches_the_model(leia, model_server, port):
    model_server.script(picture(), "Done.")
    assert leia(agent_source(written(http(port)))) == "done\n"
    assert f"data:image/png;base64,{PNG}" in json.dumps(model_server.bodies[1])


def test_a_large_result_arrives_whole(port):
    words = "long " * 300_000
    assert use(http(port, "old"), "give", result=json.dumps({"content": [text(words)]})) == words


def test_a_call_that_times_out_is_cancelled_and_never_retried(model_server, fields):
    note = f"slow {fields.get('url')}"
    use(fields, "state")
    model_server.script(call("wait", note=note), "Done.")
    options = {"user": "Go.", "tools": [llm.mcp(fields | {"timeout": 0.4})], "max_tool_retries": 2}
    assert llm.run_agent(from_python(options))[1] is None
    assert "not answer within 0.4 s; the tool may have run" in results(model_server.bodies[1])[0]
    eventually(lambda: f"cancelled {note}" in use(fields, "state")["notes"])
    assert use(fields, "state")["notes"].count(f"began {note}") == 1


def test_cancelling_the_caller_cancels_the_call(fields):
    note, limit = f"unwanted {fields.get('url')}", Deadline()

    def wait():
        with limit:
            return attempt(fields, "wait", note=note)

    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(wait)
        eventually(lambda: f"began {note}" in use(fields, "state")["notes"])
        limit.cancel()
        assert waiting.result()[1]["kind"] == "cancelled"
    eventually(lambda: f"cancelled {note}" in use(fields, "state")["notes"])


def test_a_deadline_ends_a_call(port):
    with Deadline(0.2):
        assert attempt(http(port), "wait", note="late")[1]["kind"] == "deadline"


@pytest.mark.parametrize("rule", ["true", 'func(call) { return call.tool == "add" }'])
def test_approval_holds_a_call_even_under_another_name(leia, model_server, port, rule):
    model_server.script(call("shop_add", a=1, b=2), "Done.")
    source = f"""
        shop := llm.mcp({{url: "{http(port)["url"]}", name: "shop", approve: {rule}}})
        mine := tool {{name: "add", fn: func() {{}}}}
        helper := agent {{name: "helper", params: {{message: "string"}}, tools: [mine, shop]}}
        paused := helper("Go.")
        print(paused.status, llm.resume(helper, paused.token, {{ok: true}}).status)
    """
    assert leia(source) == "pending\tdone\n"
    assert results(model_server.bodies[1]) == ["3"]


def test_a_null_is_sent_where_the_schema_allows_one(leia, model_server, port):
    asked = call("state", owner=None, page=None, more={"a": None, "b": [], "c": {}})
    model_server.script(asked, "Done.", asked)
    source = f"""
        shop := {written(http(port), approve=True)}
        helper := agent {{name: "helper", params: {{message: "string"}}, tools: [shop]}}
        result := llm.resume(helper, helper("Go.").token, {{ok: true}})
        print(json.encode(result.history[3].value.given))
        tools := [{written(http(port))}]
        reply := turn {{user: "Go.", tools: tools}}
        print(json.encode(llm.dispatch(reply.calls[1], tools).given))
    """
    assert leia(source) == '{"more":{"a":null,"b":[],"c":{}},"owner":null}\n' * 2


def test_bytes_that_are_no_text_do_not_break_the_connection():
    assert use(stdio(), "state", owner="a\udcff")["given"] == {"owner": "a\ufffd"}


def test_a_forgotten_session_is_begun_again(port):
    use(http(port, "old"), "forget")
    assert use(http(port, "old"), "add", a=1, b=1) == 2


def imported(source):
    namespace = {"__name__": "generated_test"}
    exec(compile_source(SourceFile("test.leia", source)).python, namespace)
    return namespace


def test_python_gives_an_agent_a_server(model_server, port):
    module = imported(f"""
        shop := llm.mcp({{url: "{http(port)["url"]}", only: ["add"]}})
        helper := agent {{name: "helper", params: {{message: "string"}}}}
    """)
    for server in module["shop"], llm.mcp(stdio()):
        model_server.script(call("add", a=1, b=2), "Three.")
        assert module["helper"].with_options(tools=[server]).invoke("Go.") == "Three."
        assert results(model_server.bodies[-1]) == ["3"]


def test_parallel_calls_overlap_and_an_async_caller_can_cancel_them(model_server, port):
    fields = http(port)
    source = 'helper := agent {name: "helper", params: {message: "string"}, parallel_tools: true}'
    helper = imported(source)["helper"].with_options(tools=[llm.mcp(fields)])
    model_server.script(calls(("wait", {"note": "left"}), ("wait", {"note": "right"})))

    def until_both(verb):
        wanted = {f"{verb} left", f"{verb} right"}
        eventually(lambda: wanted <= {*use(fields, "state")["notes"]})

    async def main():
        task = asyncio.create_task(helper.ainvoke("Go."))
        await asyncio.to_thread(until_both, "began")
        task.cancel()
        await asyncio.to_thread(until_both, "cancelled")

    asyncio.run(main())


def test_a_replay_needs_no_server_and_no_package(leia, model_server, port, tmp_path, monkeypatch):
    def source(command, url):
        tools = [written(command, only=["login", "give"]), written(url, only=["leak", "refuse"])]
        return agent_source(", ".join(tools))

    use(stdio("old"), "state")  # Its list is kept from before the recording.
    asked = calls(
        ("leak", {}), ("refuse", {"code": -32603}), ("login", {"password": "open sesame"})
    )
    model_server.script(picture(), asked, "Done.")
    with Host(record=(path := tmp_path / "run.json"), trace=tmp_path / "trace", trace_content=True):
        assert leia(source(stdio("old"), http(port))) == "done\n"
    stored = path.read_text() + (tmp_path / "trace").read_text()
    assert not [text for text in (SECRET, SERVER, f":{port}") if text in stored]

    monkeypatch.setitem(sys.modules, "leia_runtime.mcp.background", None)
    elsewhere = {"command": ["/no/such/python3.13", "/no/such/mcp_server.py"]}
    with Host(replay=path):
        assert leia(source(elsewhere, {})) == "done\n"
    assert len(model_server.bodies) == 3


def test_a_changed_list_is_noticed():
    for fields in stdio("new"), stdio("old"):
        assert attempt(fields, "later")[1]["kind"] == "capability"
        use(fields, "grow", name="later")
        eventually(lambda fields=fields: attempt(fields, "later") == ("done", None))


def test_threads_share_one_server_which_gets_no_keys_and_is_started_again(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "not for a child")
    fields, log = stdio("old"), tmp_path / "log"
    _, error = attempt(fields, "die", log=str(log))
    assert error["may_have_run"] and "closed the connection" in error["message"]

    with ThreadPoolExecutor(8) as threads:
        first, *others = threads.map(lambda _: use(fields, "state"), range(16))
    assert {state["pid"] for state in others} == {first["pid"]} and log.read_text() == "ran\n"
    assert "SHOP_TOKEN" in first["variables"] and "OPENAI_API_KEY" not in first["variables"]
    assert first["cwd"] == fields["cwd"]

    os.kill(first["pid"], signal.SIGKILL)
    eventually(lambda: not psutil.pid_exists(first["pid"]))
    assert use(fields, "add", a=1, b=1) == 2


def test_a_web_server_that_restarts_is_found_again(port, processes, tmp_path):
    assert [use(http(port, each), "add", a=1, b=1) for each in ("new", "old")] == [2, 2]
    assert attempt(http(port), "die", log=str(tmp_path / "log"))[1]["may_have_run"]
    processes.enter_context(serving(port))
    assert [use(http(port, each), "add", a=1, b=1) for each in ("new", "old")] == [2, 2]


def test_each_users_headers_are_theirs_and_connections_are_bounded(port, monkeypatch):
    monkeypatch.setattr("leia_runtime.mcp.pool.MOST_IDLE", 2)
    for user in map(str, range(12)):
        assert use(http(port, "old", **{"x-user": user}), "state")["user"] == user

    def connections():
        return sum(each.raddr[1:] == (port,) for each in psutil.Process().net_connections())

    eventually(lambda: connections() <= 6)


APPLICATION = """
import json, os, sys
from leia_runtime import from_python, llm

def use(tool, **arguments):
    asked = from_python({"tool": tool, "args": arguments})
    return llm.dispatch(asked, from_python([llm.mcp(json.loads(sys.argv[1]))]))[0]

parents = use("state").pid
if (child := os.fork()) == 0:
    print(use("state").pid, flush=True)
    sys.exit()
os.waitpid(child, 0)
print(parents, use("state").pid, flush=True)
if (child := os.fork()) == 0:
    sys.stdin.read()
    os._exit(0)
use("block", log=sys.argv[2])
"""


def test_a_fork_has_its_own_server_and_each_ends_with_its_process(tmp_path):
    log, pipe = tmp_path / "log", subprocess.PIPE
    command = [sys.executable, "-c", APPLICATION, json.dumps(stdio()), log]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as application:
        try:
            childs = int(application.stdout.readline())
            before, after = map(int, application.stdout.readline().split())
            assert childs != before == after and has_ended(childs)
            eventually(log.exists)
        finally:
            application.kill()
        eventually(lambda: has_ended(before))  # It was busy, and a fork of its parent lives on.


def test_failures_to_start_are_clear_and_hold_no_secret(port):
    def message(fields):
        _, error = attempt(fields | {"name": "shop"}, "add")
        assert SECRET not in error["message"]
        return f"{error['kind']}: {error['message']}"

    assert "no-such-program" in message({"command": ["no-such-program"]})
    crashing = stdio() | {"command": ["sh", "-c", 'echo "bad token $SHOP_TOKEN" >&2']}
    assert message(crashing) == "network: MCP server shop did not start: bad token [redacted]"
    assert "No such file" in message(stdio() | {"cwd": "/no/such/folder"})
    stranger = http(port, **{"x-user": "stranger"})
    assert message(stranger) == "auth: MCP server shop answered HTTP 401"
    assert message(stranger | {"url": http(port, "old")["url"]}).endswith("answered HTTP 401")
    assert message({}) == "validation: llm.mcp needs a command or a url"
    assert message({"url": f"shop/{SECRET}"}).endswith("must be an http or https address")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        fields = {"url": f"http://127.0.0.1:{silent.getsockname()[1]}/?key={SECRET}"}
        assert message(fields).startswith("network: MCP server shop cannot be reached")
        silent.listen()
        assert message(fields | {"timeout": 0.1}).endswith("did not start within 0.1 s")


def test_a_server_cannot_repeat_its_credential(fields):
    assert use(fields, "leak").endswith("[redacted]")
    assert attempt(fields, "leak", fails=True)[1]["message"].endswith("[redacted]")


def test_the_capability_is_checked_at_each_use(fields):
    needed = "process" if "command" in fields else "network"
    use(fields, "state")
    with Host(capabilities={needed: False}):
        assert attempt(fields, "state")[1]["kind"] == "capability"
    with Host(capabilities={"process": False, "network": False, needed: True}):
        use(fields, "state")


def test_describing_a_server_does_not_start_it(leia):
    source = f"""
        shop := llm.mcp({{command: ["no-such-program"], env: {{A: "{SECRET}"}}}})
        shown := json.encode(llm.tool_info(shop))
        print(shop.name, llm.tool_caps([shop])[1], string.find(shown, "s3"))
    """
    assert leia(source) == "no-such-program\tprocess\tnil\n"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/opt/bin/shipping-server --port 1", "shipping-server"),
        ("/home/a/.venv/bin/python3.12 -u /home/a/shop.py", "shop"),
        ("python -m shop.server", "shop.server"),
        ("npx -y @scope/server-files@1.2 /home/a", "server-files"),
        ("uv run shop.py", "shop"),
        ("docker run -e TOKEN=abc image", "stdio"),
        ("env TOKEN=a/b shop", "stdio"),
    ],
)
def test_a_default_name_is_the_same_on_any_machine(command, name):
    assert llm.mcp({"command": command.split()}).name == name


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"command": "a b"}, "command must be a list of strings"),
        ({"command": []}, "command names no program"),
        ({"command": ["a"], "url": "b"}, "command does not go with url"),
        ({"url": "a", "aprove": True}, "aprove is no field"),
        ({"url": "a", "approve": ["add"]}, "approve must be true, false or a function"),
        ({"url": "a", "timeout": 0}, "timeout must be a positive number"),
        ({"url": "a", "headers": {"a": f"{SECRET}\nb"}}, "headers has a value for a that cannot"),
        ({"command": ["a"], "env": ["A=b"]}, "env must be a table of names and strings"),
    ],
)
def test_bad_fields(fields, message):
    with pytest.raises(LeiaError, match=message) as raised:
        llm.mcp(fields)
    assert SECRET not in str(raised.value)
