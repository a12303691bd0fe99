"""What a file of version 1 holds, as the same program words it today.

Upstream Leia adds trace nodes, and schemas that only repeat the params. leiac 0.1.0 sent a Python
tool's whole docstring, and the text of its exceptions.
"""

import re
from typing import Any

from ..host.protocol import TOOL_FAILED, Message, Tool, params_schema
from ..shapes.docstrings import documented

# How that version told a model of an exception: its class, and then its text.
_EXCEPTION = re.compile(r"_?[A-Z]\w*: ")


def reworded_tool(tool: Tool) -> Tool:
    description, schema = documented(tool.description, tool.schema)
    return tool._replace(description=description, schema=schema)


def reworded_message(message: Message) -> Message:
    return message._replace(error=TOOL_FAILED) if _EXCEPTION.match(message.error) else message


def without_implied_schema(tool: Tool) -> Tool:
    return tool._replace(schema=None) if tool.schema == params_schema(tool.params) else tool


def without_trace(message: Message) -> Message:
    if not isinstance(message.value, dict):
        return message
    fields = message.value.items()
    return message._replace(value={key: item for key, item in fields if not _is_node(key, item)})


def _is_node(key: str, item: Any) -> bool:
    is_named = key in ("trace", "tool_trace") and isinstance(item, dict)
    return is_named and item.get("type") in ("agent", "agent_tool") and "children" in item
