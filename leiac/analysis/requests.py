"""The table literals that become requests, and their fields that must not be nil."""

from collections.abc import Iterable, Iterator

from ..syntax import tree
from ..syntax.typed_agents import each_call_fields
from .graph import reachable
from .jumps import returned_by
from .library import builtin_name, field_name
from .scopes import Scopes

INSTRUCTIONS = ("instructions", "system")
# The functions whose first argument has the fields of a request.
_TAKE_A_REQUEST = frozenset(
    [
        *("llm.turn", "llm.run_agent", "llm.react", "llm.agent_defaults", "llm.sections"),
        *("llm.generate_sections", "loop.simple", "loop.react", "loop.plan_execute"),
        "loop.reflect",
    ]
)


def request_fields(nodes: Iterable[tree.Node], scopes: Scopes) -> list[tree.Field]:
    """The fields that the blocks and calls among these nodes give to a request."""
    given = [each for node in nodes for each in _given_by(node, scopes)]
    tables = reachable(given, lambda node: _sources(node, scopes))
    fields = [each for table in tables if type(table) is tree.TableLiteral for each in table.fields]
    fields = [each for field in fields for each in each_call_fields(field) or [field]]
    return sorted(fields, key=lambda each: each.start)


def mark_instructions(nodes: list[tree.Node], scopes: Scopes) -> None:
    """A table drops a nil field, so only the engine that evaluates one can tell it was written."""
    # A table in a variable may get its instructions later, as in `request.system = text`.
    filled_in = {
        variable.initial
        for node in nodes
        if type(node) is tree.Assign
        for target in node.targets
        if type(target) is tree.Index and field_name(target.key) in (*INSTRUCTIONS, None)
        if (variable := scopes.variable_of(target.container))
    }
    exempt = {each for at in filled_in if type(at) is tree.TableLiteral for each in at.fields}
    for field in request_fields(nodes, scopes):
        field.refuses_nil = field_name(field.key) in INSTRUCTIONS and field not in exempt


def _given_by(node: tree.Node, scopes: Scopes) -> Iterator[tree.Expression]:
    match node:
        case tree.TaggedBlock("agent" | "turn" as tag, _, tree.TableLiteral(fields) as body):
            yield body
            for field in fields if tag == "agent" else ():
                if field_name(field.key) in ("config", "fn"):
                    yield from _results_of(field.value, scopes)
        case tree.Call(callee, [first, *others]):
            name = builtin_name(callee, scopes)
            if name in _TAKE_A_REQUEST:
                yield first
            elif name == "llm.agent" and others:
                yield from _results_of(others[0], scopes)


def _results_of(function: tree.Expression, scopes: Scopes) -> list[tree.Expression]:
    variable = scopes.variable_of(function)
    return returned_by(variable.fixed_value if variable else function)


def _sources(node: tree.Expression, scopes: Scopes) -> list[tree.Expression]:
    """The expressions whose value this one may pass on."""
    match node:
        case tree.Parenthesized(inner):
            return [inner]
        case tree.Binary("||", left, right):
            return [left, right]
        case tree.Binary("&&", _, right):
            return [right]
        case tree.Call(callee):
            return _results_of(callee, scopes)
    variable = scopes.variable_of(node)
    return [variable.fixed_value] if variable and variable.fixed_value else []
