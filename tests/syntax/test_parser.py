"""The tree that the parser builds: its shape, positions and comments."""

import re
from random import Random

import pytest

from leiac.diagnostics import CompileError
from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse
from programs import random_program


def parsed(text):
    return parse(SourceFile("test.leia", text))


def spans(text, kind):
    return [text[n.start : n.end] for n in tree.walk(parsed(text)) if isinstance(n, kind)]


def comments_of(block):
    lines = []
    for node in tree.walk(block):
        lines += [*getattr(node, "above", ()), getattr(node, "beside", None)]
        lines += getattr(node, "below", ())
    return [line for line in lines if line is not None]


@pytest.mark.parametrize(
    ("text", "operations"),
    [
        ("a - b - c", ["a - b - c", "a - b"]),
        ("a || b && c == d", ["a || b && c == d", "b && c == d", "c == d"]),
        ("a | b & c", ["a | b & c", "b & c"]),
        ("-a ** -b ** c * d", ["-a ** -b ** c * d", "a ** -b ** c", "b ** c"]),
        ("a .. b + c .. d < e", ["a .. b + c .. d < e", "a .. b + c .. d", "b + c"]),
    ],
)
def test_precedence(text, operations):
    assert spans(f"x := {text}", (tree.Binary, tree.Concat)) == operations


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("a := b\n(f)()", ["Declare"]),
        ("f()\n<-ch", ["Send"]),
        ("f();\n<-ch", ["Perform", "Perform"]),
        ("x<-1", ["Send"]),
        ("a--b()", ["Update", "Perform"]),
        ("done:\nprint(1)", ["Perform"]),
        ("done: ;\nprint(1)", ["Label", "Perform"]),
        ("return\ndone: ;", ["Return", "Label"]),
        ("import ('a/b-c'; d 'e')", ["Import", "Import"]),
        ("import := 1 select(1) evaluate = 2", ["Declare", "Perform", "Assign"]),
        ("for x { f() }; y := 1; z {}", ["For", "Declare", "Perform"]),
    ],
)
def test_where_statements_end(text, kinds):
    assert [type(each).__name__ for each in parsed(text).statements] == kinds


def test_tagged_forms():
    text = "$!`ls ${d}`; a! { k: 1 'b c': 2, [k]: 3 }; b { f() }; c {}; q { it's {raw} `x }"
    shell, fields, statements, empty, raw = (each.expression for each in parsed(text).statements)
    assert (shell.tag, shell.fail_fast, shell.texts) == ("sh", True, ["ls ", ""])
    assert (fields.fail_fast, fields.body.fields[1].key.value) == (True, "b c")
    assert isinstance(statements.body, tree.Function)
    assert empty.body.fields == []
    assert (raw.tag, raw.texts) == ("q", [" it's {raw} `x "])


def test_a_case_ends_at_its_colon_unless_a_method_follows_at_once():
    text = "select { case v := <-ch:\nprint(v)\ncase <-ctx:done(): return\ndefault: f() }"
    assert spans(text, tree.MethodCall) == ["ctx:done()"]
    assert spans(text, tree.Statement)[1:] == ["print(v)", "return", "f()"]


def test_a_node_ends_before_blanks_and_comments():
    text = "if a { f( 1 ).b  /* c */ = [ 2 ] // d\n} // e\n"
    assert spans(text, tree.Statement) == [text[: text.index("}") + 1], "f( 1 ).b  /* c */ = [ 2 ]"]
    assert spans(text, tree.Expression) == ["a", "f( 1 ).b", "f( 1 )", "f", "1", "b", "[ 2 ]", "2"]


def test_holes_point_into_their_string_past_escapes():
    text = r'x := "\u00e9\n${one + f(\"\\t${two}\")} \d ${three}"'
    assert spans(text, tree.Name) == ["x", "one", "f", "two", "three"]


def test_comments_and_blank_lines():
    block = parsed("""
        // First.


        /*
         * Two
         * lines.
         */
        a := f(1, /* inside */ 2); // beside

        t := { // opening
            k: 1, // field
            //   indented
        }
        if a {
            // alone
        }
        // last""")
    first, second, third = block.statements
    assert (first.above, first.beside) == (("First.", None, "Two", "lines.", "inside"), "beside")
    table = second.values[0]
    assert second.above == (None,)
    assert (table.fields[0].above, table.fields[0].beside) == (("opening",), "field")
    assert table.below == ("  indented",)
    assert (third.branches[0].body.below, block.below) == (("alone",), ("last",))


def test_no_comment_is_lost_wherever_it_stands():
    text = """import ( a "a" ; "b" as c ) ; func f ( p , r ... ) { return p : m ( ) , - 1 }
    if x { } else if y { ; } else { l : ; goto l }
    for k , v := range [ 1 , { k : 2 , [ 3 ] : 4 } ] { }
    for i := 0 ; i < 1 ; i ++ { break } const z = make ( chan , 1 ) . w [ 1 ] evaluate "e" { }
    select { case v , ok := <- c : f ( ) case c <- 1 : default : } t ! { k : "${ h }" } $ `s` """
    tokens = text.split()
    for form, separator in [("/* {} */", " "), ("// {}", "\n")]:
        notes = [f"note{place}" for place in range(len(tokens))]
        pieces = [
            (
                f"{token} /* {note} */ "
                if token in ('"${', "h")
                else f"{token} {form.format(note)}{separator}"
            )
            for token, note in zip(tokens, notes, strict=True)
        ]
        assert sorted(" ".join(comments_of(parsed("".join(pieces)))).split()) == sorted(notes)


def test_a_file_is_read_the_same_however_it_was_saved():
    block = parsed("\ufeffx := `a\r\nb` // note\r\n\r\ny := 1")
    assert (block.statements[0].values[0].value, block.statements[0].beside) == ("a\nb", "note")


@pytest.mark.parametrize("text", ["", " \n", ";;", "// only", "/**/"])
def test_a_file_may_hold_no_statement(text):
    assert parsed(text).statements == []


FRAGMENTS = [
    *[
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ";",
        ":",
        ".",
        "..",
        "...",
        ":=",
        "=",
        "!",
        "$",
        "`",
        "```",
        '"',
        "'",
        "\\",
        "${",
        "/*",
        "//",
        "<-",
        "**",
        "q{",
        "func",
        "if",
        "else",
        "for",
    ],
    *["\n", "\0", "é", "\udcff", "\ud800", "0x", "1e", "select {", "case", "import", "[]f64{"],
]


def mutated(random, text):
    pieces = re.findall(r"\w+|\s+|.", text)
    start = random.randrange(len(pieces))
    pieces = pieces[start : start + random.choice([10, 60])]
    for _ in range(random.randint(0, 4)):
        place = random.randrange(len(pieces) + 1)
        pieces[place : place + random.randint(0, 2)] = [random.choice(FRAGMENTS)]
    return "".join(pieces)


def check_damaged_sources(random, count):
    for text in (random_program(random) for _ in range(count // 100)):
        for source in (SourceFile("test.leia", mutated(random, text)) for _ in range(100)):
            try:
                found = list(tree.walk(parse(source)))
            except CompileError as error:
                found = error.diagnostics
                assert "test.leia:" in str(error)
            assert all(0 <= each.start <= len(source.text) for each in found), source.text


def test_a_damaged_source_parses_or_gets_a_diagnostic():
    check_damaged_sources(Random(1), 3000)
