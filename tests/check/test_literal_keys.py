import os
import stat
from pathlib import Path

import pytest

from leiac.check import check_source
from leiac.source import SourceFile
from projects import contents, leiac, python, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

RANDOM = "q7Zp2Lw9Xc4Vb8Nm" * 2
PREFIXED = f"sk-{RANDOM}"
PHRASE = "purple-walrus-harbour"


def model(key):
    return f'model {{m: {{protocol: "openai", api_key: {key}, temp: 1}}}}\n'


def shows_a_key(text):
    return RANDOM[:8] in text or PHRASE[:8] in text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.leia", model(f'"{PREFIXED}"')),
        ("a.leia", model(f"`{PHRASE}`")),
        ("a.leia", model(f'os.getenv("KEY") || "{PHRASE}"')),
        ("a.leia", model(f'os.getenv("KEY")\n || "{PHRASE}"')),
        ("a.leia", model(f'llm.config.env("KEY", {{default: "{RANDOM}"}})')),
        ("a.leia", f'key = "{PHRASE}"\n' + model("key")),
        ("a.leia", f'keys := {{main: "{PHRASE}"}}\n' + model("keys.main")),
        ("a.leia", f'llm.register_models({{m: {{api_key: "{PHRASE}"}}}})'),
        ("a.leia", f"// Until Monday: {PREFIXED}\nprint(1)"),
        ("a.leia", f'headers := {{Authorization: "Bearer {RANDOM}"}}'),
        ("a.leia", f'model {{m: {{headers: {{["x-api-key"]: "{PHRASE}"}}}}}}'),
        ("a.leia", f'model {{m: {{headers: {{Authorization: "Basic {PHRASE}"}}}}}}'),
        ("a.leia", f'h := {{["x-team"]: "{RANDOM}"}}\nmodel {{m: {{headers: h}}}}'),
        ("a.leia", f'model {{m: {{extra: {{search: {{access: "{RANDOM}"}}}}}}}}'),
        ("a.leia", f'llm.mcp({{url: "u", headers: {{Authorization: "Bearer {PHRASE}"}}}})'),
        ("a.leia", f'llm.mcp({{command: ["c"], env: {{SHOP_TOKEN: "{PHRASE}"}}}})'),
        ("a.lmai", f"SET api_key = {RANDOM}"),
        ("a.lmai", f'MODEL stub\nASK "Use\\n{PREFIXED}" -> a'),
    ],
)
def test_a_key_is_reported_but_neither_shown_nor_written(name, text):
    write({name: text})
    for style in ("text", "json", "github"):
        output = leiac("check", name, "--format", style, status=1).output
        assert output.count("literal-key") == 1
        assert not shows_a_key(output)
    for command in (["build"], ["golden", "--update"]):
        output = leiac(*command, name, status=1).output
        assert "literal-key" in output
        assert not shows_a_key(output)
    assert list(contents()) == [name]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.leia", f'model {{m: {{api_key: "{PHRASE}}}}}'),
        ("a.leia", f"model {{m: {{api_key: “{PHRASE}”}}}}"),
        ("a.leia", f"model {{m: {{api_key: {RANDOM}}}}}"),
        ("a.leia", f'x := "{PREFIXED}" +* 1'),
        ("a.leia", f'x := "{PREFIXED} é"'.encode("latin-1")),
        ("a.lmai", f"{PREFIXED} is the key"),
    ],
)
def test_no_other_diagnostic_shows_one(name, text):
    write({name: text})
    output = leiac("check", name, status=1).output
    assert "****" in output
    assert not shows_a_key(output)


def test_a_compile_error_in_a_run_does_not_show_one():
    write({"a.leia": f'x := "{PREFIXED}" +* 1'})
    assert not shows_a_key(leiac("run", "a.leia", status=1).output)


@pytest.mark.parametrize(
    "key",
    [
        *('"ollama"', '"none"', '"test-key"', '""', '"sk-no-key-required"', '"not-needed-here"'),
        *('"YOUR_API_KEY_HERE"', f'"sk-{"x" * 40}"', 'os.getenv("SOME_PROVIDER_API_KEY_2")'),
        *('fs.readfile("/run/secrets/provider-key")', "arg.providerApiKeyForProductionV2"),
    ],
)
def test_a_placeholder_or_a_lookup_is_no_key(key):
    write({"a.leia": model(key)})
    found = check_source(SourceFile("a.leia", model(key)))
    assert [each.code for each in found] == ["unknown-field"]
    leiac("build", "a.leia")


def test_run_keeps_its_cache_private_and_does_not_open_the_way_for_build(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath(".cache"))
    write({"a.leia": model(f'"{PREFIXED}"') + 'print("ran")'})
    assert python("-m", "leiac", "run", "a.leia").stdout == "ran\n"
    files = [Path(".cache", name) for name in contents(".cache")]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert "literal-key" in leiac("build", "a.leia", status=1).output


def test_ordinary_headers_and_extra_fields_are_no_keys():
    text = """model {m: {
        headers: {["x-team"]: "customer-support", ["anthropic-beta"]: "context-1m-2025-08-07"}
        extra: {prompt_cache_key: "support-tickets", models: ["meta/Llama-4-17B-128E-Instruct-FP8"]}
    }}"""
    assert not check_source(SourceFile("a.leia", text))
