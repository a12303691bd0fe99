"""What an agent is given and does not send: fields beside `config`, and further arguments."""

from collections.abc import Iterator

from leia_runtime.tooling import AGENT_OWN_FIELDS

from ..analysis.jumps import returned_by
from ..diagnostics import Diagnostic
from ..syntax import tree
from .definitions import AGENT_AS_TOOL, Agent, agents_in, tool_lists
from .known_fields import AGENT_FIELDS, FLOW_AGENT_FIELDS
from .subject import Subject, argument, key_of

_DECLARE_IT = 'declare it, as in `params: {a: "string", b: "int"}`, and use it in a field'


def check(subject: Subject) -> Iterator[Diagnostic]:
    listed = [item for tools in tool_lists(subject) for item in subject.items(tools)]
    wrapped = [argument(call, 0) for _, call in subject.calls(*AGENT_AS_TOOL)]
    delegates = set(map(subject.value, [*listed, *wrapped]))
    shorthands: dict[tree.Expression | None, Agent] = {}
    for agent in agents_in(subject):
        if agent.flow:
            yield from _beside_flow(subject, agent)
        if type(agent.node) is tree.Call or not subject.is_whole(agent.options):
            continue
        if agent.config:
            yield from _beside_config(subject, agent, agent.node in delegates)
        elif not agent.flow:
            shorthands[agent.node] = agent
    for call in subject.all(tree.Call):
        if called := shorthands.get(subject.value(call.callee)):
            yield from _surplus(subject, called, call.arguments)


def _beside_flow(subject: Subject, agent: Agent) -> Iterator[Diagnostic]:
    """Only the loop checks and repairs an answer, and a flow's own loops inherit nothing."""
    tables = returned_by(subject.value(agent.config)) if agent.config else [agent.options]
    for table in tables:
        for name, field in subject.fields(table).items():
            if name in ("validate", "output_retries", "output_repair", "parallel_tools"):
                message = f"an agent with `flow` ignores `{name}`"
                hint = "give it to an agent or to `llm.run_agent` that the flow calls"
                yield subject.warning("ignored-field", message, key_of(field), hint)


def _beside_config(subject: Subject, agent: Agent, is_delegate: bool) -> Iterator[Diagnostic]:
    fields = subject.fields(agent.options)
    config = "config" if "config" in fields else "fn"
    ignored = (FLOW_AGENT_FIELDS if agent.flow else AGENT_FIELDS) - AGENT_OWN_FIELDS
    for name, field in fields.items():
        wanted = "system" if name == "instructions" else name
        hint = f"set `{wanted}` in the table that `{config}` returns"
        if name == "output":
            # It rightly describes the agent as a tool, or repeats what the config asks for.
            if not (is_delegate or agent.flow or _may_set_output(subject, agent)):
                message = f"beside `{config}`, `output` is neither asked for nor checked"
                yield subject.warning("ignored-field", message, key_of(field), hint)
        elif name in ignored or (name, config) == ("fn", "config"):
            message = f"an agent with `{config}` ignores `{name}`"
            hint = "keep one of the two" if name == "fn" else hint
            yield subject.warning("ignored-field", message, key_of(field), hint)


def _may_set_output(subject: Subject, agent: Agent) -> bool:
    tables = [each for each in returned_by(subject.value(agent.config)) if not tree.is_nil(each)]
    return not tables or any(
        not subject.is_whole(table) or subject.field(table, "output") for table in tables
    )


def _surplus(subject: Subject, agent: Agent, given: list[tree.Expression]) -> Iterator[Diagnostic]:
    """The first argument that is dropped. A declared one that would be is a compile error."""
    fields = subject.fields(agent.options)
    params = subject.field(agent.options, "params")
    declared = len(subject.items(params) or subject.fields(params))
    own = next((name for name in ("messages", "user") if name in fields), None)
    if (sent := max(declared, 0 if own else 1)) < len(given):
        reason = f"the agent has its own `{own}`" if own else "only an agent's first is sent"
        reason = "the agent has no parameter for it" if subject.fields(params) else reason
        message = f"this argument reaches no message: {reason}"
        yield subject.warning("unsent-argument", message, given[sent], _DECLARE_IT)
