"""Messages and tool calls: the tables that scripts build, and the forms that are sent."""

from ..host.protocol import Message, ToolCall
from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table
from .values import data_of, invalid, text_of


def text_message(role: str, text: Value) -> Table:
    """Nil stays nil, so that a request can refuse it."""
    return Table(role=role, text=text if text is None else text_of(text))


def call_message(call: Table) -> Table:
    return Table(role="assistant", tool_call=call)


def result_message(call_id: Value, value: Value) -> Table:
    return Table(role="tool", tool_use_id=text_of(call_id), value=value)


def error_message(call_id: Value, text: Value) -> Table:
    # With no text at all, the model would take this for a result.
    return Table(role="tool", tool_use_id=text_of(call_id), error=text_of(text) or "error")


def message_to_send(message: Table) -> Message:
    role, text, call = text_of(message["role"]), message["text"], message["tool_call"]
    call_id, value, error = message["tool_use_id"], message["value"], message["error"]
    if call is None and call_id is None and value is None and error is None:
        if text is None and role != "tool":
            raise invalid(f"a {role or 'user'} message has no text")
        return Message(role, text_of(text))
    sent_call = call_to_send(call) if isinstance(call, Table) else None
    return Message(role, text_of(text), sent_call, text_of(call_id), data_of(value), text_of(error))


def call_to_send(call: Table) -> ToolCall:
    arguments = data_of(call["args"])
    return ToolCall(
        text_of(call["id"]),
        text_of(call["tool"]),
        arguments if type(arguments) is dict else {},
        text_of(call["fault"]),
        text_of(call["state"]),
    )


def call_table(call: ToolCall) -> Table:
    """A model's call as a script sees it."""
    try:
        arguments, fault = from_python(call.args, 1), call.fault
    except LeiaError as error:
        arguments, fault = Table(), f"the arguments cannot be read: {error}"
    return Table(
        id=call.id, tool=call.tool, args=arguments, fault=fault or None, state=call.state or None
    )
