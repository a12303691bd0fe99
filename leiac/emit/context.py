"""What all parts of the emitter share while they lower one file.

The only thing ever hoisted out of an expression is a `def` or a plain class, which has no effect
and cannot fail. So hoisting never changes the order in which anything is evaluated.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..analysis.facts import Facts
from ..analysis.kinds import Kind
from ..analysis.objects.classes import Class
from ..analysis.plain_jumps import plain_jumps
from ..analysis.scopes import Frame, Variable
from ..analysis.tables import Family
from ..source import SourceFile
from ..syntax import tree
from . import python as py
from .layout import Origin, Statement
from .naming import Names, is_cell
from .python_limits import MAX_NESTED_LOOPS, MAX_TREE_DEPTH, too_deep


@dataclass
class Loop:
    """A Python loop: one of the source's, or one that only dispatches to `labels`."""

    post: tree.Statement | None = None
    labels: frozenset[str] = frozenset()
    # "continue" if its one label is at its start, and "break" if that is at its end.
    arrival: str | None = None
    # The jumps that leave it for somewhere further out.
    exits: dict[str, None] = field(default_factory=dict)


@dataclass
class Function:
    """The Python function being written. `width` is its number of results, if that is fixed."""

    frame: Frame
    width: int | None = None
    returns_only_nil: bool = False
    loops: list[Loop] = field(default_factory=list)
    stored: dict[Variable, None] = field(default_factory=dict)
    # Statements that its body needs ahead of it, by the name that each assigns.
    opening: dict[str, Statement] = field(default_factory=dict)
    jumps: bool = False
    is_module: bool = False


Rules = Mapping[type[tree.Node], Callable[["Context", Any], Any]]


class Context:
    def __init__(
        self, facts: Facts, source: SourceFile, expressions: Rules, statements: Rules
    ) -> None:
        self.facts = facts
        self.scopes = facts.scopes
        self.source = source
        self.names = Names(facts)
        self.function = Function(facts.scopes.root, is_module=True)
        self.hoisted: list[Statement] = []
        self.line = 0
        # What a function literal is named after, when it needs a name.
        self.hints: dict[tree.Expression, str] = {}
        # The parameters of each class's `__init__`, once an instance has asked for them.
        self.initializers: dict[Class | Family, list[str]] = {}
        # The function literals whose results nothing can see.
        self.unheard: set[tree.Expression] = set()
        has_goto = "goto" in source.text
        self.plain_jumps = plain_jumps(tree.Block(facts.leading + facts.main)) if has_goto else {}
        # The variables that have been written as classes, so that an annotation can name them.
        self.classes: set[Variable] = set()
        # The `text .. more` whose results are stored back where the text is.
        self.growing: set[tree.Concat] = set()
        # The class of each family of linked records.
        self.records = {family: self.names.fresh(f"_{at}") for family, at in facts.records.items()}
        self.temporaries: Counter[str] = Counter()
        self._depth = 0
        self._expressions = expressions
        self._statements = statements

    def kind(self, node: tree.Expression) -> Kind:
        return self.facts.kinds[node]

    def results(self, node: tree.Expression) -> py.Expr:
        """An expression as Python. A call may give a tuple."""
        levels = 1 if type(node) is tree.Binary else 2
        self.descend(levels)
        lowered: py.Expr = self._expressions[type(node)](self, node)
        self._depth -= levels
        return lowered

    def descend(self, levels: int) -> None:
        """Go deeper into Python's syntax tree, or come back up."""
        self._depth += levels
        if self._depth > MAX_TREE_DEPTH:
            raise too_deep(self.source, self.line, "a chain is too long")

    def enter_loop(self, loop: Loop) -> None:
        """Start on a Python loop. The `with` that `defer` needs counts as one too."""
        self.function.loops.append(loop)
        if len(self.function.loops) + self.function.frame.defers > MAX_NESTED_LOOPS:
            raise too_deep(self.source, self.line, f"more than {MAX_NESTED_LOOPS} loops")

    def width(self, node: tree.Expression) -> int | None:
        return self.facts.width(node) if tree.may_expand(node) else 1

    def value(self, node: tree.Expression) -> py.Expr:
        """An expression as Python, cut to one value."""
        width = self.width(node)
        if width == 1:
            return self.results(node)
        if width:
            return py.subscript(self.results(node), py.constant(0))
        return self.call("first", self.results(node))

    def helper(self, name: str) -> py.Expr:
        return py.name(self.names.helper(name))

    def call(self, helper: str, *arguments: py.Expr | py.Part) -> py.Expr:
        return py.call(self.helper(helper), arguments)

    def builtin(self, name: str, *arguments: py.Expr) -> py.Expr:
        return py.call(py.name(self.names.builtin(name)), arguments)

    def temporary(self, wanted: str) -> str:
        """A name that is free until the end of this statement."""
        self.temporaries[wanted] += 1
        return self.names.shared(self.unexported(wanted), self.temporaries[wanted])

    def unexported(self, wanted: str) -> str:
        """The name for something that the emitter adds here: private, if it will be a global."""
        return f"_{wanted}" if self.function.is_module else wanted

    def variable(self, variable: Variable) -> py.Expr:
        name = py.name(self.names.of(variable))
        return py.attribute(name, "value") if is_cell(variable) else name

    def origin(self, node: tree.Node) -> Origin:
        return Origin(self.source.line_of(node.start))

    def spans_lines(self, node: tree.Node) -> bool:
        return self.source.line_of(node.start) != self.source.line_of(node.end)

    def statement(self, node: tree.Statement) -> list[Statement]:
        """A statement as Python, after the functions hoisted out of it, without its comments."""
        outer = self.hoisted, self.temporaries, self.line
        self.hoisted, self.temporaries = [], Counter()
        self.line = self.source.line_of(node.start)
        lowered = self._statements[type(node)](self, node)
        hoisted = self.hoisted
        self.hoisted, self.temporaries, self.line = outer
        return [*hoisted, *lowered]

    @property
    def here(self) -> Origin:
        return Origin(self.line)
