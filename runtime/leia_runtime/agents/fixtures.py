"""The `replay` option of a turn, which answers from the script itself, and its hashes."""

from hashlib import sha256
from typing import Any

from ..host.protocol import NO_USAGE, Message, Request, Result, params_schema
from ..host.trace import emit
from ..recording.records import part_fields
from ..values.jsontext import dumps
from ..values.results import Value
from ..values.table import Table
from .messages import message_to_send
from .requests import request_for, turn_table
from .tools import tools_of
from .values import data_of, failure, options_of, tables_in, text_of, texts_of, updated

MODE = "fixture_replay"


def _hashed(data: Any) -> Any:
    """Data in the form that hashes are taken of: keys sorted, and an empty list as `{}`."""
    if isinstance(data, dict):
        return {key: _hashed(data[key]) for key in sorted(data)}
    if isinstance(data, (list, tuple)):
        return [_hashed(item) for item in data] or {}
    return data


def _digest(data: Any) -> str:
    return sha256(dumps(data, sort_keys=False).encode()).hexdigest()


def _set(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _given(**fields: Any) -> dict[str, Any]:
    return {name: _hashed(value) for name, value in fields.items() if value is not None}


def _message(message: Message) -> dict[str, Any]:
    call, parts = message.tool_call, [*map(part_fields, message.parts)]
    said = _set(role=message.role, text=message.text, parts=parts)
    said |= _set(tool_use_id=message.tool_use_id, error=message.error)
    return said | _given(
        value=message.value,
        tool_call=call and {"id": call.id, "tool": call.tool, "args": call.args},
    )


def value_hash(value: Value) -> str:
    return _digest(_hashed(data_of(value)))


def _schema(tool: Table) -> Any:
    """In a hash, a plain tool that has an `output` has a schema, though none is sent."""
    if tool["schema"] is not None or tool["output"] is None or tool["__llm_agent_tool"]:
        return data_of(tool["schema"])
    if not (params := texts_of(tool["params"])):
        return data_of(tool["output"])
    return params_schema(params)


def turn_hash(table: Table) -> str:
    """The hash of a turn's table as it stands, with no alias, `output` or `context` applied."""
    options = options_of(table) | {"output": None}
    tools = tools_of(options.get("tools"))
    messages = [
        message_to_send(updated(message, text=message["text"] or text_of(message["text"])))
        for message in tables_in(options.get("messages"))
    ]
    request, _ = request_for(options, tools)
    model = text_of(options.get("model"))
    return request_hash(request._replace(model=model, messages=messages), tools)


def request_hash(request: Request, offered: list[Table]) -> str:
    tools = [
        _set(name=name, description=description, params=params, requires=requires)
        | _given(schema=_schema(tool))
        for (name, description, params, requires, _), tool in zip(
            request.tools, offered, strict=True
        )
    ]
    wanted = request.response_format
    if wanted is None and request.output_shape is not None:
        wanted = {"type": "json_object"}  # Hashed for every `output`, even where it is not sent.
    return _digest(
        _set(model=request.model, messages=[*map(_message, request.messages)], tools=tools)
        | _set(force_tool=request.force_tool, max_tokens=request.max_tokens)
        | _given(temperature=request.temperature, top_p=request.top_p)
        | _given(response_format=wanted)
        | _set(stop=request.stop, metadata=_hashed(request.metadata))
    )


def answer_from_fixture(
    request: Request, tools: list[Table], option: Value
) -> tuple[Table | None, Table | None]:
    fixture = options_of(option)
    response, wanted = fixture.get("response"), text_of(fixture.get("request_hash"))
    key, actual = text_of(fixture.get("replay_key")) or None, request_hash(request, tools)
    event = {"model": request.model, "replay_key": key, "request_hash": actual}
    event |= {"replay_mode": MODE}
    if fixture.get("mode") != MODE:
        fault = f'llm.turn replay requires mode "{MODE}"'
    elif response is None:
        fault = "llm.turn replay requires replay.response"
    elif wanted and wanted != actual:
        fault = f"llm.turn replay request_hash mismatch: got {actual} want {wanted}"
    else:
        response_hash = text_of(fixture.get("response_hash")) or value_hash(response)
        if not isinstance(response, Table):
            response = turn_table(Result(text=text_of(response), usage=NO_USAGE))
        emit(
            "turn_replay",
            status=text_of(response["status"]),
            message_count=len(request.messages),
            tool_count=len(request.tools),
            response_hash=response_hash,
            provider_free=True,
            **event,
        )
        origin = Table(
            mode=MODE,
            provider_free=True,
            live_network=False,
            created_from_provider=False,
            replay_key=key,
            request_hash=actual,
            response_hash=response_hash,
        )
        return updated(response, replay=origin), None
    emit("turn_replay_error", error_kind="validation", message=fault, provider_free=True, **event)
    return None, failure("validation", fault)
