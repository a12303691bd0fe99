"""OpenAI's Responses protocol, used statelessly: each request holds the whole conversation."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..host.protocol import Message, Request, Usage
from ..values.file import File
from .adapting.changes import Change, json_reminders
from .attachments import PDF, blocks_of, data_url
from .conversation import (
    Call,
    Json,
    Round,
    Step,
    encode_history,
    settings,
    shown_json,
    with_system_line,
)
from .failures import Failure, reported_failure
from .openai import OpenAIService, plain_message, result_text, tool_choice
from .replies import PartialCall, Reply, stated_cost, string, token_count
from .shaping.terms import Server
from .wire import declaration_of

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_TEXT_EVENTS = ("response.output_text.delta", "response.refusal.delta")


def _is_answer(item: Json) -> bool:
    """Commentary is what a model says of its progress."""
    return bool(item["type"] == "message" and item.get("phase") != "commentary")


def _parts(message: Json) -> list[Json]:
    return [part for part in message["content"] if part["type"] in ("output_text", "refusal")]


def _text_of(message: Json) -> str:
    return "".join(string(part.get("text", part.get("refusal"))) for part in _parts(message))


def _has_reasoning(item: Json) -> bool:
    """An item that has only an id refers to a stored response, and none is stored."""
    content = item.get("encrypted_content") or item.get("content")
    return bool(item["type"] == "reasoning" and content)


def _said(text: str, phase: str | None = None) -> Json:
    return settings(type="message", role="assistant", content=text, phase=phase)


def _to_send_back(items: list[Json]) -> list[Json]:
    """A reply's items up to its last call or message. A call holds only its place and its id.

    The server ties reasoning to the next item by their ids, and refuses an id without its partner.
    """
    is_tied = any(map(_has_reasoning, items))
    kept: list[Json] = []
    for item in items:
        if item["type"] == "function_call":
            kept.append(settings(type="function_call", id=item.get("id") if is_tied else None))
        elif item["type"] == "message" and (text := _text_of(item)):
            kept.append(item if is_tied else _said(text, item.get("phase")))
        elif _has_reasoning(item):
            kept.append({"summary": []} | {k: v for k, v in item.items() if v is not None})
    while kept[-1]["type"] == "reasoning":
        kept.pop()
    return kept


class ResponsesReply(Reply):
    wire = "openai_responses"
    finished = ("completed",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.stop_at(request.stop)  # The protocol has no such field.
        self._limit = request.max_tokens
        self._items: list[Json] = []
        self._commentary: set[Any] = set()  # the ids of such items in a stream

    def read_whole(self, data: Json) -> str:
        self._read_usage(data)
        status = string(data.get("status"))
        if status not in ("", "completed", "incomplete"):
            if data.get("error"):
                raise reported_failure(data["error"])
            raise Failure("provider", "could not finish its reply", status)
        self._items = data["output"] or self._items
        for item in self._items:
            if item["type"] == "function_call":
                self.calls.append(PartialCall(item.get("call_id"), item["name"], item["arguments"]))
        if self.calls and (kept := _to_send_back(self._items)) != [{"type": "function_call"}]:
            self.calls[0].state["output"] = kept
        self.reason = self._why_unfinished(data) or "completed"
        # A stream's text has come already, unless the server sends no deltas.
        return "" if any(self.pieces) else "".join(map(_text_of, filter(_is_answer, self._items)))

    def read_event(self, data: Json) -> str:
        kind = data["type"]
        if kind in _TEXT_EVENTS:
            return "" if data.get("item_id") in self._commentary else string(data["delta"])
        if kind == "response.output_item.added" and data["item"].get("phase") == "commentary":
            self._commentary.add(data["item"]["id"])
        elif kind == "response.output_item.done":
            self._items.append(data["item"])
        elif kind in _LAST_EVENTS:
            self.ended = True
            ending = {"status": kind.removeprefix("response."), "output": None}
            return self.read_whole(ending | data["response"])
        elif kind == "error":
            raise reported_failure(data)
        return ""

    def _read_usage(self, data: Json) -> None:
        self.identify(data.get("model"), data.get("id"))
        usage = data.get("usage") or {}
        given, made = usage.get("input_tokens_details"), usage.get("output_tokens_details")
        self.usage = Usage(
            token_count(usage, "input_tokens"),
            token_count(usage, "output_tokens"),
            stated_cost(usage),
            cached_tokens=token_count(given, "cached_tokens"),
            cache_write_tokens=token_count(given, "cache_write_tokens"),
            reasoning_tokens=token_count(made, "reasoning_tokens"),
        )

    def _why_unfinished(self, data: Json) -> str:
        messages = [item for item in self._items if item["type"] == "message"]
        if any(part["type"] == "refusal" for message in messages for part in _parts(message)):
            return "refusal"
        if reason := string((data.get("incomplete_details") or {}).get("reason")):
            return reason
        # llama.cpp and Ollama say `completed` of a reply that reached the limit.
        if 0 < (token_count(data, "max_output_tokens") or self._limit) <= self.usage.output_tokens:
            return "max_output_tokens"
        if any(each.get("status") == "incomplete" for each in (data, *self._items)):
            return "incomplete"
        has_result = self.calls or any(map(_is_answer, messages))
        return "commentary" if messages and not has_result else ""


def _call_item(call: Call) -> Json:
    named = {"type": "function_call", "call_id": call.id, "name": call.tool}
    return named | {"arguments": shown_json(call.args)}


def _reply_items(calls: list[Call]) -> list[Json]:
    """The reply's items in their order. The calls are the history's, which may have been edited."""
    kept, left = calls[0].state.get("output", ()), [*map(_call_item, calls)]
    items = []
    if calls[0].text and not any(item["type"] == "message" for item in kept):
        items.append(_said(calls[0].text))
    for item in kept:
        if item["type"] != "function_call":
            items.append(item)
        elif left:
            items.append(item | left.pop(0))
    return items + left


def _file_part(file: File) -> Json:
    if file.type == PDF:
        return {"type": "input_file", "filename": file.name, "file_data": data_url(file)}
    return {"type": "input_image", "image_url": data_url(file), "detail": "auto"}


def _result_item(result: Message) -> Json:
    output = blocks_of(result.parts, "input_text", _file_part) or result_text(result)
    return {"type": "function_call_output", "call_id": result.tool_use_id, "output": output}


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        with_files = settings(content=blocks_of(step.parts, "input_text", _file_part))
        return [{"type": "message", **plain_message(step), **with_files}]
    results = map(_result_item, step.results)
    return [*(_reply_items(step.calls) if step.calls else ()), *results]


def _text_format(wanted: Any) -> Any:
    """Chat's `response_format`, without the wrapper around its schema."""
    if type(wanted) is dict and type(wanted.get("json_schema")) is dict:
        return {"type": "json_schema", **wanted["json_schema"]}
    return wanted


class ResponsesProvider(OpenAIService):
    label = "openai responses llm"
    route = "/responses"
    reply_class = ResponsesReply
    droppable = ("temperature", "top_p", "metadata", "include")

    @cached_property
    def server(self) -> Server:
        # llama.cpp ignores a schema on this route, and Ollama ignores JSON mode too.
        server = super().server
        return server if server.beside_tools else Server(server.dialect)

    def body(self, request: Request, model: str, line: str = "") -> Json:
        items = encode_history(request.messages, ResponsesReply.wire, _encode)
        # Left to itself the server turns `strict` on, which makes optional parameters required.
        tools = [
            {"type": "function", **declaration_of(tool, "parameters"), "strict": False}
            for tool in request.tools
        ]
        return settings(
            model=model,
            input=with_system_line(items, line),
            store=False,
            tools=tools,
            tool_choice=tool_choice(request, {"name": request.force_tool}),
            include=["reasoning.encrypted_content"] if tools else None,
            reasoning=settings(effort=request.reasoning),
            max_output_tokens=request.max_tokens if request.max_tokens > 0 else None,
            temperature=request.temperature,
            top_p=request.top_p,
            text=settings(format=_text_format(request.response_format)),
            metadata=request.metadata and dict(request.metadata),
            stream=request.stream or None,
        )

    def changes_for(self, complaint: str) -> Iterator[Change]:
        yield from json_reminders(complaint, "input")
        yield from super().changes_for(complaint)
