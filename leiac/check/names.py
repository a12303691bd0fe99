"""Names that nothing declares, that leiac lacks, or that `=` declares."""

import re
from bisect import bisect
from collections.abc import Iterator

from leia_runtime.tooling import UNSUPPORTED

from ..analysis.scopes import Variable
from ..diagnostics import Diagnostic, Fix, nearest
from ..predefined import PREDEFINED
from ..syntax import tree
from . import go_names
from .members import in_leia
from .subject import Subject

# Comparing every undefined name with every declared one would take quadratic time.
_MOST_HINTS = 100
_NEIGHBOURS_COMPARED = 250
_SUPPORTED = PREDEFINED - UNSUPPORTED
_FOREIGN = {
    **dict.fromkeys(["null", "None", "undefined"], "nil"),
    **{name: name.lower() for name in ("True", "False")},
    "str": "tostring",
    **dict.fromkeys(["int", "float"], "tonumber"),
}
_EQUALS = re.compile(r" *(?==)")


def check(subject: Subject) -> Iterator[Diagnostic]:
    yield from _undefined(subject)
    yield from _unsupported(subject)
    starts = {each.start for each in subject.block.statements}
    for name, variable in subject.scopes.top_level.items():
        if variable.implicit and variable.declaration and name != "_":
            message = f"`=` declares `{name}` here, which it does in no inner scope"
            hint = f"write `{name} := ...` if the variable is new"
            fault = subject.warning("implicit-declaration", message, variable.declaration, hint)
            gap = _EQUALS.match(subject.source.text, fault.end)
            yield (
                fault._replace(fix=Fix(gap.end(), gap.end() + 1, ":="))
                if gap and fault.start in starts
                else fault
            )


def _undefined(subject: Subject) -> Iterator[Diagnostic]:
    scopes = subject.scopes
    if not scopes.undefined:
        return
    declared = [each for name, each in scopes.variables.items() if name is each.declaration]
    declared.sort(key=_start)
    reported = {each.start for each in subject.errors}
    for count, name in enumerate(scopes.undefined):
        if name.start not in reported:
            fault = subject.error("undefined-name", f"undefined variable: {name.name}", name, None)
            yield _advised(fault, subject, name, declared) if count < _MOST_HINTS else fault


def _start(variable: Variable) -> int:
    return variable.declaration.start if variable.declaration else 0


def _advised(
    fault: Diagnostic, subject: Subject, name: tree.Name, declared: list[Variable]
) -> Diagnostic:
    place = bisect(declared, name.start, key=_start)
    nearby = declared[max(0, place - _NEIGHBOURS_COMPARED) : place + _NEIGHBOURS_COMPARED]
    function_of = {each: each.frame.function or subject.block for each in nearby}
    local = [each for each, at in function_of.items() if at.start <= name.start < at.end]
    same = (each for each in local if each.name == name.name)
    if other := next(same, subject.scopes.top_level.get(name.name)):
        return fault._replace(hint=_out_of_reach(subject, name, other))
    if own := _FOREIGN.get(name.name) or go_names.renamed(name.name):
        return fault._replace(hint=f"write `{own}`").replacing(name.name, own)
    if advice := go_names.advice(name.name):
        fault = fault._replace(hint=advice)
        index = next((each for each in subject.all(tree.Index) if each.container is name), None)
        return in_leia(subject, fault, name.name, index) if index else fault
    meant = nearest(name.name, {each.name for each in local} | _SUPPORTED)
    return fault._replace(hint=f"declare it with `{name.name} := ...`").suggesting(name.name, meant)


def _out_of_reach(subject: Subject, name: tree.Name, other: Variable) -> str:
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


def _unsupported(subject: Subject) -> Iterator[Diagnostic]:
    lacking = subject.scopes.predefined & UNSUPPORTED
    for name in subject.all(tree.Name) if lacking else ():
        if name.name in lacking and name not in subject.scopes.variables:
            hint = f"if it is meant as a variable, declare it with `{name.name} := ...`"
            message = f"`{name.name}` is not supported by leiac"
            yield subject.error("unsupported-module", message, name, hint)
