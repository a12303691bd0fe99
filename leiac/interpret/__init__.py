"""The reference interpreter. It shares the runtime with compiled code, but infers nothing."""

from leia_runtime.tooling import INTERPRETERS, Program, Results

from ..analysis.declarations import checked_scopes
from ..limits import compiling
from ..source import SourceFile
from ..syntax import tree
from ..syntax.parser import parse
from .statements import Activation
from .variables import OUTERMOST, Globals

INTERPRETERS.add(__name__)


def interpret(source: SourceFile, program: Program | None = None) -> Results:
    """Run a file of either language, and give what it returns."""
    if source.is_lmai:
        from .lmai import interpret_lmai

        return interpret_lmai(source, program)
    return interpret_tree(parse(source), source, program)


def interpret_tree(
    block: tree.Block, source: SourceFile, program: Program | None = None
) -> Results:
    """Run a parsed Leia file. Static errors are raised before any of it runs."""
    with compiling(source):
        checked_scopes(block, source)
    activation = Activation(source, Globals(), OUTERMOST, "")
    return (program or Program()).call(activation.run, block)
