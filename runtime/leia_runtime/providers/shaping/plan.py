"""Deciding how a request asks for its shape: by a schema, by a line of text, or by both."""

import json
import re
from collections.abc import Set
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from ...host.protocol import Request
from ...shapes.keywords import is_output_schema
from ...shapes.remembering import remembered
from ..conversation import JSON_LINE, Json, response_schema, wants_json
from .canonical import from_example, from_schema
from .fitting import Fitted, fitted
from .terms import Dialect, Server
from .wording import in_full, opening, outline

if TYPE_CHECKING:
    from .restoring import Restorer

# What a model may have refused, besides a particular Shape.
SCHEMAS, BESIDE_TOOLS, JSON_MODE = "schemas", "a schema beside tools", "JSON mode"

_ANY_OBJECT = {"type": "json_object"}
_OWN_SETTINGS: Json = {"strict": True, "name": "output"}
_MOST_SHAPES = 256
_text_of = remembered(json.dumps)


class Shape(NamedTuple):
    """A shape as JSON text, which is the key to all that is worked out from it."""

    text: str
    is_schema: bool
    # Whether a list's items may be like any of an example's, as in lmai, and not just the first.
    every_item: bool = False


class Plan(NamedTuple):
    # Its `response_format` is what the server is to enforce, in OpenAI's terms.
    request: Request
    # What to add to the system text.
    line: str
    # The shape that the answer should have, and its schema if one is sent.
    shape: Shape | None = None
    fit: Fitted | None = None

    def restorer(self) -> "Restorer | None":
        if self.shape and self.fit and (self.fit.wrapper or self.fit.adds_nulls):
            from .restoring import Restorer

            return Restorer(_canonical(self.shape), self.fit.wrapper)
        return None


def plan_for(request: Request, server: Server, refusals: Set[object] = frozenset()) -> Plan:
    beside_tools = server.beside_tools and BESIDE_TOOLS not in refusals
    if request.must_answer and request.tools:
        # A vendor's prompt cache starts with the tools. Other servers may ignore "none".
        tools = request.tools if beside_tools and server.enforces else ()
        request = request._replace(tools=tools, force_tool="none")
    may_call = bool(request.tools) and request.force_tool != "none"
    wanted, output, given = request.response_format, _output_of(request), _format_of(request)
    # JSON mode beside an `output` is only our default. Any other format is the program's choice.
    shape = given or (output if wanted in (None, _ANY_OBJECT) else None)
    refused = SCHEMAS in refusals or shape in refusals
    refused = refused or (bool(request.tools) and BESIDE_TOOLS in refusals)

    fit, dialect = None, server.dialect
    if shape and dialect and not refused and (given or beside_tools or not may_call):
        is_strict = not given or wanted["json_schema"].get("strict") or not dialect.free_form
        fit = _fitted(shape, dialect if is_strict else dialect._replace(optional_fields="anywhere"))
    enforced = fit is not None and server.enforces

    line = ""
    if output and not request.shape_in_prompt:
        # An answer that needs a repair may mean that a gateway drops the schema.
        is_trusted = enforced and not (given or request.must_answer)
        line = _line(output, is_trusted, may_call, refused)
    elif given and not enforced:
        line = _line(given, False, may_call, refused)
    elif not shape and wants_json(request) and not server.json_mode:
        line = JSON_LINE
    if line and may_call and not enforced:
        request, line = _after_question(request, line)

    if fit:
        wanted = _schema_format(fit, _well_named(wanted["json_schema"]) if given else _OWN_SETTINGS)
    elif shape:
        # JSON mode allows only an object, and stops some servers calling tools.
        suits = _canonical(shape).get("type") == "object" and not request.tools
        available = server.json_mode and JSON_MODE not in refusals
        wanted = _ANY_OBJECT if suits and available else None
    return Plan(request._replace(response_format=wanted), line, shape, fit)


def _after_question(request: Request, line: str) -> tuple[Request, str]:
    """The line moves to the last user message, if there is one.

    A small model that finds it in the system text answers at once, and calls no tool.
    """
    messages = list(request.messages)
    for place in reversed(range(len(messages))):
        message = messages[place]
        if message.role not in ("", "user") or message.tool_use_id:
            continue
        if message.parts:
            messages[place] = message._replace(parts=[*message.parts, line])
        elif message.text:
            messages[place] = message._replace(text=f"{message.text}\n\n{line}")
        else:
            continue
        return request._replace(messages=messages), ""
    return request, line


def _output_of(request: Request) -> Shape | None:
    shape, is_lmai = request.output_shape, request.shape_in_prompt
    if shape is None:
        return None
    return Shape(_text_of(shape), not is_lmai and is_output_schema(shape), is_lmai)


def _format_of(request: Request) -> Shape | None:
    schema = response_schema(request)
    return None if schema is None else Shape(_text_of(schema), True)


def _well_named(settings: Json) -> Json:
    name = str(settings.get("name") or _OWN_SETTINGS["name"])
    return settings | {"name": re.sub("[^A-Za-z0-9_-]", "_", name)[:64]}


def _schema_format(fit: Fitted, settings: Json) -> Json:
    settings = settings | {"schema": fit.schema}
    if not fit.closed and settings.get("strict"):
        settings["strict"] = False  # Local servers enforce the schema all the same.
    return {"type": "json_schema", "json_schema": settings}


@lru_cache(_MOST_SHAPES)
def _canonical(shape: Shape) -> Json:
    data: Any = json.loads(shape.text)
    return from_schema(data) if shape.is_schema else from_example(data, shape.every_item)


@lru_cache(_MOST_SHAPES)
def _fitted(shape: Shape, dialect: Dialect) -> Fitted | None:
    return fitted(_canonical(shape), dialect)


@lru_cache(_MOST_SHAPES)
def _line(shape: Shape, enforced: bool, may_call: bool, refused: bool) -> str:
    """An example is always shown whole, since its values are how it describes its fields."""
    if refused or not shape.is_schema:
        told = in_full(json.loads(shape.text), shape.is_schema)
    else:
        told = outline(_canonical(shape), enforced)
    return f"{opening(enforced, may_call)} {told}"
