"""OpenAI's chat completions, which most other servers speak too."""

import re
from functools import cached_property
from typing import Any, ClassVar

from ..host.protocol import Message, Request, Usage
from .conversation import (
    JSON_LINE,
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
from .replies import PartialCall, Reply, string, token_count
from .shaping.terms import LLAMA_CPP, Dialect, Server
from .wire import HttpProvider, declaration_of

_TOOL_CHOICES = {"auto": "auto", "none": "none", "any": "required", "required": "required"}
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_OWN_HOSTS = ("api.openai.com", ".openai.azure.com")
_LOCAL_DOMAINS = (".localhost", ".local", ".internal")
_FAILED = ("error", "insufficient_system_resource")


class OpenAIReply(Reply):
    wire = "openai"
    stopped = ("length", "content_filter", "refusal")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._by_index: dict[Any, PartialCall] = {}
        self._by_id: dict[str, PartialCall] = {}
        self._reasoning: list[str] | None = None
        self._reasoning_details: list[Any] = []
        self._refused = False

    def read_whole(self, data: Json) -> str:
        choice = data["choices"][0]
        message = choice["message"]
        for entry in message.pop("tool_calls", None) or ():
            self._add_to_call(self._new_call(), entry)
        choice["delta"] = message
        return self.read_event(data)

    def read_event(self, data: Json) -> str:
        if usage := data.get("usage"):
            counts = token_count(usage, "prompt_tokens"), token_count(usage, "completion_tokens")
            self.usage = Usage(*counts) if any(counts) else self.usage
        choices = data.get("choices")
        if not choices:
            if "error" in (data.get("object"), data.get("type")):
                raise reported_failure(data)
            return ""
        choice = choices[0]
        if reason := choice.get("finish_reason"):
            self.reason = string(reason)
        delta = choice.get("delta") or {}
        content = delta.get("content")
        if type(content) is str and len(delta) == 1:
            return content
        return self._read_delta(delta)

    def _read_delta(self, delta: Json) -> str:
        for entry in delta.get("tool_calls") or ():
            self._add_to_call(self._call_for(entry), entry)
        if (reasoning := delta.get("reasoning_content")) is not None:
            self._reasoning = self._reasoning or []
            self._reasoning.append(string(reasoning))
        self._reasoning_details += delta.get("reasoning_details") or ()
        if refusal := string(delta.get("refusal")):
            self._refused = True
            return refusal
        content = delta.get("content")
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
            kept = settings(content="".join(self.pieces), reasoning_details=self._reasoning_details)
            if self._reasoning is not None:
                kept["reasoning_content"] = "".join(self._reasoning)
            if kept:
                self.calls[0].state["message"] = kept


def function_tools(request: Request) -> list[Json]:
    declared = [declaration_of(tool, "parameters") for tool in request.tools]
    return [{"type": "function", "function": function} for function in declared]


def plain_message(message: Message) -> Json:
    return {"role": message.role or "user", "content": message_text(message)}


def _tool_call(call: Call) -> Json:
    function = {"name": call.tool, "arguments": shown_json(call.args)}
    entry = {"id": call.id, "type": "function", "function": function}
    if "extra_content" in call.state:
        entry["extra_content"] = call.state["extra_content"]
    return entry


def result_text(result: Message) -> str:
    """A value goes as JSON even if it is a string, which sets it apart from an error's text."""
    return result.error or result.text or shown_json(result.value, sort_keys=True)


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        return [plain_message(step)]
    messages = [
        {"role": "tool", "tool_call_id": result.tool_use_id, "content": result_text(result)}
        for result in step.results
    ]
    if not step.calls:
        return messages
    first, calls = step.calls[0], [_tool_call(call) for call in step.calls]
    said = first.state.get("message", {}) | settings(content=first.text)
    return [{"role": "assistant", **said, "tool_calls": calls}, *messages]


def tool_choice(request: Request, naming: Json) -> str | Json | None:
    """`naming` is how the protocol names the one tool that must be called."""
    name = request.force_tool
    if not (name and request.tools):
        return None
    return _TOOL_CHOICES.get(name) or {"type": "function", **naming}


def _is_local(host: str) -> bool:
    from ipaddress import ip_address

    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)


class OpenAIService(HttpProvider):
    """What OpenAI's two protocols share."""

    default_url = "https://api.openai.com/v1"
    route: ClassVar[str]

    @cached_property
    def server(self) -> Server:
        host = self.address.hostname or ""
        if host.endswith(_OWN_HOSTS):
            return Server(Dialect(), enforces=True, beside_tools=True, json_mode=True)
        # The servers that people run themselves all enforce a schema. Some hosted ones do not.
        return Server(LLAMA_CPP, enforces=_is_local(host), json_mode=True)

    def path(self, base: str, model: str, stream: bool) -> str:
        if base.endswith(self.route):
            return base
        return base + ("" if re.search(r"/v\d[^/]*(/|$)", base) else "/v1") + self.route


class OpenAIProvider(OpenAIService):
    label = "openai-compatible llm"
    route = "/chat/completions"
    reply_class = OpenAIReply
    droppable = ("temperature", "top_p", "metadata", "stream_options")

    def body(self, request: Request, model: str, line: str = "") -> Json:
        messages = encode_history(request.messages, OpenAIReply.wire, _encode)
        body = settings(
            model=model,
            messages=with_system_line(messages, line),
            tools=function_tools(request),
            tool_choice=tool_choice(request, {"function": {"name": request.force_tool}}),
            temperature=request.temperature,
            top_p=request.top_p,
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

    def adapt(self, body: Json, complaint: str, adapted: set[str]) -> str | None:
        if "reasoning_effort" in complaint and "tools" in body and "reasoning_effort" not in body:
            body["reasoning_effort"] = "none"
            self.warn(f"{body['model']} takes tools only with reasoning off, so it is turned off")
            return "reasoning_effort"
        for old, new in (_LIMIT_NAMES, _LIMIT_NAMES[::-1]):
            if old in body and old in complaint and "limit" not in adapted:
                body[new] = body.pop(old)
                return "limit"
        if "word 'json'" in complaint.lower() and "json" not in adapted:
            body["messages"] = with_system_line(body["messages"], JSON_LINE)
            return "json"
        return super().adapt(body, complaint, adapted)
