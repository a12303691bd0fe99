"""Agents and tools that Python cannot import, and that the script does not run either."""

from collections.abc import Iterator

from ..analysis.importing.leading import quiet_count
from ..analysis.jumps import inner_blocks
from ..analysis.scopes import Variable
from ..diagnostics import Diagnostic
from ..syntax import tree
from .definitions import agents_in, tools_in
from .subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    kinds = {tool.node: "tool" for tool in tools_in(subject)}
    kinds |= {agent.node: "agent" for agent in agents_in(subject)}
    if not kinds or subject.errors:
        return
    statements, count = subject.statements, subject.leading
    late = [
        (place, name, kinds[value])
        for place in range(count, len(statements))
        for name, value in _bindings(statements[place])
        if value in kinds
    ]
    if not late:
        return
    used = _used(subject, statements, set(kinds))
    acting = quiet_count(statements, subject.effects)
    branching = next((each for each in statements[count:] if inner_blocks(each)), statements[count])
    for place, name, kind in late:
        if subject.scopes.variables[name] in used:
            continue
        hint = (
            f"move the {kind} above that line, or end the file with `return {{{name.name}: ...}}`"
        )
        if acting == place:
            reason = "its own fields call something that may act"
            if kind == "agent":
                hint = "make that call in a `config` function, which runs when the agent is called"
        elif acting < place:
            reason = f"{subject.quoted(statements[acting])} may act, and an import stops there"
        else:
            reason = f"an import stops at {subject.quoted(branching)}"
        message = f"Python cannot import the {kind} `{name.name}`: {reason}"
        yield subject.warning("unexported-agent", message, name, hint)


def _bindings(statement: tree.Statement) -> list[tuple[tree.Name, tree.Expression]]:
    match statement:
        case tree.DeclareFunction(name, function):
            return [(name, function)]
        case tree.Declare(targets, values) | tree.Assign(targets, values):
            pairs = zip(targets, values, strict=False)
            return [(name, value) for name, value in pairs if isinstance(name, tree.Name)]
    return []


def _used(
    subject: Subject, statements: list[tree.Statement], definitions: set[tree.Expression]
) -> set[Variable]:
    """The variables that running the file can reach, through its functions, tools and agents."""
    variables = subject.scopes.variables
    dormant: dict[Variable, list[tree.Node]] = {}
    pending: list[tree.Node] = []
    for statement in statements:
        match _bindings(statement):
            case [(name, value)] if value in definitions or type(value) is tree.Function:
                dormant.setdefault(variables[name], []).append(value)
            case _:
                pending.append(statement)
    used: set[Variable] = set()
    while pending:
        for node in tree.walk(pending.pop()):
            if type(node) is tree.Name and node in variables:
                used.add(variables[node])
                pending += dormant.pop(variables[node], [])
    return used
