"""A model's headers and extra fields, `reasoning`, `cache`, the three clouds, and their secrets."""

import json
import traceback
from pathlib import Path

import pytest

import wires
from entries import entry, only
from leia_runtime import Host, ModelError, ScriptedProvider, define_agent
from model_server import failure, hang, raw
from projects import leiac, write

ASK = """
r, err := llm.turn({system: "Be brief.", user: "hi", %s})
print(err && err.message || r.text)
"""
ENTRA, GOOGLE = "eyJ0eXAi.token", "ya29.token"
VERTEX = "/v1/projects/p/locations/global/publishers"


def responses(pieces):
    text = {"type": "output_text", "text": "".join(pieces)}
    return raw({"status": "completed", "output": [{"type": "message", "content": [text]}]})


REPLIES = {wire.name: wire.reply for wire in wires.WIRES} | {"openai_responses": responses}
every_protocol = pytest.mark.parametrize("protocol", REPLIES)


def credentials(request):
    names = ("authorization", "api-key", "x-api-key", "x-goog-api-key")
    return {name: request.headers[name] for name in names if name in request.headers}


@every_protocol
def test_each_wire_takes_the_settings(leia, server, protocol, monkeypatch):
    monkeypatch.setenv("TEAM", "support")
    server.script(*[failure(500)] * 3, REPLIES[protocol](["ok"]), hang)
    more = """retries: 3, timeout: 0.5, extra: {seed: 7}, headers: {
        ["x-team"]: llm.config.secret("TEAM"), ["x-unset"]: "", ["user-agent"]: "mine"}"""
    answered, late = leia(only(server, more, protocol) + ASK % "" * 2).splitlines()
    assert answered == "ok" and "time" in late and len(server.requests) == 5
    _, _, headers, body = server.requests[0]
    assert (headers["x-team"], headers["user-agent"], body["seed"]) == ("support", "mine", 7)
    assert "x-unset" not in headers


def test_the_default_provider_takes_them_from_variables_and_entries(
    leia, model_server, monkeypatch
):
    monkeypatch.setenv("LEIA_LLM_HEADERS", '{"x-team": "a"}')
    monkeypatch.setenv("LEIA_LLM_EXTRA", '{"stream_options": {"more": 1}, "temperature": null}')
    model_server.script(failure(500))
    source = 'model {default: {retries: 0, headers: {["x-own"]: "b"}, extra: {seed: 7}}}\n'
    assert "500" in leia(source + ASK % "stream: true, temperature: 1")
    ((_, _, headers, body),) = model_server.requests
    assert (headers["x-team"], headers["x-own"]) == ("a", "b") and "temperature" not in body
    assert body["stream_options"] == {"include_usage": True, "more": 1} and body["seed"] == 7
    with Host(script_providers=False):
        assert "the host does not allow" in leia(source + ASK % "")


@pytest.mark.parametrize(
    "setting",
    [
        *("retries: -1", 'timeout: "30s"', "timeout: 0", 'headers: "MARKER"', "extra: [1]"),
        *('headers: {a: "MARKER\\r\\nb: c"}', 'headers: {["MARKER b"]: "c"}'),
        *('headers: {["Content-Length"]: 1}', "extra: {stream: true}"),
    ],
)
def test_a_bad_setting_is_refused_and_not_shown(leia_error, setting):
    message = leia_error(f"model {{m: {{{setting}}}}}")
    assert (
        message.startswith(f'the {setting.split(":")[0]} of model "m"') and "MARKER" not in message
    )


@pytest.mark.parametrize(
    ("protocol", "effort", "fields"),
    [
        ("openai", "low", {"reasoning_effort": "low"}),
        ("openai_responses", "low", {"reasoning": {"effort": "low"}}),
        (
            "anthropic",
            "low",
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}},
        ),
        ("anthropic", "none", {"thinking": {"type": "disabled"}}),
        ("gemini", "low", {"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}}),
        ("gemini", "none", {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}),
        ("ollama", "low", {"think": "low"}),
        ("ollama", "none", {"think": False}),
    ],
)
def test_reasoning_adds_just_its_fields(leia, server, protocol, effort, fields):
    server.respond = lambda body: REPLIES[protocol](["ok"])
    leia(only(server, "", protocol) + ASK % "" + ASK % f'reasoning: "{effort}"')
    assert server.bodies[1] == server.bodies[0] | fields != server.bodies[0]


def test_a_replay_compares_reasoning_but_not_cache(leia, tmp_path):
    with Host(provider=ScriptedProvider("ok"), record=(path := tmp_path / "calls.json")):
        leia(ASK % 'reasoning: "low"')
    with Host(replay=path):
        assert leia(ASK % 'reasoning: "low", cache: true') == "ok\n"
    with pytest.raises(Exception, match="Reasoning"), Host(replay=path):
        leia(ASK % "")


def test_cache_marks_the_system_text_and_only_the_latest_message(leia, server):
    server.script(wires.anthropic(calls=[("look", {})]), wires.anthropic(["ok"]))
    source = """look := tool {name: "look", params: [], fn: func() { return "seen", nil }}
        llm.run_agent({system: "Be brief.", user: "hi", tools: [look], cache: true})"""
    leia(only(server, "", "anthropic") + source)
    for body in server.bodies:
        assert json.dumps(body).count("cache_control") == 2
        for block in (body["system"][-1], body["messages"][-1]["content"][-1]):
            assert block["cache_control"] == {"type": "ephemeral"}


DATED = "/openai/deployments/d"
CLOUDS = [
    ("openai", f"{DATED}?api-version=V", "k", f"{DATED}/chat/completions?api-version=V", "api-key"),
    ("openai", DATED, ENTRA, f"{DATED}/chat/completions", "authorization"),
    ("openai_responses", "/openai/v1", "k", "/openai/v1/responses", "authorization"),
    ("anthropic", "/anthropic", ENTRA, "/anthropic/v1/messages", "authorization"),
    ("anthropic", "/model", "k", "/model/m%401/invoke", "authorization"),
    ("anthropic", f"{VERTEX}/anthropic", "k", "/models/m@1:rawPredict", "authorization"),
    ("gemini", f"{VERTEX}/google", GOOGLE, "/models/m@1:generateContent", "authorization"),
    ("gemini", "/v1/publishers/google", "k", "/models/m@1:generateContent", "x-goog-api-key"),
]


@pytest.mark.parametrize(("protocol", "base", "key", "path", "header"), CLOUDS)
def test_a_clouds_path_and_credential(leia, server, protocol, base, key, path, header):
    server.script(REPLIES[protocol](["ok"]))
    assert leia(only(server, f'api_key: "{key}"', protocol, "m@1", base) + ASK % "") == "ok\n"
    (request,) = server.requests
    assert request.path == (base + path if "publishers" in base else path)
    assert credentials(request) == {header: f"Bearer {key}" if header == "authorization" else key}


@pytest.mark.parametrize(
    ("base", "ending", "fields"),
    [
        (f"{VERTEX}/anthropic", ":streamRawPredict", ("vertex-2023-10-16", True, None)),
        ("/model", "/small/invoke", ("bedrock-2023-05-31", None, None)),
    ],
)
def test_claude_streams_on_a_cloud(leia, server, base, ending, fields):
    server.script(wires.anthropic(["ok"]))
    ask = ASK % "on_stream: func(e) { print(e.token) }"
    assert leia(only(server, "", "anthropic", path=base) + ask) == "ok\nok\n"
    assert server.requests[0].path.endswith(ending)
    assert tuple(map(server.bodies[0].get, ("anthropic_version", "stream", "model"))) == fields


def test_a_tuned_gemini_model(leia, server):
    server.script(wires.gemini(["ok"]))
    leia(only(server, "", "gemini", "tunedModels/x") + ASK % "")
    assert server.requests[0].path == "/v1beta/tunedModels/x:generateContent"


@every_protocol
def test_a_token_is_renewed_and_goes_only_to_its_address(leia, server, backup, protocol):
    ok = REPLIES[protocol](["ok"])
    server.script(ok, failure(401), ok, failure(401), failure(401))
    backup.script(ok)
    source = only(server, 'api_key: "k"', protocol) + ASK % "" * 3
    tokens = {server.origin: iter("abcde").__next__, backup.origin[:-1]: lambda: "other"}
    with Host(tokens=tokens):
        printed = leia(source + only(backup, "", protocol) + ASK % "").splitlines()
    assert printed[:2] == ["ok", "ok"] and "401" in printed[2]
    assert [*map(credentials, server.requests)] == [
        {"authorization": f"Bearer {t}"} for t in "abcde"
    ]
    assert credentials(backup.requests[0]) == {}


@pytest.mark.parametrize("get", [lambda: None, lambda: "MARKER\r\na: b", lambda: {}["MARKER"]])
def test_a_token_function_that_fails_is_an_auth_error(model_server, get):
    with Host(tokens={model_server.origin: get}), pytest.raises(ModelError) as caught:
        define_agent(name="a", instructions="Answer.").invoke("hi")
    assert caught.value.kind == "auth" and "MARKER" not in str(caught.value)
    assert not model_server.requests


SECRETS = {name: f"MARKER/{name}+0123456789" for name in ("HEADER", "BASIC", "EXTRA", "TOKEN")}
SECRET_SETTINGS = """retries: 0, extra: {search: {access: [os.getenv("EXTRA")]}},
    headers: {["x-team"]: os.getenv("HEADER"), ["x-proxy"]: "Basic " .. os.getenv("BASIC")}"""


@pytest.fixture
def echoes(server, monkeypatch, in_tmp_path):
    """Scripts the ways in which a server can repeat its secrets, and gives their number."""
    for name, secret in SECRETS.items():
        monkeypatch.setenv(name, secret)
    said = " ".join(SECRETS.values())

    def script(protocol):
        server.script(
            REPLIES[protocol]([said[at : at + 7] for at in range(0, len(said), 7)]),
            *(failure(status, said) for status in (400, 403, 500)),
            raw(json.dumps({"seen": said}).replace("/", "\\/"), 502),
            raw(f"<html>{said}"),
        )
        if protocol == "openai":
            choices = [{"message": {"content": "ok"}, "finish_reason": "stop"}]
            failed = [{"message": {}, "finish_reason": "error"}]
            server.script(
                wires.openai(calls=[(said, {said: [said]})]),
                raw({"model": said, "choices": choices}),
                raw({"model": said, "choices": failed, "usage": {"prompt_tokens": 1}}),
            )
        return len(server.replies)

    return script


@every_protocol
@pytest.mark.parametrize("stream", ["", "on_stream: func(e) { print(e.token) }"])
def test_no_secret_reaches_a_record_trace_or_error(
    leia, server, backup, echoes, protocol, stream, capsys
):
    count, kept = echoes(protocol), []
    entries = f"a: {entry(server, SECRET_SETTINGS, protocol)}, b: {entry(backup, 'retries: 0')}"
    source = f'model {{default: ["a", "b"], {entries}}}\n' + ASK % stream * count
    tokens = {server.origin: lambda: SECRETS["TOKEN"]}
    with Host(tokens=tokens, record="r", trace="t", trace_content=True, observe=kept.append):
        printed = leia(source)
    everything = [printed, kept, Path("r").read_text(), Path("t").read_text(), capsys.readouterr()]
    assert printed.count("[redacted]") >= 4 * 5 and "MARKER" not in str(everything)
    assert not server.replies and "MARKER" not in str(backup.requests)
    assert all(secret in str(server.requests[0]) for secret in SECRETS.values())


def test_no_secret_reaches_a_report(server, echoes):
    cases = "".join(
        f'evaluate "{n}" {{\n{ASK % ""}error(err && err.message || json.encode(r))\n}}\n'
        for n in range(echoes("openai"))
    )
    write({"a.leia": only(server, SECRET_SETTINGS) + cases})
    with Host(tokens={server.origin: lambda: SECRETS["TOKEN"]}):
        for style in ("json", "html", "text"):
            output = leiac("evaluate", "a.leia", "--format", style, status=1).output
            assert "[redacted]" in output and "MARKER" not in output
            echoes("openai")


def test_no_secret_reaches_a_custom_providers_error(leia, server, echoes):
    def factory(config):
        return ScriptedProvider(ValueError(f"{config.headers} {config.extra} {config!r}"))

    with Host(factory=factory, record="r"):
        printed = leia(only(server, SECRET_SETTINGS) + ASK % "")
    assert printed.count("[redacted]") == 3 and "MARKER" not in printed + Path("r").read_text()


def test_no_secret_of_a_variable_reaches_a_traceback(model_server, monkeypatch):
    monkeypatch.setenv("LEIA_LLM_HEADERS", json.dumps({"x-team": SECRETS["HEADER"]}))
    monkeypatch.setenv("LEIA_LLM_EXTRA", json.dumps({"user": "MARKER-IN-CAPITALS"}))
    model_server.script(failure(400, f"{SECRETS['HEADER']} MARKER-IN-CAPITALS"))
    for fault in ("[redacted] [redacted]", "LEIA_LLM_HEADERS must be JSON"):
        with pytest.raises(ModelError) as caught:
            define_agent(name="a", instructions="Answer.").invoke("hi")
        shown = "".join(traceback.format_exception(caught.value))
        assert fault in shown and "MARKER" not in shown
        monkeypatch.setenv("LEIA_LLM_HEADERS", f"x-team: {SECRETS['HEADER']}")


def test_an_answer_may_repeat_an_ordinary_text_of_extra(leia, server):
    server.script("billing_question")
    source = only(server, 'extra: {guided_choice: ["billing_question"]}') + ASK % ""
    assert leia(source) == "billing_question\n"


def test_an_answer_may_repeat_a_name_that_a_header_holds(leia, server):
    server.script("From Acme Invoices Ltd, for open sesame now")
    headers = 'headers: {["x-title"]: "Acme Invoices Ltd", ["x-auth"]: "open sesame now"}'
    assert leia(only(server, headers) + ASK % "") == "From Acme Invoices Ltd, for [redacted]\n"


def test_an_embedding_has_the_same_settings_and_keeps_them_secret(leia, server, echoes):
    server.script(failure(500, " ".join(SECRETS.values())))
    source = '_, err := llm.embed(["a"], {model: "m"})\nprint(err.message)'
    with Host(tokens={server.origin: lambda: SECRETS["TOKEN"]}, record="r"):
        printed = leia(only(server, SECRET_SETTINGS) + source)
    (request,) = server.requests
    assert all(secret in str(request) for secret in SECRETS.values())
    assert printed.count("[redacted]") == 4 and "MARKER" not in printed + Path("r").read_text()
