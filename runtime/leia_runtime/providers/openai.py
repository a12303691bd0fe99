"""OpenAI's chat completions, which most other servers speak too."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

from ..host.protocol import Message, Request, Usage
from ..values.file import File
from .adapting.changes import Change
from .adapting.reasoning import holds_reasoning, reasoning_fields
from .attachments import EVERY_TYPE, PDF, FileLimits, blocks_of, data_url, files_after
from .conversation import (
    Call,
    Json,
    Round,
    Step,
    encode_history,
    message_text,
    settings,
    shown_json,
    with_system_line,
)
from .failures import Failure, reported_failure
from .replies import PartialCall, Reply, stated_cost, string, token_count
from .routing.addresses import is_azure_deployment, is_local, is_token
from .shaping.terms import LLAMA_CPP, Dialect, Server
from .wire import HttpProvider, declaration_of

_TOOL_CHOICES = {"auto": "auto", "none": "none", "any": "required", "required": "required"}
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_OWN_HOSTS = ("api.openai.com", ".openai.azure.com")
# The finish reasons for a fault of the server, which another attempt may not meet.
_FAILED = ("error", "abort", "network_error", "insufficient_system_resource")


def _usage_of(counts: Json) -> Usage:
    given, stated = token_count(counts, "prompt_tokens"), token_count(counts, "completion_tokens")
    # Gemini and xAI count reasoning only in the total.
    made = max(stated, token_count(counts, "total_tokens") - given) if given else stated
    details = counts.get("prompt_tokens_details")
    reasoning = token_count(counts.get("completion_tokens_details"), "reasoning_tokens")
    cached = token_count(details, "cached_tokens") or token_count(counts, "prompt_cache_hit_tokens")
    return Usage(
        given,
        made,
        stated_cost(counts),
        cached_tokens=cached,
        cache_write_tokens=token_count(details, "cache_write_tokens"),
        reasoning_tokens=reasoning or made - stated,
    )


class OpenAIReply(Reply):
    wire = "openai"
    finished = (
        *("stop", "tool_calls", "function_call"),
        *("eos", "eos_token", "end_turn", "stop_sequence", "tool_use", "complete", "completed"),
    )

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._by_index: dict[Any, PartialCall] = {}
        self._by_id: dict[str, PartialCall] = {}
        self._deltas: list[Json] = []  # those that hold reasoning
        self._is_whole = False
        self._has_final_usage = False
        self._refused = False

    def read_whole(self, data: Json) -> str:
        self._is_whole = True
        self._read_usage(data)
        choice = data["choices"][0]
        message = choice["message"]
        for entry in message.pop("tool_calls", None) or ():
            self._add_to_call(self._new_call(), entry)
        self.identify(data.get("model"), data.get("id"))
        return self._read_choice(choice, message)

    def read_event(self, data: Json) -> str:
        if not self.model:
            self.identify(data.get("model"), data.get("id"))
        choices = data.get("choices")
        if data.get("usage") or "x_groq" in data:
            self._read_usage(data)
            self._has_final_usage = not choices
        if not choices:
            if "error" in (data.get("object"), data.get("type")):
                raise reported_failure(data)
            return ""
        return self._read_choice(choices[0], choices[0].get("delta") or {})

    def is_complete(self) -> bool:
        # Snowflake gives no finish reason, but does close with the usage.
        return bool(self.reason or (self.ended and self._has_final_usage))

    def _read_usage(self, data: Json) -> None:
        counts = data.get("usage") or (data.get("x_groq") or {}).get("usage")
        if type(counts) is dict:
            usage = _usage_of(counts)
            self.usage = usage if usage.input_tokens or usage.output_tokens else self.usage

    def _read_choice(self, choice: Json, delta: Json) -> str:
        if reason := choice.get("finish_reason"):
            if error := choice.get("error"):
                raise reported_failure(error)
            # Some gateways close every stream with a "stop" of their own.
            if not self.reason or self.reason.lower() in self.finished:
                self.reason = string(reason)
        content = delta.get("content")
        if type(content) is str and len(delta) == 1:
            return content
        if holds_reasoning(delta):
            self._deltas.append(delta)
        for entry in delta.get("tool_calls") or ():
            self._add_to_call(self._call_for(entry), entry)
        if refusal := string(delta.get("refusal")):
            self._refused = True
            return refusal
        if type(content) is list:
            return "".join(part["text"] for part in content if part["type"] == "text")
        return string(content)

    def _new_call(self) -> PartialCall:
        self.calls.append(PartialCall())
        return self.calls[-1]

    def _call_for(self, entry: Json) -> PartialCall:
        """Some servers give no index, or 0 throughout, so a new id or name may start a call."""
        identifier, index = entry.get("id"), entry.get("index")
        function = entry.get("function") or {}
        piece = PartialCall(identifier, function.get("name"), function.get("arguments"))
        call = self._by_index.get(index)
        if call is None and index is None:
            call = self._by_id.get(identifier or "") or (self.calls[-1] if self.calls else None)
        if call is None:
            call = self._new_call()
        elif identifier and call.id and call.id != identifier:
            known = self._by_id.get(identifier)
            call = known or (call if call.is_continued_by(piece) else self._new_call())
        elif piece.name and call.name not in ("", piece.name) and any(call.arguments):
            call = self._new_call()
        self._by_index[index] = self._by_index[None] = call
        if identifier:
            self._by_id[identifier] = call
        return call

    def _add_to_call(self, call: PartialCall, entry: Json) -> None:
        function = entry.get("function") or {}
        call.id = call.id or string(entry.get("id"))
        call.name = call.name or string(function.get("name"))
        call.add(function.get("arguments"))
        if entry.get("extra_content"):
            call.state["extra_content"] = entry["extra_content"]

    def finish(self) -> None:
        if self.reason in _FAILED:
            raise Failure("provider", "could not finish its reply", self.reason, transient=True)
        if self._refused:
            self.reason = "refusal"
        if self.calls:
            kept = reasoning_fields(self._deltas, "".join(self.pieces), not self._is_whole)
            if kept:
                self.calls[0].state["message"] = kept


def function_tools(request: Request) -> list[Json]:
    return [
        {"type": "function", "function": declaration_of(tool, "parameters")}
        for tool in request.tools
    ]


def plain_message(message: Message) -> Json:
    return {"role": message.role or "user", "content": message_text(message)}


def _file_part(file: File) -> Json:
    if file.type == PDF:
        return {"type": "file", "file": {"filename": file.name, "file_data": data_url(file)}}
    return {"type": "image_url", "image_url": {"url": data_url(file)}}


def _message(message: Message) -> Json:
    if message.parts:
        return {"role": "user", "content": blocks_of(message.parts, "text", _file_part)}
    return plain_message(message)


def _tool_call(call: Call) -> Json:
    function = {"name": call.tool, "arguments": shown_json(call.args)}
    entry = {"id": call.id, "type": "function", "function": function}
    if "extra_content" in call.state:
        entry["extra_content"] = call.state["extra_content"]
    return entry


def result_text(result: Message) -> str:
    """A value goes as JSON even if it is a string, which sets it apart from an error's text."""
    if result.parts:
        return message_text(result)
    return result.error or result.text or shown_json(result.value, sort_keys=True)


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        return [_message(step)]
    messages = [
        {"role": "tool", "tool_call_id": result.tool_use_id, "content": result_text(result)}
        for result in step.results
    ]
    messages += map(_message, files_after(step.results))
    if not step.calls:
        return messages
    first, calls = step.calls[0], [_tool_call(call) for call in step.calls]
    said = first.state.get("message", {}) | ({"content": first.text} if first.text else {})
    return [{"role": "assistant", **said, "tool_calls": calls}, *messages]


def tool_choice(request: Request, naming: Json) -> str | Json | None:
    """`naming` is how the protocol names the one tool that must be called."""
    name = request.force_tool
    if not (name and request.tools):
        return None
    return _TOOL_CHOICES.get(name) or {"type": "function", **naming}


class OpenAIService(HttpProvider):
    """What OpenAI's two protocols share."""

    default_url = "https://api.openai.com/v1"
    route: ClassVar[str]
    file_limits = FileLimits(EVERY_TYPE, image=20, request=50)

    @cached_property
    def server(self) -> Server:
        host = self.address.hostname or ""
        if host.endswith(_OWN_HOSTS):
            return Server(Dialect(), enforces=True, beside_tools=True, json_mode=True)
        # The servers that people run themselves all enforce a schema. Some hosted ones do not.
        return Server(LLAMA_CPP, enforces=is_local(host), json_mode=True)

    def path(self, base: str, model: str, stream: bool) -> str:
        if base.endswith(self.route):
            return base
        has_version = is_azure_deployment(self.address) or re.search(r"/v\d[^/]*(/|$)", base)
        return base + ("" if has_version else "/v1") + self.route

    def headers(self, key: str) -> dict[str, str]:
        if key and is_azure_deployment(self.address) and not is_token(key):
            return {"api-key": key}
        return super().headers(key)


class OpenAIProvider(OpenAIService):
    label = "openai-compatible llm"
    route = "/chat/completions"
    reply_class = OpenAIReply
    droppable = ("temperature", "top_p", "metadata", "stream_options", "stop")

    def body(self, request: Request, model: str, line: str = "") -> Json:
        messages = encode_history(request.messages, OpenAIReply.wire, _encode)
        body = settings(
            model=model,
            messages=with_system_line(messages, line),
            tools=function_tools(request),
            tool_choice=tool_choice(request, {"function": {"name": request.force_tool}}),
            temperature=request.temperature,
            top_p=request.top_p,
            reasoning_effort=request.reasoning,
            response_format=request.response_format,
            stop=request.stop,
            metadata=request.metadata and dict(request.metadata),
        )
        if request.max_tokens > 0:
            # OpenAI's reasoning models refuse the old name, and some servers ignore the new one.
            body[_LIMIT_NAMES[self.address.hostname == "api.openai.com"]] = request.max_tokens
        if request.stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        return body

    def changes_for(self, complaint: str) -> Iterator[Change]:
        from .adapting.chat import chat_changes

        yield from chat_changes(complaint)
        yield from super().changes_for(complaint)

    def advise(self, failure: Failure, made: list[Change]) -> None:
        if failure.status not in (400, 404, 422):
            return
        is_ours = any(change.name == "reasoning_effort" for change in made)
        if is_ours and "reasoning_effort" in f"{failure.parameter} {failure.detail}":
            # The complaint is about a setting that the user never made.
            failure.detail = "the model refuses tools on chat completions, even with reasoning off"
        elif not re.search(r"(?i)v1/responses|responses (api|endpoint)", failure.detail):
            return
        failure.detail = f'{failure.detail.rstrip(". ")}. Use protocol "openai_responses"'
