"""Values that would reach a model as an address or as `nil`."""

from collections.abc import Iterator
from functools import partial

from ...analysis.graph import reachable
from ...analysis.jumps import returned_by
from ...analysis.library import defined_by, field_name
from ...analysis.requests import INSTRUCTIONS
from ...diagnostics import Diagnostic, Fix
from ...syntax import tree
from ...syntax.typed_agents import typed_keys
from ..definitions import agent_of, agents_in
from ..subject import Subject
from .guards import Guards
from .types import Types

_SAID = (*INSTRUCTIONS, "user", "messages")
_MESSAGES = [f"{module}.{role}" for module in ("llm", "msg") for role in ("system", "user")]


def check(types: Types, guards: Guards) -> Iterator[Diagnostic]:
    subject = types.subject
    refused = {each.start for each in subject.errors}
    typed_agents = [
        agent.node
        for agent in agents_in(subject)
        if typed_keys(subject.field(agent.options, "params"))
    ]

    def may_be_nil(node: tree.Expression) -> bool:
        typed = types.of(node)
        return bool(typed and typed.may_be_nil and not guards.covers(node))

    for text in reachable(_said(types), partial(_parts, subject)):
        for hole in _holes(subject, text):
            if hole.start in refused:
                continue
            if fault := _address(types, hole):
                is_refused = any(each.start <= hole.start < each.end for each in typed_agents)
                yield fault._replace(severity="error") if is_refused else fault
            elif may_be_nil(hole):
                yield _nil(subject, hole, "the model would read `nil`", "{} || ''")
        for part in filter(may_be_nil, text.parts if type(text) is tree.Concat else ()):
            yield _nil(subject, part, "`..` would raise", '({} || "")')
    for field in subject.requested:
        if (name := field_name(field.key)) in INSTRUCTIONS and may_be_nil(field.value):
            fault = _nil(subject, field.value, f"`{name}` would raise", '{} || "..."')
            yield fault._replace(fix=None)


def _said(types: Types) -> Iterator[tree.Expression]:
    """The expressions that are given as messages."""
    subject = types.subject
    yield from (each.value for each in subject.requested if field_name(each.key) in _SAID)
    yield from (each for _, call in subject.calls(*_MESSAGES) for each in call.arguments[:1])
    for call in subject.all(tree.Call):
        called = types.file.origin(call.callee)
        agent = called and agent_of(called.file.subject, called.node)
        if agent and not (agent.config or agent.flow):
            yield from call.arguments


def _parts(subject: Subject, node: tree.Expression) -> list[tree.Expression]:
    """What goes into the text of a message."""
    match node:
        case tree.Name() | tree.Parenthesized():
            return [subject.value(node) or node]
        case tree.Concat(parts):
            return parts
        case tree.Binary("||", left, right):
            return [left, right]
        case tree.Binary("&&", _, inner) | tree.TaggedBlock("prompt", _, inner):
            return [inner]
        case tree.TableLiteral(fields):
            return [each.value for each in fields]
        case tree.Call(callee) if results := returned_by(subject.value(callee)):
            return results
    return _holes(subject, node)


def _holes(subject: Subject, node: tree.Expression) -> list[tree.Expression]:
    """The values that an expression writes as `tostring` does."""
    match node:
        case tree.Interpolation(_, holes) | tree.TaggedString("prompt", _, _, holes):
            return holes
        case tree.Call(callee, given) if subject.builtin(callee) in ("tostring", "string.format"):
            return given
    return []


def _address(types: Types, hole: tree.Expression) -> Diagnostic | None:
    subject, typed, found = types.subject, types.of(hole), types.file.origin(hole)
    if typed and typed.is_result:
        kind, cure = "an agent's whole result", "{}.text"
    elif (typed and typed.is_a("object", "array")) or (
        found and found.file.stores.is_closed(found)
    ):
        kind, cure = "a list or a record", "json.encode({})"
    elif found and type(found.node) is tree.Function:
        kind, cure = "a function", "{}()"
    elif found and defined_by(found.node, found.file.subject.scopes) == "shape":
        kind, cure = "a shape", "json.encode({})"
    else:
        return None
    message = f"`{subject.spelling(hole)}` is {kind}, so this text gets its address"
    return _cured(subject.warning("table-in-text", message, hole, None), cure)


def _nil(subject: Subject, node: tree.Expression, outcome: str, cure: str) -> Diagnostic:
    message = f"`{subject.spelling(node)}` is optional, and without it {outcome}"
    return _cured(subject.warning("nil-in-text", message, node, None), cure)


def _cured(fault: Diagnostic, cure: str) -> Diagnostic:
    """With the hint and the fix that put the marked expression into a template."""
    text = cure.format(fault.source.text[fault.start : fault.end])
    return fault._replace(hint=f"write `{text}`", fix=Fix(fault.start, fault.end, text))
