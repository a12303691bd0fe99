"""Seeded random input: each call succeeds or raises LeiaError, and agrees with a second opinion."""

import json as python_json
import math as python_math
import random
import re
import struct
from types import GenericAlias

import pytest

import leia_runtime
from leia_runtime import LeiaError, List, Table, csv, json, mend, regexp, string, to_python
from leia_runtime.lib.patterns import tree
from leia_runtime.lib.patterns.linear import LinearSearch
from leia_runtime.lib.patterns.re2 import Parser
from leia_runtime.values.jsontext import dumps
from leia_runtime.values.results import Results, Value
from leia_runtime.values.table import fields_of
from leia_runtime.values.text import to_bytes

MODULES = "string table sort math json utf8 regexp rand hash base64 uuid url csv"
TEXT = ["a", "b", "1", " ", "\n", "é", "€", "\udcc3", "\udca9", "(", ")"]


@pytest.fixture
def rng():
    return random.Random(20)


def draw(rng, pieces, most):
    return mend("".join(rng.choices(pieces, k=rng.randint(0, most))))


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except LeiaError as error:
        return error


def test_lua_patterns(rng):
    pieces = [*"ab1é.%[]^$()*+-?\\", "%a", "%S", "%f", "%b", "%1", "[^a]", "()", "\udca9"]
    for _ in range(3000):
        pattern, text, start = draw(rng, pieces, 6), draw(rng, TEXT, 8), rng.randint(-9, 12)
        found = attempt(string.find, text, pattern, start)
        if isinstance(found, LeiaError):
            assert found.value.startswith("invalid pattern: ")
            continue
        assert string.gsub(text, pattern, "%0")[0] == text
        matched = string.match(text, pattern, start)
        assert (matched is None) == (found is None)
        if found and len(found) == 2:
            assert string.sub(text, *found) == matched


def test_positions_in_long_text(rng):
    text = mend("".join(rng.choices(TEXT, k=700)))
    data = to_bytes(text)
    for offset in range(len(data) + 1):
        expected = re.compile(rb"[a-z]+1").search(data, offset)
        found = string.find(text, "%l+1", offset + 1)
        assert found == (expected and (expected.start() + 1, expected.end()))


def test_regexp_syntax(rng):
    pieces = [*"abé.[]^$()*+-?|\\{}2,:", "(?", "(?i)", "(?P<", "n>", r"\d", r"\b", r"\x", r"\Q"]
    for _ in range(3000):
        compiled, problem = regexp.compile(draw(rng, pieces, 7))
        if compiled is None:
            assert problem.startswith("error parsing regexp: ")
            continue
        text = draw(rng, TEXT, 8)
        assert compiled.replaceAll(text, "$0") == text
        assert compiled.match(text) == (len(compiled.findAllSubmatch(text)) > 0)
        assert all(piece in text for piece in compiled.split(text))


def random_regexp(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "[ab]", ".", " "])
    left, right = random_regexp(rng, depth - 1), random_regexp(rng, rng.randrange(depth))
    repeat = rng.choice(["*", "+", "?", "*?", "+?", "{2}", "{1,3}"])
    return rng.choice([left + right, f"({left}|{right})", f"(?:{left}){repeat}{right}"])


def test_the_linear_search_finds_what_pythons_does(rng):
    for _ in range(500):
        pattern = random_regexp(rng, 3)
        parser = Parser(pattern)
        node = parser.parse()
        search = LinearSearch(node, parser.groups)
        assert not tree.may_be_empty(node)
        for _ in range(4):
            text = draw(rng, "ab ", 9)
            found, expected = search(text, 0), re.search(pattern, text)
            assert (found and found.span()) == (expected and expected.span()), (pattern, text)


def test_format_gives_the_same_text_when_it_has_seen_the_format_before(rng):
    pieces = [*"%%%%-+ #05.2dsfgxXoeqcu(*é", "%d", "%s", "%.1f"]
    values = [0, -7, 10**25, 2.5, 1e7, python_math.inf, python_math.nan, "3", "é", None, True]
    for _ in range(6000):
        arguments = [draw(rng, pieces, 5), *rng.choices(values, k=rng.randint(0, 2))]
        assert str(attempt(string.format, *arguments)) == str(attempt(string.format, *arguments))


def test_json_accepts_what_python_does(rng):
    pieces = [*'[]{},:" \\u-0.1e', '"a"', '"a":', "null", "true", "d800", "é"]
    for _ in range(6000):
        text = draw(rng, pieces, 7)
        decoded = json.decode(text)
        try:
            python_json.loads(text)
        except ValueError:
            assert re.match("EOF|unexpected EOF|invalid", decoded[1]), text
        else:
            assert type(decoded) is not tuple, text


def random_data(rng, depth):
    kind = rng.randrange(5 if depth else 3)
    if kind == 0:
        number = struct.unpack("d", rng.randbytes(8))[0]
        return number if abs(number) < 1e300 else rng.random() * 10 ** rng.randint(-8, 15)
    if kind == 1:
        return rng.choice([True, 0, 10**30, 3.0, rng.random() * 10 ** rng.randint(-8, 23)])
    words = [*'"\\[]{},<\0é', ".0", "1e-07", "NaN"]
    if kind == 2:
        return draw(rng, words, 4)
    items = [random_data(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if kind == 3 else {draw(rng, words, 3): item for item in items}


def test_json_round_trips(rng):
    def load(text):
        return python_json.loads(text, parse_int=float)

    for _ in range(1500):
        data = random_data(rng, 3)
        text = dumps(data)
        assert load(text) == load(dumps(data, 2)) == load(python_json.dumps(data))
        assert json.encode(json.decode(text)) == text


def test_csv_round_trips(rng):
    pieces = [*'a,"\n é']
    for _ in range(1000):
        rows = [[draw(rng, pieces, 3) for _ in range(rng.randint(1, 3))] for _ in range(2)]
        assert to_python(csv.parse(csv.encode(List(*(List(*row) for row in rows))))) == rows
        attempt(csv.parse, draw(rng, pieces, 9), Table(lazyQuotes=rng.random() < 0.5))


def fits(result, annotation):
    if isinstance(annotation, GenericAlias):
        parts = annotation.__args__
        return type(result) is tuple and len(result) == len(parts) and all(map(fits, result, parts))
    if annotation is Results or annotation is Value:
        return annotation is Results or type(result) is not tuple
    kind = Table if isinstance(result, Table) else type(result)
    return kind in getattr(annotation, "__args__", (annotation,))


@pytest.mark.parametrize("module", MODULES.split())
def test_any_arguments_give_a_leia_error_or_what_the_annotation_promises(rng, module):
    def values():
        numbers = [0, 1, 2, -1, 2.5, -0.5, 10**30, -(10**30), 1e300, python_math.inf]
        texts = ["", "a", "é\udcff", "%d", "http://h/%zz", "[1]"]
        tables = [List(), List(2, 1), List("a", None, 1), List(List(1)), Table(sep=1, host=True)]
        return [None, True, python_math.nan, *numbers, *texts, *texts, *tables, lambda *_: ()]

    for name, function in fields_of(getattr(leia_runtime, module)).items():
        for _ in range(400 if callable(function) else 0):
            arguments = rng.choices(values(), k=rng.randint(0, 4))
            result = attempt(function, *arguments)
            if not isinstance(result, LeiaError):
                assert fits(result, function.__annotations__["return"]), (name, arguments)
