"""Importing a generated module never acts, and runs all that is known to be quiet."""

import json

import pytest

from emitted import imported
from projects import leiac, python, write

AGENT = '\na := agent { name: "a" }'
NOISY = 'func noisy() { print("hello") }\n'
LAZY = "lazy := setmetatable({}, {__index: noisy})\n"

ACTING = [
    'print("hello")',
    "x := noisy()",
    'x := pcall(pcall, print, "hello")',
    "x := pcall(table.map, [1], noisy)",
    "for _ := range noisy {}",
    "func gen() { return noisy }\nfor _ := range gen() {}",
    "func walk(it) { for _ := range it {} }\nwalk(noisy)",
    "t := {next: noisy}\nfor _ := range t.next {}",
    "for _, it := range [noisy] { for _ := range it {} }",
    "t := []\nappend(t, noisy)\nfor _ := range table.remove(t) {}",
    "x := table.map([noisy], func(it) { for _ := range it {} })",
    "it := nil\nit = noisy\nfor _ := range (nil || it) {}",
    "t := {upper: noisy}\nx := t:upper()",
    LAZY + "x := lazy.hello",
    LAZY + "box := {inner: lazy}\nx := box.inner.hello",
    LAZY + "func read() { return lazy.hello }\nx := read()",
    "t := {}\nsetmetatable(t, {__newindex: noisy})\nt.x = 1",
    "t := {}\nalias := t\nsetmetatable(t, {__index: noisy})\nx := alias.hello",
    "meta := {}\nt := setmetatable({}, meta)\nmeta.__index = noisy\nx := t.hello",
    'meta := {}\nmeta["__" .. "add"] = noisy\nx := setmetatable({}, meta) + 1',
    'meta := {}\nrawset(meta, "__unm", noisy)\nt := setmetatable({}, meta)\nx := -t',
    "func new(f) { return setmetatable({}, {__concat: f}) }\nx := new(noisy) .. 1",
    't := setmetatable({}, {__tostring: func() { noisy(); return "" }})\nx := "${t}"',
    "t := setmetatable({}, {__call: noisy})\nx := t()",
]

QUIET = [
    'key := os.getenv("HOME") || "none"\nloud := key:upper()',
    'x := json.decode(string.format("[%d]", math.max(1, 2)))\nfor _, n := range x { x[1] = n }',
    "func sum(xs) { n := 0; for _, x := range xs { n += x }; return n }\nx := sum([1, 2])",
    "groups := {a: [1]}\nfor _, g := range groups { for _, n := range g {} }",
    "func gen() { return func() { return nil } }\nfor _ := range gen() {}",
    'for word := range string.gmatch("a b", "%a") {}',
    "x := table.map([1], func(n) { return n + 1 })\nok := pcall(error, 1)",
    LAZY + "other := {n: 1}\nx := other.n",
    "Base := {n: 1}\nBase.__index = Base\nx := setmetatable({}, Base).n",
    "t := setmetatable({}, {__index: func(_, key) { return key }})\nx := t.hello",
    't := tool { name: "t", fn: noisy }\nfor _, each := range [[t]] { for _ := range each {} }',
    'flow := llm.workflow([llm.step("s", noisy)])\nform := llm.schemaInfo(llm.schema({n: "int"}))',
    'docs := llm.collection([llm.document("text")])\nevent := llm.traceEvent({type: "x"})',
    'model { default: {provider_model: "m"} }\nx := json`[1]`',
]


@pytest.mark.parametrize("acting", ACTING)
def test_what_may_act_is_left_to_main(acting, capsys):
    module = imported(NOISY + acting + AGENT)
    assert capsys.readouterr().out == ""
    with pytest.raises(ImportError, match="an import stops at the first statement that may"):
        _ = module.a
    module.main()
    assert capsys.readouterr().out == "hello\n"


@pytest.mark.parametrize("quiet", QUIET)
def test_what_is_quiet_is_imported(quiet, capsys):
    assert "a" in imported(f"{NOISY}{quiet}{AGENT}\nnoisy()").__all__
    assert capsys.readouterr().out == ""


def codes():
    found = json.loads(leiac("check", "main.leia", "--format", "json").stdout)
    return [(each["path"], each["code"]) for each in found]


@pytest.mark.parametrize(
    ("library", "use", "acts"),
    [
        ('return {text: "t", ask: noisy}', "x := lib.text:upper()", False),
        ("return {items: [1], ask: noisy}", "for _, n := range lib.items {}", False),
        ("return setmetatable({}, {__index: {text: 1}})", "x := lib.text", False),
        (
            "return {n: 1, new: func() { return setmetatable({}, {__index: noisy}) }}",
            "x := lib.n",
            False,
        ),
        (LAZY + "return lazy", "", False),
        (LAZY + "return lazy", "x := lib.text", True),
        (LAZY + "return {inner: lazy}", "x := lib.inner.text", True),
        ("return {meta: {__index: noisy}}", "x := setmetatable({}, lib.meta).text", True),
        ("return {items: noisy}", "for _ := range lib.items {}", True),
        ("return {find: noisy}", "x := lib:find()", True),
        ("return noisy", "for _ := range lib {}", True),
    ],
)
@pytest.mark.parametrize("between", ['return require("deep")', None])
def test_a_required_file_is_trusted_where_it_is_plain(
    library, use, acts, between, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write({"main.leia": f'import "lib"\n{use}{AGENT}', "lib.leia": between or NOISY + library})
    write({"deep.leia": NOISY + library})
    leiac("build", "main.leia", "-o", "out")
    printed = python("-c", "from out import main; print('a' in main.__all__)").stdout
    assert printed == f"{not acts}\n"
    assert codes() == [("main.leia", "unexported-agent")] * acts


@pytest.mark.parametrize(
    ("main", "library", "warns"),
    [
        ('lib := require("lib")', "noisy()", True),
        ('func load() { return require("lib") }\nlib := load()', "M := {f: noisy}\nM.f()", True),
        ('import "lib"', LAZY + "return {text: lazy.text}", True),
        ('print(1)\nlib := require("lib")', "noisy()", False),
        ('func load() { return require("lib") }', "noisy()", False),
        ('import "lib"', "M := {f: func() { return 1 }}\nreturn {n: M.f(), ask: noisy}", False),
    ],
)
def test_check_warns_of_a_file_that_acts_as_an_import_loads_it(
    main, library, warns, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write({"main.leia": main, "lib.leia": NOISY + library})
    assert codes() == [("main.leia", "acting-module")] * warns


def test_check_warns_of_a_tool_that_an_import_does_not_reach(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"main.leia": 'print(1)\nt := tool { name: "t", fn: func() { return 1 } }'})
    assert "Python cannot import the tool `t`" in leiac("check", "main.leia").stdout
