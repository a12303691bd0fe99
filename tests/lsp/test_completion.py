"""Completion, in files that are half typed."""

import pytest

HEAD = """\
model { default: "fast", fast: {protocol: "openai", provider_model: "m"} }
Line := shape { sku: "string", price: "decimal" }
Invoice := shape { total: "decimal", lines: [Line], first: llm.optional(Line) }
extract := agent { name: "extract", params: {text: "string"}, output: Invoice }
"""
LMAI = """\
SET tone = warm
PROMPT classify = "Label {{ticket}}"
SHAPE verdict = {"label": "bug", "items": [{"title": "a"}]}
ASK classify -> r AS verdict
"""


def labels(editor, text, name="main.leia"):
    return [each["label"] for each in editor.ask("completion", text, name)]


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("a := agent {‸}", "name instructions flow", "protocol print"),
        ('a := agent {\n    name: "a"\n    ins‸\n    tools: []\n}', "instructions", "name tools"),
        ('a := agent {\n    name: "a"\n    ‸', "instructions", "name"),
        ('a := agent {\n    params: {q: "string"}\n    user: q\n    ‸\n}', "system", "user params"),
        ("t := tool { na‸ }", "name extern", "instructions"),
        ('llm.turn({user: "a", ‸', "temperature", "max_steps user"),
        ('llm.turn({user: "a", budget: {‸}})', "money turns", "user"),
        ("model { slow: {‸} }", "base_url price", "user"),
        ('model { slow: {protocol: "‸"} }', "anthropic", "fast"),
        ("llm.mcp({‸", "command url", "user"),
        ("string.‸", "upper", "print"),
        ("x := llm.‸\ny := 2", "turn tool_info", "toolInfo"),
        ("func f(a) {\n    if string.‸\n    return a\n}", "hasPrefix", "a"),
        ("func f(a) {\n    print(a, json.‸\n    return a\n}", "encode", "a"),
        ('import j "json"\nj.‸', "decode", "print"),
        ("llm.config.‸", "secret", "turn"),
        ('s := "a"\ns:up‸', "upper", "print"),
        ('S := shape { a: "‸" }', "string date", "file fast"),
        ('S := shape {\n    a: ["da‸\n}', "datetime", "fast"),
        ("S := shape { a: ‸ }", '"string" Line', "fast"),
        ('S := shape { a: {type: "int", ‸} }', "minimum", "type"),
        ('a := agent { params: {scan: "‸"} }', "file int", "fast"),
        ('a := agent { model: "‸" }', "fast default", "string"),
        ('a := agent { model: ["fast", "‸', "default", "string"),
        ('r, err := extract("a")\nr.‸', "value text status", "total"),
        ('r, err := extract("a")\nprint(err.‸)', "kind message", "value"),
        ('r, err := extract("a")\nr.value.‸', "total lines", "text"),
        ('r, _ := extract("a")\nprint("${r.value.lines[1].‸")', "sku", "total"),
        ('r, _ := extract("a")\nr.value.first.‸', "sku", "total"),
        ('r, _ := extract("a")\nfor _, l := range r.value.lines {\n    l.‸', "price", "total"),
        ('r, _ := extract("a")\nr, _ = turn {user: "a"}\nr.usage.‸', "cost", "total"),
        ("a := agent { output: Line, validate: func(l) { return l.‸ } }", "sku", "total"),
        ('a := agent { params: {l: Line}, user: "Check ${l.‸}" }', "sku", "total"),
        ('a := agent { params: {topic: "string"}, user: dedent`On ${to‸}` }', "topic", "text"),
        ("t := {a: {b: 1}}\nt.c = 2\nt.‸", "a c", "b"),
        (
            "func f(p) {\n    if p { gone := 1 }\n    q := 1\n    ‸\n    r := 2\n}\nz := 1",
            "p q z f",
            "gone r",
        ),
        ("broken := (1 +\nother := func( {\nfine := 1\nprint(‸", "broken other fine", "eval"),
        ('evaluate "a" { eval.‸ }', "metric", "print"),
    ],
)
def test_leia(editor, text, present, absent):
    found = set(labels(editor, HEAD + text))
    assert found >= set(present.split()) and found.isdisjoint(absent.split())


@pytest.mark.parametrize("text", ["// a ‸", 'print("a ‸")', "x := 1‸", "func f(a, ‸) {}", "q.‸"])
def test_nothing_is_offered_where_nothing_is_known(editor, text):
    assert labels(editor, HEAD + text) == []


def test_across_files(editor):
    editor.save("lib/common.leia", HEAD + "return {extract: extract, old: 1}")
    editor.type("lib/common.leia", HEAD + "return {extract: extract, new: 1}")
    start = 'import "lib.common"\n'
    assert labels(editor, start + "common.‸") == ["extract", "new"]
    assert "total" in labels(editor, start + 'r, _ := common.extract("a")\nr.value.‸')
    assert "fast" in labels(editor, start + 'turn {model: "‸"}')
    assert labels(editor, 'c := require("lib.‸")')[0] == "lib.common"
    assert labels(editor, 'import "li‸"')[0] == "lib.common"


def test_what_is_inserted(editor):
    def chosen(text, label):
        [item] = [each for each in editor.ask("completion", text) if each["label"] == label]
        return editor.applied("main.leia", [item["textEdit"]])

    assert chosen("a := agent { ins‸tr }", "instructions") == "a := agent { instructions:  }"
    assert chosen("a := agent { ins‸: 1 }", "instructions") == "a := agent { instructions: 1 }"
    assert chosen('print("😀", string.u‸)', "upper") == 'print("😀", string.upper)'
    assert chosen("a := ag‸", "agent").startswith("a := agent {\n\tname:")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('PRINT "{{‸', "tone ticket r"),
        ("PROMPT p do\nSee {{ r.‸\nend", "label items"),
        ("PROMPT p do\nSee {{r.items.0.‸", "title"),
        ("WHEN r.‸", "label items"),
        ("WHEN r.label = bug ‸", "THEN"),
        ("WHEN r.label THEN ‸", "ASK WHEN PRINT USAGE RETURN"),
        ("ask ‸", "classify"),
        ('ASK "a # b" -> s AS ‸', "verdict"),
        ("PROMPT p do\nAS‸\nend", ""),
        ('PRINT "a ‸', ""),
        ("# ‸", ""),
    ],
)
def test_lmai(editor, text, wanted):
    assert labels(editor, LMAI + text, "a.lmai") == wanted.split()


def test_lmai_directives_and_providers(editor):
    assert "TEMPERATURE" in labels(editor, LMAI + "te‸", "a.lmai")
    assert "leumas-slm" in labels(editor, "MODEL leumas-‸", "a.lmai")
