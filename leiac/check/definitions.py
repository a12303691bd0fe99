"""Tools, agents and model tables, whether a block or a call makes them."""

from collections.abc import Iterator
from typing import NamedTuple

from ..syntax import tree
from .subject import Subject, argument

AGENT_AS_TOOL = ("llm.toolof", "llm.agent_as_tool", "llm.handoff", "llm.delegate")


class Tool(NamedTuple):
    node: tree.Expression
    name: tree.Expression | None
    function: tree.Expression | None
    options: tree.Expression | None


class Agent(NamedTuple):
    node: tree.Expression
    name: tree.Expression | None
    config: tree.Expression | None
    flow: tree.Expression | None
    options: tree.Expression | None


def tools_in(subject: Subject) -> Iterator[Tool]:
    for block, body in subject.blocks("tool"):
        yield Tool(block, subject.field(body, "name"), subject.field(body, "fn"), body)
    for _, call in subject.calls("llm.tool"):
        yield Tool(call, argument(call, 0), argument(call, 1), argument(call, 2))


def agents_in(subject: Subject) -> Iterator[Agent]:
    nodes = [*dict(subject.blocks("agent")), *(call for _, call in subject.calls("llm.agent"))]
    return filter(None, (agent_of(subject, node) for node in nodes))


def agent_of(subject: Subject, node: tree.Expression) -> Agent | None:
    match node:
        case tree.TaggedBlock("agent", _, tree.TableLiteral() as body):
            config = subject.field(body, "config") or subject.field(body, "fn")
            return Agent(
                node, subject.field(body, "name"), config, subject.field(body, "flow"), body
            )
        case tree.Call(callee) if subject.builtin(callee) == "llm.agent":
            return Agent(node, *(argument(node, place) for place in range(4)))
    return None


def model_tables(subject: Subject) -> dict[tree.Expression, tree.Expression | None]:
    """Each block or call that registers models, and its table."""
    calls = subject.calls("llm.register_models", "llm.models")
    return {**dict(subject.blocks("model")), **{call: argument(call, 0) for _, call in calls}}


def tool_lists(subject: Subject) -> list[tree.Expression]:
    """The values that are given as lists of tools, each once."""
    given = [subject.field(table, "tools") for table in subject.all(tree.TableLiteral)]
    given += [argument(call, 1) for _, call in subject.calls("llm.dispatch")]
    return list(filter(None, dict.fromkeys(map(subject.value, given))))
