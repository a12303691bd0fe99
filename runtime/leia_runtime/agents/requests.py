"""From a table of options to the request that crosses the boundary, and from its reply back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..host.budgets import AgentBudget, Budget
from ..host.protocol import OnText, ProviderConfig, Request, Result
from ..program.program import current_program
from ..values.kinds import is_function, truthy, type_name
from ..values.results import Value
from ..values.table import Table, fields_of, list_of
from .definition import BUDGET_FIELDS, BUDGET_OPTIONS, definition_of
from .messages import call_table, messages_in, text_message
from .tools import tool_to_send
from .values import Options, data_of, integer_of, invalid, number_of, text_of, texts_of

if TYPE_CHECKING:
    from .output import Output


class Aliases:
    """One program's `model` blocks. The dict is replaced whole, so a reader needs no lock."""

    def __init__(self) -> None:
        self.entries: dict[str, str | ProviderConfig] = {}


class Task(NamedTuple):
    """What a loop or a turn is to do: its fields, and what only Python can add to them."""

    options: Options
    on_text: OnText | None = None
    # A conversation to continue.
    earlier: Sequence[Table] = ()

    def messages(self, function: str) -> list[Table]:
        """A new list of the opening messages, without the context and evidence."""
        given = self.options.get("messages")
        if isinstance(given, Table):
            messages = messages_in(given)
        elif given is not None:
            raise invalid(f"{function} requires messages")
        elif "user" in self.options:
            messages = system_and_user(self.options)
        else:
            raise invalid("loop requires messages or user")
        if not self.earlier:
            return messages
        # The agent's own instructions replace those of the conversation so far.
        system = [message for message in messages if message["role"] == "system"]
        kept = [message for message in self.earlier if not (system and message["role"] == "system")]
        return system + kept + [message for message in messages if message["role"] != "system"]


def system_and_user(options: Options) -> list[Table]:
    return [text_message(role, options[role]) for role in ("system", "user") if role in options]


def context_messages(options: Options) -> list[Table]:
    """What the `context` and `evidence` fields add."""
    context, evidence = options.get("context"), options.get("evidence")
    if context is None and evidence is None:
        return []
    from .evidence import messages_for

    return ([] if is_cancellation(context) else messages_for(context)) + messages_for(evidence)


def is_cancellation(value: Value) -> bool:
    """Whether this is a value of the `context` module."""
    is_context = isinstance(value, Table) and type_name(value["done"]) == "channel"
    if is_context and not is_function(value["err"]):
        raise invalid("a context has an `err` function: make one with context.withCancel")
    return is_context


def _route(model: Value) -> tuple[str, str, str, ProviderConfig | None]:
    """A request's `model`, `alias` and `default_model`, and that alias's provider settings."""
    entries = current_program().state(Aliases).entries
    name, alias = text_of(model) or "default", ""
    while isinstance(entry := entries.get(name), str) and entry:
        name, alias = entry, name
    own_name = "" if name == "default" else name
    if isinstance(entry, ProviderConfig):
        if not (alias or model):
            return "", name, entry.provider_model, entry
        return entry.provider_model or own_name, name, "", entry
    if entry is None and (alias or not (own_name or entries)):
        return own_name, alias, "", None
    # This may be an alias whose variable is not set, which a recording can still be matched by.
    return own_name, name, "", None


def output_in(options: Options) -> Output | None:
    if not truthy(given := options.get("output")):
        return None
    from .output import output_of

    return output_of(given)


def request_for(
    options: Options, tools: list[Table], stream: bool = False, output: Output | None = None
) -> tuple[Request, ProviderConfig | None]:
    """A request that lacks only its messages, and the provider settings of its model."""
    get = options.get
    model, alias, default_model, provider = _route(get("model"))
    shape, wanted, forced = output and output.shape, get("response_format"), get("force_tool")
    if wanted is None:
        # In JSON mode some servers call no tool, and most cannot answer with a list.
        is_object = type(shape) is dict and not (shape.get("type") == "array" and "items" in shape)
        wanted = {"type": "json_object"} if is_object and not tools else None
    else:
        wanted = data_of(wanted) if truthy(wanted) else None
    temperature, top_p, metadata = get("temperature"), get("top_p"), get("metadata")
    if metadata is not None:
        labels = fields_of(metadata) if isinstance(metadata, Table) else {}
        metadata = {name: text_of(value) for name, value in labels.items()} or None
    if isinstance(forced, Table):
        forced = forced["name"]
    elif agent := definition_of(forced):
        forced = agent.name
    request = Request(
        model,
        (),
        [tool_to_send(tool) for tool in tools],
        text_of(forced) if truthy(forced) else "",
        integer_of(get("max_tokens")),
        None if temperature is None else float(number_of(temperature)),
        None if top_p is None else float(number_of(top_p)),
        wanted,
        stream or truthy(get("stream")),
        texts_of(get("stop")),
        metadata,
        shape,
        alias,
        default_model,
    )
    return request, provider


def budget_in(options: Options, kind: type[Budget] = AgentBudget) -> Budget | None:
    """A new budget from the `budget` table and the `budget_*` fields, if there are any."""
    if BUDGET_OPTIONS.isdisjoint(options):
        return None
    table = options.get("budget", Table())
    if not isinstance(table, Table):
        raise invalid("budget must be a table, such as {turns: 3}")
    limits = {name: options.get(f"budget_{name}") for name in BUDGET_FIELDS}
    return budget_of(limits | fields_of(table), kind)


def budget_of(limits: Options, kind: type[Budget]) -> Budget:
    read = {}
    for name, limit in limits.items():
        if name in BUDGET_FIELDS and limit is not None:
            unbounded = type(limit) in (int, float) and limit >= 1e300
            whole = name not in ("time", "money")
            read[name] = -1 if unbounded else integer_of(limit) if whole else number_of(limit)
    return kind(**read)


def turn_table(reply: Result) -> Table:
    used, calls = reply.usage, list_of(map(call_table, reply.calls))
    usage = Table(
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        cost=used.cost or 0.0,
        latency_ms=used.latency_ms,
    )
    return Table(
        status=reply.status, text=reply.text, reason=reply.reason, calls=calls, usage=usage
    )
