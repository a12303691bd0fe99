"""Tools, and the one function through which every tool call goes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..host import deadline
from ..host.budgets import spend_call
from ..host.protocol import Tool
from ..values.arguments import bad_argument
from ..values.errors import ModelError
from ..values.faults import error_text, error_value
from ..values.kinds import is_function
from ..values.results import Value, take
from ..values.table import Table, items_of
from .fields import DESCRIPTOR_DEFAULTS
from .values import (
    Options,
    data_of,
    failure,
    first_given,
    invalid,
    kind_of,
    options_of,
    text_of,
    texts_of,
)

if TYPE_CHECKING:
    from ..approval.resuming import Resumption

_COPIED_FIELDS = ("params", "schema", "result", "error", "replay_key", *DESCRIPTOR_DEFAULTS)
# The kinds of tool error that are worth another try.
TRANSIENT_KINDS = ("network", "provider", "internal")


def tool(name: Value = None, function: Value = None, options: Value = None, *_: Value) -> Table:
    if type(name) is not str or not is_function(function):
        raise bad_argument("llm.tool", None, "name, function expected")
    return make_tool(name, function, options_of(options))


def make_tool(name: str, function: Value, options: Options) -> Table:
    labels = first_given(options.get("requires"), options.get("capabilities"))
    return Table(
        **{"__llm_tool": True},
        name=name,
        fn=function,
        description=text_of(options.get("description")),
        requires=labels,
        capabilities=labels,
        output=first_given(options.get("output"), options.get("result")),
        **{field: options.get(field) for field in _COPIED_FIELDS},
    )


def tools_of(listed: Value) -> list[Table]:
    """The tools of a list, in which an agent stands for its tool."""
    if not isinstance(listed, Table):
        return []
    found = [item if isinstance(item, Table) else _agent_tool(item) for item in listed]
    return [item for item in found if item is not None]


def offered_tools(options: Options) -> list[Table]:
    """The tools of a request. One that forgot to become a tool would silently go unoffered."""
    listed = options.get("tools")
    for item in listed if isinstance(listed, Table) else ():
        if is_function(item) and not hasattr(item, "_as_tool"):
            raise invalid("a plain function is not a tool: use a `tool` block or llm.tool")
    return tools_of(listed)


def _agent_tool(value: Value) -> Table | None:
    as_tool: Callable[[], Table] | None = getattr(value, "_as_tool", None)
    return as_tool() if as_tool else None


def labels_of(value: Value) -> list[str]:
    """Capability labels. A lone string counts, since a check must not pass for want of brackets."""
    return [value] if type(value) is str else texts_of(value)


def required_by(tool: Table) -> list[str]:
    return labels_of(tool["requires"] or tool["capabilities"])


def tool_to_send(tool: Table) -> Tool:
    return Tool(
        text_of(tool["name"]),
        text_of(tool["description"]),
        texts_of(tool["params"]),
        required_by(tool),
        data_of(tool["schema"]),
    )


def run_call(
    call: Table,
    tools: list[Table],
    retries: int = 0,
    on_retry: Callable[[int, Table], object] | None = None,
    resumption: Resumption | None = None,
) -> tuple[Value, Value]:
    """Run a call under the active budgets, and give its value and its error.

    With a `resumption`, the call is to an agent that had paused, which is carried on.
    """
    if fault := call["fault"]:
        return None, failure("validation", text_of(fault))
    name = text_of(call["tool"])
    try:
        if resumption is None:
            spend_call()
        if not name:
            return None, failure("validation", "tool call missing tool name")
        found = find_tool(name, tools)
        if found is None:
            return None, failure("capability", f"tool not in scope: {name}")
        if not is_function(found["fn"]):
            return None, failure("internal", f"tool has no function: {name}")
        attempt = 0
        while True:
            value, error = _invoke(found, call["args"], resumption)
            if attempt >= retries or kind_of(error) not in TRANSIENT_KINDS:
                return value, error
            deadline.check()
            attempt += 1
            if on_retry:
                on_retry(attempt, error)
    except ModelError as refusal:
        return None, error_value(refusal)


def find_tool(name: str, tools: list[Table]) -> Table | None:
    for candidate in tools:
        if candidate["name"] == name:
            return candidate
    return None


def _invoke(tool: Table, given: Value, resumption: Resumption | None) -> tuple[Value, ...]:
    function, names = tool["fn"], texts_of(tool["params"])
    if not isinstance(given, Table):
        arguments = [] if given is None else [given]
    elif names:
        arguments = [given[name] for name in names]
    else:
        arguments = items_of(given) or [given]
    # An agent's tool would spread a lone table by its names, which has just been done.
    delegation = getattr(function, "_delegation", None) if names or resumption else None
    try:
        return take(2, delegation(arguments, resumption) if delegation else function(*arguments))
    except Exception as raised:
        return None, failure("internal", error_text(raised))
