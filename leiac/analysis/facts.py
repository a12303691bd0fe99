"""All that the emitter may rely on about one file."""

from leia_runtime.tooling import MODULES

from ..source import SourceFile
from ..syntax import tree
from .bounds import Bounds
from .building import forget_self_appends
from .comparators import Comparators
from .declarations import checked_scopes
from .generators import Generators
from .importing.deferred import only_for_main
from .importing.effects import Effects
from .importing.exported import Interface
from .importing.leading import leading_count
from .inference import Inference
from .kinds import NIL, OWN_FUNCTION
from .known.parameters import shown_parameters
from .library import builtin_name, field_name, standard_module
from .loops import Loops
from .narrowing.assumptions import Checks
from .narrowing.closures import mark_lent
from .narrowing.guards import Guards
from .narrowing.ranges import Ranges
from .objects.classes import Classes
from .objects.layouts import Layouts
from .objects.records import linked_records
from .purity import Purity
from .scopes import Variable
from .tables import Tables

_MAX_ROUNDS = 5


class Facts:
    def __init__(self, block: tree.Block, source: SourceFile, foreign: frozenset[str]) -> None:
        self.scopes = checked_scopes(block, source)
        statements = [each for each in block.statements if not isinstance(each, tree.Evaluate)]
        block = tree.Block(statements)
        self.effects = Effects(self.scopes, foreign)
        count = leading_count(statements, self.effects)
        if count < len(statements):
            count += Classes([statements], self.scopes, set()).rest_of_definition(statements, count)
        self.leading, self.main = statements[:count], statements[count:]
        forget_self_appends(block, self.scopes)
        self.globals = self._globals()
        self.requires = self._requires()
        self.generators = Generators(block, self.scopes)
        self._infer_classes(block)
        self.records = linked_records(self.inference, self.tables)
        self.kinds = self.inference.kinds
        self.comparators = Comparators(self.inference)
        self.kinds |= shown_parameters(self.scopes)
        self.interface = Interface(self.inference, self.leading, self.main, self.globals)
        if local := only_for_main(self.leading, self.main, self.scopes, self.interface):
            moved = set(local)
            self.leading = [each for each in self.leading if each not in moved]
            self.main = [*local, *self.main]
            self.globals = self._globals()

    def _globals(self) -> set[Variable]:
        """The variables that have to be the module's."""
        names = (node for each in self.leading for node in tree.walk(each))
        used = {self.scopes.variables.get(name) for name in names if type(name) is tree.Name}
        return {
            each for each in self.scopes.root.variables if each in used or each.starts_predefined
        }

    def _requires(self) -> tuple[str, ...]:
        paths = [variable.imported for variable in self.scopes.variables.values()] + [
            field_name(argument)
            for call in self.scopes.global_calls
            for function in [call.callee, *call.arguments[:1]]  # Also `pcall(require, name)`.
            if builtin_name(function, self.scopes) == "require"
            for argument in call.arguments
        ]
        return tuple(path for path in dict.fromkeys(paths) if path and path not in MODULES)

    def _infer_classes(self, block: tree.Block) -> None:
        """Assume that each class idiom holds, and infer again without each that may not."""
        mark_lent(block, self.scopes)
        guards = Guards(block, self.scopes)
        rejected: set[Variable] = set()
        for finished in range(1, _MAX_ROUNDS + 2):
            self._infer(block, guards, Classes([self.leading, self.main], self.scopes, rejected))
            self.layouts = Layouts(self.inference, self.tables)
            if not self.layouts.rejected:
                return
            everything = self.scopes.top_level.values()
            rejected.update(self.layouts.rejected if finished < _MAX_ROUNDS else everything)

    def _infer(self, block: tree.Block, guards: Guards, classes: Classes) -> None:
        """Infer with every plausible assumption, and again without those that fail their check.

        The last round assumes nothing, so it cannot fail.
        """
        refuted: set[tree.Node] = set()
        for finished in range(_MAX_ROUNDS + 1):
            excluded = refuted if finished < _MAX_ROUNDS else None
            self.inference = Inference(block, self.scopes, guards, not self.main, excluded, classes)
            self.purity = Purity(self.inference)
            self.ranges = Ranges(self.inference)
            self.bounds = Bounds(self.inference)
            self.tables = Tables(self.inference, self.purity, self.bounds)
            self.loops = Loops(self.inference, self.purity, self.tables)
            self.checks = Checks(self.inference, self.ranges, self.loops)
            failed = {*self.loops.unproven(), *self.checks.failed()}
            if not failed:
                return
            refuted |= failed

    def is_standard_import(self, variable: Variable) -> bool:
        """Whether a variable is just another name for a standard module."""
        name = variable.declaration
        return name is not None and standard_module(name, self.scopes) is not None

    def width(self, node: tree.Expression) -> int | None:
        """How many results the Python form of a call returns, if that is always the same."""
        callee = self.inference.callee(node)
        if callee.only(OWN_FUNCTION | NIL):
            widths = {site.width for site in callee.functions}
            return widths.pop() if len(widths) == 1 else None
        shape = self.inference.shapes[node]
        return None if shape is None or callee.functions else shape.size
