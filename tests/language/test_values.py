"""Literals, operators and conversions."""

import pytest

RESULTS = [
    ("1_000, 0xFF, 0B101, 0o17, 010, 09", "1000 255 5 15 8 9"),
    ("1., 2e3, 1.5E-3, 1..2", "1.0 2000.0 0.0015 12"),
    ("9007199254740993 + 2, 3037000500 * 3037000500", "9007199254740995 9223372037000250000"),
    ("6 / 2, 1 / 0, -1 / 0, 0 / 0", "3.0 +Inf -Inf NaN"),
    ("-7 % 3, 7 % -3, 7.5 % 2", "2 -2 1.5"),
    ("2 ** 3, -2 ** 2, 2 ** -1, 2 ** 3 ** 2", "8.0 -4.0 0.5 512.0"),
    ("(-8) ** 0.5, 0 ** -1, 10 ** 400", "NaN +Inf +Inf"),
    ("6 & 3, 6 | 3, 6 ^ 3, 6 &^ 3, ^0, 7.9 & 3", "2 7 5 4 -1 3"),
    ("1 << 63, 1 << 64, -8 >> 1", "-9223372036854775808 0 9223372036854775804"),
    ("1 | 2 * 2, 1 + 1 << 2, 3 - 1 | 4, 2 & 3 + 1", "5 5 6 3"),
    ("(1 + 2) * 3, 1 - (2 - 3), -(1 + 2), (-2) ** 2, (2 ** 3) ** 2", "9 2 -3 4.0 64.0"),
    ("1 < 2 == true, (1 == 1) == (2 == 2), !1 == false, !(1 == 2)", "true true true true"),
    ("1 + 2 .. 3 * 4, 'a' .. 'b' == 'ab'", "312 true"),
    ("'2' + '3', '3' * 2, '1.5' + 1, -'0x10', '6' & 3", "5 6 2.5 -16 2"),
    ("1 == 1.0, 1 == '1', 1 == true, 0 == false, nil == false", "true false false false false"),
    ("{} == {}, 0 / 0 == 0 / 0, print == print", "false false true"),
    (r"'a' < 'b', 'Z' < 'a', '10' < '9', '\xff' > '😀'", "true true true true"),
    (
        "0 && 'zero', '' && 'empty', {} && 'table', nil && 1, false && 1",
        "zero empty table nil false",
    ),
    ("0 || 1, false || nil, nil || false, (nil || 1) && 2", "0 nil false 2"),
    ("!0, !'', !nil, !false", "false false true true"),
    (
        "100000.0, 1000000.0, 1234567.5, 0.0001, 0.00001",
        "100000.0 1e+06 1.2345675e+06 0.0001 1e-05",
    ),
    ("'' .. 3.0, \"${3.0}\", tostring(3.0), 1e6 .. ''", "3 3.0 3.0 1e+06"),
    ("tonumber(' 010 '), tonumber('-0x1F'), tonumber('.5'), tonumber('1e3')", "10 -31 0.5 1000.0"),
    ("tonumber(''), tonumber('inf'), tonumber('1_0'), tonumber(true)", "nil nil nil nil"),
    ("tonumber('ff', 16), tonumber('-Z', 36), tonumber('2', 2)", "255 -35 nil"),
    ("type(nil), type(true), type(1.5), type(''), type([])", "nil boolean number string table"),
    ("type(print), type(make(chan))", "function channel"),
    (r"""#'é', '\xc3\xa9' == 'é', '\195' .. '\169' == "\u00e9", #'\xff'""", "2 true true 1"),
    (r"""'\065\x42\U00000043', #'\d', #'\a\b\f\n\r\t\v\\\"\''""", "ABC 2 10"),
    (r"""`a\n${b}`, ```a`b``c```, '${a}', "$-{a}" """, r"a\n${b} a`b``c ${a} $-{a}"),
    (r""" "${nil}/${1 < 2}/${'a' .. \"b\"}/${ {k: '}'}.k }/\${1}" """, r"nil/true/ab/}/\1"),
    (r""" "\xc3${'\\xa9'}" == 'é' """, "true"),
    ("('abc'):upper(), ('abc')[1]", "ABC nil"),
]

FAULTS = [
    ("1 + nil", "attempt to perform arithmetic on a nil value"),
    ("true + 1", "attempt to perform arithmetic on a boolean value"),
    ("'a' + 'b'", "attempt to perform arithmetic on a string value"),
    ("'a' * 2", "attempt to perform arithmetic on a string value"),
    ("-{}", "attempt to perform arithmetic on a table value"),
    ("1 % 0", "attempt to perform modulo by zero"),
    ("1.5 % 0.0", "attempt to perform modulo by zero"),
    ("1 << -1", "negative shift count"),
    ("nil & 1", "attempt to perform bitwise operation on a nil value"),
    ("'a' .. nil", "attempt to concatenate a nil value"),
    ("true .. 'a'", "attempt to concatenate a boolean value"),
    ("1 < '2'", "attempt to compare number with string"),
    ("true < 2", "attempt to compare boolean with number"),
    ("#5", "attempt to get length of a number value"),
    ("(nil).x", "attempt to index a nil value"),
    ("(1).real", "attempt to index a number value"),
    ("('f')()", "attempt to call a string value"),
    ("({})()", "attempt to call a table value"),
    ("never_declared", "undefined variable: never_declared"),
    ("matrix", "'matrix' is not supported by leiac"),
]


@pytest.mark.parametrize(("expressions", "shown"), RESULTS)
def test_result(leia, expressions, shown):
    assert leia(f"print({expressions})") == shown.replace(" ", "\t") + "\n"


@pytest.mark.parametrize(("expression", "message"), FAULTS)
def test_fault_is_caught_as_a_string(leia, expression, message):
    assert leia(f"print(pcall(func() {{ return {expression} }}))") == f"false\t{message}\n"


@pytest.mark.parametrize(
    "text",
    ['"', "'", '"""', "'''", "\"\"\"'''", "{x}", "{{", "\\", '\\"', "%s", "a\n  b \n", "\\N"],
)
def test_awkward_text_survives_literals_holes_and_comments(leia, text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    comment = f"/* {text} */"
    source = f"""{comment}

        {comment}
        func show(t) {{ {comment}
            return "{escaped}${{t[`{escaped}`] || 1}}{escaped}"
        }}
        print(`{text}`)
        print(show({{}}))
    """
    assert leia(source) == f"{text}\n{text}1{text}\n"


def test_a_fallback_serves_a_string_where_a_table_was_expected(leia, leia_error):
    source = """
    for _, raised := range ["plain", {message: "in a table"}] {
        _, err := pcall(error, raised)
        print(err.message || err, err && err.kind || err.code || "no kind")
    }"""
    assert leia(source) == "plain\tno kind\nin a table\tno kind\n"
    assert leia_error('print(("plain").message)') == "attempt to index a string value"


def test_long_statements_may_start_with_pythons_soft_keywords(leia):
    long = "x" * 90
    source = f"""
    func match(...) {{ print(select("#", ...)); return 1, 2 }}
    match("{long}", {{key: match({{}}, {{}})}}, 3)
    match_{long}, type := match()
    print(match_{long}, type)"""
    assert leia(source) == "2\n3\n0\n1\t2\n"
