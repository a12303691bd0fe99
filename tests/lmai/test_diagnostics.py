import random

import pytest

from leiac.analysis.lmai.plan import plan_script
from leiac.analysis.lmai.warnings import lmai_warnings
from leiac.compiler import compile_source
from leiac.diagnostics import CompileError
from leiac.syntax.lmai import parse_lmai
from lmai_support import script


def errors_of(text):
    with pytest.raises(CompileError) as caught:
        compile_source(script(text))
    return caught.value.diagnostics


def warnings_of(text):
    source = script(text)
    return lmai_warnings(parse_lmai(source), source)


@pytest.mark.parametrize(
    ("text", "code", "place", "words"),
    [
        ("PRNT x", "unknown-directive", (1, 1), "did you mean `PRINT`"),
        ("end", "unknown-directive", (1, 1), "a body ends at"),
        ('  ASK "q" r', "syntax", (1, 11), "unexpected `r` in ASK"),
        ('ASK "q"', "syntax", (1, 8), "-> <variable>"),
        ('WHEN a THEN ASK "q" -> # no', "syntax", (1, 24), "this ASK ends too soon"),
        ('ASK "q -> r', "unclosed-string", (1, 5), "never closed"),
        ("PRINT “hi”", "wrong-quote", (1, 7), "straight quotes"),
        ("PRINT two words", "syntax", (1, 11), "unexpected `words`"),
        ("USAGE now", "syntax", (1, 7), "unexpected `now`"),
        ("WHEN a == 1 THEN USAGE", "syntax", (1, 8), "the comparisons are"),
        ("WHEN a = 1 USAGE", "syntax", (1, 17), "THEN"),
        ("WHEN a THEN SET b = 1", "syntax", (1, 13), "unexpected `SET` in WHEN"),
        ("SET color = #fff", "syntax", (1, 13), "ends too soon"),
        ("\nPROMPT p do\ntext", "unclosed-block", (2, 12), "no `end`"),
        ('SHAPE s do\n{\n  "a": oops\n}\nend', "bad-shape", (3, 8), "not JSON"),
        ("SHAPE s = 3", "bad-shape", (1, 11), "object or list"),
        ("SET v = " + "[" * 100_000, "too-deep", (1, 9), "50 deep"),
        ("USAGE\n" * 20_001, "too-large", (20_001, 1), "20,000 statements"),
        ("RETURN two words", "syntax", (1, 8), "a path, a string or JSON"),
        ("TEMPERATURE -1", "bad-number", (1, 13), "from 0"),
        ("MAXTOKENS 1.5", "bad-number", (1, 11), "whole number"),
        ("MODEL claud:x", "unknown-provider", (1, 7), "did you mean `claude`"),
        ("MODEL stub\nmodel auto", "duplicate-declaration", (2, 1), "first is on line 1"),
        ("SET a = 1\nSET a = 2", "duplicate-declaration", (2, 5), "SET `a` is declared twice"),
        ('PROMPT greet = ""\nASK gret -> r', "unknown-prompt", (2, 5), "did you mean `greet`"),
        ('ASK "q" -> r AS s', "unknown-shape", (1, 17), "SHAPE s = "),
        ('PRINT "a {{x²}}"', "bad-name", (1, 10), "cannot be a name"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors(text, code, place, words):
    [error] = errors_of(text)
    assert (error.code, (error.line, error.column)) == (code, place)
    assert words in error.render()


def test_every_faulty_line_is_reported_but_not_the_body_of_a_faulty_block():
    errors = errors_of("ASK\nPROMPT two names do\nsome text\nend\nUSAGE\nSHAPE s = {")
    assert [error.line for error in errors] == [1, 2, 6]
    assert [error.line for error in errors_of("ASK a -> r AS b\nSET x = 1\nSET x = 1")] == [1, 1, 3]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('PRINT "{{r}}"\nASK "q" -> r', "unfilled-slot", "its ASK comes later"),
        ('ASK "q" -> answer\nPRINT "{{anwser}}"', "unfilled-slot", "did you mean `answer`"),
        ('ASK "q" -> r\nPRINT "{{r.label}}"', "unfilled-slot", "is text"),
        ('SHAPE s = {"label": 1}\nASK "q" -> r AS s\nPRINT r.lable', "unfilled-slot", "`label`"),
        ('PROMPT p = "q"\nASK p -> r\nPRINT "{{p}}"', "unfilled-slot", "not a variable"),
        ('# inputs: a=1\nPRINT "{{a}} {{topic}}"', "unfilled-slot", "{{topic}}"),
        ('PRINT "{{first name}}"', "taken-as-text", "not a slot"),
        ('SET v = {"a": 1,}\nPRINT v', "taken-as-text", "not JSON"),
        ('SET v = "{{x}}"\nPRINT v', "taken-as-text", "stays text"),
        ("WHEN a = 1 AND b = 2 THEN USAGE", "taken-as-text", "one text"),
        ("PRINT top\nWHEN a > top THEN USAGE", "taken-as-text", "with a constant"),
        ('PROMPT p = "q"', "unused", "`p` is never used"),
        ("RETURN 1\nUSAGE\nUSAGE", "unreachable", "line 1"),
    ],
)
def test_warnings(text, code, words):
    [warning] = warnings_of(text)
    assert (warning.code, warning.severity) == (code, "warning")
    assert words in warning.render()


def test_an_ordinary_script_has_no_warnings():
    text = """
        SHAPE found = {"names": ["a"]}
        WHEN long THEN ASK "Shorten: {{text}}" -> text
        ASK "Names in {{text}}" -> r AS found
        WHEN r.names.3 THEN ASK "Why so many?" -> why
        PRINT why
    """
    assert warnings_of(text) == []


def test_inputs_and_demo_values():
    source = script("""
        # inputs: topic=x=y, or not, style="very dry"
        SYSTEM "Be {{style}}."
        WHEN flag THEN ASK "{{extra}}" -> draft
        ASK "{{topic}} {{draft}}" -> r
        PRINT "{{r}}"
    """)
    plan = plan_script(parse_lmai(source), source)
    assert plan.inputs == ["flag", "extra", "style", "topic", "draft"]
    assert plan.required_inputs == ["topic", "style"]
    assert plan.demo == {"topic": "x=y, or not", "style": "very dry"}


PIECES = [
    *("MODEL stub", "TEMPERATURE", "MAXTOKENS", "SYSTEM", "PROMPT p", "SHAPE s", "SET v", "WHEN v"),
    *("ASK", "THEN", "PRINT", "USAGE", "RETURN", "AS s", "-> r", "do", "\nend\n", "=", "=", "<"),
    *('"', '"{{v.0}}"', "{{", "}}", "[", "]", "{}", "#", "\\", "1", "1e999", "p", "v.", "“", "'"),
    *(
        "\n",
        "\n",
        "\n",
        "\t",
        "\0",
        "\x0c",
        "\x1c",
        "\x85",
        "\xa0",
        "\u2028",
        "ſet",
        "²",
        "# inputs: v=",
    ),
]


def test_any_text_compiles_or_is_refused_clearly():
    chance, compiled = random.Random(1), 0
    for _ in range(3000):
        text = chance.choice([" ", " ", ""]).join(chance.choices(PIECES, k=chance.randint(1, 6)))
        try:
            assert all(warning.render() for warning in warnings_of(text))
            compile(compile_source(script(text)).python, "fuzzed.py", "exec")
            compiled += 1
        except CompileError as error:
            assert str(error).startswith("test.lmai:"), text
    assert compiled > 100
