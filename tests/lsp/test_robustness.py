"""Every feature, at random places of randomly damaged sources, answers without an error."""

import os
import random
from contextlib import suppress

import pytest

from editor import CURSOR, Refused
from leiac.diagnostics import CompileError
from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse
from leiac.syntax.rereading import StatementCache
from manual import PAGES, blocks_of

ROUNDS = int(os.environ.get("LSP_ROUNDS", 100))
SAMPLES = [
    block for page in PAGES for block in blocks_of(page) if block.language in ("leia", "lmai")
]
NOISE = [*"(){}[]\"'`.,:#\n\r😀\0\ud800", "${", "{{", "/*", "func(", " := ", "agent {", "\nend\n"]


def damaged(text, chance):
    for _ in range(chance.randrange(3)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 1, 10, len(text)])
        text = text[:start] + chance.choice(["", chance.choice(NOISE)]) + text[end:]
    return text


def use_every_feature(editor, name, text):
    place = editor.type(name, text)
    editor.diagnostics(name)
    document, span = place["textDocument"], dict.fromkeys(["start", "end"], place["position"])
    at_cursor = "completion hover signatureHelp definition documentHighlight prepareRename"
    requests = {
        **dict.fromkeys(at_cursor.split(), place),
        "references": place | {"context": {"includeDeclaration": True}},
        "rename": place | {"newName": "fresh"},
        "documentSymbol": {"textDocument": document},
        "formatting": {"textDocument": document, "options": {"tabSize": 4, "insertSpaces": True}},
        "codeAction": {"textDocument": document, "range": span, "context": {"diagnostics": []}},
    }
    for feature, params in requests.items():
        with suppress(Refused):
            editor.request(f"textDocument/{feature}", **params)
    editor.request("workspace/symbol", query="[a")


def test_damaged_sources(editor):
    chance = random.Random(18)
    for _ in range(ROUNDS):
        sample = chance.choice(SAMPLES)
        text = damaged(sample.code, chance)
        place = chance.choice([len(text), *chance.choices(range(len(text) + 1), k=4)])
        use_every_feature(editor, f"a.{sample.language}", text[:place] + CURSOR + text[place:])


def reading(text, cache):
    try:
        nodes = tree.walk(parse(SourceFile("a.leia", text), cache))
        return [(type(each), each.start, each.end) for each in nodes]
    except CompileError as error:
        return str(error)


def test_kept_statements_read_as_fresh_ones_do():
    chance, cache = random.Random(3), StatementCache()
    lines = [
        "x := a",
        "(f)()",
        "if a {}",
        "else {}",
        'import "m"',
        "as := 1",
        "return",
        "l:",
        "f()",
    ]
    lines += ["y := q", "{}", "-1", "// c", 'z := "${a.b}"', ";", "b"]
    texts = ["\n".join(chance.choices(lines, k=3)) + chance.choice(["", "\n"]) for _ in range(600)]
    texts += [damaged(each.code, chance) for each in SAMPLES * 2 if each.language == "leia"]
    for text in texts:
        assert reading(text, cache) == reading(text, None), text


def doubling(first, step):
    lines = [f"v{n + 1} := {step.replace('@', f'v{n}')}" for n in range(40)]
    return "\n".join(
        [f"v0 := {first}", *lines, 'a := ag‸ent {name: "a", system: v40, output: v40}']
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "(" * 300 + "‸",
        "x := {}\nprint(x" + ".a" * 1000 + "‸)",
        'a := require("a")\nfunc f() { return b.‸c }\nb := c\nc := b\nreturn a',
        'model {default: "b", b: "default"}\ntu‸rn {user: "a"}',
        doubling('"ab"', "@ .. @"),
        doubling('shape {a: "int"}', "shape {a: @, b: @}"),
    ],
    ids=["empty", "nested", "chained", "circular", "aliases", "texts", "shapes"],
)
def test_extreme_sources(editor, text):
    use_every_feature(editor, "a.leia", text)


def test_a_position_outside_the_text_and_a_document_that_is_not_open(editor):
    place = editor.type("a.leia", "string.") | {"position": {"line": 9, "character": 99}}
    assert editor.request("textDocument/completion", **place)
    place["textDocument"] = {"uri": editor.uri("absent.leia")}
    assert editor.request("textDocument/hover", **place) is None
