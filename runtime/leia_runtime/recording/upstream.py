"""What upstream Leia puts in a request and leiac leaves out, so that its recordings replay."""

from typing import Any

from ..host.protocol import Message, Request, Tool, params_schema


def without_extras(request: Request) -> Request:
    """A recorded request without trace nodes, or schemas that only repeat a tool's params."""
    return request._replace(
        messages=[*map(_without_trace, request.messages)],
        tools=[*map(_without_implied_schema, request.tools)],
    )


def may_stand_for_an_output(request: Request) -> bool:
    """Upstream records no output shape, and asks for JSON mode whenever there is one."""
    return request.output_shape is None and request.response_format == {"type": "json_object"}


def _without_implied_schema(tool: Tool) -> Tool:
    return tool._replace(schema=None) if tool.schema == params_schema(tool.params) else tool


def _without_trace(message: Message) -> Message:
    if not isinstance(message.value, dict):
        return message
    fields = message.value.items()
    return message._replace(value={key: item for key, item in fields if not _is_node(key, item)})


def _is_node(key: str, item: Any) -> bool:
    is_named = key in ("trace", "tool_trace") and isinstance(item, dict)
    return is_named and item.get("type") in ("agent", "agent_tool") and "children" in item
