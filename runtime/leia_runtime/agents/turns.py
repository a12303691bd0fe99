"""What a script does by hand: one request, one tool call, and the flows and budgets around them."""

from collections.abc import Sequence
from contextvars import ContextVar

from ..boundary import send
from ..host.protocol import OnText, Result
from ..host.trace import emit
from ..values.arguments import bad_argument, need_table
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.kinds import is_function
from ..values.results import Results, Value
from ..values.table import Table, fields_of
from .fields import BUDGET_OPTIONS
from .messages import message_to_send
from .models import has_default_model
from .requests import (
    ON_TEXT,
    budget_in,
    budget_of,
    context_messages,
    merged,
    opening_messages,
    request_for,
    turn_table,
)
from .tools import offered_tools, run_call, tools_of
from .values import Options, invalid

# The config of the flows that are running, which their turns inherit.
ambient: ContextVar[Options | None] = ContextVar("ambient", default=None)


def turn(request: Value = None, *_: Value) -> tuple[Table | None, Table | None]:
    return take_turn(fields_of(need_table(request, "llm.turn", 1)))


def take_turn(options: Options) -> tuple[Table | None, Table | None]:
    if inherited := ambient.get():
        options = merged(inherited, options)
    try:
        messages = opening_messages(options, "llm.turn") + context_messages(options)
        tools = offered_tools(options)
        request, provider = request_for(options, tools)
        on_text = _listener(options)
        request = request._replace(
            messages=[message_to_send(message) for message in messages],
            stream=request.stream or on_text is not None,
        )
        budget = budget_in(options)
    except ModelError as error:
        emit("turn_error", error_kind=error.kind, message=str(error))
        return None, error_value(error)
    if "replay" in options:
        from ..helpers.fixtures import answer_from_fixture

        return answer_from_fixture(request, tools, options["replay"])
    try:
        return turn_table(send(request, provider, on_text=on_text, budget=budget)), None
    except ModelError as error:
        return None, error_value(error)


def _listener(options: Options) -> OnText | None:
    callback = options.get("on_stream", options.get("onStream"))
    from_python: OnText | None = options.get(ON_TEXT)
    if callback is None:
        return from_python
    if not is_function(callback):
        raise invalid("llm.turn on_stream must be a function")
    no_usage = fields_of(turn_table(Result())["usage"])

    def on_text(piece: str) -> None:
        usage = Table(**no_usage)
        callback(Table(type="token", token=piece, text=piece, status="", reason="", usage=usage))
        if from_python:
            from_python(piece)

    return on_text


def dispatch(call: Value = None, tools: Value = None, *_: Value) -> tuple[Value, Value]:
    if not (isinstance(call, Table) and isinstance(tools, Table)):
        raise bad_argument("llm.dispatch", None, "call, tools expected")
    inherited = ambient.get()
    if inherited and "approve_when" in inherited:
        from ..approval.pausing import hold_for_flow

        if (error := hold_for_flow(call, inherited)) is not None:
            return None, error
    return run_call(call, tools_of(tools))


def with_budget(limits: Value = None, function: Value = None, *_: Value) -> Results:
    if not (isinstance(limits, Table) and is_function(function)):
        raise bad_argument("llm.with_budget", None, "budget table, function expected")
    with budget_of({}, limits):
        return function()


def run_flow(flow: Value, arguments: Sequence[Value], options: Options) -> Results:
    """Call a flow with its agent's config as the ambient one, and under its budget."""
    try:
        budget = budget_in(options)
    except ModelError as error:
        return None, error_value(error)
    config = {name: value for name, value in options.items() if name not in BUDGET_OPTIONS}
    if "model" not in config and has_default_model():
        config["model"] = ""  # The default, as against the model of a flow further out.
    outer = ambient.set(merged(ambient.get() or {}, config))
    try:
        if budget is None:
            return flow(*arguments)
        with budget:
            return flow(*arguments)
    finally:
        ambient.reset(outer)
