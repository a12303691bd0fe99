"""One request that a script makes by hand. It runs no tool."""

from contextlib import nullcontext

from ..boundary import send
from ..host.budgets import Budget
from ..host.protocol import NO_USAGE, OnText, Result
from ..host.trace import emit
from ..program.program import current_program
from ..values.errors import ExitError, ModelError
from ..values.faults import error_value
from ..values.kinds import is_function
from ..values.results import Value
from ..values.table import Table, fields_of
from .agent import running_flows
from .definition import BUDGET_OPTIONS
from .listener import flow_listener
from .messages import message_to_send
from .requests import Aliases, Task, budget_in, context_messages, output_in, request_for, turn_table
from .tools import tools_of
from .values import Options, invalid, merged


def inherited(own: Options) -> Task:
    """These fields over those of the running flows, whose budgets are in force already."""
    task = Task({})
    for flow in running_flows.get():
        options = {name: at for name, at in flow.options.items() if name not in BUDGET_OPTIONS}
        if "model" not in options and current_program().state(Aliases).entries.get("default"):
            options["model"] = ""  # The default, as against the model of a flow further out.
        options = merged(task.options, options)
        task = Task(options, None, flow.earlier or task.earlier)
    return Task(merged(task.options, own), flow_listener.get(), task.earlier)


def take_turn(own: Options) -> tuple[Table | None, Table | None]:
    task = inherited(own)
    options = task.options
    try:
        messages = task.messages("llm.turn") + context_messages(options)
        tools, callback = tools_of(options.get("tools"), strict=True), _callback_in(options)
        is_streamed = bool(callback or task.listener)
        request, provider = request_for(options, tools, is_streamed, output_in(options))
        request = request._replace(messages=[message_to_send(message) for message in messages])
        budget = budget_in(options, Budget)
    except ModelError as error:
        emit("turn_error", error_kind=error.kind, message=str(error))
        return None, error_value(error)
    if "replay" in options:
        from .fixtures import answer_from_fixture

        return answer_from_fixture(request, tools, options["replay"])
    listener = task.listener
    try:
        with listener.reply(request, listener.next_turn()) if listener else nullcontext() as told:
            on_text = _with_callback(callback, told) if callback else told
            return turn_table(send(request, provider, on_text=on_text, budget=budget), tools), None
    except ModelError as error:
        if isinstance(error.__cause__, ExitError):  # From `on_stream`.
            raise error.__cause__ from None
        return None, error_value(error)


def _callback_in(options: Options) -> Value:
    callback = options.get("on_stream", options.get("onStream"))
    if callback is not None and not is_function(callback):
        raise invalid("llm.turn on_stream must be a function")
    return callback


def _with_callback(callback: Value, pass_on: OnText | None) -> OnText:
    no_usage = fields_of(turn_table(Result(usage=NO_USAGE))["usage"])

    def on_text(piece: str) -> None:
        usage = Table(**no_usage)
        callback(Table(type="token", token=piece, text=piece, status="", reason="", usage=usage))
        if pass_on:
            pass_on(piece)

    return on_text
