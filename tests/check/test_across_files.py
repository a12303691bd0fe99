"""The checks that follow values: keys, shapes' fields, arguments, and what goes into prompts."""

import pytest

from leiac.project.checking import check_files
from projects import write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FILES = {
    "style.leia": """
M := {tone: "Be kind.", rules: {short: "Be brief."}, unset: nil}
M.late = {inner: 1}
M.greet = func(name, title) { return "Dear " .. name .. (title || "") }
M.pick = func(mode, extra) { if !mode { return 1 }; return extra.size }
M.log = func(...) { }
return M
""",
    "facade.leia": 'import "style"\nreturn {style: style, rules: require("style").rules}',
    "common.leia": """
Line := shape {sku: "string", note: "string?"}
Order := shape {total: "number", lines: [Line], buyer: shape {name: "string?"}, extra: "any"}
extract := agent {name: "e", params: {text: "string", locale: "string", hint: "string?"},
    instructions: locale .. (hint || ""), output: Order}
plain := agent {name: "p"}
configured := agent {name: "c", config: func(q) { return {user: "Q: ${q}", output: [Line]} }}
return {Line: Line, Order: Order, extract: extract, plain: plain, configured: configured}
""",
}
HEAD = 'import "style"\nimport "common"\nr, _ := common.extract("a", "b")\n'


def typed(params, fields):
    return f'a := agent {{name: "a", params: {{{params}}}, {fields}}}\nreturn a'


def check(text, **others):
    write(FILES | {"main.leia": HEAD + text} | {f"{k}.leia": v for k, v in others.items()})
    found = [each for listed in check_files(["main.leia"]).values() for each in listed]
    return [each for each in found if each.code != "unexported-agent"]


KEYS = [
    ('agent {name: "a", instructions: style.house}', "error", "house", "`tone`, `rules`"),
    ("print(style.tones)", "warning", "tones", "did you mean `tone`"),
    ('print(style.tones || "")', "warning", "tones", "did you mean `tone`"),
    ("style.great(1)", "error", "great", "`greet`"),
    ("s := style\nrules := s.rules\nprint(rules.shrt)", "warning", "shrt", "`short`"),
    ("print(style.late.iner)", "warning", "iner", "style.leia:3"),
    ('print(require("facade").style.rules.long)', "warning", "long", "`short`"),
    ('import f "facade"\nprint(f.rules["long"])', "warning", '"long"', "`short`"),
    ("print(r.value.totl)", "warning", "totl", "`total`"),
    ('r, _ = common.configured("q")\nprint(r.value[1].skew)', "warning", "skew", "`sku`"),
    ("print(r.value.totl)\nr = arg\nprint(r.value.other)", "warning", "totl", "`total`"),
    ("v := r.value\nprint(v.lines[1].skew)", "warning", "skew", "`sku`"),
    ("for _, l := range ipairs(r.value.lines) { print(l.price) }", "warning", "price", "`note`"),
    ("print(r.value.buyer.nam)", "warning", "nam", "`name`"),
    ("print(r.value.lines.sku)", "warning", "sku", "lines[1].sku"),
    ('print(common.configured("q").value[1].skew)', "warning", "skew", "`sku`"),
    (
        'agent {name: "a", output: common.Order, validate: func(o) { return o.totl > 0 }}',
        *("warning", "totl", "`total`"),
    ),
    ('print(llm.run_agent({user: "a", output: {n: 1}}).value.m)', "warning", "m", "`n`"),
    (
        'a := agent {name: "a", output: llm.one_of(common.Line, common.Order)}\n'
        "print(a(1).value.sku, a(1).value.total, a(1).value.size)",
        *("warning", "size", "`sku`, `note`, `total`"),
    ),
    (typed("o: common.Order", 'user: "${o.totl}"'), "warning", "totl", "`total`"),
    (typed('o: {n: "int"}', "flow: func(x) { return x.m }"), "warning", "m", "`n`"),
    (typed('o: {n: "int"}', "flow: func(x) { return x.m, o }"), "warning", "m", "`n`"),
    (
        'tool {name: "t", params: {l: common.Line}, fn: func(l) { return l.skew }}',
        *("warning", "skew", "`sku`"),
    ),
]
ARGUMENTS = [
    ('style.greet("a", "b", 3)', "warning", "3", "`style.greet(name, title)`"),
    ("style.greet()", "warning", "style.greet()", "for `name`"),
    ('common.extract("a")', "warning", 'common.extract("a")', "for `locale`"),
    ('common.extract("a", "b", "c", 4)', "warning", "4", "dropped"),
    ('common.plain("a", 2)', "warning", "2", "dropped"),
    ("common.configured()", "warning", "common.configured()", "for `q`"),
]
TABLES = [
    (typed("o: common.Order", 'user: "${o.lines}"'), "error", "o.lines", "json.encode(o.lines)"),
    (typed("l: common.Line", "user: dedent`${l}`"), "error", "l", "json.encode(l)"),
    ('turn {user: "${r}"}', "warning", "r", "r.text"),
    ('text := "${r.value}"\ncommon.plain("Sum up " .. text)', "warning", "r.value", "json.encode"),
    ('llm.turn({messages: [llm.user("${style.rules}")]})', "warning", "style.rules", "json.encode"),
    ('turn {system: "${style.log}", user: "a"}', "warning", "style.log", "style.log()"),
]
NILS = [
    (typed("o: common.Order", 'user: "${o.buyer.name}"'), "warning", "o.buyer.name", "|| ''"),
    (typed('n: "string?"', """user: "${n || ''} ${n}" """), "warning", "n", "n || ''"),
    (typed('n: llm.optional(llm.enum("a"))', 'user: "Is " .. n'), "warning", "n", "`..`"),
    (typed('n: "string?"', "instructions: n"), "warning", "n", "`instructions`"),
    ('turn {user: "${r.value.lines[1].note}"}', "warning", "r.value.lines[1].note", "`nil`"),
]


@pytest.mark.parametrize(
    ("code", "text", "severity", "marked", "words"),
    [
        *(("unknown-key", *case) for case in KEYS),
        *(("argument-count", *case) for case in ARGUMENTS),
        *(("table-in-text", *case) for case in TABLES),
        *(("nil-in-text", *case) for case in NILS),
        ("go-habit", "print(r.value.lines[0])", "warning", "0", "from 1"),
        ("missing-module", 'import "strings"', "error", '"strings"', "`string`"),
    ],
)
def test_finding(code, text, severity, marked, words):
    [found] = check(text)
    assert (found.code, found.severity) == (code, severity)
    assert found.source.text[found.start : found.end].endswith(marked)
    assert words in f"{found.message} {found.hint}"


@pytest.mark.parametrize(
    "text",
    [
        "print(style.tone, style.unset, style.late.inner, r.text, r.value.extra.anything)",
        'if style.hook { style.hook() }\nprint(style.colour || "red")',
        "style.house = 1\nprint(style.house)",
        "style[arg[1]] = 1\nprint(style.house)",
        "setmetatable(style, {__index: print})\nprint(style.house)",
        "func fill(t, k) { t[k] = 1 }\nfill(style, 1)\nprint(style.house, style.rules.long)",
        "func fill(t) { t.house = 1 }\nfill(style)\nprint(style.house)",
        "style.rules = {long: 1}\nprint(style.rules.long)",
        "style = {house: 1}\nprint(style.house)",
        'package.loaded["facade"] = {x: 1}\nprint(require("facade").x)',
        "if arg { r = arg }\nprint(r.value.other)",
        "for arg { print(r.value.other); r = arg }",
        "func reset() { r = arg }\nr, _ = common.extract(1, 2)\nreset()\nprint(r.value.other)",
        "own := {}\nprint(own.absent)",
        "r.value.tax = 1\nprint(r.value.tax)",
        "r.value[arg[1]] = 1\nprint(r.value.tax)",
        'print(agent {name: "a", output: common.Line, flow: print}(1).value.other)',
        'spec := {n: "int"}\nspec.m = "int"\n'
        'print(llm.run_agent({user: "a", output: llm.schema(spec)}).value.m)',
        'style.greet("a")\nstyle.pick()\nstyle.log(1, 2)\ncommon.extract(unpack(arg))',
        'print("${r.value} ${r.value.buyer.name}")',
        't := setmetatable({}, {__tostring: print})\nturn {user: "${t}"}',
        't := {}\nsetmetatable(t, {__tostring: print})\nturn {user: "${t}"}',
        typed('n: "string?"', """user: n && "Is ${n}" || "${n || ''}" """),
        typed('n: "string?"', 'flow: func() { if n == nil { return }; turn {user: "${n}"} }'),
        typed('n: "string?"', 'config: func(n) { n = n || "a"; return {user: "${n}"} }'),
        typed("o: common.Order", 'user: "${json.encode(o.lines)} ${#o.lines} ${o.total}"'),
    ],
)
def test_quiet_on_a_correct_program(text):
    assert [each.render() for each in check(text)] == []


def test_another_file_may_add_a_key():
    plugin = 'import "style"\nstyle.late.more = 1\nreturn {}'
    assert check('import "plugin"\nprint(style.late.more)', plugin=plugin) == []


def test_files_that_require_each_other_and_one_that_does_not_parse():
    others = {"a": 'return require("b").x', "b": 'return {x: require("a").y}', "c": "return {"}
    found = check('print(require("a").z, require("c").z)', **others)
    assert [each.code for each in found] == ["unclosed-bracket"]


def test_the_fixes_give_a_clean_program():
    text = HEAD + typed("o: common.Order", 'user: "${o.lines} ${o.buyer.name} ${style.tones}"')
    for found in reversed(check(text.removeprefix(HEAD))):
        text = text[: found.fix.start] + found.fix.text + text[found.fix.end :]
    assert "${json.encode(o.lines)} ${o.buyer.name || ''} ${style.tone}" in text
    assert check(text.removeprefix(HEAD)) == []
