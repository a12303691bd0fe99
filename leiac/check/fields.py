"""Fields of requests, tools, agents and models that have no effect."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from leia_runtime.tooling import BUDGET_FIELDS, LOOP_FIELDS

from ..analysis.jumps import returned_by
from ..analysis.library import field_name
from ..diagnostics import Diagnostic, nearest
from ..syntax import tree
from . import known_fields as known
from .definitions import AGENT_AS_TOOL, agents_in, model_tables, tools_in
from .subject import Subject, argument, key_of

# Programs use `param_docs` as a note for their readers.
_TOOL_FIELDS = known.TOOL_FIELDS | {"param_docs"}
_DESCRIBING_FIELDS = frozenset(["params", "output", "description"])
# What other libraries call our fields.
_SYNONYMS = {
    **dict.fromkeys(["instructions", "system_prompt"], "system"),
    **dict.fromkeys(["prompt", "input"], "user"),
    **dict.fromkeys(["parameters", "args"], "params"),
    **dict.fromkeys(["max_turns", "max_iterations"], "max_steps"),
    **dict.fromkeys(["handler", "function"], "fn"),
    **dict.fromkeys(["approve_when", "needs_approval", "requires_approval"], "approve"),
    "history": "messages",
    "tool_choice": "force_tool",
    "url": "base_url",
    "key": "api_key",
    "cost": "money",
}


class Site(NamedTuple):
    """A table that the runtime reads. If it is `shared`, the program may read it too."""

    table: tree.Expression | None
    title: str
    allowed: frozenset[str]
    shared: bool = False


def check(subject: Subject) -> Iterator[Diagnostic]:
    read = {field_name(index.key) for index in subject.all(tree.Index)}
    reported: set[tree.Field] = set()
    for table, title, allowed, shared in option_tables(subject):
        for name, field in subject.fields(table).items():
            if name not in allowed and not (shared and name in read) and field not in reported:
                reported.add(field)
                message = f"{title} has no field `{name}`"
                hint, meant = _advice(name, allowed)
                fault = subject.warning("unknown-field", message, key_of(field), hint)
                yield fault.suggesting(name, meant)
        if "messages" in allowed:
            yield from _overruled(subject, table, allowed)


def option_tables(subject: Subject) -> Iterator[Site]:
    """The tables whose fields the runtime reads by name, those inside others too."""
    pending = list(_sites(subject))
    seen: set[tuple[tree.Expression | None, frozenset[str]]] = set()
    while pending:
        given, title, allowed, shared = pending.pop()
        table = subject.value(given)
        if (table, allowed) in seen:
            continue
        seen.add((table, allowed))
        shared |= table is not given
        for name, field in subject.fields(table).items():
            if name in allowed:
                pending += _inner_sites(subject, name, field.value, shared)
        yield Site(table, title, allowed, shared)


def _sites(subject: Subject) -> Iterator[Site]:
    for _, body in subject.blocks("turn"):
        yield Site(body, "a turn", known.TURN_FIELDS)
    for name, call in subject.calls(*known.OPTION_FIELDS):
        yield Site(argument(call, 0), f"`{name}`", known.OPTION_FIELDS[name])
    for _, call in subject.calls("llm.embed"):
        yield Site(argument(call, 1), "`llm.embed`", known.EMBED_FIELDS)
    for _, call in subject.calls("eval.judge"):
        yield Site(argument(call, 0), "`eval.judge`", known.TURN_FIELDS)
    for tool in tools_in(subject):
        yield Site(tool.options, "a tool", _TOOL_FIELDS)
    for _, call in subject.calls(*AGENT_AS_TOOL):
        yield Site(argument(call, 1), "a tool", _TOOL_FIELDS - {"extern"})
    for table in dict.fromkeys(map(subject.value, model_tables(subject).values())):
        for entry in subject.fields(table).values():
            yield Site(entry.value, "a model", known.MODEL_FIELDS)
    yield from _agent_sites(subject)


def _agent_sites(subject: Subject) -> Iterator[Site]:
    configs: dict[tuple[tree.Expression | None, bool], bool] = {}
    for agent in agents_in(subject):
        if type(agent.node) is tree.Call:
            yield Site(agent.options, "the last argument of `llm.agent`", _DESCRIBING_FIELDS)
        else:
            allowed = known.FLOW_AGENT_FIELDS if agent.flow else known.AGENT_FIELDS
            yield Site(agent.options, "an agent", allowed)
        function = subject.value(agent.config)
        configs[function, bool(agent.flow)] = function is not agent.config
    for (function, has_flow), is_named in configs.items():
        allowed = LOOP_FIELDS | known.TURN_FIELDS if has_flow else LOOP_FIELDS
        for table in returned_by(function):
            yield Site(table, "an agent's config", allowed, is_named)


def _inner_sites(subject: Subject, name: str, value: tree.Expression, shared: bool) -> list[Site]:
    if name == "budget":
        return [Site(value, "a budget", BUDGET_FIELDS, shared)]
    sections = subject.items(value) if name == "sections" else []
    return [Site(each, "a section", known.SECTION_FIELDS, shared) for each in sections]


@lru_cache(maxsize=256)
def _advice(name: str, allowed: frozenset[str]) -> tuple[str | None, str | None]:
    """A hint, and the field that was probably meant, which makes a better one."""
    if name == "approve" and "approve_when" in allowed:
        return "it belongs to a tool: an agent's rule is `approve_when`", None
    if name == "extern" and "approve" in allowed:
        return "this tool calls its agent, so Python cannot supply its body", None
    if _SYNONYMS.get(name) in allowed:
        return None, _SYNONYMS[name]
    if len(allowed) > len(known.MODEL_FIELDS):
        if name in LOOP_FIELDS - known.TURN_FIELDS:
            return "it belongs to an agent or a loop, and has no effect here", None
        if name in known.TURN_FIELDS:
            return "it belongs to a turn, and does not work here", None
        return "it has no effect", nearest(name, allowed)
    return f"its fields are {', '.join(sorted(allowed))}", nearest(name, allowed)


def _overruled(
    subject: Subject, table: tree.Expression | None, allowed: frozenset[str]
) -> Iterator[Diagnostic]:
    """Texts that are never sent, because another field certainly takes their place."""
    fields = subject.fields(table)
    is_agent = "flow" in allowed
    if is_agent and not fields.keys().isdisjoint(["config", "fn", "flow"]):
        return
    losers = {}
    if is_agent and subject.text(subject.field(table, "system")) is not None:
        losers["instructions"] = "system"
    if type(subject.value(subject.field(table, "messages"))) is tree.TableLiteral:
        losers |= dict.fromkeys(["system", "user", *["instructions"] * is_agent], "messages")
    for name, winner in losers.items():
        if name in fields:
            message = f"`{name}` is not sent, because `{winner}` takes its place"
            hint = f"put its text in `{winner}`"
            yield subject.warning("ignored-field", message, key_of(fields[name]), hint)
