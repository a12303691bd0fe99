"""Anthropic's messages protocol."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote

from ..host.protocol import Message, Request, Usage
from ..values.file import File
from .adapting.changes import Change
from .attachments import EVERY_TYPE, PDF, FileLimits, base64_of, blocks_of
from .conversation import (
    Json,
    Round,
    Step,
    encode_history,
    message_text,
    response_schema,
    settings,
    system_text,
)
from .failures import Failure
from .replies import PartialCall, Reply, stated_cost, string, token_count
from .routing.addresses import is_bedrock_invoke, is_token, is_vertex
from .shaping.terms import FORMATS, Dialect, Server
from .wire import HttpProvider, declaration_of

# The protocol requires a limit, which thinking counts against. Anthropic's SDK does not expect a
# reply much longer than this to arrive within ten minutes.
DEFAULT_MAX_TOKENS = 20_000
# Every model allows this one.
_MODEST_MAX_TOKENS = 4096
_ABOUT_THE_LIMIT = r"(?i)max(imum)?[_ ](\w+[_ ])?tokens|maximum context length"
# How Anthropic, Bedrock and DeepSeek state a model's own limit.
_STATED_LIMIT = r"(?:> (?=\d+, which is the maximum)|model limit of |\[1, )([1-9]\d{2,6})\b"

_OWN_HOST = "api.anthropic.com"
# Anthropic writes required fields first, and limits how many may be null.
_DIALECT = Dialect(
    constraints=("minItems", "pattern"),
    formats=(*FORMATS, "uri"),
    largest_count=1,
    optional_fields="last",
    free_form=False,
    recursive=False,
    fragile=True,
)
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOOL_CHOICES = {"auto": "auto", "none": "none", "any": "any", "required": "any"}
_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


def _usage_of(counts: Json) -> Usage:
    return Usage(
        token_count(counts, *_INPUT_COUNTS),
        token_count(counts, "output_tokens"),
        stated_cost(counts),
        cached_tokens=token_count(counts, "cache_read_input_tokens"),
        cache_write_tokens=token_count(counts, "cache_creation_input_tokens"),
        reasoning_tokens=token_count(counts.get("output_tokens_details"), "thinking_tokens"),
    )


def _explanation(ending: Json, follows_text: bool) -> str:
    """Why the model refused. It ends the text, where OpenAI's refusals are too."""
    if ending.get("stop_reason") != "refusal":
        return ""
    explanation = string((ending.get("stop_details") or {}).get("explanation"))
    return f"\n\n{explanation}" if explanation and follows_text else explanation


class AnthropicReply(Reply):
    wire = "anthropic"
    finished = ("end_turn", "stop_sequence", "tool_use", "stop", "tool_calls")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._blocks: dict[Any, Json] = {}
        self._added: dict[tuple[Any, str], list[str]] = {}
        self._calls: dict[Any, PartialCall] = {}
        self._counts: Json = {}

    def read_whole(self, data: Json) -> str:
        self._read_totals(data, data)
        if type(data["content"]) is not list:
            raise TypeError("not a list")
        text = "".join(self._start(*numbered) for numbered in enumerate(data["content"]))
        return text + _explanation(data, bool(text))

    def read_event(self, data: Json) -> str:
        kind = data.get("type")
        if kind == "content_block_delta":
            return self._extend(data.get("index", 0), data["delta"])
        if kind == "content_block_start":
            return self._start(data.get("index", 0), data["content_block"])
        if kind == "message_start":
            self._read_totals({}, data["message"])
        elif kind == "message_delta":
            ending = data.get("delta") or {}
            self._read_totals(ending, data)
            return _explanation(ending, any(self.pieces))
        elif kind == "message_stop":
            self.ended = True
        return ""

    def _read_totals(self, ending: Json, holder: Json) -> None:
        self.reason = string(ending.get("stop_reason")) or self.reason
        if type(usage := holder.get("usage")) is dict:
            self._counts |= {name: count for name, count in usage.items() if count is not None}
            self.usage = _usage_of(self._counts)
        self.identify(holder.get("model"), holder.get("id"))

    def _start(self, index: Any, block: Json) -> str:
        if block["type"] == "tool_use":
            # A streamed call starts with an empty `input`, which its deltas then replace.
            call = PartialCall(block.get("id"), block.get("name"), block.get("input") or None)
            if self.calls and not call.name and self.calls[-1].is_continued_by(call):
                # A gateway starts a block for each piece that came to it under a new id.
                self._calls[index] = self.calls[-1]
                return ""
            self._calls[index] = call
            self.calls.append(call)
        self._blocks[index] = block
        return string(block.get("text")) if block["type"] == "text" else ""

    def _extend(self, index: Any, delta: Json) -> str:
        field = _DELTA_FIELDS.get(delta["type"])
        if field:
            piece = string(delta[field])
            self._added.setdefault((index, field), []).append(piece)
            return piece if field == "text" else ""
        if delta["type"] == "input_json_delta" and index in self._calls:
            self._calls[index].add(string(delta["partial_json"]))
        return ""

    def finish(self) -> None:
        if self.reason == "schema_enforcement_failed":
            raise Failure("provider", "could not finish its reply", self.reason)
        if self.calls:
            self._keep_other_blocks()

    def _keep_other_blocks(self) -> None:
        """Thinking and text must go back unedited, in their places among the calls."""
        for (index, field), pieces in self._added.items():
            if block := self._blocks.get(index):
                block[field] = f"{block.get(field) or ''}{''.join(pieces)}"
        others: list[Json] = []
        for index, block in self._blocks.items():
            if index in self._calls:
                self._calls[index].state, others = settings(before=others), []
            elif block["type"] != "text" or str(block.get("text") or "").strip():
                others.append(block)
        self.calls[-1].state |= settings(after=others)


def _file_block(file: File) -> Json:
    source = {"type": "base64", "media_type": file.type, "data": base64_of(file)}
    return {"type": "document" if file.type == PDF else "image", "source": source}


def _content(message: Message) -> str | list[Json]:
    return blocks_of(message.parts, "text", _file_block) if message.parts else message_text(message)


def _result_block(result: Message) -> Json:
    block = {
        "type": "tool_result",
        "tool_use_id": result.tool_use_id,
        "content": _content(result),
    }
    return {**block, "is_error": True} if result.error else block


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        role = "assistant" if step.role == "assistant" else "user"
        return [] if step.role == "system" else [{"role": role, "content": _content(step)}]
    blocks: list[Json] = []
    for call in step.calls:
        said = [{"type": "text", "text": call.text}] if call.text else []
        use = {"type": "tool_use", "id": call.id, "name": call.tool, "input": call.args}
        blocks += [*call.state.get("before", said), use, *call.state.get("after", ())]
    sides = {"assistant": blocks, "user": [_result_block(result) for result in step.results]}
    return [{"role": role, "content": content} for role, content in sides.items() if content]


def _tool_choice(request: Request) -> Json | None:
    name = request.force_tool
    if not (name and request.tools):
        return None
    return (
        {"type": _TOOL_CHOICES[name]} if name in _TOOL_CHOICES else {"type": "tool", "name": name}
    )


def _lower_default_limit(limit: int, body: Json, request: Request) -> bool:
    if request.max_tokens > 0 or body["max_tokens"] <= limit:
        return False
    body["max_tokens"] = limit
    return True


def _mark_for_caching(body: Json) -> None:
    """Mark the end of what other questions share, and of what the next step will start with.

    The marks go on blocks, since not every cloud takes one for the whole request.
    """
    if shared := next((name for name in ("system", "tools") if name in body), None):
        body[shared] = _marked(body[shared])
    if messages := body.get("messages"):
        last = messages[-1] | {"content": _marked(messages[-1]["content"])}
        body["messages"] = [*messages[:-1], last]


def _marked(content: str | list[Json]) -> str | list[Json]:
    """A copy, since blocks are shared with later requests."""
    if not content:
        return content
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*blocks, last | {"cache_control": {"type": "ephemeral"}}]


class AnthropicProvider(HttpProvider):
    label = "anthropic-compatible llm"
    default_url = f"https://{_OWN_HOST}"
    reply_class = AnthropicReply
    file_limits = FileLimits(EVERY_TYPE, image=7.5, request=24)  # 10 and 32 MB of base64
    droppable = ("temperature", "top_p")

    @cached_property
    def server(self) -> Server:
        # llama.cpp and Ollama ignore the schema, so it does not stop their tools either.
        return Server(_DIALECT, enforces=self.address.hostname == _OWN_HOST, beside_tools=True)

    def path(self, base: str, model: str, stream: bool) -> str:
        if is_vertex(self.address):
            name = quote(model, safe="@", errors="replace")
            return f"{base}/models/{name}:{'streamRawPredict' if stream else 'rawPredict'}"
        if is_bedrock_invoke(self.address):
            return f"{base}/{quote(model, safe=':', errors='replace')}/invoke"
        return base if base.endswith("/messages") else base.removesuffix("/v1") + "/v1/messages"

    def headers(self, key: str) -> dict[str, str]:
        if is_vertex(self.address) or is_bedrock_invoke(self.address):
            return super().headers(key)
        version = {"anthropic-version": "2023-06-01"}
        if is_token(key):
            return version | super().headers(key)
        headers = version | ({"x-api-key": key} if key else {})
        # Some compatible servers read only the Authorization header.
        own = self.address.hostname == _OWN_HOST
        return headers if own else headers | super().headers(key)

    def changes_for(self, complaint: str) -> Iterator[Change]:
        yield from super().changes_for(complaint)
        if re.search(_ABOUT_THE_LIMIT, complaint):
            stated = re.search(_STATED_LIMIT, complaint)
            limit = int(stated[1]) if stated else _MODEST_MAX_TOKENS
            # One long prompt that leaves no room says nothing of the next.
            is_lasting = "input length" not in complaint
            yield Change("limit", partial(_lower_default_limit, limit), is_lasting=is_lasting)

    def body(self, request: Request, model: str, line: str = "") -> Json:
        schema = response_schema(request)
        user = (request.metadata or {}).get("user_id")
        effort = "" if request.reasoning == "none" else request.reasoning
        output = settings(
            format=schema and {"type": "json_schema", "schema": schema}, effort=effort
        )
        body = settings(
            model=model,
            max_tokens=request.max_tokens if request.max_tokens > 0 else DEFAULT_MAX_TOKENS,
            system=system_text(request, line),
            messages=encode_history(request.messages, AnthropicReply.wire, _encode),
            tools=[declaration_of(tool, "input_schema") for tool in request.tools],
            tool_choice=_tool_choice(request),
            temperature=request.temperature,
            top_p=request.top_p,
            stop_sequences=request.stop,
            metadata=user and {"user_id": user},  # Any other field is refused.
            output_config=output,
            thinking=request.reasoning and {"type": "adaptive" if effort else "disabled"},
            stream=request.stream or None,
        )
        if request.cache:
            _mark_for_caching(body)
        # The clouds have the model in the path, and the version in the body.
        if is_vertex(self.address):
            del body["model"]
            body["anthropic_version"] = "vertex-2023-10-16"
        elif is_bedrock_invoke(self.address):
            del body["model"]
            body.pop("stream", None)  # Its streams are binary, so the reply comes in one piece.
            body["anthropic_version"] = "bedrock-2023-05-31"
        return body
