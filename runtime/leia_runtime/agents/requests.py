"""From a table of options to the request that crosses the boundary, and from its reply back."""

from ..host.budgets import Budget
from ..host.protocol import ProviderConfig, Request, Result
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, fields_of, list_of
from .fields import BUDGET_FIELDS, BUDGET_OPTIONS
from .messages import call_table, text_message
from .models import route
from .tools import tool_to_send
from .values import Options, data_of, integer_of, invalid, number_of, tables_in, text_of, texts_of

# Options that Python sets, under names that are not fields.
EARLIER_MESSAGES = "earlier messages"
ON_TEXT = "on text"


def merged(base: Options, over: Options) -> Options:
    """Inherited options under a call's own, whose `user` also beats inherited `messages`."""
    options = base | over
    if "user" in over and "messages" not in over:
        options.pop("messages", None)
    return options


def opening_messages(options: Options, function: str) -> list[Table]:
    """A new list of the messages that the options give, without their context and evidence."""
    given = options.get("messages")
    if isinstance(given, Table):
        messages = tables_in(given)
    elif given is not None:
        raise invalid(f"{function} requires messages")
    elif "user" in options:
        messages = system_and_user(options)
    else:
        raise invalid("loop requires messages or user")
    if earlier := options.get(EARLIER_MESSAGES):
        # The agent's own instructions replace those of the conversation so far.
        system = [message for message in messages if message["role"] == "system"]
        kept = [message for message in earlier if not (system and message["role"] == "system")]
        return system + kept + [message for message in messages if message["role"] != "system"]
    return messages


def system_and_user(options: Options) -> list[Table]:
    return [text_message(role, options[role]) for role in ("system", "user") if role in options]


def context_messages(options: Options) -> list[Table]:
    """What the `context` and `evidence` fields add."""
    context, evidence = options.get("context"), options.get("evidence")
    if context is None and evidence is None:
        return []
    from ..helpers.retrieval import messages_for

    return ([] if is_cancellation(context) else messages_for(context)) + messages_for(evidence)


def is_cancellation(value: Value) -> bool:
    """Whether this is a value of the `context` module."""
    if not isinstance(value, Table) or value["done"] is None:
        return False
    from ..lib.context import is_context

    return is_context(value)


def request_for(options: Options, tools: list[Table]) -> tuple[Request, ProviderConfig | None]:
    """A request that lacks only its messages, and the provider settings of its model."""
    get = options.get
    model, alias, default_model, provider = route(get("model"))
    shape, wanted, forced = get("output"), get("response_format"), get("force_tool")
    if isinstance(shape, Table):
        from .output import shape_of

        shape = shape_of(shape)
    else:
        shape = None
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
    request = Request(
        model,
        (),
        [tool_to_send(tool) for tool in tools],
        text_of(getattr(forced, "_name", forced)) if truthy(forced) else "",
        integer_of(get("max_tokens")),
        None if temperature is None else float(number_of(temperature)),
        None if top_p is None else float(number_of(top_p)),
        wanted,
        truthy(get("stream")) or ON_TEXT in options,
        texts_of(get("stop")),
        metadata,
        shape,
        alias,
        default_model,
    )
    return request, provider


def budget_in(options: Options) -> Budget | None:
    """A new budget from the `budget` table and the `budget_*` fields, if there are any."""
    if BUDGET_OPTIONS.isdisjoint(options):
        return None
    table = options.get("budget", Table())
    if not isinstance(table, Table):
        raise invalid("budget must be a table, such as {turns: 3}")
    return budget_of({name: options.get(f"budget_{name}") for name in BUDGET_FIELDS}, table)


def budget_of(limits: Options, table: Table) -> Budget:
    """The limits in the table, over those given."""
    read = {}
    for name, limit in (limits | fields_of(table)).items():
        if name in BUDGET_FIELDS and limit is not None:
            unbounded = type(limit) in (int, float) and limit >= 1e300
            whole = name not in ("time", "money")
            read[name] = -1 if unbounded else integer_of(limit) if whole else number_of(limit)
    return Budget(**read)


def turn_table(reply: Result) -> Table:
    input_tokens, output_tokens, cost, latency_ms = reply.usage
    return Table(
        status=reply.status,
        text=reply.text,
        reason=reply.reason,
        calls=list_of(map(call_table, reply.calls)),
        usage=Table(
            input_tokens=input_tokens, output_tokens=output_tokens, cost=cost, latency_ms=latency_ms
        ),
    )
