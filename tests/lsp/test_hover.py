"""Hover and signature help. The request that a hover shows is held to the one that is sent."""

import json
import re

import pytest

from leiac.interpret.lmai import load_lmai
from leiac.source import SourceFile
from manual import FENCE


def hovered(editor, text, name="main.leia"):
    found = editor.ask("hover", text, name)
    return found["contents"]["value"] if found else ""


def shown_messages(markdown):
    return re.findall(r"\*\*(system|user|assistant)\*\*\n```text\n(.*?)\n```", markdown, re.DOTALL)


def sent_messages(model_server):
    return [(each["role"], each["content"]) for each in model_server.bodies[0]["messages"]]


@pytest.mark.parametrize(
    "fields",
    [
        'params: {text: "string"}, instructions: "Be ${tone}, in " .. 3 .. " lines."',
        'params: {text: "string"}\nsystem: dedent`\n  Be\n    ${texts.tone}.\n`\n'
        'user: "On ${text}"',
        'config: func(text) { return {system: tone, user: "On " .. text}, nil }',
        'params: {text: "string"}, messages: [llm.system(tone), {role: "user", text: text}]',
    ],
)
def test_an_agents_hover_is_its_request(editor, leia, model_server, fields):
    source = f'tone := "brief"\ntexts := {{tone: tone}}\na := agent {{name: "a", {fields}}}\n'
    model_server.script("ok")
    leia(source + "a('${text}')")
    assert shown_messages(hovered(editor, source + '‸a("x")')) == sent_messages(model_server)


def test_the_defaults_of_another_file_are_in_the_request(editor, leia, model_server):
    defaults = 'llm.agent_defaults({system: "Be brief.", messages: [llm.user("beaten")]})\n'
    source = '‸a := agent {name: "a", params: ["text"]}\n'
    editor.save("app.leia", defaults + 'require("main")')
    model_server.script("ok")
    leia(defaults + source.replace("‸", "") + "a('${text}')")
    assert shown_messages(hovered(editor, source)) == sent_messages(model_server)


@pytest.mark.parametrize(
    "text",
    [
        'c := {t: "stale"}\nfunc set(x) { x.t = "b" }\n‸turn {user: c.t}',
        'c := {t: "stale"}\nc[arg[1]] = "b"\n‸turn {user: c.t}',
        'c := {t: "stale"}\nd := {c: c}\nd.c.t = "b"\n‸turn {user: c.t}',
        'c := {n: 404}\nc.n++\n‸turn {user: "${c.n}"}',
        'm := [llm.user("stale")]\nappend(m, llm.user("b"))\n‸turn {messages: m}',
        'c := {user: "stale"}\nc.user = "b"\nllm.‸turn(c)',
        'c := {}\nif arg[1] { c.user = "stale" }\nllm.‸turn(c)',
    ],
)
def test_what_may_change_is_not_shown_as_fixed(editor, text):
    markdown = hovered(editor, text)
    assert "```text\n${" in markdown and not re.search("stale|404", markdown)


def test_an_asks_hover_is_its_request(editor, model_server):
    source = """\
SET order = {"id": 7, "tone": "warm"}
SYSTEM "Be {{order.tone}}."
PROMPT p do
Label {{ticket}} of {{order}}
end
SHAPE s = {"label": "bug"}
WHEN order THEN ‸ASK p -> r AS s
"""
    model_server.script('{"label": "a"}')
    load_lmai(SourceFile("a.lmai", source.replace("‸", ""))).call({"ticket": "{{ticket}}"})
    assert shown_messages(hovered(editor, source, "a.lmai")) == sent_messages(model_server)


def test_the_rest_of_a_request_and_no_code_runs(editor):
    trace = editor.folder / "ran"
    editor.save("texts.leia", f'fs.writefile("{trace}", "")\nreturn {{system: "Be brief."}}')
    markdown = hovered(
        editor,
        """\
import "texts"
model { default: "fast", fast: {protocol: "openai", provider_model: "small-2", api_key: "k"} }
Label := shape { label: llm.enum("a", "b") }
owner := tool { name: "owner", description: "Who owns it."
    params: {label: "string"}, extern: true }
// Sorts tickets.
‸triage := agent {
    name: "triage"
    params: {ticket: "string"}
    instructions: texts.system .. " Today is " .. os.date()
    temperature: 0
    tools: [owner]
    output: [Label]
}
""",
    )
    assert markdown.startswith('```leia\nagent triage(ticket: "string")\n```\n\nSorts tickets.')
    assert "`default` → `fast` → `small-2` · `temperature: 0`" in markdown
    assert shown_messages(markdown) == [
        ("system", "Be brief. Today is ${os.date()}"),
        ("user", "${ticket}"),
    ]
    assert '- `owner(label: "string")`: Who owns it.' in markdown
    schema = json.loads(FENCE.findall(markdown)[-1][2])
    assert schema["items"]["properties"]["label"]["enum"] == ["a", "b"]
    assert not trace.exists()


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.leia", 'string.pad‸Left("a", 2)', "string.padLeft(s, n[, pad])"),
        ("a.leia", 'x := ("a"):re‸p(2)', "`n` copies"),
        ("a.leia", "pri‸nt(1", "with tabs between them"),
        ("a.leia", "a := agent { max_‸steps: 2 }", "The most requests"),
        ("a.leia", "t := tool { ext‸ern: true }", "Python supplies the body"),
        ("a.leia", "x := wo‸rds`a b`", "split at white space"),
        ("a.leia", "// Adds.\nfunc add(a, b) {}\nad‸d(1, 2)", "func add(a, b)\n```\n\nAdds."),
        ("a.leia", 's := "a"\ns = "b"\na := ag‸ent {name: "a", system: s}', "${s}"),
        ("a.leia", 'r, err := tu‸rn {user: "Hi ${arg[1]}"}', "Hi ${arg[1]}"),
        ("a.leia", 'a := agent {output: {n: 1}}\nr, _ := a("x")\nprint(r.value.‸n)', "n: 1"),
        ("a.lmai", "MAX‸TOKENS 3", "The longest reply"),
        ("a.lmai", 'SHAPE s = {"a": [1]}\nASK "x" -> r AS s\nPRINT "{{r.‸a}}"', "ASK on line 2"),
        ("a.lmai", 'PRINT "{{wh‸o}}"', "An input"),
    ],
)
def test_hover(editor, name, text, wanted):
    assert wanted in hovered(editor, text, name)


@pytest.mark.parametrize(
    ("name", "text", "label", "active"),
    [
        ("a.leia", "string.sub(‸", "string.sub(s, i[, j])", "s"),
        (
            "a.leia",
            'func f() {\n    string.sub("a,b", len("c"), ‸\n}',
            "string.sub(s, i[, j])",
            "j",
        ),
        ("a.leia", 'string.sub("a", len(‸))', "len(v)", "v"),
        ("a.leia", '("a"):rep(‸)', "string.rep(s, n[, sep])", "n"),
        ("a.leia", "print(1, 2, ‸)", "print(…)", "…"),
        ("a.leia", 'func add(a, b) {}\nadd("x", "y‸', "add(a, b)", "b"),
        ("a.leia", 'a := agent {params: {q: "string"}}\na(‸', 'a(q: "string")', 'q: "string"'),
        (
            "a.lmai",
            'ASK "a -> b" -> ‸',
            'ASK <prompt or "…"> -> <variable> [AS <shape>]',
            "<variable>",
        ),
    ],
)
def test_signature(editor, name, text, label, active):
    found = editor.ask("signatureHelp", text, name)
    [signature] = found["signatures"]
    start, end = signature["parameters"][found["activeParameter"]]["label"]
    assert (signature["label"], signature["label"][start:end]) == (label, active)


def test_no_signature_inside_a_functions_body(editor):
    assert editor.ask("signatureHelp", "pcall(func() { ‸ })") is None
