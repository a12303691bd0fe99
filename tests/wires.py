"""Scripted replies in each HTTP provider's format, and a short way to ask one."""

import json
from collections.abc import Callable
from typing import NamedTuple

import pytest

from leia_runtime.host.protocol import Message, ProviderConfig, Request, Tool
from leia_runtime.providers.factory import provider_for
from leia_runtime.values.errors import ProviderError
from model_server import chunked, events, raw, say

KEY = "sk-MARKER/0123456789+abcdef"
QUESTION = Message("user", "Weather in Oslo?")
WEATHER = Tool("weather", "The weather in a city.", ["city"])


def ask(server, wire="openai", *, pieces=None, key=KEY, path="", **fields):
    """Given a list as `pieces`, the request is streamed into it."""
    provider = provider_for(ProviderConfig("m", wire, server.origin + path, key, "small"))
    request = Request(**{"messages": [QUESTION], "stream": pieces is not None, **fields})
    return provider.turn(request, (pieces if pieces is not None else []).append)


def refused(*arguments, **fields):
    with pytest.raises(ProviderError) as caught:
        ask(*arguments, **fields)
    return caught.value


def after(result, *values):
    """The history that an agent holds once it has run a reply's calls."""
    history = [QUESTION]
    for call, value in zip(result.calls, values, strict=True):
        outcome = {"error": str(value)} if isinstance(value, Exception) else {"value": value}
        history.append(Message("assistant", tool_call=call))
        history.append(Message("tool", tool_use_id=call.id, **outcome))
    return history


def either(whole, streamed):
    def send(exchange):
        request = exchange.request
        (streamed if request.body.get("stream") or "alt=sse" in request.path else whole)(exchange)

    return send


def openai(pieces=(), calls=(), cut=False):
    return say(chunks=pieces, calls=calls, finish="length" if cut else None, usage=(10, 5))


def responses_reply(items, deltas=(), status="completed", **fields):
    usage = {"input_tokens": 10, "output_tokens": 5}
    whole = {"status": status, "output": items, "usage": usage, "error": None} | fields
    stream = [{"type": "response.created", "response": {"status": "in_progress", "output": []}}]
    stream += [{"type": "response.output_item.added", "item": item} for item in items]
    for identifier, piece in deltas:
        stream.append({"type": "response.output_text.delta", "item_id": identifier, "delta": piece})
    stream += [{"type": "response.output_item.done", "item": item} for item in items]
    return either(raw(whole), events(*stream, {"type": f"response.{status}", "response": whole}))


def responses_message(text, identifier="msg_1", **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": identifier, "role": "assistant", "status": "completed"}
    return message | {"content": content} | fields


def responses_call(name, arguments, number=1):
    named = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
    return named | {"name": name, "arguments": json.dumps(arguments), "status": "completed"}


def openai_responses(pieces=(), calls=(), cut=False):
    items = [responses_message("".join(pieces))] if pieces else []
    items += [responses_call(*call, number) for number, call in enumerate(calls, 1)]
    deltas = [("msg_1", piece) for piece in pieces]
    if not cut:
        return responses_reply(items, deltas)
    details = {"reason": "max_output_tokens"}
    return responses_reply(items, deltas, "incomplete", incomplete_details=details)


def chat_delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def chat_reply(finish="stop", **message):
    return raw({"choices": [{"message": message, "finish_reason": finish}]})


def anthropic_reply(blocks, stream, reason):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 7, "cache_creation_input_tokens": None}
    whole = {"content": blocks, "stop_reason": reason, "usage": usage | {"output_tokens": 5}}
    start = {"type": "message_start", "message": {"usage": usage | {"output_tokens": 1}}}
    end = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 5}}
    all_events = [start, {"type": "ping"}, *stream, end, {"type": "message_stop"}]
    frames = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in all_events]
    return either(raw(whole), chunked(*frames))


def anthropic_block(index, block, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": block}
    for kind, field, piece in deltas:
        delta = {"type": kind, field: piece}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def anthropic(pieces=(), calls=(), cut=False):
    blocks = [{"type": "text", "text": "".join(pieces)}]
    deltas = [("text_delta", "text", piece) for piece in pieces]
    stream = list(anthropic_block(0, {"type": "text", "text": ""}, *deltas))
    for index, (name, arguments) in enumerate(calls, 1):
        use = {"type": "tool_use", "id": f"toolu_{index}", "name": name}
        blocks.append(use | {"input": arguments})
        text = json.dumps(arguments) if arguments else ""
        deltas = [("input_json_delta", "partial_json", part) for part in (text[:4], text[4:])]
        stream += anthropic_block(index, use | {"input": {}}, *deltas)
    reason = "max_tokens" if cut else "tool_use" if calls else "end_turn"
    return anthropic_reply(blocks, stream, reason)


def ollama(pieces=(), calls=(), cut=False):
    made = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    end = {"done": True, "done_reason": "length" if cut else "stop"}
    end |= {"prompt_eval_count": 10, "eval_count": 5}
    lines = [{"message": {"content": piece}, "done": False} for piece in pieces]
    lines += [{"message": {"content": "", "tool_calls": made}, "done": False}, end]
    return either(
        raw({"message": {"content": "".join(pieces), "tool_calls": made}} | end),
        chunked(*(json.dumps(line) + "\n" for line in lines), kind="application/x-ndjson"),
    )


def gemini_reply(parts, reason="STOP"):
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2}

    def response(some, **ending):
        candidate = {"content": {"role": "model", "parts": some}, **ending}
        return {"candidates": [candidate], "usageMetadata": usage}

    stream = [*(response([part]) for part in parts), response([], finishReason=reason)]
    return either(raw(response(parts, finishReason=reason)), events(*stream))


def gemini(pieces=(), calls=(), cut=False):
    parts = [{"text": piece} for piece in pieces]
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
    return gemini_reply(parts, "MAX_TOKENS" if cut else "STOP")


class Wire(NamedTuple):
    name: str
    reply: Callable


WIRES = [
    Wire(each.__name__, each) for each in (openai, openai_responses, anthropic, ollama, gemini)
]
every_wire = pytest.mark.parametrize("wire", WIRES, ids=lambda wire: wire.name)


def record(required=None, /, **fields):
    """An object's schema, in which a name stands for a type. By default all fields are required."""
    properties = {name: {"type": f} if type(f) is str else f for name, f in fields.items()}
    required = list(fields) if required is None else required
    return {"type": "object", "properties": properties, "required": required}


def schema_in(body):
    """The schema that a request asks its server to enforce, on any wire, or None."""
    holder = body.get("response_format", {}).get("json_schema")
    holder = holder or body.get("output_config", {}).get("format")
    holder = holder or body.get("text", {}).get("format") or {}
    schema = holder.get("schema") or body.get("generationConfig", {}).get("responseJsonSchema")
    return schema or (body["format"] if type(body.get("format")) is dict else None)


def messages_in(body):
    return body.get("messages") or body.get("input") or body["contents"]


def system_in(body):
    if "contents" in body:
        return body["systemInstruction"]["parts"][0]["text"] if "systemInstruction" in body else ""
    first = messages_in(body)[0]
    return body.get("system") or (first["content"] if first["role"] == "system" else "")
