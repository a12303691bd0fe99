"""The TextMate grammars, whose patterns keep to what Python's `re` also reads."""

import json
import re
from pathlib import Path

import pytest

from leiac.syntax.tokens import RESERVED

EDITORS = Path(__file__).parents[2] / "editors"
MANIFEST = json.loads((EDITORS / "package.json").read_text())["contributes"]
GRAMMARS = {
    each["language"]: json.loads((EDITORS / each["path"]).read_text())
    for each in MANIFEST["grammars"]
}


def expanded(grammar, rules):
    for rule in rules:
        rule = grammar["repository"][rule["include"][1:]] if "include" in rule else rule
        if "match" in rule or "begin" in rule:
            yield rule
        else:
            yield from expanded(grammar, rule["patterns"])


def first_scope(language, line):
    """The scope of the first thing that an editor colours in a line, and its text."""
    grammar = GRAMMARS[language]
    rules = expanded(grammar, grammar["patterns"])
    matches = [(re.search(rule.get("match") or rule["begin"], line), rule) for rule in rules]
    found, rule = min((each for each in matches if each[0]), key=lambda each: each[0].start())
    if "name" in rule:
        return rule["name"], found[0]
    captures = rule.get("captures") or rule["beginCaptures"]
    return next((each["name"], found[int(n)]) for n, each in captures.items() if found[int(n)])


@pytest.mark.parametrize(
    ("language", "line", "scope", "text"),
    [
        ("leia", "// if", "comment", "// if"),
        ("leia", "agent {", "entity.name.tag", "agent"),
        ("leia", "json!`{}`", "entity.name.tag", "json"),
        ("leia", "select {", "keyword.control", "select"),
        ("leia", "select(1, 2)", "entity.name.function", "select"),
        ("leia", "1..2", "constant.numeric", "1"),
        ("leia", "format := 1", "keyword.operator", ":="),
        ("lmai", "ask p -> r", "keyword.control", "ask"),
        ("lmai", "PROMPT p do", "keyword.control", "PROMPT"),
        ("lmai", "# ASK", "comment", "# ASK"),
    ],
)
def test_scope(language, line, scope, text):
    name, coloured = first_scope(language, line)
    assert name.startswith(scope) and coloured == text


def test_every_reserved_word_is_coloured():
    assert {first_scope("leia", word)[1] for word in RESERVED} == RESERVED
