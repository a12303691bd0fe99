import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from leiac.serve import KeyRequired, create_app
from model_server import API_KEY, DETAILS, MODEL, call, failure, hang, say

ASK = {
    "lmai": 'ASK "hi" -> r\nPRINT r',
    "leia": 'r, err := turn { user: "hi" }\nif err != nil { error(err) }\nprint(r.text)',
}
both_modes = pytest.mark.parametrize("mode", ASK)


def test_lmai_gives_its_value_output_and_usage(server, model_server):
    model_server.script('{"label": "bug"}')
    source = (
        'SHAPE s = {"label": "x"}\nASK "{{who.name}}" -> r AS s\nPRINT "é {{r.label}}"\nRETURN r'
    )
    usage = {"calls": 1, "tokens": 15, "providers": ["host"], "stub": False, "retries": 0} | DETAILS
    assert server.run("lmai", source, {"who": {"name": "Ada"}}).json() == {
        "result": {"value": {"label": "bug"}, "output": "é bug\n", "usage": usage},
        "warnings": [],
        "replayed": False,
    }
    assert model_server.bodies[0]["messages"][0]["content"].startswith("Ada")


def test_a_leia_agent_calls_its_tools_through_the_server(server, model_server):
    model_server.script(call("double", n=21), '{"tags": ["a"]}')
    source = """
        double := tool { name: "double", params: ["n"], fn: func(n) { return n * 2, nil } }
        a := agent { name: "a", params: ["q"], tools: [double], output: {tags: []} }
        r, err := a(arg.question)
        return {tags: r.value.tags, none: [], big: 9007199254740993}
    """
    result = server.result("leia", source, {"question": "Twice 21?"})
    assert result["value"] == {"tags": ["a"], "none": [], "big": 9007199254740993}
    assert (result["usage"]["calls"], result["usage"]["tokens"]) == (2, 30)
    assert model_server.bodies[1]["messages"][-1]["content"] == "42"
    assert '{"tags":[]}' in model_server.bodies[0]["messages"][0]["content"]
    assert model_server.requests[0].headers["authorization"] == f"Bearer {API_KEY}"


def test_leia_tasks_ask_at_once_and_each_gets_its_own_reply(server, model_server):
    together = threading.Barrier(8, timeout=30)
    model_server.respond = lambda body: (together.wait(), body["messages"][0]["content"])[1]
    source = """
        done := make(chan, 8)
        for i := 1; i <= 8; i++ {
            go func(n) { r := turn { user: "${n}" }; done <- r.text == "${n}" }(i)
        }
        for i := 1; i <= 8; i++ { print(<-done) }
    """
    assert server.result("leia", source)["output"] == "true\n" * 8


def test_a_leia_budget_cuts_a_request_short(server, model_server):
    model_server.script(hang)
    source = """llm.with_budget({time: 0.1}, func() {
        _, err := turn { user: "hi" }
        print(err.kind)
    })"""
    assert server.result("leia", source)["output"] == "deadline\n"


def test_an_extern_tool_is_named_as_unbound(server, model_server):
    source = """
        who := tool { name: "who", extern: true }
        _, err := llm.run_agent({user: "hi", tools: [who]})
        print(err.message)
    """
    assert "extern tool who is not bound" in server.result("leia", source)["output"]
    assert not model_server.requests


def test_a_tools_fault_is_logged_without_harm_to_the_run(server):
    source = """
        _, err := llm.dispatch({tool: "t"}, [llm.tool("t", func() { error("no") })])
        print(err.message)
    """
    assert server.result("leia", source)["output"] == "no\n"


def test_leia_takes_a_list_of_arguments(server):
    result = server.result("leia", 'print(#arg, arg[2], "\\xff")', ["a", "b"])
    assert result["output"] == "2\tb\t\ufffd\n"


def test_a_failed_task_is_a_warning(server):
    with server.events("leia", 'go func() { error("lost") }()\ntime.sleep(30)') as events:
        event = next(events)
    assert event["type"] == "warning" and "script.leia:1: error: lost" in event["text"]


@pytest.mark.parametrize(
    ("mode", "source", "column"),
    [("lmai", "USAGE\nASK nope -> r", 5), ("leia", "x := 1\nx = )", 5)],
)
def test_a_compile_error_has_its_position(server, mode, source, column):
    error = server.error(400, mode, source)
    first = error["diagnostics"][0]
    assert (error["kind"], first["line"], first["column"]) == ("compile", 2, column)


def test_a_missing_input_costs_nothing(server, model_server):
    error = server.error(400, "lmai", 'ASK "a" -> a\nASK "{{ticket}}" -> b')
    assert (error["message"], error["line"]) == ("missing input `ticket`", 2)
    assert not model_server.requests


def test_a_failed_program_keeps_its_output_and_gives_its_stack(server):
    reply = server.run("leia", 'print("so far")\nfunc f() { error("no") }\nf()')
    assert (reply.status_code, reply.json()["result"]["output"]) == (422, "so far\n")
    assert reply.json()["error"]["line"] == 2
    assert "script.leia:2 in f\n  script.leia:3" in reply.json()["error"]["stack"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"[]",
        b"[" * 200_000,
        b'{"source": ""}',
        b'{"mode": ["leia"], "source": ""}',
        b'{"mode": "lmai", "source": 1}',
        b'{"mode": "lmai", "source": "", "inputs": []}',
        b'{"mode": "lmai", "source": "", "inputs": {"a": NaN}}',
        b'{"mode": "lmai", "source": "", "name": "../a"}',
    ],
    ids=lambda body: body[-24:],
)
def test_a_malformed_request_is_a_400(server, body):
    reply = server.post("api/lmx/run", content=body)
    assert (reply.status_code, reply.json()["error"]["kind"]) == (400, "request")


def test_other_refusals_are_json_too(server):
    assert "100,000 characters" in server.error(413, "lmai", "#" * 100_001)["message"]
    assert "1,000,000 bytes" in server.error(413, "lmai", "", {"a": "a" * 10**6})["message"]
    for path, status in ("api/lmx/run", 405), ("nothing", 404):
        reply = server.get(path)
        assert (reply.status_code, reply.json()["error"]["kind"]) == (status, "request")


@both_modes
def test_a_providers_failure_is_a_502_without_the_key(server, model_server, mode):
    model_server.script(failure(402, f"no credit left on {API_KEY}"))
    message = server.error(502, mode, ASK[mode])["message"]
    assert "no credit left" in message and API_KEY not in message


@pytest.mark.parametrize(
    ("ending", "status", "kind"),
    [
        ('error({kind: err.kind, message: "in other words"})', 502, "auth"),
        ("error(err.message)", 502, "auth"),
        ('turn { user: "again" }\nerror("my own failure, after " .. err.message)', 422, "runtime"),
        ('turn { user: "again" }\nerror(err)', 502, "auth"),
        ('error({kind: "network", message: err.message})', 422, "runtime"),
    ],
)
def test_whether_a_raised_error_is_the_providers(server, model_server, ending, status, kind):
    model_server.script(failure(401), "fine")
    assert (
        server.error(status, "leia", f'_, err := turn {{ user: "hi" }}\n{ending}')["kind"] == kind
    )


@both_modes
def test_a_request_is_announced_before_its_reply(server, model_server, mode):
    seen = threading.Event()
    model_server.script(lambda exchange: seen.wait(30) and say("hello")(exchange))
    with server.events(mode, ASK[mode]) as events:
        sent = next(each for each in events if each["type"] == "sending")
        seen.set()
        [answered] = [each for each in events if each["type"] == "request"]
    assert (sent["model"], sent["request"]["Messages"][0]["Text"]) == (MODEL, "hi")
    assert sent["number"] == answered["number"] == 1


def test_an_extern_tool_and_an_mcp_server_fail_before_any_request(server, model_server):
    source = """
        for _, each := range [tool { name: "t", extern: true }, llm.mcp({command: ["server"]})] {
            _, err := llm.agent("a", func() { return {user: "hi", tools: [each]}, nil })()
            print(err.message)
        }
    """
    unbound, refused = server.result("leia", source)["output"].splitlines()
    assert "bind" in unbound and "disabled" in refused and not model_server.requests


@both_modes
def test_a_provider_that_never_answers_is_a_504(serve, model_server, mode):
    model_server.script(hang)
    assert "time limit of 0.5 s" in serve(seconds=0.5).error(504, mode, ASK[mode])["message"]


@both_modes
def test_the_stub_answers_only_if_allowed_and_with_its_warning(serve, named_providers_only, mode):
    assert "no model provider" in serve().error(502, mode, ASK[mode])["message"]
    reply = serve(allow_stub=True).run(mode, ASK[mode]).json()
    assert (reply["result"]["output"], reply["result"]["usage"]["stub"]) == ("hi\n", True)
    assert ["ECHO STUB" in warning for warning in reply["warnings"]] == [True]


def test_events_arrive_while_the_program_runs(server, model_server):
    seen = threading.Event()
    model_server.script(lambda exchange: seen.wait(30) and say(chunks=["a", "b"])(exchange))
    source = 'print("first")\nturn { user: "hi", on_stream: func(e) { print(e.token) } }'
    with server.events("leia", source) as events:
        assert {"type": "output", "text": "first\n"} in events
        seen.set()
        rest = list(events)
    assert "error" not in rest[-1]
    sent = next(event["record"]["Request"] for event in rest if event["type"] == "request")
    assert sent["Messages"][0]["Text"] == "hi"
    assert "turn_end" in [event["event"]["type"] for event in rest if event["type"] == "trace"]
    assert (rest[-1]["status"], rest[-1]["result"]["output"]) == (200, "first\na\nb\n")


@pytest.mark.parametrize(
    ("mode", "accept"), [("lmai", "*/*"), ("lmai", "application/x-ndjson"), ("leia", "*/*")]
)
def test_a_full_server_refuses_until_a_client_leaves(serve, model_server, eventually, mode, accept):
    server, hung_up = serve(runs=1), threading.Event()
    model_server.script(lambda exchange: exchange.socket.recv(1) or hung_up.set())
    body = json.dumps({"mode": mode, "source": f"{ASK[mode]}\n{ASK[mode]}"})
    head = f"Host: localhost\r\nAccept: {accept}\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", server.base_url.port)) as client:
        client.sendall(f"POST /api/lmx/run HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        eventually(lambda: model_server.requests)
        refused = server.run("lmai", "USAGE")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert hung_up.wait(30)
    eventually(lambda: server.run("lmai", "USAGE").status_code == 200)
    assert len(model_server.requests) == 1


def test_200_runs_at_once_each_get_their_own_reply(server, model_server):
    together = threading.Barrier(200, timeout=50)  # None is answered until all are waiting.
    model_server.delay = 0.2
    model_server.respond = lambda body: (together.wait(), f"re {body['messages'][0]['content']}")[1]

    def run(number):
        with type(server)(base_url=server.base_url, trust_env=False, verify=False) as client:
            client.timeout = 60
            return client.result("lmai", 'ASK "{{n}}" -> r\nPRINT r\nRETURN r', {"n": number})

    with ThreadPoolExecutor(200) as pool:
        results = list(pool.map(run, range(200)))
    seen = [(each["value"], each["output"], each["usage"]["calls"]) for each in results]
    assert seen == [(f"re {number}", f"re {number}\n", 1) for number in range(200)]


UPGRADE = "Add your own key in Settings, or upgrade your membership"


def key_for(request, provider):
    plan = request.headers.get("x-plan")
    if plan == "broken":
        raise ConnectionError("the database password is wrong")
    if plan is None:
        raise KeyRequired(UPGRADE)
    return f"{provider}-key-of-{plan}"


async def awaited_key_for(request, provider):
    return key_for(request, provider)


@pytest.mark.parametrize(("mode", "keys"), [("lmai", awaited_key_for), ("leia", key_for)])
def test_a_mounted_app_takes_each_callers_key_from_the_resolver(
    serve, model_server, named_providers_only, monkeypatch, mode, keys
):
    monkeypatch.setenv("OPENAI_API_KEY", "the-operators-key")
    server = serve(lambda app: (Starlette(routes=[Mount("/ai", app)]), "/ai"), keys=keys)
    model_server.script("hello")
    assert server.error(402, mode, ASK[mode])["message"] == UPGRADE
    failed = server.run(mode, ASK[mode], headers={"x-plan": "broken"})
    assert failed.status_code == 500 and "password" not in failed.text
    result = server.result(mode, ASK[mode], headers={"x-plan": "member"})
    assert (result["output"], result["usage"]["providers"]) == ("hello\n", ["openai"])
    sent = [request.headers["authorization"] for request in model_server.requests]
    assert sent == ["Bearer openai-key-of-member"]


def test_tasks_that_ask_at_once_look_for_their_provider_once(
    serve, model_server, named_providers_only
):
    asked = []

    def slow_key_for(request, provider):
        asked.append(provider)
        time.sleep(0.2)  # The other tasks arrive meanwhile.
        return "a-callers-key"

    model_server.respond = lambda body: "hello"
    source = """
        done := make(chan, 4)
        for i := 1; i <= 4; i++ { go func() { r := turn { user: "hi" }; done <- r.text }() }
        for i := 1; i <= 4; i++ { print(<-done) }
    """
    assert serve(keys=slow_key_for).result("leia", source)["output"] == "hello\n" * 4
    assert asked == ["openai"]


async def stuck_key_for(request, provider):
    await asyncio.Event().wait()


def test_a_resolver_that_never_answers_is_a_504_and_frees_its_place(
    serve, named_providers_only, eventually, caplog
):
    server = serve(keys=stuck_key_for, seconds=0.5, runs=1)
    assert server.error(504, "lmai", ASK["lmai"])["kind"] == "timeout"
    eventually(lambda: server.run("lmai", "USAGE").status_code == 200)
    assert "resolver failed" not in caplog.text


def test_a_task_that_waits_for_a_key_does_not_fail_its_program(serve, named_providers_only):
    source = """
        go llm.with_budget({time: 0.2}, func() { turn { user: "hi" } })
        time.sleep(0.5)
        return 1
    """
    assert serve(keys=stuck_key_for).result("leia", source)["value"] == 1


def test_a_default_key_cannot_go_round_the_resolver(model_server):
    with pytest.raises(ValueError, match="LEIA_LLM_API_KEY would answer any caller"):
        create_app(keys=key_for)


def test_compiling_gives_python_inputs_and_diagnostics(server):
    def compiled(source):
        return server.post("api/lmx/compile", json={"mode": "lmai", "source": source}).json()

    good = compiled('# inputs: who=Ada\nPROMPT unused = "a"\nASK "hi {{who}}" -> r\nPRINT r')
    assert "def script(" in good["python"]
    assert good["inputs"] == [{"name": "who", "required": True, "demo": "Ada"}]
    assert [(each["severity"], each["line"]) for each in good["diagnostics"]] == [("warning", 2)]
    bad = compiled("ASK nope -> r")
    assert (bad["python"], bad["diagnostics"][0]["end_column"]) == (None, 9)


def test_an_abandoned_compilation_does_not_answer_the_next(server):
    source = "".join(f"func f{n}(a) {{ return a.b + {n} }}\n" for n in range(2800))
    with pytest.raises(httpx.ReadTimeout):
        server.post("api/lmx/compile", json={"mode": "leia", "source": source}, timeout=0.2)
    reply = server.post("api/lmx/compile", json={"mode": "leia", "source": "print(12345)"})
    assert "12345" in reply.json()["python"]


def test_only_examples_that_run_are_offered_and_only_unedited_ones_replay(
    serve, model_server, tmp_path
):
    asked = {"Messages": [{"Role": "user", "Text": "hi Ada"}]}
    source = '# Greets.\n# inputs: who=Ada\nASK "hi {{who}}" -> r\nPRINT r\n'
    files = {
        "greet.lmai": source,
        "greet.records.json": json.dumps([{"Request": asked, "Result": {"Text": "recorded"}}]),
        "unrecorded.lmai": source,
        "broken.lmai": "ASK",
        "needs_os.leia": "print(os.time())",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    server = serve(examples=tmp_path)
    [offered] = server.get("api/lmx/examples").json()["examples"]
    assert (offered["name"], offered["description"]) == ("greet", "Greets.")
    reply = server.run("lmai", source, offered["inputs"], name="greet", replay=True).json()
    assert (reply["result"]["output"], reply["replayed"]) == ("recorded\n", True)
    server.error(400, "lmai", source + "USAGE", offered["inputs"], name="greet", replay=True)
    server.error(400, "lmai", source, {"who": "Bo"}, name="greet", replay=True)
    assert not model_server.requests
