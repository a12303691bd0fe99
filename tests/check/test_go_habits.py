import pytest

from leiac.check import check_source
from leiac.source import SourceFile


def check(text):
    return check_source(SourceFile("test.leia", text))


def fixed(text):
    start, end, new = check(text)[0].fix
    return text[:start] + new + text[end:]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("package main", "first line"),
        ("func main() { print(1) }", "`main()`"),
        ("if x, ok := print(); ok { }", "line before"),
        ("if true { } else if x := print(); x { }", "line before"),
        ("func f(a, b int) { }", "names alone"),
        ("f := func(a []string) { }", "names alone"),
        ("func f(a ...int) { }", "rest..."),
        ("func f(a) (int, error) { }", "any number of values"),
        ("func (r *Rect) Area() float64 { }", "func(self)"),
        ("var x int", ":="),
        ("const (\n A = 1\n)", "const A, B"),
        ("switch arg {\ncase 1:\n}", "else if"),
        ("switch {\n  // One.\n  case arg == 1:\n}", "else if"),
        ("type P struct {\n Name string\n}", "shape"),
        ("p := Point{x: 1}", "{a: 1}"),
        ('x := []string{"a"}', "[1, 2]"),
        ('x := []string{\n "a",\n "b",\n}', "[1, 2]"),
        ('x := map[string]int{"a": 1}', "{a: 1}"),
        ("x := map[string]interface{}{}", "{a: 1}"),
        ("x := make([]int, 0)", "`[]`"),
        ("x := make(chan int, 3)", "make(chan, capacity)"),
        ("x := &arg", "shared"),
        ("x := arg.(string)", "type(value)"),
        ("x := arg[1:]", "table.slice"),
        ("outer: for { break outer }", "goto"),
        ("for n := range 3 { }", "for n := 1; n <= 3; n++"),
        ("for range 3 { }", "i <= n"),
        ("for i := range len(arg) { }", "i <= len(arg)"),
        ('for _, c := range "abc" { }', "utf8.codes"),
        ("xs := [1]\nfor i := 0; i < #xs; i++ { print(xs[i]) }", "from 1"),
        ('v, ok := arg["a"]', '`arg["a"] != nil`'),
        ('delete(arg, "a")', "= nil"),
        ('fmt.Printf("a")', "io.write(string.format"),
        ('errors.New("a")', "return nil"),
        ('panic("a")', "error(value)"),
        ("func f(err) { return err.Error() }", "err.message"),
        ('http.listen(":80", print)', "from Python"),
    ],
)
def test_a_habit_is_told_what_to_write(text, words):
    assert words in check(text)[0].hint


@pytest.mark.parametrize(
    ("text", "cured"),
    [
        ('fmt.Println("a")', 'print("a")'),
        ('strings.HasPrefix("a", "b")', 'string.hasPrefix("a", "b")'),
        ('strings.ToUpper("a")', 'string.upper("a")'),
        ('os.Getenv("A")', 'os.getenv("A")'),
        ("print(string(1))", "print(tostring(1))"),
        ('m := nil\nm["a"] = 1', 'm := {}\nm["a"] = 1'),
        ("xs := [5]\nprint(xs[0])", "xs := [5]\nprint(xs[1])"),
    ],
)
def test_a_fix_gives_a_clean_program(text, cured):
    assert fixed(text) == cured
    assert check(cured) == []


@pytest.mark.parametrize(
    "text",
    [
        "m := nil\nm = {}\nm.a = 1",
        "m := nil\nprint(m && m.a)",
        "xs := [1]\nxs[0] = 0\nfor i := 0; i < #xs; i++ { print(xs[i], xs[0]) }",
        "xs := [1]\nfor i := 0; i < #xs; i++ { print(xs[i + 1]) }",
        "func main() { }\nreturn {}",
        "v, ok := <-make(chan)",
        "a, b := 1, arg[1]",
        "err := {Error: print}\nerr.Error()",
        "fmt := {Println: print}\nfmt.Println(1)",
        "func fails(f) { return !pcall(f) }\nprint(fails(func() { for _ := range 3 { } }))",
    ],
)
def test_quiet_on_leia(text):
    assert check(text) == []


def test_go_in_a_string_explains_no_error():
    [found] = check('print("func f(a int) {" 2)')
    assert found.code == "unexpected-token"


def test_a_double_quote_in_a_hole():
    assert "single quotes" in check('print("${arg || "none"}")')[0].hint
