"""One request that a script makes by hand. It runs no tool."""

from ..boundary import send
from ..host.budgets import Budget
from ..host.protocol import OnText, Result
from ..host.trace import emit
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.kinds import is_function
from ..values.table import Table, fields_of
from .agent import inheriting
from .messages import message_to_send
from .requests import Task, budget_in, context_messages, request_for, turn_table
from .tools import offered_tools
from .values import Options, invalid


def take_turn(own: Options) -> tuple[Table | None, Table | None]:
    task = inheriting(Task(own))
    options = task.options
    try:
        messages = task.messages("llm.turn") + context_messages(options)
        tools, on_text = offered_tools(options), _listener(task)
        request, provider = request_for(options, tools, on_text is not None)
        request = request._replace(messages=[message_to_send(message) for message in messages])
        budget = budget_in(options, Budget)
    except ModelError as error:
        emit("turn_error", error_kind=error.kind, message=str(error))
        return None, error_value(error)
    if "replay" in options:
        from .fixtures import answer_from_fixture

        return answer_from_fixture(request, tools, options["replay"])
    try:
        return turn_table(send(request, provider, on_text=on_text, budget=budget)), None
    except ModelError as error:
        return None, error_value(error)


def _listener(task: Task) -> OnText | None:
    callback = task.options.get("on_stream", task.options.get("onStream"))
    if callback is None:
        return task.on_text
    if not is_function(callback):
        raise invalid("llm.turn on_stream must be a function")
    no_usage = fields_of(turn_table(Result())["usage"])

    def on_text(piece: str) -> None:
        usage = Table(**no_usage)
        callback(Table(type="token", token=piece, text=piece, status="", reason="", usage=usage))
        if task.on_text:
            task.on_text(piece)

    return on_text
