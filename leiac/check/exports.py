"""Agents and tools that Python cannot import, and that the script does not run either."""

from collections import defaultdict
from collections.abc import Iterator

from ..analysis.graph import reachable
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
    used = _used(subject, set(kinds))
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


def _used(subject: Subject, definitions: set[tree.Expression]) -> set[Variable | None]:
    """The variables that running the file can reach, through its functions, tools and agents."""
    dormant: defaultdict[Variable | None, list[tree.Node]] = defaultdict(list)
    running: list[tree.Node] = []
    for statement in subject.statements:
        match _bindings(statement):
            case [(name, value)] if value in definitions or type(value) is tree.Function:
                dormant[subject.scopes.variables[name]].append(value)
            case _:
                running.append(statement)

    def named_in(code: list[tree.Node]) -> list[Variable | None]:
        return [subject.scopes.variable_of(node) for each in code for node in tree.walk(each)]

    return reachable(named_in(running), lambda variable: named_in(dormant[variable]))
