"""Finds the variables that never change while a closure over them can still be called."""

from ...syntax import tree
from ..library import builtin_name
from ..quiet import CALLBACKS
from ..scopes import Scopes, Variable


def mark_lent(block: tree.Block, scopes: Scopes) -> None:
    """Set `lent` on each variable of a loop whose closures can do with a copy of its value."""
    captors: dict[Variable, list[tree.Function]] = {}
    for function, frame in scopes.frames.items():
        for variable in frame.free:
            if variable.per_pass and variable.writes:
                captors.setdefault(variable, []).append(function)
    if not captors:
        return
    ends = _last_calls(block, scopes)
    for variable, functions in captors.items():
        variable.lent = not (variable.written_by_closure or variable.used_early) and all(
            each in ends and not variable.writes_between(each.start, ends[each])
            for each in functions
        )


def _last_calls(block: tree.Block, scopes: Scopes) -> dict[tree.Expression, int]:
    """For a function literal, the offset after which it cannot be called, if there is one."""
    nodes = list(tree.walk(block))
    later = {each.call for each in nodes if isinstance(each, (tree.Go, tree.Defer))}
    calls = [each for each in nodes if type(each) is tree.Call and each not in later]
    callees = {call.callee for call in calls}

    def is_only_called(name: tree.Name) -> bool:
        variable = scopes.variables.get(name)
        if variable is None or variable.captured or variable.writes or variable.top_level:
            return False
        return callees.issuperset(variable.reads)

    ends: dict[tree.Expression, int] = {call.callee: call.end for call in calls}
    for call in calls:
        if any(map(tree.is_spread, call.arguments)):
            continue
        callee = scopes.variable_of(call.callee)
        if callee is not None and isinstance(function := callee.fixed_value, tree.Function):
            pairs = zip(call.arguments, function.parameters, strict=False)
            ends |= {given: call.end for given, parameter in pairs if is_only_called(parameter)}
        elif places := CALLBACKS.get(builtin_name(call.callee, scopes) or ""):
            ends |= {given: call.end for at, given in enumerate(call.arguments) if at in places}
    for scope in (each for each in nodes if isinstance(each, tree.Block)):
        for statement in scope.statements:
            match statement:
                case tree.Declare([name], [value]) | tree.DeclareFunction(name, value):
                    if is_only_called(name):
                        ends[value] = scope.end
    return ends
