import pytest

from emitted import python_of


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("\n    a\n      b\n    ", "a\n  b"),
        ("  \n\t\ta\n\n \n\t\t\tb\n\n\t", "a\n\n\n\tb\n"),
        ("\r\n  a\r\n  b\r\n", "a\nb"),
        ("\n\ta\n    b\n", "\ta\n    b"),
        ("a\n  b", "a\n  b"),
        ("\n  ${x}\n    b ${x} \n  ${1.0 + 1}", "1\n   2\n  b 1\n   2 \n2.0"),
        ("\n    a\n  ${''}\n", "  a\n"),
        ("\n${''}  a\n  b\n", "  a\n  b"),
        ('\n  \\n {"a"} \ue000 ${nil}\n', '\\n {"a"} \ue000 nil'),
        ("\n  ", ""),
        ("", ""),
    ],
)
def test_dedent(leia, body, text):
    source = f'x := "1\\n   2"\ns := dedent`{body}`\nprint(type(s), s)'
    assert leia(source) == f"string\t{text}\n"


def test_text_that_is_known_only_at_run_time(leia):
    assert leia(r'print(dialect.eval("dedent", "\r\n  a\r\n   b\r\n"))') == "a\n b\n"


def test_the_name_cannot_be_registered(leia_error):
    assert 'duplicate dialect "dedent"' in leia_error('dialect.register("dedent", print)')


def test_the_generated_python_shows_the_text():
    python = python_of("""
        RULES := dedent`
            Be brief.
              Be kind.
        `
        func ask(name) {
            return dedent`
                Hello ${name}.
                Goodbye.
            `
        }
        return {rules: RULES, ask: ask}
    """)
    assert r'"Be brief.\n  Be kind."' in python
    assert r'f"Hello {as_text(name)}.\nGoodbye."' in python
    assert "dedent" not in python and "tagged" not in python
