"""Messages and tool calls: the tables that scripts build, and the forms that are sent."""

from collections.abc import Iterable

from ..host.protocol import Message, ToolCall
from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.file import File, parts_of, without_blanks
from ..values.jsontext import dumps
from ..values.results import Value
from ..values.table import Table
from .values import content_of, data_of, invalid, text_of

# The field in which a saved message or a snapshot has the bytes of its files.
ATTACHMENTS = "leia_files"
# The field of a tool to which a null argument and a missing one differ.
TAKES_NULLS = "__llm_nulls"
# The result of a call that ended its run. Providers refuse a history in which a call has none.
INTERRUPTED = "the call was interrupted, and may or may not have taken effect"


def text_message(role: str, text: Value) -> Table:
    """Nil stays nil, so that a request can refuse it."""
    return Table(role=role, text=text if text is None else content_of(text))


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
        if type(text) is str:
            return Message(role, text)
        if text is None and role != "tool":
            raise invalid(f"a {role or 'user'} message has no text")
    if message[ATTACHMENTS] is not None:
        raise invalid("a saved message with files must be given to with_options, as its history")
    files: list[File] = []
    said, data = content_of(text), data_of(value, files=files)
    sent_call = call_to_send(call) if isinstance(call, Table) else None
    if type(said) is str and not files:
        return Message(role, said, sent_call, text_of(call_id), data, text_of(error))
    if role not in ("", "user", "tool") or call or error:
        raise invalid("only a user message or a tool's result can hold a file")
    parts = [*([said] if type(said) is str else said), *parts_of(data, dumps)]
    return Message(role, tool_use_id=text_of(call_id), parts=without_blanks(parts))


def messages_in(listed: Table) -> list[Table]:
    """The tables of a list. A file among them is a user's message."""
    items = (text_message("user", item) if isinstance(item, File) else item for item in listed)
    return [item for item in items if isinstance(item, Table)]


def call_to_send(call: Table) -> ToolCall:
    arguments = data_of(call["args"])
    return ToolCall(
        text_of(call["id"]),
        text_of(call["tool"]),
        arguments if type(arguments) is dict else {},
        text_of(call["fault"]),
        text_of(call["state"]),
    )


def call_table(call: ToolCall, tools: Iterable[Table] = ()) -> Table:
    """A model's call as a script sees it. Null arguments are kept for a tool that asks for that."""
    nulls = any(tool[TAKES_NULLS] and tool["name"] == call.tool for tool in tools)
    try:
        arguments, fault = from_python(call.args, 1, nulls), call.fault
    except LeiaError as error:
        arguments, fault = Table(), f"the arguments cannot be read: {error}"
    return Table(
        id=call.id, tool=call.tool, args=arguments, fault=fault or None, state=call.state or None
    )
