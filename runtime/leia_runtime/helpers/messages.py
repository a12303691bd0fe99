"""The message constructors of `llm` and `msg`."""

from collections.abc import Callable

from ..agents.messages import call_message, error_message, result_message, text_message
from ..values.arguments import need_table
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table


def _constructors(module: str) -> list[Callable[..., Table]]:
    """The six constructors, whose errors name the module that they were called through."""

    def of_role(role: str) -> Callable[..., Table]:
        def message(*arguments: Value) -> Table:
            if not arguments:
                raise LeiaError(f"bad argument #1 to '{module}.{role}'")
            return text_message(role, arguments[0])

        return message

    def assistant_call(call: Value = None, *_: Value) -> Table:
        return call_message(need_table(call, f"{module}.assistant_call", 1))

    def answering(name: str, build: Callable[[Value, Value], Table]) -> Callable[..., Table]:
        def answer(*arguments: Value) -> Table:
            if len(arguments) < 2:
                raise LeiaError(f"bad argument to '{module}.{name}'")
            return build(arguments[0], arguments[1])

        return answer

    answers = [answering("tool_result", result_message), answering("tool_error", error_message)]
    return [*map(of_role, ("system", "user", "assistant")), assistant_call, *answers]


llm_system, llm_user, llm_assistant, llm_assistant_call, llm_tool_result, llm_tool_error = (
    _constructors("llm")
)
msg_system, msg_user, msg_assistant, msg_assistant_call, msg_tool_result, msg_tool_error = (
    _constructors("msg")
)
