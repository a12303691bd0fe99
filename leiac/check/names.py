"""Names that nothing declares, that leiac lacks, or that `=` declares."""

from bisect import bisect
from collections.abc import Iterator

from leia_runtime.tooling import UNSUPPORTED

from ..analysis.scopes import Variable
from ..diagnostics import Diagnostic, did_you_mean
from ..predefined import PREDEFINED
from ..syntax import tree
from .subject import Subject

# Comparing every undefined name with every declared one would take quadratic time.
_MOST_HINTS = 100
_NEIGHBOURS_COMPARED = 250
_SUPPORTED = PREDEFINED - UNSUPPORTED
_FOREIGN = {
    **dict.fromkeys(["null", "None", "undefined"], "write `nil`"),
    **{name: f"write `{name.lower()}`" for name in ("True", "False")},
    "str": "write `tostring`",
    **dict.fromkeys(["int", "float"], "write `tonumber`"),
}


def check(subject: Subject) -> Iterator[Diagnostic]:
    yield from _undefined(subject)
    yield from _unsupported(subject)
    for name, variable in subject.scopes.top_level.items():
        if variable.implicit and variable.declaration and name != "_":
            message = f"`=` declares `{name}` here, which it does in no inner scope"
            hint = f"write `{name} := ...` if the variable is new"
            yield subject.warning("implicit-declaration", message, variable.declaration, hint)


def _undefined(subject: Subject) -> Iterator[Diagnostic]:
    scopes = subject.scopes
    if not scopes.undefined:
        return
    declared = [each for name, each in scopes.variables.items() if name is each.declaration]
    declared.sort(key=_start)
    reported = {each.start for each in subject.errors}
    for count, name in enumerate(scopes.undefined):
        if name.start not in reported:
            hint = _hint(subject, name, declared) if count < _MOST_HINTS else None
            yield subject.error("undefined-name", f"undefined variable: {name.name}", name, hint)


def _start(variable: Variable) -> int:
    return variable.declaration.start if variable.declaration else 0


def _hint(subject: Subject, name: tree.Name, declared: list[Variable]) -> str:
    place = bisect(declared, name.start, key=_start)
    nearby = declared[max(0, place - _NEIGHBOURS_COMPARED) : place + _NEIGHBOURS_COMPARED]
    function_of = {each: each.frame.function or subject.block for each in nearby}
    local = [each for each, at in function_of.items() if at.start <= name.start < at.end]
    same = (each for each in local if each.name == name.name)
    if other := next(same, subject.scopes.top_level.get(name.name)):
        line = subject.source.line_of(_start(other))
        cases = (each for each in subject.all(tree.Evaluate) if each.start < name.start < each.end)
        if not other.top_level and any(_start(other) < each.start for each in cases):
            return (
                f"an `evaluate` block runs once, at the top level, without the `{name.name}` of "
                f"line {line}: loop inside the block, or use `--matrix` and `eval.param`"
            )
        if other.top_level or _start(other) > name.start:
            return f"it has no value until its declaration on line {line} has run"
        return f"the `{name.name}` of line {line} ends with its block: declare it outside"
    near = _FOREIGN.get(name.name) or did_you_mean(name.name, {v.name for v in local} | _SUPPORTED)
    return near or f"declare it with `{name.name} := ...`"


def _unsupported(subject: Subject) -> Iterator[Diagnostic]:
    lacking = subject.scopes.predefined & UNSUPPORTED
    for name in subject.all(tree.Name) if lacking else ():
        if name.name in lacking and name not in subject.scopes.variables:
            hint = f"if it is meant as a variable, declare it with `{name.name} := ...`"
            message = f"`{name.name}` is not supported by leiac"
            yield subject.error("unsupported-module", message, name, hint)
