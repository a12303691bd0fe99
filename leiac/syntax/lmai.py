"""Parses an lmai script, one directive at a time, so that every faulty line is reported."""

import json
import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

from parsimonious.exceptions import ParseError
from parsimonious.nodes import Node

from leia_runtime.tooling import KEYS, NAME, SLOT, decode_strictly, well_formed

from ..diagnostics import CompileError, Diagnostic
from ..limits import MAX_DIAGNOSTICS, compiling, nesting_of
from ..source import SourceFile
from . import lmai_tree as tree
from .lmai_grammar import BLOCK_END, STRING, match_line, opens_block, syntax_error

MAX_JSON_NESTING = 50
MAX_GUARDS = 50

_GROUPINGS = frozenset(["", "declaration", "guarded", "block"])


def parse_lmai(source: SourceFile) -> tree.Script:
    """The script's tree, or CompileError."""
    with compiling(source):
        script, errors = read_lmai(source)
    if errors:
        raise CompileError(errors)
    return script


def read_lmai(source: SourceFile) -> tuple[tree.Script, list[Diagnostic]]:
    """The directives that can be read, and the errors of the others."""
    text = source.text
    lines: list[tree.Line] = []
    errors: list[Diagnostic] = []
    above: list[str] = []
    position = 0
    while position < len(text) and len(errors) < MAX_DIAGNOSTICS:
        written = source.lines[source.line_of(position) - 1]
        start, end = position + len(written) - len(written.lstrip()), position + len(written)
        if start == end or text[start] == "#":
            if start < end or (above[-1] if above else lines):
                above.append(written.strip())
        else:
            try:
                node = match_line(text, start)
                end = node.end
                lines.append(_Reader(source).line(node)._replace(above=tuple(above)))
            except ParseError as error:
                errors.append(syntax_error(source, start, error.pos))
                if opens_block(written):
                    closing = re.compile(BLOCK_END).search(text, end)
                    end = closing.end() if closing else len(text)
            except CompileError as error:
                errors += error.diagnostics
            above = []
        position = end + 1
    return tree.Script(tuple(lines), tuple(above[:-1] if above[-1:] == [""] else above)), errors


def unquote(literal: str) -> str:
    """A string with JSON's escapes. Any other backslash, as in `\\d`, stands for itself."""
    escaped = re.sub(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\', lambda m: m[1] or r"\\", literal)
    return well_formed(json.loads(escaped, strict=False))


def _parts(node: Node) -> list[Node]:
    """The named nodes under this one that matched some text."""
    found = []
    for child in node.children:
        if child.end > child.start:
            found += _parts(child) if child.expr.name in _GROUPINGS else [child]
    return found


def _span(node: Node) -> tuple[str, int, int]:
    text = node.text.rstrip()
    return text, node.start, node.start + len(text)


class _Reader:
    """Turns the nodes of one directive into its tree."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.beside = ""

    def line(self, node: Node) -> tree.Line:
        *guards, action = self.parts(node)
        if len(guards) > MAX_GUARDS:
            raise self.error("too-deep", f"a line may hold {MAX_GUARDS} WHENs at most", node)
        conditions = tuple(self.condition(guard) for guard in guards)
        directive = self.directive(action)
        return tree.Line(directive, conditions, node.start, _span(action)[2], beside=self.beside)

    def parts(self, node: Node) -> list[Node]:
        """The parts that carry meaning. A comment among them is set aside."""
        found = []
        for part in _parts(node):
            if (name := part.expr.name) == "comment":
                self.beside = part.text.strip()
            elif name not in ("blanks", "equals", "arrow", "THEN", "AS", "DO"):
                found.append(part)
        return found

    def condition(self, node: Node) -> tree.Condition:
        _, path, *rest = self.parts(node)
        if not rest:
            return tree.Condition(_path(path))
        return tree.Condition(_path(path), rest[0].text.strip(), self.data(rest[1]))

    def directive(self, node: Node) -> tree.Declaration | tree.Statement:
        keyword, *parts = self.parts(node)
        word = tree.Name(keyword.expr_name, *_span(keyword)[1:])
        match word.text, parts:
            case "MODEL", [model]:
                text = _span(model)[0]
                return tree.Setting(word, unquote(text) if text[0] == '"' else text)
            case (("TEMPERATURE" | "MAXTOKENS"), [number]):
                return tree.Setting(word, self.number(word.text, number))
            case "SYSTEM", [system]:
                return tree.Setting(word, self.template(system))
            case "PROMPT", [name, prompt]:
                return tree.Prompt(_name(name), self.template(prompt))
            case "SHAPE", [name, example]:
                return tree.Shape(_name(name), self.shape(example))
            case "SET", [name, value]:
                return tree.Set(_name(name), self.data(value))
            case "ASK", [prompt, target, *shape]:
                asked = _name(prompt) if prompt.expr_name == "name" else self.template(prompt)
                return tree.Ask(asked, _name(target), _name(shape[0]) if shape else None)
            case "PRINT", [value]:
                is_path = value.expr_name == "path"
                return tree.Print(_path(value) if is_path else self.template(value))
            case "PRINT", []:
                return tree.Print(tree.Template("", ()))
            case "RETURN", [value]:
                return tree.Return(self.returned(value))
            case "RETURN", []:
                return tree.Return(tree.Document(None, ()))
        return tree.Usage()

    def number(self, setting: str, node: Node) -> float:
        text = _span(node)[0]
        if setting == "MAXTOKENS":
            if not re.fullmatch("[0-9]{1,9}", text):
                raise self.error("bad-number", "MAXTOKENS takes a whole number of tokens", node)
            return int(text)
        if not isfinite(number := float(text)) or number < 0:
            raise self.error("bad-number", "TEMPERATURE takes a number from 0 up", node)
        return abs(number)

    def template(self, node: Node) -> tree.Template:
        text = _body(node) if node.expr_name == "body" else unquote(_span(node)[0])
        return tree.Template(text, _slots([text], node))

    def data(self, node: Node) -> tree.Data:
        """JSON where the text is JSON, and otherwise the text itself."""
        text, start, end = _span(node)
        if re.fullmatch(STRING, text):
            return tree.Data(unquote(text), start, end)
        try:
            return tree.Data(self.json(text, node), start, end)
        except ValueError:
            return tree.Data(text, start, end, bare=True)

    def shape(self, node: Node) -> tree.Data:
        text, start = (_body(node), node.start + 1) if node.expr_name == "body" else _span(node)[:2]
        try:
            example = self.json(text, node)
        except ValueError as error:
            start += getattr(error, "pos", 0)
            reason = getattr(error, "msg", str(error)).removesuffix(" at").removesuffix(" starting")
            message = f"this shape is not JSON: {reason[0].lower()}{reason[1:]}"
            hint = "a shape is an example document; one of several lines goes in `do … end`"
            found = Diagnostic("bad-shape", message, self.source, start, start + 1, hint)
            raise CompileError([found]) from None
        if not isinstance(example, (dict, list)):
            hint = 'give the value a key, as in {"answer": 1}'
            raise self.error("bad-shape", "a shape is a JSON object or list", node, hint)
        return tree.Data(example, start, start + len(text))

    def returned(self, node: Node) -> tree.Path | tree.Document:
        data = self.data(node)
        if not data.bare:
            return tree.Document(data.value, _slots(_strings(data.value), node))
        if re.fullmatch(NAME + KEYS, data.value):
            return _path(node)
        hint = 'put text in straight quotes: RETURN "…"'
        raise self.error("syntax", "RETURN takes a path, a string or JSON", node, hint)

    def json(self, text: str, node: Node) -> Any:
        if text.lstrip()[:1] in ("{", "[") and nesting_of(text.lstrip()) > MAX_JSON_NESTING:
            raise self.error("too-deep", f"JSON may nest {MAX_JSON_NESTING} deep at most", node)
        return decode_strictly(text)

    def error(self, code: str, message: str, node: Node, hint: str | None = None) -> CompileError:
        return CompileError([Diagnostic(code, message, self.source, *_span(node)[1:], hint)])


def _name(node: Node) -> tree.Name:
    return tree.Name(*_span(node))


def _path(node: Node) -> tree.Path:
    text, start, end = _span(node)
    name, _, keys = text.partition(".")
    return tree.Path(name, keys, start, end)


def _body(node: Node) -> str:
    return str(node.text.rpartition("\n")[0][1:])


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _slots(texts: Iterator[str] | list[str], node: Node) -> tuple[tree.Path, ...]:
    """The slots of decoded text, each placed where the source first spells it so."""
    places: dict[str, int] = {}
    for written in SLOT.finditer(node.text):
        places.setdefault(written[0], node.start + written.start())
    slots = {slot[0]: slot for text in texts for slot in SLOT.finditer(text)}
    return tuple(
        tree.Path(slot[1], slot[2][1:], start := places.get(text, node.start), start + len(text))
        for text, slot in slots.items()
    )
