"""Gemini's generateContent protocol."""

import re
from urllib.parse import quote

from ..host.protocol import Message, Request, Usage
from ..values.file import Part
from .attachments import COMMON_IMAGES, PDF, FileLimits, base64_of, files_in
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
from .replies import MADE_UP_ID, PartialCall, Reply, added, string, token_count
from .routing.addresses import is_token, is_vertex
from .shaping.terms import Dialect, Server
from .wire import HttpProvider, declaration_of

_DIALECT = Dialect(
    constraints=("minimum", "maximum", "minItems", "maxItems"),
    formats=("date", "date-time", "time"),
    optional_fields="anywhere",
    object_root=False,
    lists_order=True,
)
# How Google's API keys start. A Vertex project takes anything else as an access token.
_KEY_PREFIXES = ("AIza", "AQ.")
_MODES = {"auto": "AUTO", "none": "NONE", "any": "ANY", "required": "ANY"}
# What Gemini takes in place of its signature, on a call that it did not make.
_UNSIGNED = "skip_thought_signature_validator"
# The finish reasons for a slip of the model, which another attempt may not repeat.
_SLIPS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE")
_UNFINISHED = "CONTINUATION"
_MOST_CONTINUATIONS = 16


def _usage_of(counts: Json) -> Usage:
    return Usage(
        token_count(counts, "promptTokenCount", "toolUsePromptTokenCount"),
        token_count(counts, "candidatesTokenCount", "thoughtsTokenCount"),
        cached_tokens=token_count(counts, "cachedContentTokenCount"),
        reasoning_tokens=token_count(counts, "thoughtsTokenCount"),
    )


class GeminiReply(Reply):
    wire = "gemini"
    finished = ("stop",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._others: list[Json] = []  # the parts since the last call
        self._explanation = ""
        self._token = ""  # with which to ask for the rest
        self._continuations = 0
        self._earlier: Usage | None = None  # of the requests that this one continues

    def read_whole(self, data: Json) -> str:
        text = self.read_event(data)
        if not data.get("candidates"):
            raise KeyError("candidates")
        return text

    def read_event(self, data: Json) -> str:
        if counts := data.get("usageMetadata"):
            self.usage = added(self._earlier, _usage_of(counts))
        self.identify(data.get("modelVersion"), data.get("responseId"))
        if not data.get("candidates"):
            feedback = data.get("promptFeedback") or {}
            if blocked := feedback.get("blockReason"):
                cause = _explained(blocked, feedback.get("blockReasonMessage"))
                raise Failure("provider", "blocked the prompt", cause)
            return ""
        candidate = data["candidates"][0]
        self._token = string(candidate.get("continuationToken")) or self._token
        self.reason = string(candidate.get("finishReason")) or self.reason
        self._explanation = string(candidate.get("finishMessage")) or self._explanation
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

    def continuation(self) -> Json | None:
        if not self._token or self.reason not in ("", _UNFINISHED):
            return None
        if self._continuations >= _MOST_CONTINUATIONS:
            self.reason = _UNFINISHED
            return None
        token, self._token, self.reason, self._earlier = self._token, "", "", self.usage
        self._continuations += 1
        return {"continuationToken": token}

    def finish(self) -> None:
        if self.reason not in ("", "STOP", "MAX_TOKENS", _UNFINISHED):
            cause, is_slip = _explained(self.reason, self._explanation), self.reason in _SLIPS
            raise Failure("provider", "could not finish its reply", cause, transient=is_slip)
        if self.calls:
            self.calls[-1].state |= settings(after=self._others)


def _explained(reason: str, explanation: str | None) -> str:
    return f"{reason} ({explanation})" if explanation else string(reason)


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


def _part(part: Part) -> Json:
    if isinstance(part, str):
        return {"text": part}
    return {"inlineData": {"mimeType": part.type, "data": base64_of(part)}}


def _result_part(step: Round, result: Message) -> Json:
    output = message_text(result) if result.parts else result.text or result.value
    response = {"error": result.error} if result.error else {"output": output}
    files = [*map(_part, files_in([result]))]
    named = {**_given_id(result.tool_use_id), "name": step.tool_of(result)}
    return {"functionResponse": named | settings(response=response, parts=files)}


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        role = "model" if step.role == "assistant" else "user"
        parts = [*map(_part, step.parts or [message_text(step)])]
        return [] if step.role == "system" else [{"role": role, "parts": parts}]
    results = [_result_part(step, result) for result in step.results]
    sides = {"model": _call_parts(step), "user": results}
    return [{"role": role, "parts": parts} for role, parts in sides.items() if parts]


def _tool_config(request: Request) -> Json | None:
    name = request.force_tool
    if not (name and request.tools):
        return None
    one = {"mode": "ANY", "allowedFunctionNames": [name]}
    return {"functionCallingConfig": {"mode": _MODES[name]} if name in _MODES else one}


def _thinking(effort: str) -> Json:
    return {"thinkingBudget": 0} if effort == "none" else settings(thinkingLevel=effort.upper())


class GeminiProvider(HttpProvider):
    label = "gemini llm"
    default_url = "https://generativelanguage.googleapis.com"
    reply_class = GeminiReply
    file_limits = FileLimits((*COMMON_IMAGES, PDF), request=75)  # 100 MB of base64
    server = Server(_DIALECT, enforces=True, beside_tools=True, json_mode=True)

    def path(self, base: str, model: str, stream: bool) -> str:
        action = "streamGenerateContent?alt=sse" if stream else "generateContent"
        return f"{self.model_path(base, model)}:{action}"

    def model_path(self, base: str, model: str) -> str:
        has_version = is_vertex(self.address) or re.search(r"/v\d[^/]*$", base)
        collection = "tunedModels" if model.startswith("tunedModels/") else "models"
        name = quote(model.removeprefix(f"{collection}/"), safe="@", errors="replace")
        return f"{base}{'' if has_version else '/v1beta'}/{collection}/{name}"

    def headers(self, key: str) -> dict[str, str]:
        is_for_a_project = "/projects/" in self.address.path and not key.startswith(_KEY_PREFIXES)
        if is_for_a_project or is_token(key):
            return super().headers(key)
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
            thinkingConfig=_thinking(request.reasoning),
        )
        return settings(
            contents=encode_history(request.messages, GeminiReply.wire, _encode),
            systemInstruction=system and {"parts": [{"text": system}]},
            tools=functions and [{"functionDeclarations": functions}],
            toolConfig=_tool_config(request),
            generationConfig=generation,
        )
