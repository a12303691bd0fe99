"""Lays out an lmai script: directive words in capitals, and one space between the parts."""

import re
from collections.abc import Iterator

from parsimonious.nodes import Node

from leia_runtime.tooling import decode_strictly

from ..source import SourceFile
from ..syntax.lmai import parse_lmai
from ..syntax.lmai_grammar import STRING, grammar
from .lines import Line, joined

_JSON_TOKEN = re.compile(rf'{STRING}|[,:]|[^\s",:]+')


def format_lmai(source: SourceFile) -> str:
    script = parse_lmai(source)
    lines: list[Line] = []
    for line in script.lines:
        lines += map(Line, line.above)
        words, body = [], []
        for token in _tokens(grammar()["line"].match(source.text, line.start)):
            if token.expr_name == "body":
                body = [*token.text.split("\n")[1:-1], "end"]
            elif token.expr_name != "comment":
                words.append(_spelling(token))
        lines += (Line(" ".join(words), line.beside), *map(Line, body))
    lines += map(Line, script.closing)
    return joined(lines)


def _tokens(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.children:
            yield from _tokens(child)
        elif child.text.strip():
            yield child


def _spelling(token: Node) -> str:
    name, text = str(token.expr_name), str(token.text).rstrip()
    if name.isupper():
        return "do" if name == "DO" else name
    return _spaced_json(text) if name in ("rest", "operand") and text[0] in "[{" else text


def _spaced_json(text: str) -> str:
    try:
        decode_strictly(text)
    except ValueError:
        return text  # What is not JSON is a string, in which every blank counts.
    return "".join(f"{each} " if each in (",", ":") else each for each in _JSON_TOKEN.findall(text))
