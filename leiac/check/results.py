"""Errors that a call returns and nothing reads."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import chain

from ..analysis.graph import reachable
from ..analysis.jumps import inner_blocks
from ..analysis.scopes import Variable
from ..diagnostics import Diagnostic
from ..syntax import tree
from .definitions import agents_in
from .subject import Subject

_ERROR_NAME = re.compile(r"(?:[^_]\w*_)?err(?:or)?\d*|[a-z]\w*Err(?:or)?\d*")
_ASKS_A_MODEL = (
    *("llm.turn", "llm.run_agent", "llm.react", "llm.resume", "llm.sections"),
    *("loop.react", "loop.simple", "loop.plan_execute", "loop.reflect"),
)


def check(subject: Subject) -> Iterator[Diagnostic]:
    yield from _untaken(subject)
    yield from _unread(subject)


def _untaken(subject: Subject) -> Iterator[Diagnostic]:
    """A model call can always fail, and its result is then nil with no word of why."""
    agents = {agent.node for agent in agents_in(subject) if not agent.flow}
    asking: set[tree.Node] = {call for _, call in subject.calls(*_ASKS_A_MODEL)}
    asking |= {block for block, _ in subject.blocks("turn") if not block.fail_fast}
    asking |= {call for call in subject.all(tree.Call) if subject.value(call.callee) in agents}
    for statement in subject.all(tree.Declare) + subject.all(tree.Assign):
        match tree.children(statement):
            case [tree.Name(name) as target, call] if call in asking and name != "_":
                message = f"if this model call fails, `{name}` is nil and the error is lost"
                hint = f"take both results, as in `{name}, err`; `_` ignores the error"
                yield subject.warning("unread-error", message, target, hint)


def _unread(subject: Subject) -> Iterator[Diagnostic]:
    @cache
    def reads_of(variable: Variable) -> list[int]:
        return sorted(name.start for name in variable.reads)

    # Where control can go back, or into a closure, a read anywhere may see the value.
    has_labels, repeated = bool(subject.all(tree.Label)), _blocks_in_loops(subject)
    for block in subject.all(tree.Block):
        in_order = not has_labels and block not in repeated
        overwritten: dict[Variable, int] = {}
        for statement in reversed(block.statements):
            for name, is_error in _stored(subject, statement):
                if (variable := subject.scopes.variables.get(name)) is None:
                    continue
                until = overwritten.get(variable, subject.block.end)
                overwritten[variable] = statement.end
                if not is_error:
                    continue
                reads = reads_of(variable)
                if in_order and not variable.captured:
                    following = bisect(reads, statement.end)
                    reads = [at for at in reads[following : following + 1] if at < until]
                if not reads:
                    message = f"this `{name.name}` is never read, so a failure goes unnoticed"
                    hint = f"test it with `if {name.name} != nil`, or name it `_` to ignore it"
                    yield subject.warning("unread-error", message, name, hint)


def _stored(subject: Subject, statement: tree.Statement) -> Iterator[tuple[tree.Name, bool]]:
    """The names that a statement stores to, and whether each takes a call's error."""
    match statement:
        case tree.Declare(targets, values) | tree.Assign(targets, values):
            last = values[-1]
        case _:
            return
    # The first result of a protected call tells of its failure too.
    is_protected = type(last) is tree.Call and subject.builtin(last.callee) in ("pcall", "xpcall")
    may_fail = tree.may_expand(last) and not is_protected
    for place, name in enumerate(targets):
        if isinstance(name, tree.Name):
            is_later_result = may_fail and place >= len(values)
            yield name, is_later_result and bool(_ERROR_NAME.fullmatch(name.name))


def _blocks_in_loops(subject: Subject) -> set[tree.Block]:
    bodies = [loop.body for loop in subject.all(tree.For) + subject.all(tree.ForRange)]
    return reachable(bodies, lambda block: chain(*map(inner_blocks, block.statements)))
