"""Gives every variable, helper and temporary its identifier. The user's names come first."""

from collections.abc import Iterator
from itertools import chain, count

from leia_runtime.tooling import private_name, python_name

from ..analysis import library
from ..analysis.facts import Facts
from ..analysis.scopes import Frame, Scopes, Variable
from ..predefined import EXPORTS
from ..syntax import tree
from .type_text import TYPE_NAMES

_FOREVER = float("inf")
_STANDARD = (
    "Callable",
    "abs",
    "chr",
    "format",
    "globals",
    "max",
    "min",
    "ord",
    "range",
    "staticmethod",
    "type",
    "vars",
)
# Written out, so that every version of Python compiles a file alike.
_BUILTIN_NAMES = (
    "abs all any ascii bin bytes callable chr compile complex dir divmod eval exec filter format "
    "hash help hex id input iter map max min next object oct open ord pow print property range "
    "repr reversed round set slice sorted sum super tuple type vars zip"
)
_BUILTINS = frozenset(_BUILTIN_NAMES.split())


def _candidates(name: str) -> Iterator[str]:
    yield name
    for number in count(2):
        yield f"{name.rstrip('_')}_{number}"


def is_bound_by_value(variable: Variable) -> bool:
    """Whether closures take the variable as a default argument, to keep each pass's apart."""
    return variable.captured and variable.per_pass


def is_cell(variable: Variable) -> bool:
    changes = bool(variable.writes) and not variable.lent
    return is_bound_by_value(variable) and (changes or variable.used_early)


def hidden_by_fields(scopes: Scopes) -> set[str]:
    """The names of types that the file's shapes have as fields, so that an import cannot."""
    tables = [each.body for each in scopes.definitions if library.is_shape(each)]
    if not tables:
        return set()
    from leia_runtime.tooling import field_identifiers

    keys = (library.named_fields(each) for each in tables if type(each) is tree.TableLiteral)
    names = (name for each in keys for name in field_identifiers(each or ()).values())
    return {name for name in names if name.rstrip("_") in TYPE_NAMES}


class Names:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._of: dict[Variable, str] = {}
        frames = [facts.scopes.root, *facts.scopes.frames.values()]
        self._written = {python_name(each.name) for frame in frames for each in frame.variables}
        for frame in frames:
            self._name_variables(frame)
        # A private global's plain name stays unused, so that Python cannot import a helper by it.
        own = (python_name(at.name) for at in facts.globals if not facts.is_standard_import(at))
        self._taken = {*self._of.values(), *own, *facts.interface.aliases, "main", "defer"}
        self._taken |= hidden_by_fields(facts.scopes)
        self._ignored: dict[Frame, str] = {}
        self._spares: dict[str, Iterator[str]] = {}
        self._shared: dict[tuple[str, int], str] = {}
        # What the module imports, and as what: from the runtime, and from Python's own modules.
        self.imports: dict[str, str] = {}
        self.standard_imports: dict[str, dict[str, str]] = {}

    def of(self, variable: Variable) -> str:
        return self._of[variable]

    def _name_variables(self, frame: Frame) -> None:
        """Variables whose lives do not overlap share a name."""
        busy_until = {
            self._of[variable]: _FOREVER for variable in frame.free if variable in self._of
        }
        parameters = set(frame.function.parameters) if frame.function else set()
        shared, interface = self._facts.globals, self._facts.interface
        if frame.function is None:
            self._of |= interface.bearers
            busy_until |= dict.fromkeys(["main", *interface.bearers.values()], _FOREVER)
        # For each wanted name, those given out that may come free again, and those not yet tried.
        offers: dict[str, tuple[list[str], Iterator[str]]] = {}

        def birth(variable: Variable) -> tuple[bool, int]:
            return not (variable.top_level and variable in shared), variable.first

        for variable in sorted(frame.variables, key=birth):
            if self._facts.is_standard_import(variable) or variable in interface.bearers:
                continue
            is_parameter = variable.declaration in parameters
            own = wanted = (private_name if variable in shared else python_name)(variable.name)
            is_definition = type(variable.fixed_value) is tree.Function
            exempt = is_parameter or variable in shared or is_definition
            if not variable.reads and not exempt and wanted[0] != "_":
                wanted = f"_{variable.name.rstrip('_')}"
            elif wanted in _BUILTINS and self._is_unseen(variable, is_parameter):
                wanted = f"{wanted}_"
            if wanted not in offers:
                offers[wanted] = [], _candidates(wanted)
            reusable, unused = offers[wanted]
            name = next(
                name
                for name in chain(reusable, unused)
                if busy_until.get(name, -1) < variable.first
                and (name == own or name not in self._written)
                and not (variable in shared and name in interface.names)
            )
            reusable.append(name)
            self._of[variable] = name
            outlives = variable in shared and variable.top_level
            if outlives or (variable.captured and not variable.per_pass):
                busy_until[name] = _FOREVER
            else:
                until = variable.first + len(parameters) - 1 if is_parameter else variable.last
                busy_until[name] = max(until, variable.last)
            reusable[:] = [each for each in dict.fromkeys(reusable) if busy_until[each] < _FOREVER]

    def _is_unseen(self, variable: Variable, is_parameter: bool) -> bool:
        """Whether no stack trace, tool's schema or Python caller can see a variable's name."""
        function = variable.frame.function
        if is_parameter and function:
            return not self._facts.inference.functions[function].escaped
        return type(variable.initial) is not tree.Function

    def _imported(self, imports: dict[str, str], name: str) -> str:
        interface = self._facts.interface
        if name not in imports and interface.is_open:  # Any public name may be a returned field.
            imports[name] = self.fresh(f"_{name}")
        elif name not in imports:
            is_free = name not in self._taken and name not in interface.names
            imports[name] = name if is_free else self.fresh(f"{name}_")
        return imports[name]

    def helper(self, name: str) -> str:
        """The identifier under which the module imports one of the runtime's names."""
        return self._imported(self.imports, name)

    def standard(self, module: str, name: str) -> str:
        """Likewise for a name of Python's standard library."""
        return self._imported(self.standard_imports.setdefault(module, {}), name)

    def builtin(self, name: str) -> str:
        return self.standard("builtins", name) if name in self._taken else name

    def fresh(self, wanted: str, value: tree.Expression | None = None) -> str:
        """An unused identifier. It is a public name only if `value` is what that name exports."""
        spares = self._spares.setdefault(wanted, _candidates(python_name(wanted)))
        exported = self._facts.interface.names
        name = next(
            name
            for name in spares
            if not any(name in each for each in (self._taken, EXPORTS, _STANDARD))
            and (name not in exported or (value is not None and exported[name] is value))
        )
        self._taken.add(name)
        return name

    def shared(self, wanted: str, number: int = 0) -> str:
        """A temporary's identifier, which is the same wherever it is wanted."""
        if (wanted, number) not in self._shared:
            self._shared[wanted, number] = self.fresh(wanted)
        return self._shared[wanted, number]

    def ignored(self, frame: Frame) -> str:
        """A name for what is never read."""
        if frame not in self._ignored:
            parameters = frame.function.parameters if frame.function else []
            in_use = any(
                self._of.get(each) == "_"
                and (each.reads or each.frame is not frame or each.declaration in parameters)
                for each in (*frame.variables, *frame.free)
            )
            self._ignored[frame] = self.shared("_rest") if in_use else "_"
        return self._ignored[frame]
