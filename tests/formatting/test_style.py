"""The style, rule by rule, and what formatting promises of any source."""

from random import Random

import pytest

from leiac import formatting
from leiac.diagnostics import CompileError
from leiac.formatting import formatted
from leiac.source import SourceFile
from scrambling import fault_in_formatting, random_leia, random_lmai, scrambled

LEIA = {
    "empty": ("\n \n;\n", ""),
    "operators": ("x:=-a+b*#c..d**2\nx+=! y;x ++", "x := -a + b * #c .. d ** 2\nx += !y\nx++\n"),
    "suffixes": ("a . b [ 1 ] : c ( 2 ,3 , )", "a.b[1]:c(2, 3)\n"),
    "tokens that may not touch": ("x = - -y .. 1 .z", "x = - -y .. 1 .z\n"),
    "spelling stays": (
        "x = 0XfF+1_0 ..'a'..\"${ 1+2 }\"",
        "x = 0XfF + 1_0 .. 'a' .. \"${ 1+2 }\"\n",
    ),
    "parameters": (
        "func f ( a , b ... ){}\nfunc g(a,...){ }",
        "func f(a, b...) {}\nfunc g(a, ...) {}\n",
    ),
    "channels": ("c:=make ( chan,1 );c<-<- c", "c := make(chan, 1)\nc <- <-c\n"),
    "clauses": ("for i:=1 ;i<3;i++{}", "for i := 1; i < 3; i++ {}\n"),
    "a block on one line": ("if a {b() c();}", "if a { b(); c() }\n"),
    "a block on several": ("if a\n{b() c()\nd()}", "if a {\n    b()\n    c()\n    d()\n}\n"),
    "else": ("if a {\nb()\n}\nelse\n{\nc()\n}", "if a {\n    b()\n} else {\n    c()\n}\n"),
    "else after a line": ("if a { b() }\n  else { c() }", "if a { b() }\nelse { c() }\n"),
    "blank lines": ("\nif a {\n\nb()\n\n\n\nc()\n\n}\n\n", "if a {\n    b()\n\n    c()\n}\n"),
    "continued lines": (
        "if a &&\n\nb {\nx = 1 +\n2\n}",
        "if a &&\n    b {\n    x = 1 +\n        2\n}\n",
    ),
    "brackets on one line": ("f(g({\na:1}))", "f(g({\n    a: 1\n}))\n"),
    "a table on one line": ("x = { a:1 b:[ 1;2, ] ,[k]:{ } }", "x = {a: 1, b: [1, 2], [k]: {}}\n"),
    "a field on each line": ("x = {\na: 1,\nb: 2,\n}", "x = {\n    a: 1\n    b: 2\n}\n"),
    "fields that would join": ("x = [\n1\n2,\n-3,\n]", "x = [\n    1,\n    2,\n    -3\n]\n"),
    "rows of fields": ("x = [\n1 2\n3 4\n]", "x = [\n    1, 2,\n    3, 4\n]\n"),
    "tags": ("turn !{user:$ `a`}\nx = json `1`", "turn! { user: $`a` }\nx = json`1`\n"),
    "a query": ("x = q{ a  b }", "x = q { a  b }\n"),
    "statements that would join": ("a(); (b)(); <-c", "a();\n(b)();\n<-c\n"),
    "a variable named case": ("return case<1", "return case < 1\n"),
    "a bare return": ("return; f()", "return;\nf()\n"),
    "a label before a call": ("a:; f()\nb:; x = 1", "a: ;\nf()\nb:\nx = 1\n"),
    "a body that looks like fields": ("t {;a:b()}\nt {;}", "t { ; a:b() }\nt { ; }\n"),
    "imports": ('import("a",b "c"\n"d")', 'import (\n    "a"\n    b "c"\n    "d"\n)\n'),
    "select": (
        "select { case v:=<-c :; f(v) case c<-1: f()\ng()\n  // of g\n// of default\ndefault: }",
        "select {\ncase v := <-c: f(v)\ncase c <- 1:\n    f()\n    g()\n"
        "    // of g\n// of default\ndefault:\n}\n",
    ),
    "select on one line": ("select{default:}", "select { default: }\n"),
    "comments in a line": ("f( /*a*/1/*b*/ ,2 )//c  ", "f(/*a*/ 1 /*b*/, 2) //c\n"),
    "comments are aligned": (
        "a()   // 1\nabc() // 2\n\nb()   // 3",
        "a()   // 1\nabc() // 2\n\nb() // 3\n",
    ),
    "a comment's lines move together": (
        "if a {\n/* b\n * c\n */\n}",
        "if a {\n    /* b\n     * c\n     */\n}\n",
    ),
    "raw text stays": ("if a {\nx = `\n b  \n\n\n`\n}", "if a {\n    x = `\n b  \n\n\n`\n}\n"),
    "dedented text moves": (
        "if a {\nx = dedent`\nb \n\n  ${c}\n`\n}",
        "if a {\n    x = dedent`\n        b \n\n          ${c}\n    `\n}\n",
    ),
    "but not with raw text in a hole": ("x = dedent```\n${`\nb`}\n```",) * 2,
}
LMAI = {
    "empty": ("\n \n", ""),
    "words": ('\n  ask"a  b"->r as  s\n\n\n\nusage\n\n', 'ASK "a  b" -> r AS s\n\nUSAGE\n'),
    "guards": ("when a>=1  then when b then print", "WHEN a >= 1 THEN WHEN b THEN PRINT\n"),
    "JSON": ('set a={ "b , c":[1 ,2.50] }', 'SET a = {"b , c": [1, 2.50]}\n'),
    "bare text": ("set a={b:  1 ,2}", "SET a = {b:  1 ,2}\n"),
    "a body": ("system DO#a\n\n  b  # c \n\n\n  END ", "SYSTEM do #a\n\n  b  # c \n\n\nend\n"),
    "comments": ("  #a  \nprint#b\nprint c    # d", "#a\nPRINT   #b\nPRINT c # d\n"),
}
CASES = [
    pytest.param(f"a.{language}", *case, id=f"{language}: {name}")
    for language, cases in (("leia", LEIA), ("lmai", LMAI))
    for name, case in cases.items()
]


@pytest.mark.parametrize(("path", "text", "expected"), CASES)
def test_style(path, text, expected):
    source = SourceFile(path, text)
    assert formatted(source).removesuffix("\n") == expected.removesuffix("\n")
    assert formatted(source).endswith("\n") == bool(expected)
    assert fault_in_formatting(source) is None


@pytest.mark.parametrize("seed", range(25))
def test_only_the_layout_of_a_scrambled_program_changes(seed):
    random = Random(seed)
    sources = [SourceFile("a.leia", random_leia(random, 0.3))]
    sources += [SourceFile("a.lmai", random_lmai(random)) for _ in range(2)]
    for source in sources:
        assert fault_in_formatting(scrambled(source, random)) is None


def test_blanks_do_not_decide_whether_a_function_is_a_lambda():
    for count in range(10, 30):
        text = f"print(pcall(func(a) {{ return {'+'.join('a' * count)} }}, 1))"
        assert fault_in_formatting(SourceFile("a.leia", text)) is None


def test_the_deepest_and_longest_expressions():
    text = f"x := {'(' * 199}1{')' * 199}\ny := {'+'.join('1' * 5000)}"
    assert formatted(SourceFile("a.leia", text)) == text.replace("+", " + ") + "\n"


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [("a.leia", "f(", "unclosed-bracket"), ("a.lmai", "PROMPT p do text\nend", "syntax")],
)
def test_a_syntax_error_is_raised(path, text, code):
    with pytest.raises(CompileError) as caught:
        formatted(SourceFile(path, text))
    assert caught.value.diagnostics[0].code == code


@pytest.mark.parametrize("result", ["x := 1.0 // a", "x := true // a", "x := 1", "x := 1 + // a"])
def test_a_result_with_another_tree_is_refused(result, monkeypatch):
    monkeypatch.setattr(formatting, "format_leia", lambda source: result)
    with pytest.raises(CompileError, match="cannot-format"):
        formatted(SourceFile("a.leia", "x:=1 // a"))
