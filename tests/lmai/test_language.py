import io

import pytest

from leia_runtime.lmai import InputError, ScriptError
from leia_runtime.program.run import RunSettings, Using
from leia_runtime.report.failure import failure_of
from leia_runtime.report.stack import stack_of


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("12", "12"),
        ("2.0", "2"),
        ("2.5", "2.5"),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        ("null", "null"),
        ("NaN", "NaN"),
        ("1e999", "1e999"),
        ('"a # b"  # a comment', "a # b"),
        (r'"\d+\n\u00e9\ud83d\ude00\ud800"', "\\d+\né😀\ufffd"),
        ('a 5" nail # a comment', 'a 5" nail'),
        ('{"b": [1.0, false], "a": "<ü>"}', '{"b":[1,false],"a":"<ü>"}'),
        ("[]", "[]"),
        ("{{v}}", "{{v}}"),
    ],
)
def test_set_values_print_as_text_or_compact_json(lmai, written, printed):
    assert (
        lmai(f'PRINT v\nPRINT "<{{{{ v }}}}>"\nSET v = {written}').output
        == f"{printed}\n<{printed}>\n"
    )


@pytest.mark.parametrize(
    ("value", "condition", "expected"),
    [
        *[(value, "v", False) for value in (None, False, 0, 0.0, "")],
        *[(value, "v", True) for value in ([], {}, "0", "false", -1)],
        (1, "gone", False),
        (1, "gone != 1", False),
        (1, "v.key != 1", False),
        ("10", "v > 9", True),
        (10, 'v > "9"', True),
        ("10", 'v > "9"', False),
        (" 1e2 ", "v = 100", True),
        ("1_0", "v = 10", False),
        ("inf", "v > 1", False),
        ("", "v = 0", False),
        (True, "v = 1", False),
        (True, "v != 1", True),
        (True, "v >= 0", False),
        ([True], "v = [1]", False),
        ({"a": [1.0]}, 'v = {"a": [1]}', True),
        (None, "v = null", True),
        ("two words", "v = two words", True),
        ("a THEN b", 'v = "a THEN b"', True),
        ("thenceforth", "v=thenceforth", True),
        ([5, 6], "v.1 <= 6", True),
        ({"0": 1, "a-b": 2}, "v.0 THEN WHEN v.a-b = 2", True),
    ],
)
def test_conditions(lmai, value, condition, expected):
    assert lmai(f"WHEN {condition} THEN RETURN true\nRETURN false", v=value).value is expected


@pytest.mark.parametrize(
    ("returned", "value"),
    [
        ("", None),
        ("gone.key", None),
        ("v", {"n": [7]}),
        ("v.n.0", 7),
        ('"n={{v.n}}"', "n=[7]"),
        ('{"text": ["{{v.n.0}}", 1]}', {"text": ["7", 1]}),
        ("-1.5", -1.5),
    ],
)
def test_return_stops_the_script(lmai, returned, value):
    result = lmai(f'PRINT "a"\nRETURN {returned}\nPRINT "{{{{never}}}}"', v={"n": [7]})
    assert (result.value, result.output) == (value, "a\n")


def test_braces_around_anything_but_a_path_are_text(lmai):
    text = r'PRINT "{\"a\":{\"b\":{{n}}}} {{}} {{1}} {{a b}} {{{n}}} {n}"'
    assert lmai(text, n=1).output == '{"a":{"b":1}} {{}} {{1}} {{a b}} {1} {n}\n'


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_body_is_kept_as_written_however_the_file_was_saved(lmai, ending):
    lines = [
        "\ufeffmodel stub",
        "ask p -> r",
        "return r",
        "Prompt p DO  # why",
        "x # \\n ",
        "",
        "\tthe end",
        "  End",
    ]
    assert lmai(ending.join(lines)).value == "x # \\n \n\n\tthe end"


@pytest.mark.parametrize(
    "name", ["class", "class_", "self", "script", "fill", "run", "test", "MODEL", "None", "l", "é"]
)
def test_any_name_is_an_input_and_a_variable(lmai, name):
    text = f'MODEL stub\nASK "<{{{{{name}}}}}>" -> {name}\nPRINT "{{{{{name}}}}}!"'
    assert lmai(text, **{name: "x"}).output == "<x>!\n"


def test_an_ask_hides_a_set_or_an_input_once_it_has_run(lmai):
    text = """
        MODEL stub
        SET a = set
        WHEN go THEN ASK "1" -> a
        WHEN go THEN ASK "2" -> b
        PRINT "{{a}} {{b}}"
    """
    assert lmai(text, b="given").output == "set given\n"
    assert lmai(text, b="given", go=True).output == "1 2\n"


def test_an_input_that_a_set_hides_is_refused(lmai):
    with pytest.raises(InputError, match=r"`n` cannot be an input.*\.lmai:2\)") as caught:
        lmai("SET m = 0\nset n = 1\nPRINT n", n=2)
    assert caught.value.names == ["n"]


def test_a_returned_constant_is_not_shared_between_runs(lmai):
    text = "SET items = [1]\nRETURN items"
    lmai(text).value.append(2)
    assert lmai(text).value == [1]


def test_a_missing_input_is_reported_before_anything_runs(lmai):
    with pytest.raises(InputError) as caught:
        lmai('PRINT "{{a}}"\n\nPRINT "{{b}} {{c.d}}"', a=1)
    assert (caught.value.kind, caught.value.names) == ("input", ["b", "c"])
    assert caught.value.result.output == ""
    assert str(failure_of(caught.value)).startswith("test.lmai:3: error: missing inputs `b`, `c`")


def test_an_input_that_is_not_json_data_is_refused(lmai):
    with pytest.raises(InputError, match="`a`: a Python bytes is not JSON data"):
        lmai('PRINT "{{a}}"', a=b"bytes")


@pytest.mark.parametrize(
    ("slot", "reason"),
    [
        ("gone", "no input, SET or earlier ASK"),
        ("text.a", "is text"),
        ("items.1", "nothing at `1`"),
    ],
)
def test_an_unresolved_slot_fails_where_it_is_reached(lmai, slot, reason):
    text = (
        f'PRINT gone\nWHEN gone THEN PRINT "{{{{other}}}}"\nWHEN text THEN PRINT "{{{{{slot}}}}}"'
    )
    with pytest.raises(ScriptError, match=reason) as caught:
        lmai(text, text="t", items=[0])
    assert [str(place) for place in stack_of(caught.value)] == ["test.lmai:3"]
    assert (caught.value.kind, caught.value.result.output) == ("slot", "\n")
    assert caught.value.__notes__[0].startswith("at test.lmai:3\n")


def test_output_goes_only_to_a_stream_that_was_set(lmai, capsys):
    with Using(RunSettings(output=(stream := io.StringIO()))):
        streamed = lmai('PRINT "a"')
    assert streamed.output == stream.getvalue() == lmai('PRINT "a"').output
    assert capsys.readouterr().out == ""
