"""One Leia file as the editor needs it: with a tree whatever its faults, and a few guesses."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...analysis.jumps import returned_by
from ...analysis.scopes import Variable
from ...check.linked.meanings import Meaning, Written
from ...check.linked.origins import File
from ...check.linked.stores import Stores
from ...check.subject import Subject
from ...diagnostics import CompileError
from ...limits import compiling
from ...source import SourceFile
from ...syntax import tree
from .recovery import Recovered, is_mark, marked, recover

# An editor may send half of a surrogate pair, which the parser cannot read.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Parsed(NamedTuple):
    """What depends on a file's text alone, and so is kept between requests."""

    recovered: Recovered
    subject: Subject


def parsed(source: SourceFile) -> Parsed:
    source = SourceFile(source.path, _SURROGATE.sub("\ufffd", source.text))
    try:
        with compiling(source):
            recovered = recover(source.text)
            return Parsed(recovered, Subject(source, block=recovered.block))
    except CompileError:  # It is too large or too deep.
        recovered = Recovered(tree.Block([]), [], False)
        return Parsed(recovered, Subject(source, block=recovered.block))


class Draft(File):
    """Where a check would stay silent, a likely answer is still worth offering."""

    def __init__(self, text: Parsed, require: Callable[[str], File | None], stores: Stores):
        super().__init__(text.subject, require, stores)
        self.recovered = text.recovered

    def with_mark(self, start: int, end: int) -> tuple["Draft", tree.Node] | None:
        """The file as if the word here were complete, and the node that stands for that word."""
        text = marked(self.source.text, self.recovered.starts, start, end)
        if text is None:
            return None
        file = Draft(parsed(SourceFile(self.path, text)), self._require, self.stores)
        file.note_stores()
        marks = [each for each in file.parents if is_mark(each) and each.start <= start < each.end]
        return (file, marks[-1]) if marks else None

    def _held(self, variable: Variable, name: tree.Name) -> Meaning:
        """A variable that changes is taken to be of the kind that it was last given."""
        if found := super()._held(variable, name):
            return found
        earlier = [
            store
            for store in filter(None, [variable.declaration, *variable.writes])
            if store is name
            or ((given := self._bindings.get(store)) and given.source.end <= name.start)
        ]
        return self._bound(max(earlier, key=lambda each: each.start, default=None))

    def _called(self, call: tree.Call, result: int) -> Meaning:
        """A function with one `return` that is not nil is taken to reach it."""
        if function := self.origin(call.callee):
            returned = [each for each in returned_by(function.node) if not tree.is_nil(each)]
            if len(returned) == 1:
                given = function.file.meaning(returned[0], result)
                if not isinstance(given, Written) or type(given.node) is tree.TableLiteral:
                    return given
        return super()._called(call, result)
