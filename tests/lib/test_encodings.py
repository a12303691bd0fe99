from expression_cases import check_expressions


def test_utf8(leia):
    cases = r"""
    utf8.len("añ€"), utf8.len("añ€", 2, 4), utf8.len("", 1), utf8.sub("añ€", -2) => 3 | 2 | 0 | ñ€
    utf8.len("añ\xffb") => nil | 4
    utf8.len("ñ", 2) => nil | 2
    utf8.codepoint("añ€", 1, 4) => 97 | 241 | 8364
    utf8.codepoint("ñ", 2) => raises invalid UTF-8 code
    utf8.codepoint("a", 1, 2) => raises out of bounds
    utf8.char(241, 128512), utf8.upper("ñ"), utf8.reverse("añ") => ñ😀 | Ñ | ña
    utf8.char(55296) => raises value out of range
    utf8.offset("añ€", 3), utf8.offset("añ€", 4), utf8.offset("añ€", 5) => 4 | 7 | nil
    utf8.offset("añ€", -1), utf8.offset("añ€", 0, 6), utf8.offset("añ€", -4) => 4 | 4 | nil
    utf8.valid("\xc3"), utf8.validate("ñ\xc3").pos, utf8.validate("ñ").runeCount => false | 3 | 1
    utf8.sanitize("a\xe2\x82", "?"), utf8.charclass(241), utf8.charclass(8364) => a?? | L | P
    """
    check_expressions(leia, cases)
    walk = 'for at, code := range utf8.codes("ñ😀a") { print(at, code) }'
    assert leia(walk) == "1\t241\n3\t128512\n7\t97\n"


def test_digests_base64_and_uuid(leia):
    cases = r"""
    hash.md5("abc"), hash.crc32("123456789") => 900150983cd24fb0d6963f7d28e17f72 | 3421780262
    hash.sha1("abc"):sub(1, 8), hash.sha256("abc"):sub(1, 8), #hash.sha512("\xff")
        => a9993e36 | ba7816bf | 128
    hash.hmacSHA256("Jefe", "what do ya want for nothing?"):sub(1, 16) => 5bdcc146bf60754e
    base64.encode("\xfb\xff"), base64.urlEncode("\xfb\xff") => +/8= | -_8
    base64.decode("w6\r\nk="), base64.urlDecode("w6k"), base64.decode("YQ=\n=\n") => é | é | a
    base64.decode("YWJjZA") => nil | illegal base64 data at input byte 4
    base64.decode("YQ==YQ==") => nil | illegal base64 data at input byte 4
    base64.decode("YQ=") => nil | illegal base64 data at input byte 3
    base64.urlDecode("YQ==") => nil | illegal base64 data at input byte 2
    uuid.isValid(uuid["nil"]()), uuid.isValid(uuid.v4() .. "\n"), #uuid.v4Raw()
        => true | false | 32
    uuid.parse(uuid.v4()).variant, uuid.parse("x") => RFC4122 | nil | invalid UUID format
    """
    check_expressions(leia, cases)


def test_url(leia):
    cases = r"""
    url.encode("a b/é~*"), url.decode("a+%C3%A9") => a+b%2F%C3%A9~%2A | a é
    url.decode("%zz") => nil | invalid URL escape "%zz"
    url.queryEncode({b: 1, a: "x y"}), json.encode(url.queryDecode("a=1&a=2&b"))
        => a=x+y&b=1 | {"a":"1","b":""}
    u.scheme, u.user, u.password, u.host, u.port => https | me | p@ss | Example.org | 8443
    u.path, u.query.q, u.fragment => /a b | 1 2 | top
    url.build(u) => https://me:p%40ss@Example.org:8443/a%20b?q=1+2#top
    url.build(url.parse("http://[::1]:80/")), url.build({scheme: "file", path: "/a"})
        => http://[::1]:80/ | file:///a
    url.parse("http://a:x/") => nil | parse "http://a:x/": invalid port ":x" after host
    url.getHost("://a") => nil | parse "://a": missing protocol scheme
    url.join("s3://h/a/b?q", "../../c/./"), url.join("s3://h/a?q", "#f")
        => s3://h/c/ | s3://h/a?q#f
    url.join("http://h", "a b"), url.join("http://h/a", "//g/x") => http://h/a%20b | http://g/x
    url.isValid("http://h"), url.isValid("/p"), url.getPath("http://h/p?q") => true | false | /p
    """
    check_expressions(
        leia, cases, 'u := url.parse("HTTPS://me:p%40ss@Example.org:8443/a%20b?q=1+2#top")'
    )


def test_csv(leia):
    cases = r"""
    rows("\ufeffa,\"b\r\nc\"\r\n\r\n\"\",d,"), rows("a\rb\r")
        => [["a","b\nc"],["","d",""]] | [["a"],["b"]]
    csv.parseWithHeaders("\ufeffid\r\n1")[1].id, #csv.parseWithHeaders("") => 1 | 0
    rows("#x\"\n a; \"b\"", {sep: ";", comment: "#", trimSpace: true}) => [["a","b"]]
    rows("a\"b,\"c\"d\",\"e", {lazyQuotes: true}) => [["a\"b","c\"d","e"]]
    #csv.parse("\"" .. string.rep("x", 200000) .. "\"")[1][1] => 200000
    csv.parse("x\na\"b") => raises csv.parse: parse error on line 2, column 2: bare "
    csv.parse("\"a\nb\"c") => raises record on line 1; parse error on line 2, column 2: extraneous
    csv.parse("a", {sep: "\""}) => raises 'sep' must be one character
    csv.encode([["a;b", "a,b", "\n"], [""]], {sep: ";"}) => "a;b";a,b;"\n"\n""\n
    csv.encodeWithHeaders([{b: false}], ["a", "b"]) => a,b\n,false\n
    csv.encode(["a"]) => raises row 1 is not a table
    """
    check_expressions(
        leia, cases, "func rows(s, options) { return json.encode(csv.parse(s, options)) }"
    )


def test_csv_for_a_spreadsheet_has_no_formula(leia):
    source = """
        row := ["=1", -1, "-1.5", "-1+1", " @a", "a;=b"]
        io.write(csv.encode([row]), csv.encode([row], {spreadsheet: true}))
        io.write(csv.encodeWithHeaders([{}], ["+a", "b"], {spreadsheet: true}))
    """
    assert leia(source).splitlines() == [
        '=1,-1,-1.5,-1+1," @a",a;=b',
        "\ufeff'=1,-1,-1.5,'-1+1,' @a,\"a;=b\"",
        "\ufeff'+a,b",
        ",",
    ]
