"""The command providers, against programs that print what the real ones document."""

import json
import os
import re
import threading
import time
import tomllib
from pathlib import Path

import pytest

from leia_runtime.host.deadline import Deadline
from leia_runtime.host.protocol import Message, Request, Usage
from leia_runtime.providers.commands import command_provider
from leia_runtime.values.errors import ModelError
from leia_runtime.values.file import File
from scans import PDF, PNG
from wires import QUESTION, WEATHER

# Each answers with how it was started.
SEEN = """
arguments = sys.argv[1:]
schema = json.load(open(arguments[-2])) if "--output-schema" in arguments else None
seen = json.dumps({"arguments": arguments, "prompt": sys.stdin.read(), "folder": os.getcwd(),
    "files": os.listdir(), "schema": schema, "keys": [n for n in os.environ if "API_KEY" in n]})
"""
CODEX = """
for event in [
    {"type": "error", "message": "Reconnecting"},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Working on it."}},
    {"type": "item.completed", "item": {"type": "agent_message", "text": seen}},
    {"type": "item.completed", "item": {"type": "reasoning", "text": "Done."}},
    {"type": "turn.completed", "usage": {"input_tokens": 8, "output_tokens": 3}},
]:
    print(json.dumps(event))
"""
CURSOR = 'print(json.dumps({"result": seen, "usage": {"inputTokens": 8, "outputTokens": 3}}))'


@pytest.fixture(autouse=True)
def codex_config(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    return tmp_path / "config.toml"


def turn(name, key="", **fields):
    return command_provider(name, key).turn(Request(**{"messages": [QUESTION], **fields}), print)


def eventually(condition):
    return any(condition() or time.sleep(0.01) for _ in range(2000))


def failure_of(name, **fields):
    with pytest.raises(ModelError) as caught:
        turn(name, **fields)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "program", "flags", "variable"),
    [
        (
            "codex",
            CODEX,
            "exec --sandbox read-only --skip-git-repo-check --ephemeral --json --model m -",
            "CODEX_API_KEY",
        ),
        (
            "cursor-agent",
            CURSOR,
            "--print --mode ask --trust --output-format json --model m",
            "CURSOR_API_KEY",
        ),
    ],
    ids=["codex", "cursor-agent"],
)
def test_a_command_runs_read_only_in_an_empty_folder(
    install, monkeypatch, name, program, flags, variable
):
    install(name, SEEN + program)
    monkeypatch.setenv("OPENAI_API_KEY", "for another provider")
    messages = [Message("system", "Be brief."), Message("user", "$(date); --force")]
    result = turn(name, "own", model="m", messages=messages)
    seen = json.loads(result.text)
    words = " ".join(seen["arguments"])
    assert (re.sub(r"--config \S+ ", "", words).split(), seen["keys"], result.usage) == (
        flags.split(),
        [variable],
        Usage(8, 3),
    )
    assert seen["prompt"] == "Be brief.\n\n$(date); --force"
    assert seen["files"] == [] and not os.path.exists(seen["folder"])


def test_codex_gets_no_tool_that_acts_outside_its_sandbox(install, codex_config):
    install("codex", SEEN + CODEX)
    codex_config.write_text('[mcp_servers.files]\ncommand = "x"\n[mcp_servers."a.b"]\nurl = "y"')
    words = json.loads(turn("codex").text)["arguments"]
    given = tomllib.loads("\n".join(words[at + 1] for at, w in enumerate(words) if w == "--config"))
    assert given["mcp_servers"] == {"files": {"enabled": False}, "a.b": {"enabled": False}}
    assert (given["web_search"], given["approval_policy"]) == ("disabled", "never")
    assert not any(given["features"][name] for name in ("apps", "plugins", "multi_agent"))
    codex_config.write_text("[mcp_servers")
    assert "cannot be turned off without reading" in failure_of("codex")


def test_codex_gets_the_key_of_its_own_provider_alone(install, codex_config, monkeypatch):
    install("codex", SEEN + CODEX)
    codex_config.write_text(
        'model_provider = "azure"\n[model_providers]\nother = {env_key = "OTHER_API_KEY"}\n'
        'azure = {env_key = "AZURE_API_KEY", env_http_headers = {x-team = "TEAM_API_KEY"}}'
    )
    for name in ("AZURE", "TEAM", "OTHER"):
        monkeypatch.setenv(f"{name}_API_KEY", f"the-secret-of-{name}")
    assert sorted(json.loads(turn("codex").text)["keys"]) == ["AZURE_API_KEY", "TEAM_API_KEY"]
    install("codex", "seen = os.environ['AZURE_API_KEY']" + CODEX)
    assert turn("codex").text == "[redacted]"
    install("codex", "sys.exit(os.environ['TEAM_API_KEY'])")
    assert failure_of("codex").endswith(": [redacted]")


@pytest.mark.parametrize("name", ["LEIA_LLM_HEADERS", "LEIA_LLM_EXTRA"])
def test_a_command_gets_no_secret_of_the_default_provider(install, monkeypatch, name):
    monkeypatch.setenv(name, '{"x-key": "for another provider"}')
    install("codex", f"seen = os.environ.get({name!r}, 'unset')" + CODEX)
    assert turn("codex").text == "unset"


def printing(*events):
    return "\n".join(f"print({json.dumps(event)!r})" for event in events)


def test_cached_and_reasoning_tokens_count(install):
    counts = {"inputTokens": 10, "outputTokens": 3, "cacheReadTokens": 90, "cacheWriteTokens": 5}
    billed = Usage(105, 3, cached_tokens=90, cache_write_tokens=5)
    install("cursor-agent", printing({"result": "<think>Hm.</think>\nYes", "usage": counts}))
    result = turn("cursor-agent")
    assert (result.text, result.usage) == ("Yes", billed)
    install("cursor-agent", printing({"subtype": "error_max_turns", "usage": counts}))
    with pytest.raises(ModelError, match="error_max_turns") as caught:
        turn("cursor-agent")
    assert caught.value.usage == billed

    counts = {"input_tokens": 10, "cached_input_tokens": 4, "cache_write_input_tokens": 1}
    counts |= {"output_tokens": 5, "reasoning_output_tokens": 2}
    install("codex", printing({"type": "turn.completed", "usage": counts}))
    result = turn("codex")
    assert (result.status, result.usage) == ("stop", Usage(10, 5, None, 0, 4, 1, 2))


def test_what_codex_says_before_its_turn_is_complete_is_no_answer(install):
    said = {"type": "agent_message", "text": "Working on it."}
    install("codex", printing({"type": "item.completed", "item": said}))
    assert "gave no answer" in failure_of("codex")


def test_codex_gets_a_schema_and_a_conversation(install):
    install("codex", SEEN + CODEX)
    wanted = {
        "type": "json_schema",
        "json_schema": {"schema": {"properties": {"n": {"type": "number"}}}},
    }
    messages = [QUESTION, Message("assistant", "Cold."), Message("user", "Why?")]
    seen = json.loads(turn("codex", response_format=wanted, messages=messages).text)
    assert seen["schema"]["required"] == ["n"]
    assert seen["prompt"].endswith("User: Weather in Oslo?\n\nAssistant: Cold.\n\nUser: Why?")


def test_codex_enforces_an_output_that_strict_mode_can_express(install):
    answer = 'seen = json.dumps({"items": [schema["properties"]["items"]["items"]["type"]]})\n'
    install("codex", SEEN + answer + CODEX)
    assert turn("codex", output_shape=["a name"]).text == '["string"]'
    install("codex", SEEN + CODEX)
    seen = json.loads(turn("codex", output_shape={"anything": None}).text)
    assert seen["schema"] is None and '{"anything":null}' in seen["prompt"]


def test_cursor_agent_is_told_the_allowed_values(install):
    install("cursor-agent", SEEN + CURSOR)
    shape = {"type": "object", "properties": {"size": {"enum": ["S", "M"]}}, "required": ["size"]}
    prompt = json.loads(turn("cursor-agent", output_shape=shape).text)["prompt"]
    assert 'size ("S" or "M")' in prompt


@pytest.mark.parametrize(
    ("name", "program", "message"),
    [
        ("codex", "sys.exit('Not logged in')", "ended with exit status 1: Not logged in"),
        ("codex", """print('{"type":"turn.failed","error":{"message":"No"}}')""", "failed: No"),
        ("codex", "print('{')", "gave no answer: {"),
        ("cursor-agent", """print('{"is_error":true,"result":"No"}')""", "failed: No"),
        ("cursor-agent", "pass", "gave no answer"),
        ("cursor-agent", "os.ftruncate(1, 2**27)", "sent a reply of more than 64 MiB"),
    ],
)
def test_failures(install, name, program, message):
    install(name, program)
    assert failure_of(name) == f"{name} {message}"


def test_what_is_refused_before_a_command_starts(install):
    assert "is not installed" in failure_of("codex")
    assert "cannot call a script's tools" in failure_of("codex", tools=[WEATHER])
    assert "model name" in failure_of("cursor-agent", model="--yolo")


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads /proc")
def test_cancelling_ends_the_command_and_its_children(install, tmp_path):
    noted = tmp_path / "child"
    start_child = f"if child := os.fork(): os.symlink(str(child), {str(noted)!r})"
    install("codex", f"import time\n{start_child}\ntime.sleep(60)")
    with Deadline(60) as limit:
        threading.Thread(target=lambda: (eventually(noted.is_symlink), limit.cancel())).start()
        assert failure_of("codex") == "cancelled"
    assert eventually(lambda: not os.path.exists(f"/proc/{os.readlink(noted)}/exe"))


def test_the_timeout_ends_a_command(install, monkeypatch):
    install("codex", "import time; time.sleep(60)")
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "0.05")
    assert failure_of("codex") == "codex timed out after 0.05 s"


def test_codex_gets_a_copy_of_each_image_and_nothing_else_is_dropped(install):
    install(
        "codex", "seen = open(sys.argv[sys.argv.index('--image') + 1], 'rb').read().hex()" + CODEX
    )
    image, document = ([Message("user", parts=["Read.", File(data)])] for data in (PNG, PDF))
    assert turn("codex", messages=image).text == PNG.hex()
    assert "file.pdf: it is application/pdf" in failure_of("codex", messages=document)
    assert "takes no files" in failure_of("cursor-agent", messages=image)
