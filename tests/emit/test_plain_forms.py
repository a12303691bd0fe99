"""The forms that make generated code read as a port by hand, and where each must not be used."""

import re

import pytest

from emitted import imported, python_of
from leia_runtime import python_tool
from leiac.compiler import compile_source
from leiac.source import SourceFile
from model_server import say

FOUND = 'found := llm.retrieve([llm.doc("tea", {title: "Tea"})], "tea", {limit: 1})\n'
ASKED = """Label := shape { name: "string", tags: ["string"], note: "string?" }
ask := agent { name: "ask", params: {topic: "string"}, user: "On ${topic}", output: Label }
r, err := ask("tea")
"""
PAGE = """Page := shape { rows: [shape { name: "string" }], notes: ["string?"] }
ask := agent { name: "ask", output: Page }
r, err := ask("tea")
"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (FOUND + "print(found.matches[1].title)", "show(found.matches[1].title)"),
        (FOUND + "print(#found.matches)", "show(len(found.matches))"),
        (FOUND + "for _, m := range found.matches { print(m) }", "for m in found.matches:"),
        (
            ASKED + "for i, t := range r.value.tags { print(i, t) }",
            "in enumerate(r.value.tags, 1):",
        ),
        (ASKED + "for i := 2; i <= #r.history; i++ { print(i) }", "range(2, len(r.history) + 1):"),
        (ASKED + 'for _, t := range r.value.tags { print("<${t}>") }', 'f"<{t}>"'),
        (PAGE + 'for _, row := range r.value.rows { print("<${row.name}>") }', 'f"<{row.name}>"'),
        ("print(#chat.window([], 9))", "show(len(chat.window([], 9)))"),
        ('a := agent {\n name: "a"\n model: "m"\n}', 'a = define_agent(name="a", model="m")'),
        ('a := agent {\n name: "a" // Short.\n model: "m"\n}', '\n    name="a",  # Short.\n'),
        ('a := agent {\n name: "a"\n system: `b\nc`\n}', '\n    name="a",\n'),
        ("llm.with_budget({}, func() { print(1) })", "show(1)\n\n    llm.with_budget("),
        (FOUND, 'llm.retrieve([llm.doc("tea", title="Tea")], "tea", limit=1)'),
        (ASKED, 'user=f"On {topic}"'),
        (ASKED + 'print("<${r.value.name}>")', 'f"<{r.value.name}>"'),
        (ASKED + 'print("<${r.value.note}>")', "as_text(r.value.note)"),
        (ASKED + 'r.value.name = nil\nprint("<${r.value.name}>")', "as_text(r.value.name)"),
        (
            ASKED + 'r, err = llm.resume(ask, "t", {ok: true})',
            'err = llm.resume(ask, "t", ok=True)',
        ),
        ("w := llm.workflow([print])\nprint(1)\nr, err := w.run(1)\nprint(r)", "_err = w.run(1)"),
        ('print(string.find(arg[1], "a", 1, true) != nil)', 'show(contains(arg[1], "a"))'),
        ("print(arg[1])", "show(arg[1])"),
        ("seen := [1]\nprint(seen[1])", "def main():\n    seen = [1]"),
        ("print(1)\nsum := 1\nprint(sum)", "sum_ = 1"),
        ("for i := 0; i < 3; i++ { print(1) }", "for _ in range(3):"),
        ('t := llm.tool("ping", func() { print(1) })', "def _ping_tool("),
        ("func f() {\n defer func() { print(1) }()\n}\nf()", "def clean_up(*_):"),
        ("// Says it.\nfunc say() { print(1) }", 'def say(*_):\n    """Says it."""\n    show(1)'),
        ("// A file.\n\nprint(1)", '\n"""A file."""\n\nfrom'),
        ('a := agent { name: "a" }\nreturn a', "import Source, define_agent, run\n"),
    ],
)
def test_form(source, expected):
    assert expected in python_of(source)


@pytest.mark.parametrize(
    "change",
    [
        'found.matches = "text"',
        'same := found\nsame.matches = "text"',
        'rawset(found, "matches", "text")',
        'func spoil(it) { it.matches = "text" }\nspoil(found)',
        'found = {matches: "text"}',
    ],
)
def test_a_result_that_may_have_changed_is_not_trusted(leia, change):
    assert leia(f"{FOUND}{change}\nprint(found.matches[1])") == "nil\n"


@pytest.mark.parametrize(
    "item", ['key := "matches"\nitem := found[key][1]', "item := found.docs[1]"]
)
def test_an_item_of_a_result_may_be_reached_another_way(leia, item):
    change = "setmetatable(item, {__len: func(_) { return 7 }})"
    assert leia(f"{FOUND}{item}\n{change}\nprint(#found.matches[1])") == "7\n"


def test_a_computed_key_may_lead_to_any_field_below_it(leia, model_server):
    model_server.script(say('{"inner": {"name": "x"}}'))
    source = """Outer := shape { inner: shape { name: "string" } }
ask := agent { name: "ask", output: Outer }
r, err := ask("tea")
key := "value"
r[key].inner.name = true
print("<${r.value.inner.name}>")"""
    assert leia(source) == "<true>\n"


def test_a_result_that_python_can_reach_is_not_trusted():
    module = imported(FOUND + 'func query() { return "<${found.query}>" }')
    module.found["query"] = True
    assert module.query() == "<true>"


def test_a_nil_in_the_list_of_a_block_is_no_null(leia):
    source = 'p := prompt { text: "a", more: [1, nil] }\nprint(json.encode(p.body.more))'
    assert leia(source) == "[1]\n"


def test_the_json_of_a_shape_need_not_be_ascii(leia):
    source = """A := shape { ["é"]: "int" }\nB := shape { e: "int" }
print(#json.encode(A) - #json.encode(B))"""
    assert leia(source) == "2\n"


def test_pcall_does_not_catch_an_overflow_in_its_arguments(leia_error):
    source = f"n := {10**400}\nok, e := pcall(func(x) {{ return x }}, n * 1.5)\nprint(ok, e)"
    assert leia_error(source) == "number too large"


def test_the_comment_of_a_function_does_not_describe_it_to_a_model():
    module = imported("// A private note.\nfunc look(query) { return query }")
    assert module.look.__doc__ == "A private note."
    assert not python_tool(module.look)["description"]


def test_literals_reach_the_library_as_the_same_tables(leia):
    source = """m := msg.tool_result("c", {a: [1, nil], b: {c: [[2]], class: nil}, d: {}, e: []})
print(json.encode(m.value), llm.doc == llm.document)"""
    assert leia(source) == '{"a":[1],"b":{"c":[[2]]},"d":{},"e":[]}\ttrue\n'


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("n := 0\nagain: ;\nn++\nif n < 3 { goto again }\nprint(n)", "3\n"),
        ("n := 0\nagain: ;\nn++\nif n < 2 { print(n); goto again }\nprint(0)", "1\n0\n"),
        ("for i := 1; i < 9; i++ { if i == 2 { goto done }\nprint(i) }\ndone: ;", "1\n"),
        ("for i := 1; i < 4; i++ { if i == 2 { goto skip }\nprint(i)\nskip: ; }", "1\n3\n"),
        ("if arg[1] { goto done }\nprint(1)\ndone: ;\nprint(2)", "1\n2\n"),
        ("if !arg[1] { print(0); goto done }\nprint(1)\ndone: ;\nprint(2)", "0\n2\n"),
        ("if arg[1] { goto end }\nprint(1)\nif !arg[1] { goto end }\nprint(2)\nend: ;", "1\n"),
        ("n := 0\ngoto a\nn = 7\na: ;\nn++\nif n < 3 { goto a }\nprint(n)", "3\n"),
    ],
)
def test_a_common_goto_is_a_plain_loop(leia, source, printed):
    assert "jump" not in python_of(source)
    assert leia(source) == printed


def test_the_comments_around_a_goto_are_kept():
    source = """print(0)
// One.
if arg[1] { // Two.
    goto middle // Three.
}
print(1) // Four.
// Five.
middle: ; // Six.
goto last // Seven.
print(2)
last: ; // Eight."""
    kept = "One. Two. Three. Four. Five. Six. Seven. Eight."
    assert re.findall(r"# (.*)", python_of(source))[1:] == kept.split()


@pytest.mark.parametrize(
    ("change", "printed"),
    [("h[2] = nil", "1\n"), ("table.remove(h)", "1\n"), ("h = []", "1\n2\n")],
)
def test_a_list_of_the_library_may_change_while_it_is_walked(leia, change, printed):
    made = 'h := chat.merge([msg.user("a")], [msg.user("b")])\n'
    assert leia(f"{made}for i := range h {{ print(i); {change} }}") == printed
    assert leia(f"{made}for i := 1; i <= #h; i++ {{ print(i); {change} }}") == "1\n"


@pytest.mark.parametrize(
    "change",
    [
        "for _, row := range r.value.rows { row.name = true }",
        'for _, row := range r.value.rows { rawset(row, "name", true) }',
        "for _, row := range r.value.rows { row.name = true; row = nil }",
        "for _, rows := range r.value { for _, row := range rows { row.name = true } }",
        "r.value.rows[1].name = true",
        "r.value.rows[1] = {name: true}",
    ],
)
def test_the_items_of_an_answer_may_change_before_a_walk(leia, model_server, change):
    model_server.script(say('{"rows": [{"name": "x"}], "notes": []}'))
    walk = 'for _, row := range r.value.rows { print("<${row.name}>") }'
    assert leia(f"{PAGE}{change}\n{walk}") == "<true>\n"


def test_a_walk_of_an_answer_skips_its_nulls(leia, model_server):
    model_server.script(say('{"rows": [], "notes": ["a", null, "c"]}'))
    assert leia(PAGE + "for i := range r.value.notes { print(i) }") == "1\n3\n"


def test_a_dedented_prompt_is_indented_with_its_code():
    lines = [
        "The first line of a prompt, with {braces}.",
        "",
        '  And its "last" line, which makes it too long for one.',
    ]
    source = "text := dedent`\n" + "".join(f"    {line}\n" for line in lines) + "`"
    assert '\n    "The first line of a prompt, with {braces}.\\n"\n' in python_of(source)
    assert imported(source).text == "\n".join(lines)


def test_lmai_uses_plain_python_for_known_values_and_holds_no_line_number():
    def python(text):
        return compile_source(SourceFile("s.lmai", text)).python

    script = 'SET n = 3\nASK "Say {{n}} to {{who}}" -> a\nWHEN a = "x" THEN PRINT "{{a}} {{n}}"\n'
    assert 'if a == "x":\n            script.print(f"{a} {n}")' in python(script)
    assert 'fill("Say {{n}} to {{who}}", n=n, who=who)' in python(script)
    assert python("\n\n" + script) == python(script)
