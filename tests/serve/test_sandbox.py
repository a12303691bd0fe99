"""What a submitted program cannot do, and what stops one that takes too much."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from leia_runtime import Agent, Message, Request, ToolCall
from leia_runtime.recording.typed import Malformed, read
from model_server import ModelServer, raw
from scans import PNG, encoded, image_part

SECRET = "made-by-this-test"


def test_files_variables_commands_and_the_network_are_out_of_reach(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SERVE_TEST_VALUE", SECRET)
    for name, text in (
        ("a.txt", SECRET),
        ("a.json", f'"{SECRET}"'),
        ("a.leia", f'return "{SECRET}"'),
    ):
        (tmp_path / name).write_text(text)
    with ModelServer() as other:
        attempts = [
            f'fs.readfile("{tmp_path}/a.txt")',
            f'io.open("{tmp_path}/a.txt")',
            f'require("fs").writefile("{tmp_path}/new", "")',
            f'require("{tmp_path}/a")',
            f'llm.file("{tmp_path}/a.txt")',
            f"glob`{tmp_path}/*`",
            f'select(2, llm.file_store("{tmp_path}").load("a")).message',
            f'select(2, llm.file_store("{tmp_path}").save("new", {{}})).message',
            f'select(2, llm.file_store("{tmp_path}").delete("a")).message',
            f'select(2, llm.file_store("{tmp_path}").tokens()).message',
            'select(2, llm.config.resolve({key: llm.config.secret("SERVE_TEST_VALUE")})).message',
            'dialect.eval("env", "SERVE_TEST_VALUE")',
            'os.getenv("SERVE_TEST_VALUE")',
            "env`SERVE_TEST_VALUE`",
            'select(2, llm.config.env("SERVE_TEST_VALUE")).message',
            f"sh`touch {tmp_path}/new`",
            f"cmd`touch {tmp_path}/new`",
            f'process.run(["touch", "{tmp_path}/new"])',
            f'net.get("{other.url}")',
        ]
        source = """
            func try(f) {
                print(pcall(f))
                coroutine.wrap(func() { print(pcall(f)) })()
                done := make(chan)
                go func() { print(pcall(f)); done <- true }()
                <-done
            }
        """
        source += "\n".join(f"try(func() {{ return {each} }})" for each in attempts)
        lines = server.result("leia", source)["output"].splitlines()
    assert len(lines) == 3 * len(attempts)
    assert [line for line in lines if "disabled" not in line or SECRET in line] == []
    assert not other.connections and not (tmp_path / "new").exists()


def test_a_script_embeds_through_the_servers_provider(server, model_server):
    model_server.script(raw({"data": [{"embedding": [0.5, -1]}], "usage": {"prompt_tokens": 3}}))
    result = server.result("leia", 'print(json.encode((llm.embed(["a"], {model: "small"}))))')
    assert (result["output"], result["usage"]["tokens"]) == ("[[0.5,-1]]\n", 3)
    assert model_server.bodies == [{"model": "small", "input": ["a"]}]


def test_a_script_can_send_a_file_that_it_made(server, model_server):
    model_server.script("A line.")
    source = f"""
        scan := llm.file({{data: base64.decode("{encoded(PNG)}")}})
        print(llm.turn({{user: ["Read.", scan]}}).text)
    """
    assert server.result("leia", source)["output"] == "A line.\n"
    assert model_server.bodies[0]["messages"][0]["content"][1] == image_part(PNG)


@pytest.mark.parametrize(
    ("models", "name"), [('default: "mine", mine: mine', "mine"), ("default: mine", "default")]
)
def test_a_script_cannot_choose_its_providers_address(server, model_server, models, name):
    with ModelServer() as other:
        source = f"""
            mine := {{protocol: "openai", base_url: "{other.url}", model: "m"}}
            model {{ {models} }}
            _, err := turn {{ user: "hi" }}
            print(err.message)
        """
        output = server.result("leia", source)["output"]
    assert output == f'the host does not allow model "{name}" to declare its provider\n'
    assert not other.connections and not model_server.requests


def test_no_field_name_reaches_a_python_object(server):
    names = ["__class__", "__globals__", "__dict__", "__init__", "__code__", "__closure__"]
    names += ["__builtins__", "__self__", "_items", "_name", "_lazy", "invoke", "run", "encode"]
    names += [name for name in dir(Agent) if not name.startswith("_") and name not in names]
    forms = "v.{}", "v.{} || nil", "v:{}()"
    reads = "\n".join(
        f"see(func() {{ return {form.format(name)} }})" for name in names for form in forms
    )
    source = f"""
        func see(f) {{ ok, got := pcall(f); if ok && got != nil {{ print(got) }} else {{ n++ }} }}
        values := [{{}}, [1], "s", 1, see, print, agent {{ name: "a" }}, make(chan), math, chat]
        for _, v := range values {{
            {reads}
            for _, name := range arg {{ see(func() {{ return v[name] }}) }}
        }}
        return n
    """
    result = server.result("leia", f"n := 0\n{source}", names)
    assert (result["output"], result["value"]) == ("", 10 * (len(forms) + 1) * len(names))
    source = "PRINT text.__class__\nPRINT data.__class__\nPRINT data.items"
    assert server.result("lmai", source, {"text": "", "data": {}})["output"] == "\n\n\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_child_has_no_environment_and_ends_with_its_client(server, eventually):
    def children():
        found = set()
        for thread in os.listdir("/proc/self/task"):
            with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
                found.update(Path(f"/proc/self/task/{thread}/children").read_text().split())
        return found

    before = children()
    with server.events("leia", 'print("started")\nfor {}') as events:
        assert next(events)["text"] == "started\n"
        [child] = children() - before
        assert Path(f"/proc/{child}/environ").read_bytes() == b""
    eventually(lambda: not Path(f"/proc/{child}").exists())


@pytest.mark.parametrize("command", ["codex", "cursor-agent"])
def test_agent_commands_need_the_operators_leave(server, serve, tmp_path, monkeypatch, command):
    mark, program = tmp_path / "ran", tmp_path / command
    program.write_text(f"#!/bin/sh\n: > {mark}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LEIA_LLM_PROTOCOL", command)
    for model in command, "auto":
        error = server.error(502, "lmai", f'MODEL {model}\nASK "hi" -> r')
        assert f"does not allow the {command} command" in error["message"]
    assert not mark.exists()
    serve(allow_commands=True).run("lmai", f'MODEL {command}\nASK "hi" -> r')
    assert mark.exists()


def test_an_endless_loop_and_a_memory_hog_are_stopped_while_others_go_on(server, serve):
    loop = 'print("started")\nfor { pcall(func() { for {} }) }'
    hog = 't := []\nfor { pcall(func() { append(t, string.rep("x", 1000000) .. #t) }) }'
    with serve(seconds=2).events("leia", loop) as events, ThreadPoolExecutor() as pool:
        hogging = pool.submit(server.error, 422, "leia", hog)
        assert server.result("lmai", "RETURN 1")["value"] == 1
        assert server.result("leia", "return 2")["value"] == 2
        *_, end = events
    assert (end["status"], end["error"]["message"]) == (504, "stopped at the time limit of 2 s")
    message = "stopped at the limit of 256 MB of memory"
    assert hogging.result() == {"kind": "memory", "message": message, "line": 2}


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ('s := "x"\nfor { s = s .. s .. s .. s .. s .. s .. s .. s }', "memory", "256 MB"),
        ('for { pcall(print, string.rep("a", 999)) }', "output", "1,000,000 characters"),
        ('return string.rep("a", 9000000)', "text", "8,000,000 characters"),
        ("t := {}\nt.t = t\nreturn t", "runtime", "holds itself"),
        ("c := make(chan)\nfor { go func() { <-c }() }", "runtime", "too many tasks"),
        ("func f() { return 1 + f() }\nf()", "runtime", "call depth"),
    ],
)
def test_leia_that_takes_too_much_is_stopped(server, source, kind, words):
    error = server.error(422, "leia", source)
    assert error["kind"] == kind and words in error["message"], error


def test_leia_gets_a_limited_number_of_requests(serve, model_server):
    model_server.respond = lambda body: "again"
    error = serve(requests=3).error(422, "leia", 'for { turn { user: "hi" } }')
    assert (error["kind"], len(model_server.requests)) == ("budget", 3)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("MODEL stub\n" + 'ASK "{{a}}{{a}}{{a}}{{a}}" -> a\n' * 20, "text"),
        ('RETURN "' + "{{a}}" * 19_000 + '"', "text"),
        ("PRINT a\n" * 200, "output"),
        ("MODEL stub\n" + 'ASK "hi" -> b\n' * 21, "budget"),
    ],
    ids=["growing", "repeated", "printed", "asked"],
)
def test_lmai_that_takes_too_much_is_stopped(server, source, kind):
    assert server.error(422, "lmai", source, {"a": "a" * 10_000})["kind"] == kind


def test_a_request_from_a_child_is_checked_field_by_field():
    message = Message("assistant", tool_call=ToolCall("1", "f", {"a": []}, state="{}"))
    request = Request("m", [message], [], temperature=0.0, stop=["."], metadata={"a": "b"})

    def sent(**changes):
        return read(Request, json.loads(json.dumps(request._replace(**changes))))

    assert sent() == request
    wrong = {"model": 1, "messages": [["user"]], "max_tokens": True, "metadata": {"a": 1}}
    for name, value in wrong.items():
        with pytest.raises(Malformed):
            sent(**{name: value})
