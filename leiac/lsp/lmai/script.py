"""An lmai script as the editor needs it: the lines that parse, and the names in them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from leia_runtime.tooling import MISSING, NAME, SLOT, lookup

from ...diagnostics import CompileError
from ...limits import compiling
from ...source import SourceFile
from ...syntax import lmai_tree as tree
from ...syntax.lmai import read_lmai
from ...syntax.lmai_grammar import STRING
from ..answers import Occurrence, Symbol

_INPUTS = re.compile(r"#[^\S\n]*inputs:(.*)")
_PAIR = re.compile(rf"(?<![^\s:])({NAME})=")
_JSON_PIECE = re.compile(rf"({STRING})\s*:|{STRING}|[\[\]{{}}]")

# A name's namespace, its text, where it starts, and whether it is declared there.
Mention = tuple[str, str, int, bool]


class Script:
    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.lines: tuple[tree.Line, ...] = ()
        self.is_whole = False
        with suppress(CompileError), compiling(source):
            script, errors = read_lmai(source)
            self.lines, self.is_whole = script.lines, not errors
        directives = [line.directive for line in self.lines]
        self.settings = {at.name.text: at.value for at in directives if type(at) is tree.Setting}
        self.prompts = {at.name.text: at for at in directives if type(at) is tree.Prompt}
        self.shapes = {at.name.text: at for at in directives if type(at) is tree.Shape}
        self.constants = {at.name.text: at for at in directives if type(at) is tree.Set}
        self.asks = [at for at in directives if type(at) is tree.Ask]

    def line_at(self, offset: int) -> tree.Line | None:
        return next((line for line in self.lines if line.start <= offset <= line.end), None)

    def described_by(self, name: str, place: int) -> tree.Data | None:
        """The example or constant for a variable: that of the ASK before a place, if one is."""
        asks = [each for each in self.asks if each.target.text == name]
        earlier = [each for each in asks if each.target.start <= place]
        if not earlier and name in self.constants:
            return self.constants[name].data
        shape = (earlier[-1] if earlier else asks[0]).shape if asks else None
        return self.shapes[shape.text].example if shape and shape.text in self.shapes else None

    def example(self, name: str, keys: list[str], place: int) -> Any:
        """What a path leads to in its variable's example, or MISSING."""
        data = self.described_by(name, place)
        if data is None or not keys:
            return data.value if data else MISSING
        return lookup(data.value, ".".join("0" if key.isdigit() else key for key in keys))

    @cached_property
    def paths(self) -> list[tree.Path]:
        """Every read of a variable, placed without its braces."""
        found = []
        for line in self.lines:
            found += [guard.path for guard in line.guards]
            match line.directive:
                case tree.Print(tree.Path() as path) | tree.Return(tree.Path() as path):
                    found.append(path)
                case tree.Set() | tree.Shape():
                    pass
                case _:
                    start = max([line.start, *(at.right.end for at in line.guards if at.right)])
                    for slot in SLOT.finditer(self.source.text, start, line.end):
                        found.append(tree.Path(slot[1], slot[2][1:], slot.start(1), slot.end(2)))
        return found

    @cached_property
    def mentions(self) -> list[Mention]:
        found = [("variable", path.name, path.start, False) for path in self.paths]
        found += self._demo_inputs({path.name for path in self.paths})
        for line in self.lines:
            match line.directive:
                case tree.Prompt(name) | tree.Shape(name) | tree.Set(name) as declared:
                    kind = "variable" if type(declared) is tree.Set else type(declared).__name__
                    found.append((kind.lower(), name.text, name.start, True))
                case tree.Ask(prompt, target, shape):
                    found.append(("variable", target.text, target.start, True))
                    for kind, used in ("prompt", prompt), ("shape", shape):
                        if isinstance(used, tree.Name):
                            found.append((kind, used.text, used.start, False))
        return sorted(found, key=lambda each: each[2])

    def _demo_inputs(self, read: set[str]) -> Iterator[Mention]:
        for comment in _INPUTS.finditer(self.source.text):
            pairs = _PAIR.finditer(self.source.text, *comment.span(1))
            for place, pair in enumerate(() if self.line_at(comment.start()) else pairs):
                if not place or pair[1] in read:
                    yield "variable", pair[1], pair.start(), True

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        symbols: dict[tuple[str, str], Symbol] = {}
        for kind, name, start, _ in sorted(self.mentions, key=lambda each: not each[3]):
            symbols.setdefault((kind, name), Symbol(self.source.path, start, name))
        found = [
            Occurrence(start, start + len(name), symbols[kind, name], declares)
            for kind, name, start, declares in self.mentions
        ]
        return sorted([*found, *self._key_occurrences()])

    def _key_occurrences(self) -> Iterator[Occurrence]:
        documents = [at.example for at in self.shapes.values()]
        documents += [at.data for at in self.constants.values() if not at.data.bare]
        keys = {data.start: dict(self._keys_in(data)) for data in documents}
        for symbol in (symbol for each in keys.values() for symbol in each.values()):
            yield Occurrence(symbol.start, symbol.start + len(symbol.name), symbol, True)
        for path in self.paths:
            data, start = self.described_by(path.name, path.start), path.start + len(path.name)
            route: tuple[str, ...] = ()
            for key in path.keys.split(".") if data else ():
                route += () if key.isdigit() else (key,)
                known = keys.get(data.start, {}).get(route) if data else None
                if known and known.name == key:
                    yield Occurrence(start + 1, start + 1 + len(key), known)
                start += 1 + len(key)

    def _keys_in(self, data: tree.Data) -> Iterator[tuple[tuple[str, ...], Symbol]]:
        """Each key of a JSON text, under the keys that lead to it."""
        route: list[str] = []
        for piece in _JSON_PIECE.finditer(self.source.text, data.start, data.end):
            if piece[0] in "[{":
                route.append("")
            elif piece[0] in "]}":
                del route[-1:]
            elif piece[1] and route and (name := piece[1][1:-1]):
                route[-1] = name
                yield (*filter(None, route),), Symbol(self.source.path, piece.start() + 1, name)
