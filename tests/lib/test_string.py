from expression_cases import check_expressions


def test_positions_count_bytes(leia):
    cases = r"""
    string.len("naïve"), ("naïve"):sub(3, 4), string.sub("naïve", -2) => 6 | ï | ve
    string.sub("abc", 0), string.sub("abc", -9, 9), string.sub("abc", 2.9, -2) => abc | abc | b
    #string.sub("abc", 3, 2), #string.sub("abc", 1, -9), #string.sub("abc", 1, 0) => 0 | 0 | 0
    string.sub("é", 1, 1) .. string.sub("é", 2) == "é" => true
    string.byte("é", 1, -1) => 195 | 169
    string.byte("é", 2), string.byte("a"), string.byte("a", 2) => 169 | 97 | nil
    string.char(195, 169, 33), #string.char() => é! | 0
    string.char(256) => raises value out of range
    string.sub(12, 1) => raises bad argument #1 to 'string.sub' (string expected)
    string.contains("é", "\xa9"), string.hasPrefix("é", "\xc3") => true | true
    string.hasSuffix("ab", ""), string.count("aaa", "aa"), string.count("é", "") => true | 1 | 2
    """
    check_expressions(leia, cases)


def test_reshaping(leia):
    cases = r"""
    string.upper("straße é"), string.lower("ΟΔΟΣ İ") => STRAßE É | οδοσ i
    string.title("élan o'neil mcDo"), string.reverse("añb") => Élan O'neil McDo | bña
    string.rep("ab", 3, "-"), #string.rep("x", -1), string.repeat("=", 2) => ab-ab-ab | 0 | ==
    string.rep("x", 1e15) => raises too large
    string.padLeft("x", 1e15) => raises too large
    #string.rep("", 1e18) => 0
    json.encode(string.split(",a,", ",")), #string.split("", ",") => ["","a",""] | 1
    #string.split("é!", ""), string.join([1, 2.0, true], "/") => 3 | 1/2.0/true
    string.trim("\u00a0 a\n"), #string.trim("\x1f"), string.trim("xxaxy", "xy") => a | 1 | a
    string.trimLeft("00100", "0"), string.trimRight("00100", "0") => 100 | 001
    string.replaceAll("a.b", ".", "%"), string.replaceAll("é!", "", "-") => a%b | -é-!-
    string.padLeft("7", 4, "ab"), string.padRight("7", 4, "ab") => bab7 | 7aba
    string.padLeft("abcd", 2), string.padRight("abcd", 2), #string.padLeft("a", 0) => cd | ab | 0
    string.isNumeric(" 1e3 "), string.isNumeric("-inf"), string.isNumeric("")
        => true | true | false
    string.isNumeric("1_0"), string.isNumeric("٣"), string.isNumeric("1e999")
        => false | false | false
    """
    check_expressions(leia, cases)


def test_format(leia):
    cases = r"""
    string.format("%d %d %i", "12", -2.9, 123456789012345678901) => 12 -2 123456789012345678901
    string.format("%x %#X %#o %05o", -255, 255, 8, 8) => -ff 0XFF 010 00010
    string.format("%g %g %.3g %G", 123456789, 0.5, 1234.5, 1e-9)
        => 1.23456789e+08 0.5 1.23e+03 1E-09
    string.format("%+07g|%-5g|%05.1f", 1.5, 2, 2.25) => +0001.5|2    |002.2
    string.format("%.1f", 1.0), string.format("%.1f", math.huge) => 1.0 | +Inf
    string.format("%s", 1), string.format("%s", 1e6), string.format("%s", nil) => 1 | 1e+06 | nil
    string.format("[%3s|%.1s|%2c]", "é", "éa", 233) => [  é|é| é]
    string.format("%q %q", "a\"\\\n\x00", 1.5) => "a\"\\\n\0" 1.5
    string.format("%q", {}) => raises value has no literal form
    string.format("%d", "many") => raises bad argument #2 to 'string.format'
    string.format("%d", true) => raises number expected
    string.format("%d %d", 1) => raises bad argument #3 to 'string.format' (no value)
    string.format("50%") => raises invalid format string
    string.format("%9999999999d", 1) => raises invalid format string
    string.format("%r", 1) => raises invalid format specifier '%r'
    """
    check_expressions(leia, cases)


def test_a_loop_over_the_bytes_of_a_long_string(leia):
    source = """
    s := string.rep("añ€ 1", 400)
    parts, total, digits := [], 0, 0
    for i := 1; i <= #s; i++ {
        append(parts, string.sub(s, i, i))
        total += string.byte(s, i)
        if string.find(s, "^%d", i) == i { digits++ }
    }
    print(table.concat(parts) == s, total, digits)
    """
    assert leia(source) == f"true\t{sum('añ€ 1'.encode()) * 400}\t400\n"
