"""Built programs against real models. Each service runs if its variables are set.

The model may be a weak one, so the questions are easy and the checks loose.
"""

import json
import os
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        os.environ.get("LEIA_LLM_INTEGRATION") != "1", reason="needs LEIA_LLM_INTEGRATION=1"
    ),
]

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


@pytest.mark.parametrize("job", ["plain", "streamed", "tool", "json"])
def test_a_built_agent(project, service, job, tmp_path):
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
