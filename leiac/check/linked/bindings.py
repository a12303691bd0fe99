"""What gives a name its value, where the name is declared or assigned."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ...analysis.jumps import returned_by
from ...analysis.library import field_name
from ...syntax import tree
from ...syntax.typed_agents import EACH_CALL
from ..definitions import agents_in, tools_in
from ..subject import Subject


class Role(Enum):
    RESULT = auto()  # One of the source's results.
    ITEM = auto()  # Each item of the source, in a loop.
    ARGUMENT = auto()  # One of those that the source declares, as `params`.
    ANSWER = auto()  # What `validate` is given, which the source describes, as `output`.


class Binding(NamedTuple):
    role: Role
    source: tree.Expression
    place: int = 0


_Bindings = Iterator[tuple[tree.Node | None, Binding]]


def bindings_in(subject: Subject) -> dict[tree.Node | None, Binding]:
    return dict([*_variables(subject), *_parameters(subject)])


def _variables(subject: Subject) -> _Bindings:
    for declaration in subject.all(tree.Declare):
        yield from zip(declaration.names, _results(declaration.values), strict=False)
    for assignment in subject.all(tree.Assign):
        yield from zip(assignment.targets, _results(assignment.values), strict=False)
    for loop in subject.all(tree.ForRange):
        source = loop.source
        match source:
            case tree.Call(callee, [walked]) if subject.builtin(callee) in ("ipairs", "pairs"):
                source = walked
        if loop.value:
            yield loop.value, Binding(Role.ITEM, source)


def _results(values: list[tree.Expression]) -> list[Binding]:
    """The last value may give a second result, such as an error."""
    firsts = [Binding(Role.RESULT, each) for each in values]
    return firsts + [Binding(Role.RESULT, each, 1) for each in values[-1:]]


def _parameters(subject: Subject) -> _Bindings:
    for tool in tools_in(subject):
        if params := subject.field(tool.options, "params"):
            yield from _arguments(subject, tool.function, params)
    for agent in agents_in(subject):
        if params := subject.field(agent.options, "params"):
            listed = agent.options.fields if type(agent.options) is tree.TableLiteral else []
            each_call = [each.value for each in listed if field_name(each.key) == EACH_CALL]
            for function in filter(None, (agent.config, agent.flow, *each_call)):
                yield from _arguments(subject, function, params)
    for table in subject.all(tree.TableLiteral):
        if output := subject.field(table, "output"):
            for name in _parameters_of(subject, subject.field(table, "validate"))[:1]:
                yield name, Binding(Role.ANSWER, output)


def _arguments(
    subject: Subject, function: tree.Expression | None, params: tree.Expression
) -> _Bindings:
    for place, name in enumerate(_parameters_of(subject, function)):
        yield name, Binding(Role.ARGUMENT, params, place)
    # The compiler wraps a function that uses the parameters under names of its own.
    for result in returned_by(function):
        if type(result) is tree.Call and function and result.start == function.start:
            yield from _arguments(subject, result.callee, params)


def _parameters_of(subject: Subject, node: tree.Expression | None) -> list[tree.Name]:
    """Those of a function that nothing else calls."""
    variable, function = subject.scopes.variable_of(node), subject.value(node)
    is_shared = variable and len(variable.reads) > 1
    return function.parameters if type(function) is tree.Function and not is_shared else []
