"""Definitions, references, renaming and symbols."""

import pytest

from editor import Refused

TEXTS = 'system := "Be brief."\nreturn {system: system, more: {tone: "warm"}}\n'


def places(editor, locations):
    named = [(editor.name(each["uri"]), each["range"]) for each in locations]
    return [(name, span["start"]["line"], editor.spanned(name, span)) for name, span in named]


def renamed(editor, text, new, name="main.leia"):
    return editor.changed(editor.ask("rename", text, name, newName=new))


@pytest.mark.parametrize(
    ("name", "template"),
    [
        (
            "a.leia",
            '‸@ := 1\nprint("\\t${@} old", dedent`${@}`, {old: @}, func(old) { return old })',
        ),
        ("a.leia", "func f() { return @() }\nfunc ‸@() {}"),
        ("a.leia", "@ := 1\n@ := 2\n@++\nfor old := range [‸@] { print(old) }"),
        (
            "a.leia",
            'a := agent {params: {@: "string"}, user: "On ${‸@}", flow: func() { return @ }}',
        ),
        ("a.leia", 't := {@: 1}\nu := t\nu.@ = t["@"] + t.‸@\nprint(({old: 1}).old)'),
        ("a.leia", "M := {}\nM.@ = func() {}\nM.‸@()\nreturn M"),
        ("a.leia", 'model {‸@: "x", default: "@"}\nturn {model: "@"}\nprint(({old: 1}).old)'),
        (
            "a.leia",
            'S := shape {‸@: "int"}\nr := agent {output: [S], validate: func(v) { return v[1].@ }}'
            '\nfor _, v := range r(1).value { print("${v.@}") }',
        ),
        ("a.leia", "a := agent {output: {@: 1}}\nr, _ := a(1)\nprint(r.value.‸@)"),
        ("a.leia", "goto ‸@\n@: ;\nfunc f() { old: ; }"),
        (
            "a.lmai",
            '# inputs: @=a b=c\nPROMPT old = "{{@}} {{ @.x }} {{@}} old"\n'
            "WHEN ‸@ THEN ASK old -> r",
        ),
        (
            "a.lmai",
            'SET x = "{{old}}"\nASK "a" -> ‸@\nPROMPT p do\n{{@}}\nend\nRETURN {"old": "{{@}}"}',
        ),
        ("a.lmai", 'SHAPE ‸@ = [1]\nASK "a" -> old AS @'),
    ],
)
def test_rename_in_one_file(editor, name, template):
    wanted = template.replace("‸", "").replace("@", "fresh")
    assert renamed(editor, template.replace("@", "old"), "fresh", name) == {name: wanted}


def test_a_key_is_followed_through_every_importer(editor):
    editor.save("lib/texts.leia", TEXTS)
    editor.save("lib/all.leia", 'return {texts: require("lib.texts")}')
    editor.save(
        "other.leia", 'import "lib.all"\nprint("${all.texts.system}", ({system: 1}).system)'
    )
    main = 'import "lib.texts"\na := agent {name: "a", system: texts.‸system}'
    assert places(editor, editor.ask("definition", main)) == [("lib/texts.leia", 1, "system")]
    uses = editor.ask("references", main, context={"includeDeclaration": False})
    assert places(editor, uses) == [("main.leia", 1, "system"), ("other.leia", 1, "system")]
    assert renamed(editor, main, "rules") == {
        "lib/texts.leia": TEXTS.replace("{system:", "{rules:"),
        "main.leia": main.replace("‸system", "rules"),
        "other.leia": editor.text("other.leia").replace("texts.system", "texts.rules"),
    }


def test_an_alias_is_renamed_in_a_file_that_only_shares_its_importer(editor):
    editor.save("models.leia", 'model {fast: "x"}')
    editor.save("main.leia", 'require("models")\nrequire("ask")')
    assert renamed(editor, 'turn {model: "‸fast"}', "quick", "ask.leia") == {
        "ask.leia": 'turn {model: "quick"}',
        "models.leia": 'model {quick: "x"}',
    }


def test_an_import_that_is_named_by_its_path(editor):
    editor.save("texts.leia", TEXTS)
    changed = renamed(editor, 'import "texts"\nprint(‸texts.system)', "t")
    assert changed == {"main.leia": 'import t "texts"\nprint(t.system)'}
    assert places(editor, editor.ask("definition", 'import "te‸xts"')) == [("texts.leia", 0, "")]


@pytest.mark.parametrize(
    ("text", "new", "reason"),
    [
        ("‸a := 1\nb := 2", "b", "clash"),
        ("‸a := 1\nfunc f(b) { return a }", "b", "clash"),
        ("‸a := 1\nprint(a)", "print", "clash"),
        ("func f(‸a) { return b }", "b", "clash"),
        ("t := {‸a: 1, b: 2}", "b", "clash"),
        ("t := {‸a: 1}\nprint(t.b)", "b", "clash"),
        ("‸a := 1", "func", "cannot be a name"),
        ("‸a := 1", "a b", "cannot be a name"),
        ("‸print(1)", "show", "not declared"),
        ("string.‸upper(1)", "up", "not declared"),
        ("‸a := 1\nprint(a", "b", "syntax error"),
        ("t := {‸a: 1}\nprint(json.encode(t))", "b", "main.leia:2"),
        ("t := {‸a: 1}\nu := {t: t}\nprint(u[arg[1]])", "b", "main.leia:3"),
        ("t := {‸a: 1}\nfor k := range t {}", "b", "as a whole"),
        ("t := {‸a: 1}\nt = {a: 2}", "b", "as a whole"),
        ("t := {‸a: 1, f: func(self) { return self.a }}\nt:f()", "b", "as a whole"),
        ('S := shape {‸a: "int"}\nfunc f(v) { return v.a }', "b", "main.leia:2"),
        ('S := shape {‸a: "int"}\nask({a: 1})', "b", "may or may not"),
        ('a := agent {‸user: "x"}', "b", "leiac reads"),
        ('model {‸a: "x"}\nfunc f(m) { turn {model: m} }\nf("a")', "b", "main.leia:3"),
        ('model {‸a: "x"}', "default", "decides which model"),
        ('model {‸a: {protocol: "ollama"}}', "b", "decides which model"),
        ("t := {u: {‸a: 1}}\nfunc f(x) { x.u = {} }\nprint(t.u.a)", "b", "as a whole"),
        ('a := agent {params: {‸q: "string"}}\nb := agent {tools: [a]}', "r", "is a tool"),
        ("a := agent {config: func(‸q) {}}\nb := llm.toolof(a)", "r", "is a tool"),
        ('t := require("texts")\nprint(t.more.‸tone, t)', "b", "as a whole"),
        ('t := require("texts")\nprint(t.‸system, pcall(require, "texts"))', "b", "hides its uses"),
    ],
)
def test_a_rename_that_could_change_the_meaning_is_refused(editor, text, new, reason):
    editor.save("texts.leia", TEXTS)
    with pytest.raises(Refused, match=reason):
        renamed(editor, text, new)


def test_a_broken_importer_stops_a_rename(editor):
    editor.save("main.leia", 'import "texts"\nprint(texts.system')
    with pytest.raises(Refused, match="main.leia has a syntax error"):
        renamed(editor, TEXTS.replace("{system", "{‸system"), "rules", "texts.leia")


@pytest.mark.parametrize(
    ("text", "reason"),
    [('SET ‸a = 1\nPRINT "{{a}}{{b}}"', "clash"), ('SHAPE s = {"‸a": 1}', "part of the data")],
)
def test_lmai_refusals(editor, text, reason):
    with pytest.raises(Refused, match=reason):
        renamed(editor, text, "b", "a.lmai")


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("a.leia", '\nmodel {fast: "x"}\nturn {model: "fa‸st"}', "fast"),
        (
            "a.leia",
            '\nS := shape {n: "int"}\na := agent {output: S}\nr, _ := a(1)\nprint(r.value.‸n)',
            "n",
        ),
        ("a.leia", "x := (\nfunc f() {}\nfunc g() {\n    y := 1 +* 2\n    ‸f()\n}", "f"),
        ("a.lmai", 'ASK "x" -> r AS s\nSHAPE s = {"a": [{"b": 1}]}\nPRINT r.a.3.‸b\nASK', "b"),
    ],
)
def test_definition(editor, name, text, word):
    assert places(editor, editor.ask("definition", text, name)) == [(name, 1, word)]


def test_symbols(editor):
    editor.save("b.lmai", 'PROMPT greeting = "a"\nASK greeting -> r')
    text = 'S := shape {grade: "int"}\ngreet := agent {name: "a"}\nfunc f( {\nevaluate "e" {}'
    document = editor.type("a.leia", text)["textDocument"]
    outline = editor.request("textDocument/documentSymbol", textDocument=document)
    assert [(each["name"], each["detail"]) for each in outline] == [
        ("S", "shape"),
        ("greet", "agent"),
        ("e", "evaluate"),
    ]
    found = editor.request("workspace/symbol", query="Gre")
    wanted = [("a.leia", 1, "greet"), ("a.leia", 0, "grade"), ("b.lmai", 0, "greeting")]
    assert places(editor, [each["location"] for each in found]) == wanted
