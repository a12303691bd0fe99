import json
import random
import shutil
import subprocess

import pytest

from leia_runtime import List, dialect, tagged, to_python

AWKWARD = [
    "",
    "two  words",
    "*",
    "$HOME",
    "$(echo x)",
    "`echo x`",
    "'",
    '"',
    "\\",
    "a\nEND\nb",
    ";é",
]
SHELLS = [shell for shell in map(shutil.which, ["dash", "bash", "sh"]) if shell]

# Each script prints what stands after it, with the value in place of the @.
SCRIPTS = [
    ("printf '[%s]' @", "[@]"),
    ("printf '[%s]' a@b @", "[a@b][@]"),
    ("printf '[%s]' \"it's @\"", "[it's @]"),
    ("printf '[%s]' '\"@\\'", '["@\\]'),
    ("printf '[%s]' \"$(printf '<%s>' @ '@')\"", "[<@><@>]"),
    ("printf '[%s]' \"`printf '<%s>' @`\"", "[<@>]"),
    ("printf '[%s]' $@ \\@ \"$@\" \\'@", "[$@][\\@][$@]['@]"),
    ("# don't @\nprintf '[%s]' a#'@' $((1 << (2)))'@'", "[a#@][4@]"),
    ("cat <<END\nit's \"@\"\nEND\nprintf %s '@'", 'it\'s "@"\n@'),
    ("cat <<-'END'\n\t$HOME \\ `x` @\n\tEND", "$HOME \\ `x` @\n"),
]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(("script", "expected"), SCRIPTS)
def test_a_value_in_a_script_stays_literal(shell, script, expected):
    texts = script.split("@")
    filled = [
        dialect.interpolate("sh", List(*texts), List(*[value] * (len(texts) - 1)))
        for value in AWKWARD
    ]
    ran = subprocess.run([shell, "-c", "\n".join(filled)], capture_output=True, text=True)
    assert ran.stdout == "".join(expected.replace("@", value) for value in AWKWARD)


@pytest.mark.parametrize("value", AWKWARD)
def test_a_value_in_a_command_stays_in_its_word(value):
    ran = tagged("cmd", "printf [%s] ", value, " 'a ", value, "' \"", value, '"b')
    assert ran.stdout == f"[{value}][a {value}][{value}b]"


def test_a_value_in_json_stays_one_value():
    generator = random.Random(1)
    for _ in range(200):
        text = "".join(generator.choices('"\\\n{}:,a<é', k=5))
        document = tagged("json", '["\\"', text, '", ', text, ', "\\', text, '"]')
        assert to_python(document) == ['"' + text, text, "\\" + text]
        assert to_python(tagged("json", " ", json.dumps([text]), "\n")) == [text]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('json.encode(json`{"a": ${[1, 2]}, "b": ${nil}}`)', '{"a":[1,2]}'),
        ("json { b: 1, a: [] }", '{"a":[],"b":1}'),
        ('dialect.eval("json", "1", {mode: "x"})', 'nil\tjson dialect: unknown mode "x"'),
        ('#dialect.eval("jsonl", "1\\r\\n{}\\r\\n")', "2"),
        ('dialect.eval("jsonl", "1\\n\\n2")', "nil\tline 2: empty JSONL record"),
        ('dialect.eval("jsonl", [1, {a: 2}])', '1\n{"a":2}\n'),
        ('jsonl`${"[1]"}\n{"a": "${"\\""}"}`[2].a', '"'),
        ('csv`a,"b,c"`[1][2]', "b,c"),
        ('dialect.eval("tsv", "k\\tv\\n1\\t2", {headers: true})[1].v', "2"),
        ('dialect.eval("csv", [{k: "a,b"}], {headers: ["k"]})', 'k\n"a,b"\n'),
        ('#dialect.eval("lines", "a\\r\\n\\rb\\n", {keep_empty: true})', "3"),
        ("#split`a\n\nb`, #words` a  b c`", "2\t3"),
        ("kv`# note\n a = b=c `.a", "b=c"),
        ("kv { b: 2, a: 1 }", "a=1\nb=2\n"),
        ("env`A='x y'`.A, env`LEIA_UNSET`", "x y\tnil"),
        ("path`a//b/../c`", "a/c"),
        ('base64`hi`, dialect.eval("base64", "aGk", {mode: "url_decode"})', "aGk=\thi"),
        (
            'hash`a` == hash.sha256("a"), dialect.eval("hash", "a", {algo: "crc32"})',
            "true\t3904355907",
        ),
        ('re`^a+$`.match("aa")', "true"),
        ('dialect.eval("prompt", "hi", {role: "system"}).role', "system"),
        ('quote { print("not run") }.kind, quote`x`.body', "function\tx"),
        ("$`echo out; exit 2`.code, cmd`echo 'a  b'`.text", "2\ta  b\n"),
        ("cmd`echo 'open ${1}`", "nil\tcmd dialect: no closing quotation"),
        ('dialect.info("re").aliases[1], dialect.info("turn").eval', "regexp\tfalse"),
        ('#dialect.list() == #dialect.tags(), dialect.info("yaml")', "true\tnil"),
    ],
)
def test_tag(leia, expression, expected):
    assert leia(f"print({expression})") == expected + "\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("json!`{`", "json dialect: unexpected EOF"),
        ('csv!`"a`', "csv dialect: parse error on line 1"),
        ("kv!`a`", "kv dialect: missing separator"),
        ('kv! { a: "1\\nb=2" }', "would not read back"),
        ("re!`(`", "re dialect: error parsing regexp"),
        ("env!`LEIA_UNSET`", "environment variable not set"),
        ("sh!`echo no >&2; exit 3`", "sh dialect failed with exit code 3: no"),
        ("cmd!`no-such-program`", "executable file not found"),
        ('sh`echo $((${"a[1]"}))`', "only an integer"),
        ('sh`echo ${"\\x00"}`', "zero byte"),
        ("yaml`a: 1`", 'dialect "yaml" is not supported by leiac'),
        ("nothing`x`", 'unknown dialect "nothing" (available: agent, base64, '),
        ("turn`x`", "takes a block"),
        ('dialect.register("json", print)', 'duplicate dialect "json"'),
        ('dialect.register("a-b", print)', "invalid dialect name"),
    ],
)
def test_failure(leia_error, source, message):
    assert message in leia_error(source)


def test_a_registered_tag_belongs_to_its_program(leia):
    source = """
        dialect.register("loud", func(body, options) {
            if body == "" { return nil, "nothing to say" }
            return string.upper(body)
        }, {aliases: ["yaml"], block: func(fields) { return fields.n }})
        print(loud`a${1}`, yaml`b`, loud { n: 2 }, pcall(func() { return loud!`` }))
    """
    assert leia(source) == leia(source) == "A1\tB\t2\tfalse\tloud dialect: nothing to say\n"
