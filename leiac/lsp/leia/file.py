"""One Leia file as the editor needs it: a tree whatever its faults, and ways around that tree."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...analysis.jumps import nested_statements
from ...analysis.library import field_name
from ...analysis.scopes import Variable
from ...check.subject import Subject
from ...diagnostics import CompileError
from ...limits import compiling
from ...source import SourceFile
from ...syntax import tree
from ...syntax.typed_agents import each_call_fields
from .recovery import Recovered, is_mark, marked, recover

# An editor may send half of a surrogate pair, which the parser cannot read.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Store(NamedTuple):
    """A target, and which of an expression's results it takes."""

    target: tree.Target
    value: tree.Expression
    result: int


class File:
    def __init__(self, source: SourceFile) -> None:
        source = SourceFile(source.path, _SURROGATE.sub("\ufffd", source.text))
        self.source, self.path = source, source.path
        try:
            with compiling(source):
                self.recovered = recover(source.text)
                self.subject = Subject(source, block=self.recovered.block)
        except CompileError:  # It is too large or too deep.
            self.recovered = Recovered(tree.Block([]), [], False)
            self.subject = Subject(source, block=self.recovered.block)
        self.block, self.scopes = self.subject.block, self.subject.scopes

    def with_mark(self, start: int, end: int) -> tuple["File", tree.Node] | None:
        """The file as if the word here were complete, and the node that stands for that word."""
        text = marked(self.source.text, self.recovered.starts, start, end)
        if text is None:
            return None
        file = File(SourceFile(self.path, text))
        marks = [each for each in file.parents if is_mark(each) and each.start <= start < each.end]
        return (file, marks[-1]) if marks else None

    def text(self, node: tree.Node) -> str:
        return self.source.text[node.start : node.end]

    @cached_property
    def parents(self) -> dict[tree.Node, tree.Node]:
        return {child: node for node in tree.walk(self.block) for child in tree.children(node)}

    def ancestors(self, node: tree.Node) -> Iterator[tree.Node]:
        while node in self.parents:
            yield (node := self.parents[node])

    def table_of(self, field: tree.Node) -> tree.Expression:
        """The table that a field is written in, even if the parser moved it to `each_call`."""
        table = self.parents[field]
        assert isinstance(table, tree.TableLiteral)
        return self._moved.get(table, table)

    @cached_property
    def _moved(self) -> dict[tree.Node, tree.TableLiteral]:
        return {
            self.parents[moved[0]]: body
            for _, body in self.subject.blocks("agent")
            for moved in filter(None, map(each_call_fields, body.fields))
        }

    @cached_property
    def stores(self) -> list[Store]:
        found = []
        for statement in [*self.subject.all(tree.Declare), *self.subject.all(tree.Assign)]:
            assert isinstance(statement, (tree.Declare, tree.Assign))
            targets = statement.names if isinstance(statement, tree.Declare) else statement.targets
            for place, target in enumerate(targets):
                given = min(place, len(statement.values) - 1)
                found.append(Store(target, statement.values[given], place - given))
        return sorted(found, key=lambda each: each.target.start)

    @cached_property
    def variable_stores(self) -> dict[Variable | None, list[Store]]:
        found = defaultdict(list)
        for store in self.stores:
            found[self.scopes.variable_of(store.target)].append(store)
        return found

    @cached_property
    def field_stores(self) -> dict[tree.Expression | None, list[tuple[tree.Constant, Store]]]:
        """The assignments such as `t.name = value`, by the expression that made `t`."""
        found = defaultdict(list)
        for store in self.stores:
            match store.target:
                case tree.Index(container, tree.Constant() as key) if field_name(key) is not None:
                    found[self.subject.value(container)].append((key, store))
        return found

    @cached_property
    def exported(self) -> tree.Expression | None:
        """What `require` gives for this file, if it has one `return`."""
        statements = nested_statements(self.block.statements)
        returns = [each for each in statements if type(each) is tree.Return]
        return returns[0].values[0] if len(returns) == 1 and returns[0].values else None
