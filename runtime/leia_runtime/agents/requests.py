"""From a table of options to the request that crosses the boundary, and from its reply back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..host.budgets import AgentBudget, Budget
from ..host.protocol import ProviderConfig, Request, Result, Route, usage_fields
from ..program.program import Program, current_program
from ..values.kinds import is_function, truthy, type_name
from ..values.results import Value
from ..values.table import Table, fields_of, items_with_nulls, list_of
from .definition import BUDGET_FIELDS, BUDGET_OPTIONS, definition_of
from .messages import call_table, messages_in, text_message
from .tools import require_bound, tool_to_send
from .values import Options, data_of, integer_of, invalid, number_of, text_of, texts_of

if TYPE_CHECKING:
    from ..boundary import Fallback
    from .listener import Listener
    from .output import Output

# The route of a request that names no model, in a program that declares none.
_UNNAMED = Route("", "", "", None)


class Aliases:
    """One program's `model` blocks. The dict is replaced whole, so a reader needs no lock."""

    def __init__(self) -> None:
        self.entries: dict[str, str | tuple[str, ...] | ProviderConfig] = {}
        # Entries that the program's own blocks cannot replace.
        self.fixed: dict[str, str] = {}


class Task(NamedTuple):
    """What a loop or a turn is to do: its fields, and what only Python can add to them."""

    options: Options
    listener: Listener | None = None
    # A conversation to continue.
    earlier: Sequence[Table] = ()
    # The current program, if that is known without a search of the stack.
    program: Program | None = None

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
        return continued(self.earlier, messages)


def continued(earlier: Sequence[Table], messages: list[Table]) -> list[Table]:
    """A conversation and then these messages, whose instructions replace its own."""
    if not earlier:
        return messages
    system = [message for message in messages if message["role"] == "system"]
    kept = [message for message in earlier if not (system and message["role"] == "system")]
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


def model_list(value: Value) -> tuple[str, ...] | None:
    """The names in a list of models, or None if this is no list. An unset variable adds none."""
    if not isinstance(value, Table) or not (items := items_with_nulls(value)):
        return None
    if not all(item is None or type(item) is str for item in items):
        raise invalid("a list of models holds names, each an alias or a provider's model")
    return tuple(filter(None, items))


def routes_of(model: Value, program: Program | None = None) -> list[Route]:
    """Where a request's `model` leads. A list of models gives several routes, to try in order."""
    entries = (program or current_program()).state(Aliases).entries
    if model is None and not entries:
        return [_UNNAMED]
    names = model_list(model)
    pending = [(name, "") for name in reversed(names or [text_of(model) if names is None else ""])]
    routes, seen = [], set()
    while pending:
        given, alias = pending.pop()
        if (name := given or "default") in seen:
            continue
        seen.add(name)
        entry, own_name = entries.get(name), "" if name == "default" else name
        if isinstance(entry, ProviderConfig):
            named = Route(entry.provider_model or own_name, name, "", entry)
            routes.append(named if given else Route("", name, entry.provider_model, entry))
        elif entry:
            targets = [entry] if isinstance(entry, str) else entry
            pending += [(target, name) for target in reversed(targets)]
        elif entry is None and (alias or not (own_name or entries)):
            routes.append(Route(own_name, alias, "", None))
        else:
            # This may be an alias whose variable is not set, which a recording is still matched by.
            routes.append(Route(own_name, name, "", None))
    return routes


def output_in(options: Options) -> Output | None:
    if not truthy(given := options.get("output")):
        return None
    from .output import output_of

    return output_of(given)


def request_for(
    options: Options,
    tools: list[Table],
    stream: bool = False,
    output: Output | None = None,
    program: Program | None = None,
) -> tuple[Request, Fallback]:
    """A request that lacks only its messages, and the provider settings of its model."""
    require_bound(tools)
    get = options.get
    routes, reasoning = routes_of(get("model"), program), get("reasoning")
    if reasoning is not None and type(reasoning) is not str:
        raise invalid('reasoning is an effort, such as "low" or "none"')
    shape, wanted, forced = output and output.shape, get("response_format"), get("force_tool")
    if wanted is None:
        # In JSON mode some servers call no tool, and most cannot answer with a list.
        is_object = type(shape) is dict and not (shape.get("type") == "array" and "items" in shape)
        wanted = {"type": "json_object"} if is_object and not tools else None
    elif type_name(wanted) == "shape":
        raise invalid("a shape is no response_format: give it as output")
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
        routes[0].model,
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
        routes[0].alias,
        routes[0].default_model,
        reasoning=reasoning or "",
        cache=truthy(get("cache")),
    )
    return request, routes if len(routes) > 1 else routes[0].config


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


def turn_table(reply: Result, tools: list[Table] | None = None) -> Table:
    # Upstream's and older recordings name no model. Their replies keep just upstream's fields,
    # since a tool may have passed one on in a recorded request.
    usage = Table(**usage_fields(reply.usage, with_zeros=bool(reply.usage.model)))
    calls = list_of(call_table(call, tools or ()) for call in reply.calls)
    return Table(
        status=reply.status, text=reply.text, reason=reply.reason, calls=calls, usage=usage
    )
