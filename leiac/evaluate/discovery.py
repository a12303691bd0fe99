"""Finding the input files, and the cases and TODO notes in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..analysis.jumps import inner_blocks
from ..diagnostics import CompileError
from ..project import ProjectError
from ..project.sources import MOST_BYTES, read_source
from ..source import SourceFile
from ..syntax import tree
from ..syntax.parser import parse
from . import Fields
from .schema import finding

_SUFFIXES = (".leia", ".md", ".go")
_SKIPPED_FOLDERS = (".git", "vendor", "node_modules")
_LEXICAL = frozenset(
    ["bad-character", "bad-escape", "not-utf-8", "smart-quote"]
    + ["unclosed-comment", "unclosed-string"]
)


class Assertion(NamedTuple):
    """An `assert(...)` written in a case, and the offset of the statement that holds it."""

    statement: int
    call: tree.Call


@dataclass(eq=False)
class Case:
    """`number` counts the blocks of its file from 1."""

    source: SourceFile
    block: tree.Evaluate
    number: int

    def __post_init__(self) -> None:
        start = self.block.start
        self.line, self.column = self.source.line_of(start), self.source.column_of(start)
        self.name = self.block.name.strip() or f"evaluate@{self.line}:{self.column}"
        self.slug = re.sub("[^a-z0-9]+", "-", self.name.lower()).strip("-") or "case"
        self.stem = os.path.splitext(os.path.basename(self.source.path))[0]
        self.id = f"{self.stem}/{self.number:03}-{self.slug}"

    def matches(self, text: str) -> bool:
        return text in self.name or text in self.id or text in self.source.path

    def finding(self, kind: str, message: str, **fields: object) -> Fields:
        place = {"path": self.source.path, "line": self.line, "column": self.column}
        return finding(kind, message) | place | fields

    def assertions(self) -> list[Assertion]:
        found: list[Assertion] = []
        pending: list[tuple[tree.Node, int]] = [(self.block.body, 0)]
        while pending:
            node, statement = pending.pop()
            match node:
                case tree.Evaluate() | tree.TaggedBlock() | tree.TaggedString():
                    continue
                case tree.Statement() | tree.Branch():
                    statement = node.start
                case tree.Call(tree.Name("assert")):
                    found.append(Assertion(statement, node))
            pending += [(child, statement) for child in tree.children(node)]
        return sorted(found, key=lambda each: each.call.start)


@dataclass(eq=False)
class Input:
    """One file. It has a `block` if it is Leia and could be parsed."""

    path: str
    block: tree.Block | None = None
    cases: list[Case] = field(default_factory=list)
    findings: list[Fields] = field(default_factory=list)

    @property
    def is_broken(self) -> bool:
        return any(each["severity"] == "error" for each in self.findings)


def find_inputs(paths: Iterable[str]) -> list[Input]:
    found: dict[str, str] = {}
    for path in paths:
        if not os.path.exists(path):
            raise ProjectError(f"{path}: no such file or folder")
        if os.path.isdir(path):
            files = list(_files_under(path))
        else:
            files = [path] if path.lower().endswith(_SUFFIXES) else []
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    return [read_input(file) for file in sorted(found.values(), key=os.fsencode)]


def _files_under(top: str) -> Iterator[str]:
    """Also gives a folder that cannot be listed, so that reading it reports why."""
    refused: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=refused.append):
        folders[:] = [
            name
            for name in folders
            if name not in _SKIPPED_FOLDERS
            and not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        ]
        wanted = (name for name in names if name.lower().endswith(_SUFFIXES))
        yield from (os.path.normpath(os.path.join(folder, name)) for name in wanted)
    yield from (os.path.normpath(error.filename) for error in refused)


def read_input(path: str) -> Input:
    found = Input(path)
    try:
        found.findings += _todos(path)
        if path.lower().endswith(".leia"):
            source = read_source(path)
            found.block = parse(source)
            blocks = enumerate(_blocks(found.block), 1)
            found.cases = [Case(source, block, number) for number, block in blocks]
    except OSError as error:
        found.findings.append(finding("io_error", f"{path}: {error.strerror}", path=path))
    except CompileError as error:
        lexical = [each for each in error.diagnostics if each.code in _LEXICAL]
        first = (lexical or error.diagnostics)[0]
        kind = "lex_error" if lexical else "parse_error"
        message = f"{first.line}:{first.column}: {first.message}"
        found.findings.append(finding(kind, message, path=path, rendered=str(error)))
    return found


def _blocks(block: tree.Block) -> Iterator[tree.Evaluate]:
    for statement in block.statements:
        if isinstance(statement, tree.Evaluate):
            yield statement
        elif isinstance(statement, tree.DeclareFunction):
            yield from _blocks(statement.function.body)
        for inner in sorted(inner_blocks(statement), key=lambda each: each.start):
            yield from _blocks(inner)


def _todos(path: str) -> Iterator[Fields]:
    with open(path, "rb") as file:
        data = file.read(MOST_BYTES).removeprefix(b"\xef\xbb\xbf")
    for number, line in enumerate(data.splitlines() if b"TODO" in data else (), 1):
        if not (path.lower().endswith(".md") or line.lstrip().startswith((b"//", b"/*", b"*"))):
            continue
        markers = [b"TODO:", b"TODO ", *[b"TODO"] * (line.strip() == b"TODO")]
        at = next((line.index(marker) for marker in markers if marker in line), None)
        if at is not None:
            message = line[at:].decode(errors="replace").strip()
            yield finding("todo", message, severity="info", path=path, line=number, column=at + 1)
