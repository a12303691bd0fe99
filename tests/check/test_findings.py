import re
from pathlib import Path

import pytest

from leiac.check import check_source
from leiac.source import SourceFile

ROOT = Path(__file__).parents[2]


def check(text, path="test.leia"):
    return check_source(SourceFile(path, text))


def tool(fields, parameters="a, b"):
    return f'tool {{name: "t", {fields}\n fn: func({parameters}) {{ return a }}}}'


# A source, its one finding, the text under the carets, and words of the message or hint.
ERRORS = [
    ('a := agent {name: "a", params: ["x", "y"]}\na(1, 2)', "unused-parameter", '"y"', "types"),
    ('S := shape {n: "integr"}', "bad-schema", '"integr"', '"integer"'),
    ('llm.schema({n: "integr"})', "bad-schema", 'llm.schema({n: "integr"})', '"integer"'),
    ("total := 1\nprint(totl)", "undefined-name", "totl", "`total`"),
    ("print(late)\nlate := 1", "undefined-name", "late", "line 2"),
    ("if true { inner := 1 }\nprint(inner)", "undefined-name", "inner", "ends with its block"),
    ("print(null)", "undefined-name", "null", "`nil`"),
    ("count += 1", "undefined-name", "count", "give it a value"),
    ('evaluate "x" { assert(anser) }\nanswer := 1', "undefined-name", "anser", "`answer`"),
    ('for k := range [1] { evaluate "x" { print(k) } }', "undefined-name", "k", "`--matrix`"),
    ('func f(p) { evaluate "x" { print(p) } }', "undefined-name", "p", "at the top level"),
    ("llm.trun({})", "unknown-member", "trun", "`turn`"),
    ('import text "string"\ntext.uper("a")', "unknown-member", "uper", "`upper`"),
    ('j := require("json")\nj.decod("1")', "unknown-member", "decod", "`decode`"),
    ('llm.config.secrt("A")', "unknown-member", "secrt", "`secret`"),
    ('evaluate "x" { eval.metrc("a", 1) }', "unknown-member", "metrc", "`metric`"),
    ("math.floor = print", "replaced-member", "math.floor", "new name"),
    ('crypto.sign("a")', "unsupported-module", "crypto", "not supported"),
    ('m := require("go:strings")', "unsupported-module", '"go:strings"', "not supported"),
    ("x := yaml`a: 1`", "unsupported-tag", "yaml", "dialect.register"),
    ("x := jsn`1`", "unknown-tag", "jsn", "`json`"),
    ('models {default: "a"}', "unknown-tag", "models", "`model`"),
    ("x := agent`hello`", "wrong-tag-form", "agent", "block of fields"),
    ('model {a: "b", b: "c", c: "b"}', "alias-cycle", '"b"', "c -> b -> c"),
    ('model {a: "b"}\nllm.register_models({b: "a"})', "alias-cycle", '"a"', "b -> a -> b"),
    ('t := tool {name: "t"}', "missing-field", "tool", "`fn`"),
    ('t := tool {name: "t", extern: false}', "missing-field", "tool", "`fn`"),
    ('t := tool {name: "t", extern: true, fn: print}', "bad-tool", "true", "from Python"),
    ('llm.tool("t", print, {extern: true})', "bad-tool", "true", "from Python"),
    ('t := tool {name: "t", extern: "db.find"}', "bad-tool", '"db.find"', "true or false"),
    ('t := tool {name: "t", extern: true, approve: "yes"}', "bad-tool", '"yes"', "function"),
    ("assert(llm.dispatch({}, [llm.mcp({timeout: 5})]))", "missing-field", "llm.mcp", "add one"),
    ('s := llm.mcp({url: "u", onyl: ["a"]})', "bad-server", "onyl", "`only`"),
    ('s := llm.mcp({command: ["a"], headers: {}})', "bad-server", "headers", "or else"),
    ('s := llm.mcp({command: "a b"})', "bad-server", '"a b"', "each word"),
    ('a := agent {instructions: "x"}', "missing-field", "agent", "`name`"),
    ("x := 1 +", "unexpected-end", "+", "expected"),
]
WARNINGS = [
    ("x = 1", "implicit-declaration", "x", "x := "),
    ("print(math.pie)", "unknown-member", "pie", "`pi`"),
    ('import "lib"\nllm.trun({})', "unknown-member", "trun", "`turn`"),
    ("turn { print(1) }", "wrong-tag-form", "turn", "never run"),
    ('turn {user: "a", temprature: 0}', "unknown-field", "temprature", "`temperature`"),
    ('llm.turn({user: "a", max_steps: 2})', "unknown-field", "max_steps", "agent or a loop"),
    ('r := {usr: "a"}\nllm.run_agent(r)\nllm.turn(r)', "unknown-field", "usr", "`user`"),
    ('loop.reflect({user: "a", max_iter: 2})', "unknown-field", "max_iter", "`max_iters`"),
    ('loop.react({user: "a", budget: {turn: 2}})', "unknown-field", "turn", "`turns`"),
    ('llm.tool("t", print, {parameters: ["a"]})', "unknown-field", "parameters", "`params`"),
    ('model {m: {protocol: "openai", baseurl: "x"}}', "unknown-field", "baseurl", "`base_url`"),
    ('llm.sections({sections: [{name: "a", promt: "b"}]})', "unknown-field", "promt", "`prompt`"),
    ('evaluate "x" { eval.judge({mesages: []}) }', "unknown-field", "mesages", "`messages`"),
    (
        'func f(q) { if q { return {instructions: "a", user: q} } }\na := llm.agent("a", f)',
        *("unknown-field", "instructions", "`system`"),
    ),
    ('turn {system: "a", messages: [llm.user("b")]}', "ignored-field", "system", "`messages`"),
    ('a := agent {name: "a", model: "m", config: print}', "ignored-field", "model", "`config`"),
    (
        'a := agent {name: "a", output: {n: 1}, config: func(q) { return {user: q} }}',
        *("ignored-field", "output", "nor checked"),
    ),
    ('a := agent {name: "a", validate: print, flow: print}', "ignored-field", "validate", "`flow`"),
    (
        'llm.agent("a", func(q) { return {user: q, output_retries: 1} }, print)',
        *("ignored-field", "output_retries", "`flow`"),
    ),
    ('S := shape {n: "int?"}\nprint(S())', "bad-schema", "S", "cannot be called"),
    (tool('params: ["b", "a"]'), "tool-params", '["b", "a"]', "`b` is passed as"),
    (tool('params: ["a"]'), "tool-params", '["a"]', "function's `b`"),
    (tool('params: ["a", "b"]', "a"), "tool-params", '["a", "b"]', "no parameter for `b`"),
    ('tool {name: "t", extern: true, approve: func(a, b) {}}', "tool-params", "b", "the call"),
    ('tool {name: "t", extern: true, approve_when: true}', "unknown-field", "approve_when", "mean"),
    ('agent {name: "a", approve: true}', "unknown-field", "approve", "`approve_when`"),
    ('llm.toolof(agent {name: "a"}, {extern: true})', "unknown-field", "extern", "its agent"),
    (tool("", "a"), "tool-params", "a", "no `params`"),
    ('func f(a) {}\nllm.tool("t", f, {params: {"x", "y"}})', "tool-params", '{"x", "y"}', "`y`"),
    (
        'a := llm.tool("t", print)\nb := agent {name: "t"}\nturn {user: "x", tools: [a, b]}',
        *("duplicate-tool", "b", "line 1"),
    ),
    ('a := agent {name: "a", params: {x: "int"}}\na(1, 2)', "unsent-argument", "2", "no parameter"),
    ('agent {name: "a", params: {x: "int"}, temprature: x}', "unknown-field", "temprature", "mean"),
    ('agent {name: "a", output: {n: "number"}}', "example-of-types", '{n: "number"}', "`shape"),
    (tool('params: {b: "int", a: "int"}'), "tool-params", '{b: "int", a: "int"}', "`b` is passed"),
    ('a := agent {name: "a"}\na(1, 2)', "unsent-argument", "2", "`params"),
    ('a := agent {name: "a", user: "{x}"}\na(1)', "unsent-argument", "1", "own `user`"),
    ('r, err := turn {user: "a"}\nprint(r)', "unread-error", "err", "`_`"),
    ('a := agent {name: "a"}\nreply := a("q")', "unread-error", "reply", "`reply, err`"),
    ('reply := nil\nreply = turn {user: "a"}', "unread-error", "reply", "is lost"),
    ('reply := loop.react({user: "a"})', "unread-error", "reply", "is lost"),
    ('print("Dear " + arg[1] + ", hello")', "added-text", '"Dear "', "`..`"),
    ("func f(who) { return `Greet\n${who.name}.` }", "taken-as-text", "${who.name}", "`prompt`"),
    ('f := func() {}\nturn {user: "a", tools: [f]}', "not-a-tool", "f", "tool {"),
    ('turn {user: "a", tools: ["owner"]}', "not-a-tool", '"owner"', "not its name"),
    ('t := llm.tool("t", print)\nturn {user: "a", tools: t}', "not-a-tool", "t", "[t]"),
    ('a, err := json.decode("1")\nb, err := json.decode(a)\nprint(err)', "unread-error", "err", ""),
    ('print("hi")\na := agent {name: "a"}', "unexported-agent", "a", "`print...` on line 1"),
    (
        'func f() { print(1) }\na := agent {name: "a", system: f()}\nevaluate "x" { a("q") }',
        *("unexported-agent", "a", "its own fields"),
    ),
    ('print(1)\na := agent {name: "a"}\nfunc ask() { a("q") }', "unexported-agent", "a", "line 1"),
]


@pytest.mark.parametrize(
    ("severity", "text", "code", "marked", "words"),
    [("error", *case) for case in ERRORS] + [("warning", *case) for case in WARNINGS],
)
def test_finding(severity, text, code, marked, words):
    [found] = check(text)
    assert (found.severity, found.code, text[found.start : found.end]) == (severity, code, marked)
    assert words in f"{found.message} {found.hint}"


@pytest.mark.parametrize("text", [case[0] for case in ERRORS if "evaluate" not in case[0]])
def test_an_error_does_fail_when_run(text, leia_error):
    assert leia_error(text)


@pytest.mark.parametrize(
    "text",
    [
        "func early() { return later }\nlater := 1",
        "data := {}\nhistory := {}\nprint(data.x, history.y)",
        'func f() { return string.shout("a") }\nstring.shout = string.upper',
        "for k, f := range {cube: print} { math[k] = f }\nmath.cube(2)",
        'dialect.register("yaml", print, {aliases: ["y"]})\nprint(yaml`a`, y`b`)',
        'dialect.register({name: "up", eval: print})\nprint(up`a`, up {a: 1})',
        "later := anything { print(1) }",
        'import "lib"\nprint(custom`a`, string.from_lib())',
        'ok := pcall(require, "crypto")\nok = pcall(func() { return require("bytes") })',
        'model {a: "b"}\nmodel {a: "c", b: "a"}',
        'if arg[1] { model {a: "b"} } else { model {b: "a"} }',
        tool('params: ["first", "second"]'),
        tool('params: ["a", "b", "c"]', "a, ..."),
        tool('schema: {type: "object"}', "a"),
        'names := ["a"]\nappend(names, "b")\n' + tool("params: names"),
        'llm.tool("t", func(a) {}, {params: ["a"], param_docs: {a: "A note."}})',
        'real := llm.tool("t", print)\nfake := llm.tool("t", print)',
        'request := {user: "a", label: "b"}\nllm.turn(request)\nprint(request.label)',
        'turn {system: "a", user: "b", messages: arg[1]}',
        'a := agent {name: "a", params: ["x", "y"], on_stream: print, flow: print}\na(1, 2)',
        'a := agent {name: "a", output: {n: 1}, config: func() { return {} }}\nllm.toolof(a)',
        'r, _ := turn {user: "a"}\nok, err := pcall(print)',
        'v, err := json.decode("1")\n_ = err',
        'err := nil\nfor i := range arg { print(err)\n v := nil\n v, err = json.decode("1") }',
        'func f() { print(err) }\nv, err := json.decode("1")\nf()',
        'v, err := nil, nil\nif v { v, err = json.decode("1") }\nprint(err)',
        'print(1)\na := agent {name: "a"}\nfunc ask() { a("q") }\nask()',
        'print(1)\na := agent {name: "a"}\nreturn {a: a}',
        "func f() { return a }\na := f\na()",
        'r := turn! {user: "a"}\na := agent {name: "a", flow: print}\nr = a("q")',
        'print("2" + 3, `${HOME}`)\nf := 1\nprocess.shell(`for f in *; do ls ${f}; done`)',
        'manifest := {tools: ["hammer"]}',
    ],
)
def test_quiet_on_a_correct_program(text):
    assert check(text) == []


def test_a_compile_error_does_not_hide_the_other_findings():
    found = check("const a = 1\na = 2\nllm.trun({})\nb = c\nbreak")
    assert [(each.line, each.code) for each in found] == [
        (2, "assign-to-const"),
        (3, "unknown-member"),
        (4, "implicit-declaration"),
        (4, "undefined-name"),
        (5, "jump-outside-loop"),
    ]


def test_nesting_that_python_refuses_is_found():
    assert [each.code for each in check("for arg {\n" * 21 + "}" * 21)] == ["too-deep"]


def test_lmai():
    found = check('SET topic = "tea"\nASK "About {{topik}}" -> a\nPRINT a', "test.lmai")
    assert [each.code for each in found] == ["unused", "unfilled-slot"]
    assert [each.code for each in check("ASK nothing -> a", "test.lmai")] == ["unknown-prompt"]


def test_the_examples_are_clean():
    files = [file for file in ROOT.glob("examples/**/*") if re.search(r"\.(leia|lmai)$", file.name)]
    found = [each for file in files for each in check(file.read_text("utf-8"), file.name)]
    assert files
    assert [each.render() for each in found] == []
