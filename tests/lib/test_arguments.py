"""What the library makes of arguments that are missing, surplus or given as text."""

import pytest


@pytest.mark.parametrize(
    "call",
    [
        *("rawequal()", "rawequal(1)", "rawget({})", "rawset({}, 1)", "setmetatable({})"),
        *("getmetatable()", "io.type()", "table.contains({})", "table.indexOf({})"),
        *("sort.bsearch({})", "log.setTimestamp()", "log.setShowLevel()"),
    ],
)
def test_a_value_may_be_nil_but_not_missing(leia, call):
    with_nil = call.replace("()", "(nil, nil)") if "()" in call else call[:-1] + ", nil)"
    missing, given = leia(
        f"print(pcall(func() {{ {call} }}))\nprint(pcall(func() {{ {with_nil} }}))"
    ).splitlines()
    assert missing.startswith("false\tbad argument #")
    assert f"'{call.partition('(')[0]}'" in missing
    assert given == "true"


@pytest.mark.parametrize("name", ["math.random", "math.randomseed"])
def test_a_third_argument_is_refused(leia, name):
    expected = f"false\twrong number of arguments to '{name}'\n"
    assert leia(f"print(pcall({name}, 1, 2, 3))") == expected


def test_math_takes_text_as_the_number_that_it_spells(leia):
    source = """
    func results(f, ...) { math.randomseed(1); return json.encode([pcall(f, ...)]) }
    for name, f := range math {
        if type(f) != "function" || name == "type" { continue }
        for _, texts := range [["7"], ["2", "7"], ["-2.5", "2"], ["0x10", " 3 ", "9"], ["4", "0"]] {
            numbers := table.map(texts, func(text) { return tonumber(text) })
            assert(results(f, unpack(texts)) == results(f, unpack(numbers)), name)
        }
    }
    print(math.clamp("12", 0, 5), math.fmod("-7", "2"), math.type("1"), math.tointeger("x"))
    print(pcall(math.floor, "x"))
    """
    refusal = "bad argument #1 to 'math.floor' (number expected)"
    assert leia(source) == f"5\t-1\tfalse\tnil\nfalse\t{refusal}\n"


def test_hexadecimal_text_may_have_a_fraction_and_an_exponent(leia):
    source = """
    print(tonumber("0xA.8"), tonumber(" -0x1P-1 "), "0x.4" * 4, tonumber("0x1e"))
    print(tonumber("0x."), tonumber("0x1p"), tonumber("0x1p9999"), tonumber("0x1_0.0"))
    """
    assert leia(source) == "10.5\t-0.5\t1.0\t30\nnil\tnil\tnil\tnil\n"


@pytest.mark.parametrize(
    ("directive", "number", "text"),
    [
        *[(f"%.0{verb}", 0, "") for verb in "diuxXo"],
        *[("%.d", 0, ""), ("%3.0d", 0, "   "), ("%#.0o", 0, "0"), ("%#.0x", 0, "")],
        *[("%.0d", 7, "7"), ("%06.3d", -7, "  -007"), ("%#.3X", 255, "0X0FF"), ("%#o", 8, "010")],
    ],
)
def test_an_integers_precision_is_its_fewest_digits(leia, directive, number, text):
    line = f"print(string.format('<{directive}>', {number}))\n"
    assert leia(line * 2) == f"<{text}>\n" * 2


def test_a_closed_file_does_not_become_the_current_one(leia):
    source = """
    file := io.tmpfile()
    io.input(file)
    file:close()
    print(io.lines())
    print(io.input(file))
    print(io.output(file))
    print(io.output() == io.stdout)
    """
    assert leia(source) == "nil\tfile is closed\n" * 3 + "true\n"
