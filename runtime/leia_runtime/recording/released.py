"""Requests that leiac 0.1.0 recorded for Python tools, as the same program words them today."""

import re

from ..host.protocol import TOOL_FAILED, Message, Request, Tool
from ..shapes.docstrings import documented

# How that version told a model of an exception: its class, and then its text.
_EXCEPTION = re.compile(r"_?[A-Z]\w*: ")


def reworded(request: Request) -> list[Request]:
    """The other requests that a record stands for. Most have none."""
    tools, messages = [*map(_documented, request.tools)], [*map(_withheld, request.messages)]
    forms = [request._replace(tools=tools)] if tools != [*request.tools] else []
    if messages != [*request.messages]:
        forms += [form._replace(messages=messages) for form in [request, *forms]]
    return forms


def _documented(tool: Tool) -> Tool:
    description, schema = documented(tool.description, tool.schema)
    return tool._replace(description=description, schema=schema)


def _withheld(message: Message) -> Message:
    return message._replace(error=TOOL_FAILED) if _EXCEPTION.match(message.error) else message
