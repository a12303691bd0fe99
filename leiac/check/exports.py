"""Agents that Python cannot import, and that the script does not run either."""

from collections.abc import Iterator

from ..analysis.jumps import inner_blocks
from ..analysis.leading import leading_count, quiet_count
from ..analysis.scopes import Variable
from ..diagnostics import Diagnostic
from ..syntax import tree
from .definitions import agents_in, tools_in
from .subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    agents = {agent.node for agent in agents_in(subject)}
    if not agents or subject.errors:
        return
    statements = [each for each in subject.block.statements if type(each) is not tree.Evaluate]
    count = leading_count(tree.Block(statements), subject.scopes)
    late = [
        (place, name)
        for place in range(count, len(statements))
        for name, value in _bindings(statements[place])
        if value in agents
    ]
    if not late:
        return
    used = _used(subject, statements, agents | {tool.node for tool in tools_in(subject)})
    acting = quiet_count(statements, subject.scopes)
    branching = next((each for each in statements[count:] if inner_blocks(each)), statements[count])
    for place, name in late:
        if subject.scopes.variables[name] in used:
            continue
        hint = f"move the agent above that line, or end the file with `return {{{name.name}: ...}}`"
        if acting == place:
            reason = "its own fields call something that may act"
            hint = "make that call in a `config` function, which runs when the agent is called"
        elif acting < place:
            reason = f"{_quoted(subject, statements[acting])} may act, and an import stops there"
        else:
            reason = f"an import stops at {_quoted(subject, branching)}"
        message = f"Python cannot import the agent `{name.name}`: {reason}"
        yield subject.warning("unexported-agent", message, name, hint)


def _quoted(subject: Subject, statement: tree.Statement) -> str:
    text = subject.source.text[statement.start : min(statement.end, statement.start + 200)]
    shown = text.partition("\n")[0].partition("(")[0][:40]
    return f"`{shown}{'' if shown == text else '...'}` on line {subject.line(statement)}"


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
