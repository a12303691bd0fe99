"""Built programs against real models. Each service runs if its variables are set.

The model may be a weak one, so the questions are easy and the checks loose.
"""

import json
import os
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from leia_runtime import Message, Request
from leia_runtime.host.protocol import ProviderConfig
from leia_runtime.providers.factory import provider_for
from wires import record as object_of

pytestmark = pytest.mark.live

AGENTS = """
model {
    default: "live"
    live: {
        protocol: os.getenv("LIVE_PROTOCOL")
        base_url: os.getenv("LIVE_URL")
        api_key: os.getenv("LIVE_KEY")
        provider_model: os.getenv("LIVE_MODEL")
    }
}

cities := []
get_weather := tool {
    name: "get_weather"
    params: ["city"]
    description: "Get the weather in a city."
    fn: func(city) {
        append(cities, city)
        return "sunny, 21 degrees", nil
    }
}

pieces := []
options := {
    plain: {user: "What is the capital of France?"},
    streamed: {
        user: "What is the capital of France?",
        on_stream: func(event) { append(pieces, event.token) },
    },
    tool: {user: "What is the weather in Paris?", tools: [get_weather]},
    json: {user: "What is the capital of France?", output: {capital: "a city"}},
    shaped_tool: {
        user: "What is the weather in Paris?",
        tools: [get_weather],
        output: llm.schema({weather: "string"}),
        output_retries: 1,
    },
}
helper := llm.agent("helper", func(job) { return options[job], nil })

job := os.getenv("LIVE_JOB")
result, err := nil, nil
if job == "streamed" {
    result, err = llm.turn(options.streamed)
} else {
    result, err = helper(job)
}
if err != nil { error(err.message) }
print(json.encode({
    text: result.text,
    value: result.value,
    usage: (result.result || result).usage,
    pieces: pieces,
    cities: cities,
}))
"""

SHAPED = """
TEMPERATURE 0
SHAPE answer = {"capital": "a city"}
ASK "What is the capital of {{country}}?" -> reply AS answer
RETURN reply
"""


def variables(prefix):
    return [os.environ.get(f"{prefix}_{name}", "") for name in ("BASE_URL", "API_KEY", "MODEL")]


def services():
    """The protocol, address, key and model of each."""
    url, key, model = variables("LEIA_GLM")
    url = url or (key and "https://open.bigmodel.cn/api/anthropic")
    ollama_model = os.environ.get("OLLAMA_MODEL") or os.environ.get("LEIA_LLM_MODEL", "")
    return {
        "default": [os.environ.get("LEIA_LLM_PROTOCOL") or "openai", *variables("LEIA_LLM")],
        "anthropic": ["anthropic", *variables("LEIA_ANTHROPIC_COMPAT")],
        "glm": ["anthropic" if "/anthropic" in url else "openai", url, key, model or "glm-5.1"],
        "ollama": ["ollama", os.environ.get("OLLAMA_HOST", ""), "", ollama_model],
    }


@pytest.fixture(params=services())
def service(request):
    protocol, url, key, model = settings = services()[request.param]
    if not (url and model):
        pytest.skip(f"no address or model is set for {request.param}")
    return settings


def skip_unless_enforced(service):
    protocol, url, _, _ = service
    if protocol == "anthropic" and urlsplit(url).hostname != "api.anthropic.com":
        pytest.skip("llama.cpp and Ollama ignore a schema on Anthropic's protocol")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    (folder / "agents.leia").write_text(AGENTS)
    (folder / "shaped.lmai").write_text(SHAPED)
    build = [sys.executable, "-c", "from leiac.cli import main; main()", "build", "."]
    subprocess.run(build, cwd=folder, check=True)
    return folder


def recorded_and_replayed(project, command, record, settings, live_settings):
    """The replay has no address and no key, so it can reach no server."""

    def run(flag, environment):
        arguments = [sys.executable, "-m", *command, flag, record]
        done = subprocess.run(
            arguments, cwd=project, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    live = run("--record", os.environ | settings | live_settings)
    return live, run("--replay", settings)


@pytest.mark.parametrize("job", ["plain", "streamed", "tool", "json", "shaped_tool"])
def test_a_built_agent(project, service, job, tmp_path):
    if job == "shaped_tool":
        skip_unless_enforced(service)
    names = ["LIVE_PROTOCOL", "LIVE_URL", "LIVE_KEY", "LIVE_MODEL"]
    live, replayed = recorded_and_replayed(
        project,
        ["generated.agents"],
        record := tmp_path / "run.records.json",
        {"LIVE_JOB": job},
        dict(zip(names, service, strict=True)),
    )
    assert replayed == live
    assert live["usage"]["input_tokens"] > 0 and live["usage"]["output_tokens"] > 0
    assert not service[2] or service[2] not in record.read_text()
    if job == "tool":
        assert "Paris" in live["cities"][0] and live["text"].strip()
    elif job == "shaped_tool":
        assert "Paris" in live["cities"][0] and live["value"]["weather"].strip()
    elif job == "json":
        assert isinstance(live["value"]["capital"], str)
    else:
        assert "Paris" in live["text"]
    if job == "streamed":
        assert len(live["pieces"]) > 1 and "".join(live["pieces"]) == live["text"]


def test_a_built_lmai_script_returns_a_shaped_reply(project, service, tmp_path):
    names = [f"LEIA_LLM_{name}" for name in ("PROTOCOL", "BASE_URL", "API_KEY", "MODEL")]
    live, replayed = recorded_and_replayed(
        project,
        ["generated.shaped", "--json", "--input", "country=France"],
        tmp_path / "run.records.json",
        {},
        dict(zip(names, service, strict=True)),
    )
    assert replayed == live
    assert isinstance(live["value"]["capital"], str) and live["usage"]["tokens"] > 0


def test_the_server_enforces_what_no_prompt_mentions(service):
    """With `shape_in_prompt` no line is added, so only the server can make the answer fit."""
    skip_unless_enforced(service)
    pieces = []
    request = Request(
        messages=[Message("user", "What is the capital of France?")],
        output_shape={"xk7": True},
        shape_in_prompt=True,
        stream=True,
        temperature=0,
    )
    result = provider_for(ProviderConfig("live", *service)).turn(request, pieces.append)
    assert "".join(pieces) == result.text
    assert list(json.loads(result.text)) == ["xk7"]


def test_a_schema_that_would_break_a_server_as_written_is_enforced(service):
    skip_unless_enforced(service)
    item = object_of(
        ["code", "price", "size"],
        code={"type": "string", "pattern": r"^X\d{2}$"},
        word={"type": "string", "pattern": "(?=.)", "maxLength": 5000},
        price={"type": "string", "format": "decimal"},
        size={"$ref": "#/$defs/Size"},
    )
    shape = {"type": "array", "items": item, "minItems": 1, "maxItems": 1}
    request = Request(
        messages=[Message("user", "One pen costs 2.50.")],
        output_shape=shape | {"$defs": {"Size": {"oneOf": [{"const": "xk7"}, {"const": "zq9"}]}}},
        temperature=0,
    )
    result = provider_for(ProviderConfig("live", *service)).turn(request, print)
    [answer] = json.loads(result.text)
    assert re.fullmatch("X[0-9]{2}", answer["code"]) and answer["size"] in ("xk7", "zq9")
    assert float(answer["price"]) >= 0 and None not in answer.values()
