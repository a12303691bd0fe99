"""Calls that give a required file's function or agent too many arguments, or too few."""

from collections.abc import Iterator
from typing import NamedTuple

from ...analysis.graph import reachable
from ...analysis.jumps import nested_statements
from ...diagnostics import Diagnostic
from ...syntax import tree
from ..definitions import Agent, agent_of
from .meanings import Written
from .origins import File
from .schemas import Schemas

_RAISE_ON_NIL = ("+", "-", "*", "/", "%", "**", "<", "<=", ">", ">=")


class _Signature(NamedTuple):
    names: list[str]
    # The parameters whose absence is certain to fail, or to be written as `nil`.
    needed: set[str]
    takes_more: bool


def check(file: File) -> Iterator[Diagnostic]:
    subject, schemas = file.subject, Schemas()
    signatures: dict[Written, _Signature | None] = {}
    for call in subject.all(tree.Call):
        called = file.origin(call.callee)
        if called is None or called.file is file or any(map(tree.is_spread, call.arguments)):
            continue
        if called not in signatures:
            signatures[called] = _signature(called, schemas)
        if (signature := signatures[called]) is None:
            continue
        names, needed, takes_more = signature
        given, name, home = call.arguments, subject.spelling(call.callee), called.file.subject
        place = f"{home.source.path}:{home.line(called.node)}"
        hint = f"it is `{name}({', '.join(names)})`: see {place}"
        if given[len(names) :] and not takes_more:
            message = f"`{name}` has no parameter for this argument, so it is dropped"
            yield subject.warning("argument-count", message, given[len(names)], hint)
        elif not any(map(tree.may_expand, given[-1:])):
            for missing in [each for each in names[len(given) :] if each in needed][:1]:
                message = f"`{name}` needs an argument for `{missing}`"
                yield subject.warning("argument-count", message, call, hint)


def _signature(called: Written, schemas: Schemas) -> _Signature | None:
    if agent := agent_of(called.file.subject, called.node):
        return _of_agent(called.file, agent, schemas)
    return _of_function(called)


def _of_agent(file: File, agent: Agent, schemas: Schemas) -> _Signature | None:
    subject = file.subject
    params = subject.field(agent.options, "params")
    if schema := schemas.of_parameters(file.origin(params)):
        properties = schema["properties"]
        # One whose type cannot be seen may be optional.
        needed = {name for name in schema.get("required", ()) if properties.get(name)}
        return _Signature([*properties], needed, False)
    if params and not subject.items(params):
        return None
    taken = [_of_function(file.origin(each)) for each in (agent.config, agent.flow) if each]
    if not (agent.config or subject.is_whole(agent.options)):
        return None
    if not agent.config:
        has_own = not subject.fields(agent.options).keys().isdisjoint(["user", "messages"])
        names = [subject.text(each) or "_" for each in subject.items(params)] or ["message"]
        taken.append(_Signature([] if has_own else names[:1], set(), False))
    if len(known := [*filter(None, taken)]) < len(taken):
        return None
    longest = max(known, key=lambda each: len(each.names))
    return longest._replace(takes_more=any(each.takes_more for each in known))


def _of_function(found: Written | None) -> _Signature | None:
    if found is None or type(function := found.node) is not tree.Function:
        return None
    subject = found.file.subject
    used = {subject.scopes.variable_of(each) for each in _surely_used(function)}
    needed = {
        name.name
        for name in function.parameters
        if (variable := subject.scopes.variable_of(name)) in used and variable
        if not variable.writes
    }
    return _Signature([name.name for name in function.parameters], needed, function.variadic)


def _surely_used(function: tree.Function) -> Iterator[tree.Expression]:
    """The operands that cannot be nil, of what every call of the function evaluates."""
    first: list[tree.Node] = []
    for statement in function.body.statements:
        first.append(statement)
        if {tree.Return, tree.Goto} & {*map(type, nested_statements([statement]))}:
            break
    for node in reachable(first, _always_evaluated):
        match node:
            case tree.Index(operand) | tree.Call(operand) | tree.MethodCall(operand):
                yield operand
            case tree.Unary("#" | "-", operand) | tree.ForRange(_, _, operand):
                yield operand
            case tree.Concat(operands) | tree.Interpolation(_, operands):
                yield from operands
            case tree.Binary(operator, left, right) if operator in _RAISE_ON_NIL:
                yield from (left, right)


def _always_evaluated(node: tree.Node) -> list[tree.Node]:
    match node:
        case tree.Binary("&&" | "||", first) | tree.If([tree.Branch(first), *_]):
            return [first]
        case tree.Block() | tree.For() | tree.Select():
            return []
    return tree.children(node)
