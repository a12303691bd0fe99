from expression_cases import check_expressions

ALL_MATCHES = """
func all(s, pattern, init) {
    found := []
    for match := range string.gmatch(s, pattern, init) { append(found, match) }
    return json.encode(found)
}
"""


def test_find_and_match(leia):
    cases = r"""
    string.find("größe=12", "(%d+)") => 9 | 10 | 12
    string.find("größe=12", "ß", 1, true) => 5 | 6
    string.find("abc", "", 4) => 4 | 3
    string.find("abc", "", 5), string.find("é", "", 4), string.find("a", "", 3, true)
        => nil | nil | nil
    string.match("é=x", "()=()") => 3 | 4
    string.match("é!", "."), string.match("é!", "^.", 2) == "\xa9" => é | true
    string.match("ab", "((a)(b))") => ab | a | b
    string.match("a\n", "a$"), #string.match("a\n", "a.$") => nil | 2
    string.match("a^b$c", "a^b$c"), string.match("x{2}\\", "x{2}\\") => a^b$c | x{2}\
    string.match("a]-", "[]-]+"), string.match("12 é", "[%D]+") == " é" => ]- | true
    string.match("*a", "*a"), string.match("é_", "%w"), string.match("_", "%p") => *a | nil | _
    string.match("cat concat", "%f[%a]cat%f[%A]", 2), string.match("a", "a%f[%z]") => nil | a
    string.match("f((a) (b(c))", "%b()"), string.match("'a' 'b'", "%b''") => (a) | 'a'
    string.match("say 'it' ", "(['\"])(.-)%1") => ' | it
    string.find("a", "[a") => raises invalid pattern: malformed pattern (missing ']')
    string.find("a", "a%") => raises invalid pattern: malformed pattern (ends with '%')
    string.find("a", "(a") => raises invalid pattern: unfinished capture
    string.find("a", "a)") => raises invalid pattern:
    string.find("a", "a%b()") => raises must be the whole pattern
    """
    check_expressions(leia, cases)


def test_gmatch(leia):
    cases = r"""
    all("a,b,,c", "[^,]*") => ["a","b","","c"]
    all("ab", ".-") => ["","",""]
    all("one two", "%a+", 3), all("aa", "^a"), all("a", "", 9) => ["e","two"] | ["a"] | []
    all("é1", "()"), all("añ€", utf8.charpattern) => [1,3,4] | ["a","ñ","€"]
    all("{{a}{b}} {{c} {d}", "%b{}") => ["{{a}{b}}","{c}","{d}"]
    """
    check_expressions(leia, cases, ALL_MATCHES)


def test_gsub(leia):
    cases = r"""
    string.gsub("ab c", "%a*", "-") => - - | 2
    string.gsub("éa", "", ".") => .é.a. | 3
    string.gsub("aaa", "^a", "b") => baa | 1
    string.gsub("aaa", "a", "b", 0) => aaa | 0
    string.gsub("a", "a", "\\1{%1}%%") => \1{a}% | 1
    string.gsub("a", "a", "\\n") => \n | 1
    string.gsub("éa", "()a", "%1") => é3 | 1
    string.gsub("a b c", "%a", {a: 1, b: false}) => 1 b c | 3
    string.gsub("k=v", "(.)=(.)", func(k, v) { return v .. k, "unused" }) => vk | 1
    string.gsub("é", "[\x80-\xff]", func(b) { return string.byte(b) .. ";" }) => 195;169; | 2
    string.gsub("a", "a", "%2") => raises invalid capture index %2
    string.gsub("a", "a", "%") => raises invalid use of '%' in replacement string
    string.gsub("a", "a", {a: {}}) => raises invalid replacement value (a table)
    string.gsub("a", "a") => raises bad argument #3 to 'string.gsub'
    """
    check_expressions(leia, cases)


def test_regexp_syntax(leia):
    cases = r"""
    regexp.find(`\w+`, "é1"), regexp.find(`\pL+`, "1éa"), regexp.match(`\d`, "٣") => 1 | éa | false
    regexp.match(`a$`, "a\n"), regexp.match(`(?m)a$`, "a\nb") => false | true
    regexp.match(`a.b`, "a\nb"), regexp.match(`(?s)a.b`, "a\nb") => false | true
    regexp.find(`a(?i)é+`, "AÉ aÉé"), regexp.match(`(?i:a)b|(?i)[^k]z`, "AB Kz") => aÉé | false
    regexp.find(`[[:upper:][:digit:]]+`, "aB1"), regexp.find(`[^\d\s]+`, "1 é") => B1 | é
    regexp.find(`\Qa.b\E+`, "axb a.bb"), regexp.find(`a{,2}`, "a{,2}") => a.bb | a{,2}
    regexp.find(`(?U)a+`, "aa"), regexp.find(`\x{e9}\101\b`, "éAé") => a | éA
    regexp.find(`\p{Greek}+`, "aβγ"), regexp.match(`\B`, "") => βγ | true
    regexp.compile(`a(?=b)`)
        => nil | error parsing regexp: invalid or unsupported Perl syntax: `(?=`
    regexp.compile(`(a)\1`) => nil | error parsing regexp: invalid escape sequence: `\1`
    regexp.compile(`a++`) => nil | error parsing regexp: invalid nested repetition operator: `++`
    regexp.compile(`[z-a]`) => nil | error parsing regexp: invalid character class range: `z-a`
    regexp.mustCompile(`(a{100}){100}`) => raises invalid repeat count: `{100}`
    regexp.mustCompile(`*a`) => raises missing argument to repetition operator
    regexp.mustCompile(string.rep("(", 5000)) => raises nests too deeply
    """
    check_expressions(leia, cases)


def test_regexp_functions(leia):
    cases = r"""
    json.encode(regexp.findAll(`a*`, "baac")) => ["","aa",""]
    json.encode(regexp.findAll(`(a)b`, "ababab", 2)) => ["ab","ab"]
    json.encode(regexp.findAllSubmatch(`(a)|(b)`, "ab")) => [["a","a",""],["b","","b"]]
    regexp.replaceAll(`(?P<k>\w)=(?<v>\w)`, "a=1", "$v:$k $1x$$ \\1 $") => 1:a $ \1 $
    regexp.replaceAll(`\d+`, "a12", "<$0>"), regexp.replace(`a`, "aa", "$0") => a<12> | $0a
    regexp.replaceAll(`(a)|b`, "ab", "[$1]") => [a][]
    json.encode(regexp.split(`(,)`, ",a,b,", 3)) => ["","a","b,"]
    json.encode(regexp.split(`,`, "a,")), json.encode(regexp.split(``, "aé"))
        => ["a",""] | ["a","é"]
    json.encode(regexp.split(`,`, "")), #regexp.split(`,`, "a", 0) => [""] | 0
    regexp.find(`a`, 1) => raises bad argument #2 to 'regexp.find'
    regexp.mustCompile(`a`).find(1) => raises bad argument #1 to 'regexp.find'
    """
    check_expressions(leia, cases)


def test_searches_that_plain_backtracking_would_not_finish(leia):
    cases = r"""
    regexp.match(`^(\w+\s?)*$`, string.rep("word ", 200) .. "!") => false
    regexp.find(`(a|aa)+b`, string.rep("a", 500)), regexp.find(`(a+)+b`, "xaab") => nil | aab
    json.encode(regexp.findAllSubmatch(`(a+|b)+(c)?`, "aab abc"))
        => [["aab","b",""],["abc","b","c"]]
    string.find(long, "(.-)b"), string.match(long, "%a+="), regexp.find(`.*b`, long)
        => nil | nil | nil
    select(2, string.gsub(long .. " a= a=", "%a+=", "")) => 2
    string.find(string.rep("(", 50000), "%b()") => nil
    """
    check_expressions(leia, cases, 'long := string.rep("a", 500000)')
