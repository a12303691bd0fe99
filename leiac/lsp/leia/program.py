"""The files that one request to the server looks at, and where their keys are written."""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from leia_runtime.tooling import KEYWORDS

from ...analysis.graph import reachable
from ...analysis.library import field_name, is_shape
from ...check.definitions import model_tables
from ...check.linked.meanings import Data, Meaning, Member, Written
from ...check.linked.origins import File
from ...check.linked.stores import Stores
from ...check.subject import argument
from ...syntax import tree
from ..answers import Symbol
from ..workspace import Workspace
from .file import Draft, parsed

Members = dict[str, Member]


class Spec(NamedTuple):
    """A shape, a type or an example."""

    written: Written
    is_example: bool


def symbol_of(member: Member) -> Symbol:
    return Symbol(member.file.path, member.key.start, field_name(member.key) or "")


class Program:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._stores = workspace, Stores()
        self._files: dict[str, Draft] = {}
        self._related: dict[str, list[str]] = {}
        self._members: dict[Written, Members] = {}

    def file(self, path: str) -> Draft:
        if path not in self._files:
            text = self.workspace.derived(path, parsed)
            self._files[path] = Draft(text, partial(self._require, path), self._stores)
            self._files[path].note_stores()
        return self._files[path]

    def related(self, file: File) -> list[File]:
        """The files that may run with this one: its importers and all that they load, then it."""
        if file.path not in self._related:
            paths = reachable(self.workspace.with_importers([file.path]), self._required_by)
            self._related[file.path] = sorted(paths - {file.path})
        return [*map(self.file, self._related[file.path]), file]

    def members(self, meaning: Meaning) -> Members:
        """The keys of a table or of described data, each where its own file first writes it."""
        if isinstance(meaning, Data):
            spec = self.spec_of(meaning)
            meaning = spec and spec.written.body()
        if not isinstance(meaning, Written):
            return {}
        if meaning not in self._members:
            firsts = {name: given[0] for name, given in meaning.members().items()}
            own = {name: each for name, each in firsts.items() if each.file is meaning.file}
            self._members[meaning] = own
        return self._members[meaning]

    def options(self, definition: Written) -> Members:
        return self.members(options_table(definition))

    def aliases(self, file: File) -> Members:
        return {
            name: member
            for each in self.related(file)
            for table in model_tables(each.subject).values()
            for name, member in self.members(each.meaning(table)).items()
        }

    def spec_of(self, data: Data) -> Spec | None:
        """The part of a source that describes this data."""
        spec = _spec(*data.spec, True) if data.is_output else Spec(data.spec, False)
        for step in data.path:
            if spec is None:
                break
            file, node = spec.written
            if isinstance(step, str):
                member = self.members(spec.written.body()).get(step)
                spec = _spec(member.file, member.value, spec.is_example) if member else None
            else:
                spec = _spec(file, next(iter(file.subject.items(node)), None), spec.is_example)
        return spec

    def _require(self, importer: str, name: str) -> Draft | None:
        path = self.workspace.locate(name, importer)
        return self.file(path) if path else None

    def _required_by(self, path: str) -> Iterator[str]:
        subject = self.file(path).subject
        names = [subject.text(argument(call, 0)) for _, call in subject.calls("require")]
        names += [each.path for each in subject.all(tree.Import)]
        return filter(None, (self.workspace.locate(name, path) for name in names if name))


def options_table(definition: Written) -> Written | None:
    """The fields of a block, or the table of options that a call is given last."""
    file, node = definition
    if isinstance(node, tree.TaggedBlock):
        return Written(file, node.body)
    return file.origin(node.arguments[-1]) if type(node) is tree.Call and node.arguments else None


def _spec(file: File, node: tree.Expression | None, is_example: bool) -> Spec | None:
    """What a spec describes, past the calls and the tables of keywords that only wrap one."""
    found, seen = file.origin(node), set()
    while found and found not in seen:
        seen.add(found)
        (file, node), inner = found, None
        fields = file.subject.fields(node)
        if isinstance(node, tree.Call):
            if file.subject.builtin(node.callee) in ("llm.schema", "llm.optional"):
                inner, is_example = argument(node, 0), False
        elif "type" in fields and not is_example and fields.keys() <= {*KEYWORDS, "optional"}:
            inner = fields.get("properties", fields["type"]).value
        if inner is None:
            return Spec(found, is_example and not is_shape(node))
        found = file.origin(inner)
    return None


def place_of(file: File, node: tree.Node) -> str:
    return f"{os.path.basename(file.path)}:{file.source.line_of(node.start)}"
