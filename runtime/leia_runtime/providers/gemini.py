"""Gemini's generateContent protocol."""

import re
from urllib.parse import quote

from ..host.protocol import Message, Request, Usage
from .conversation import (
    Json,
    Round,
    Step,
    encode_history,
    message_text,
    response_schema,
    settings,
    system_text,
    wants_json,
)
from .failures import Failure
from .replies import MADE_UP_ID, PartialCall, Reply, string, token_count
from .shaping.terms import Dialect, Server
from .wire import HttpProvider, declaration_of

_DIALECT = Dialect(
    constraints=("minimum", "maximum", "minItems", "maxItems"),
    formats=("date", "date-time", "time"),
    optional_fields="anywhere",
    object_root=False,
    lists_order=True,
)
_MODES = {"auto": "AUTO", "none": "NONE", "any": "ANY", "required": "ANY"}
# What Gemini takes in place of its signature, on a call that it did not make.
_UNSIGNED = "skip_thought_signature_validator"


class GeminiReply(Reply):
    wire = "gemini"
    stopped = ("MAX_TOKENS",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._others: list[Json] = []  # the parts since the last call

    def read_whole(self, data: Json) -> str:
        text = self.read_event(data)
        if not data.get("candidates"):
            raise KeyError("candidates")
        return text

    def read_event(self, data: Json) -> str:
        if usage := data.get("usageMetadata"):
            made = token_count(usage, "candidatesTokenCount", "thoughtsTokenCount")
            self.usage = Usage(token_count(usage, "promptTokenCount"), made)
        if not data.get("candidates"):
            if blocked := (data.get("promptFeedback") or {}).get("blockReason"):
                raise Failure("provider", "blocked the prompt", string(blocked))
            return ""
        candidate = data["candidates"][0]
        self.reason = string(candidate.get("finishReason")) or self.reason
        return "".join(map(self._read_part, (candidate.get("content") or {}).get("parts") or ()))

    def _read_part(self, part: Json) -> str:
        function = part.get("functionCall")
        if function is None:
            if part != {"text": ""}:
                self._others.append(part)
            return "" if part.get("thought") else string(part.get("text"))
        call = PartialCall(function.get("id"), function["name"], function.get("args"))
        call.state = settings(before=self._others, signature=part.get("thoughtSignature"))
        self._others = []
        self.calls.append(call)
        return ""

    def finish(self) -> None:
        if self.reason not in ("", "STOP", *self.stopped):
            raise Failure("provider", "could not finish its reply", self.reason)
        if self.calls:
            self.calls[-1].state |= settings(after=self._others)


def _given_id(identifier: str) -> Json:
    return {} if identifier.startswith(MADE_UP_ID) else settings(id=identifier)


def _call_parts(step: Round) -> list[Json]:
    parts: list[Json] = []
    for call in step.calls:
        # Of parallel calls, only the first is signed.
        signature = call.state.get("signature", None if parts else _UNSIGNED)
        function = {**_given_id(call.id), "name": call.tool, "args": call.args}
        parts += call.state.get("before", [{"text": call.text}] if call.text else [])
        parts.append(settings(functionCall=function, thoughtSignature=signature))
        parts += call.state.get("after", ())
    return parts


def _result_part(step: Round, result: Message) -> Json:
    response = {"error": result.error} if result.error else {"output": result.text or result.value}
    named = {**_given_id(result.tool_use_id), "name": step.tool_of(result)}
    return {"functionResponse": named | {"response": response}}


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        role = "model" if step.role == "assistant" else "user"
        return (
            []
            if step.role == "system"
            else [{"role": role, "parts": [{"text": message_text(step)}]}]
        )
    results = [_result_part(step, result) for result in step.results]
    sides = {"model": _call_parts(step), "user": results}
    return [{"role": role, "parts": parts} for role, parts in sides.items() if parts]


def _tool_config(request: Request) -> Json | None:
    name = request.force_tool
    if not (name and request.tools):
        return None
    one = {"mode": "ANY", "allowedFunctionNames": [name]}
    return {"functionCallingConfig": {"mode": _MODES[name]} if name in _MODES else one}


class GeminiProvider(HttpProvider):
    label = "gemini llm"
    default_url = "https://generativelanguage.googleapis.com"
    reply_class = GeminiReply
    server = Server(_DIALECT, enforces=True, beside_tools=True, json_mode=True)

    def path(self, base: str, model: str, stream: bool) -> str:
        version = "" if re.search(r"/v\d[^/]*$", base) else "/v1beta"
        name = quote(model.removeprefix("models/"), safe="", errors="replace")
        action = "streamGenerateContent?alt=sse" if stream else "generateContent"
        return f"{base}{version}/models/{name}:{action}"

    def headers(self, key: str) -> dict[str, str]:
        return settings(**{"x-goog-api-key": key})

    def body(self, request: Request, model: str, line: str = "") -> Json:
        system = system_text(request, line)
        functions = [declaration_of(tool, "parametersJsonSchema") for tool in request.tools]
        generation = settings(
            temperature=request.temperature,
            topP=request.top_p,
            maxOutputTokens=request.max_tokens if request.max_tokens > 0 else None,
            stopSequences=request.stop,
            responseMimeType="application/json" if wants_json(request) else None,
            responseJsonSchema=response_schema(request),
        )
        return settings(
            contents=encode_history(request.messages, GeminiReply.wire, _encode),
            systemInstruction=system and {"parts": [{"text": system}]},
            tools=functions and [{"functionDeclarations": functions}],
            toolConfig=_tool_config(request),
            generationConfig=generation,
        )
