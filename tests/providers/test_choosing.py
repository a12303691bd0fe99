"""Which provider answers: `model` entries, the environment, and lmai's names."""

import pytest

from leia_runtime.application.host import Host
from leia_runtime.host.protocol import ProviderConfig, Request
from leia_runtime.providers.factory import environment_provider, provider_for
from leia_runtime.providers.named import resolve
from leia_runtime.values.errors import ProviderError
from model_server import ModelServer, raw
from wires import KEY, QUESTION, anthropic, ask, gemini, ollama

HOSTED = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "hello"),
    "claude": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", anthropic(["hello"])),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", gemini(["hello"])),
}


def answer(provider, model=""):
    return provider.turn(Request(model, [QUESTION]), print).text


def error_of(function, *arguments):
    with pytest.raises(ProviderError) as caught:
        function(*arguments)
    return caught.value


@pytest.fixture(autouse=True)
def local_ollama(monkeypatch, install):
    """An Ollama with no models, and nothing on PATH."""
    with ModelServer(respond=lambda body: raw({"models": []})) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.origin)
        yield server


@pytest.mark.parametrize("protocol", ["OpenAI_Compatible", "openai-compat", "chat_completions"])
def test_spellings_of_a_protocol(server, protocol):
    server.script("ok")
    assert ask(server, protocol).text == "ok"


@pytest.mark.parametrize(
    ("protocol", "url", "message"),
    [
        ("smoke", "", 'unsupported llm provider protocol "smoke" for model "m"'),
        ("codex", "", 'unsupported llm provider protocol "codex" for model "m"'),
        ("anthropic_compatible", "", "but no base_url"),
        *[("openai", url, "must be a URL") for url in (KEY, "ftp://h", "http://", "http://h:x")],
        ("openai", "http://h/\r\nX: 1", "must be a URL"),
        ("openai", "http://me:word@h", "cannot hold a user name or password"),
    ],
)
def test_an_entry_that_cannot_work(protocol, url, message):
    error = str(error_of(provider_for, ProviderConfig("m", protocol, url, KEY)))
    assert message in error and KEY not in error


def test_the_environment_provider(server, monkeypatch):
    assert environment_provider() is None
    monkeypatch.setenv("LEIA_LLM_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    error = error_of(answer, environment_provider())
    assert str(error) == "openai-compatible llm model not configured"
    monkeypatch.setenv("LEIA_LLM_MODEL", "usual")
    server.script("a", "b")
    answer(environment_provider()), answer(environment_provider(), "named")
    assert [body["model"] for body in server.bodies] == ["usual", "named"]
    assert KEY not in str(server.requests)


def test_the_environment_may_name_a_command(install, monkeypatch):
    install("cursor-agent", "print(json.dumps({'result': 'hello'}))")
    monkeypatch.setenv("LEIA_LLM_PROTOCOL", "cursor_agent")
    assert answer(environment_provider()) == "hello"


def test_auto_takes_the_first_that_is_available(server, install, local_ollama, monkeypatch):
    for command in ("codex", "cursor-agent"):
        install(command, "")
        assert resolve("auto")[0] == command
    for name, (key_variable, url_variable, _) in reversed(HOSTED.items()):
        monkeypatch.setenv(key_variable, KEY)
        monkeypatch.setenv(url_variable, server.origin)
        assert resolve("auto")[0] == name
    monkeypatch.setenv("LEUMAS_SLM_BASE_URL", server.url)
    assert resolve("auto")[0] == "leumas-slm"
    local_ollama.script(
        raw({"models": [{"name": "tiny-embed"}, {"name": "chat:1b"}]}), ollama(["hi"])
    )
    name, provider = resolve("auto")
    assert (name, answer(provider), local_ollama.bodies[-1]["model"]) == ("ollama", "hi", "chat:1b")
    monkeypatch.setenv("LEIA_LLM_BASE_URL", server.url)
    assert resolve("auto")[0] == "host"
    assert not server.requests and KEY not in str(local_ollama.requests)


def test_auto_with_nothing_lists_what_was_tried():
    message = str(error_of(resolve, "auto"))
    wanted = ["LEIA_LLM_BASE_URL", "OLLAMA_HOST", "LEUMAS_SLM_BASE_URL", "OPENAI_API_KEY"]
    wanted += ["ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "cursor-agent", "codex", "--allow-stub"]
    assert sorted(wanted, key=message.index) == wanted


def test_the_stub_answers_only_on_request():
    for name, provider in (resolve("stub"), resolve("auto", True)):
        assert (name, answer(provider)) == ("stub", QUESTION.text)
    assert error_of(resolve, "openai", True).details["status"] == 402


@pytest.mark.parametrize("name", HOSTED)
def test_the_hook_gives_the_key_in_place_of_the_environment(
    server, local_ollama, monkeypatch, name
):
    key_variable, url_variable, reply = HOSTED[name]
    monkeypatch.setenv(url_variable, server.origin)
    monkeypatch.setenv(key_variable, "the operator's")
    server.script(reply)
    with Host(keys={name: KEY}.get):
        assert answer(resolve(name)[1]) == "hello"
    assert KEY in str(server.requests) and "operator" not in str(server.requests)
    with Host(keys=lambda name: None):
        assert error_of(resolve, name).details["status"] == 402
    assert not local_ollama.requests


@pytest.mark.parametrize("name", ["claude", "auto"])
def test_the_hooks_refusal_is_a_402_in_its_own_words(name):
    def refuse(provider):
        raise PermissionError("Add your own key in Settings.")

    with Host(keys=refuse):
        error = error_of(resolve, name)
    assert (str(error), error.details["status"]) == ("Add your own key in Settings.", 402)


def test_local_providers_ask_for_no_key(server, local_ollama, install, monkeypatch):
    install("codex", "")
    monkeypatch.setenv("LEUMAS_SLM_BASE_URL", server.url)
    local_ollama.script(ollama(["hi"]))
    with Host(keys=(asked := []).append):
        resolve("codex"), resolve("leumas-slm")
        assert answer(resolve("ollama")[1], "named") == "hi"
    assert asked == []


def test_a_host_that_denies_processes_runs_no_command(install):
    install("codex", "")
    with Host(capabilities={"process": False}):
        assert "does not allow the codex command" in str(error_of(resolve, "codex"))


@pytest.mark.parametrize(
    ("protocol", "own", "other", "host"),
    [
        ("openai_compatible", "sk-proj-x", "sk-ant-x", "api.openai.com"),
        ("anthropic_compatible", "sk-ant-x", "sk-proj-x", "api.anthropic.com"),
    ],
)
def test_only_a_vendors_own_key_goes_to_its_default_address(protocol, own, other, host):
    assert provider_for(ProviderConfig("m", protocol, "", own)).address.hostname == host
    assert "no base_url" in str(error_of(provider_for, ProviderConfig("m", protocol, "", other)))
