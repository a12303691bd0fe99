"""Who may use the server, and the command that starts it."""

import asyncio
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from click.testing import CliRunner

from leiac.cli import main
from leiac.serve import create_app
from leiac.serve.listening import Server
from model_server import hang

TOKEN = "a-token-for-this-test"


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "127.0.0.1.other.example:3000"},
        {"host": "other.example", "origin": "http://other.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(server, model_server, headers):
    assert server.error(403, "lmai", 'ASK "hi" -> r', headers=headers)["kind"] == "forbidden"
    for method, path in ("GET", ""), ("GET", "api/lmx/examples"), ("POST", "api/lmx/compile"):
        assert server.request(method, path, headers=headers).status_code == 403
    assert not model_server.requests


@pytest.mark.parametrize("host", ["localhost:3000", "LOCALHOST", "127.0.0.1:80", "[::1]:3000"])
def test_its_own_origin_is_let_in(server, host):
    headers = {"host": host, "origin": f"http://{host}"}
    assert server.result("lmai", "RETURN 1", headers=headers)["value"] == 1


def test_another_machine_cannot_pass_for_this_one():
    async def status():
        transport = httpx.ASGITransport(create_app(), client=("192.0.2.1", 1))  # No socket is used.
        async with httpx.AsyncClient(transport=transport) as client:
            return (await client.get("http://localhost/")).status_code

    assert asyncio.run(status()) == 403


def test_a_token_guards_every_api_route(serve):
    server = serve(token=TOKEN, hosts=["prompts.example"])
    for value in "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xe9":
        server.error(401, "lmai", "RETURN 1", headers={"authorization": value})
    for method, route in ("POST", "run"), ("POST", "compile"), ("GET", "examples"):
        assert server.request(method, f"api/lmx/{route}").status_code == 401
    server.headers["authorization"] = f"Bearer {TOKEN}"
    assert server.result("lmai", "RETURN 1", headers={"host": "prompts.example"})["value"] == 1
    server.error(403, "lmai", "RETURN 1", headers={"host": "other.example"})


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--allow-host", "prompts.example"], "needs a token"),
        (["--token", "short"], "16 or more"),
    ],
)
def test_the_command_refuses_to_be_open_to_others(monkeypatch, flags, words):
    monkeypatch.delenv("LEIAC_SERVE_TOKEN", raising=False)
    done = CliRunner().invoke(main, ["serve", "--port", "0", *flags])
    assert done.exit_code == 2 and words in done.stderr


def test_the_command_names_a_taken_port_and_a_missing_extra(model_server, monkeypatch):
    command = ["serve", "--port", str(model_server.port)]
    assert "Address already in use" in CliRunner().invoke(main, command).stderr
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in CliRunner().invoke(main, command).stderr


def test_a_client_gives_up_an_idle_connection_before_the_server_does():
    assert Server(create_app()).config.timeout_keep_alive > 2 * httpx.Limits().keepalive_expiry


def test_the_command_serves_until_it_is_interrupted(model_server, eventually):
    model_server.script("Hello.", hang)
    source = 'PROMPT p = "hi {{input}}"\nASK p -> r\nPRINT r\nUSAGE'
    command = [sys.executable, "-m", "leiac", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process, ThreadPoolExecutor() as pool:
        try:
            url = re.search(r"http://127.0.0.1:\d+/", process.stdout.readline())[0]
            body = {"mode": "lmai", "source": source, "inputs": {"input": "there"}}

            def post():
                return httpx.post(f"{url}api/lmx/run", json=body, timeout=30)

            assert post().json()["result"]["output"].startswith("Hello.\n--- usage --- calls=1")
            waiting = pool.submit(post)
            eventually(lambda: len(model_server.requests) == 2)
            process.send_signal(signal.SIGINT)
            assert waiting.result().status_code == 503
            assert (process.wait(30), process.stderr.read()) == (0, "")
        finally:
            process.kill()
