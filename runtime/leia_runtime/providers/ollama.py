"""Ollama's own chat protocol."""

import os
from urllib.parse import urlsplit

from ..host.protocol import Message, Request, Usage
from ..values.jsontext import loads
from ..web.errors import WebError
from .attachments import COMMON_IMAGES, FileLimits, base64_of, files_after, files_in, text_in
from .conversation import (
    Json,
    Round,
    Step,
    encode_history,
    message_text,
    response_schema,
    settings,
    wants_json,
    with_system_line,
)
from .failures import Failure, status_failure, web_failure
from .limits import attempt_seconds
from .openai import function_tools, plain_message
from .replies import PartialCall, Reply, string, token_count
from .routing.addresses import current_token
from .shaping.terms import LLAMA_CPP, Server
from .wire import HttpProvider

_PORT = 11434
_PROBE_SECONDS = 2.0


def ollama_url() -> str:
    """OLLAMA_HOST, read as Ollama reads it: with no scheme, it means http and Ollama's port."""
    host = os.environ.get("OLLAMA_HOST", "").strip()
    if "://" in host:
        return host
    try:
        address = urlsplit(f"//{host}")
        name, port = address.hostname or "127.0.0.1", address.port or _PORT
    except ValueError:
        return f"http://{host}"  # The provider says what is wrong with it.
    return f"http://{f'[{name}]' if ':' in name else name}:{port}{address.path}"


class OllamaReply(Reply):
    wire = "ollama"
    finished = ("stop",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._thoughts: list[str] = []

    def read_whole(self, data: Json) -> str:
        if "message" not in data:
            raise KeyError("message")
        if data.get("done") is False:
            raise Failure("provider", "could not finish its reply", transient=True)
        return self.read_event(data)

    def is_complete(self) -> bool:
        return self.ended

    def read_event(self, data: Json) -> str:
        message = data.get("message") or {}
        for entry in message.get("tool_calls") or ():
            function = entry["function"]
            call = PartialCall(entry.get("id"), function["name"], function.get("arguments"))
            self.calls.append(call)
        if thinking := message.get("thinking"):
            self._thoughts.append(string(thinking))
        if data.get("done"):
            self.ended = True
            self.reason = string(data.get("done_reason"))
            given, made = token_count(data, "prompt_eval_count"), token_count(data, "eval_count")
            cached = token_count(data, "prompt_eval_cached_count")
            self.usage = Usage(given, made, cached_tokens=cached)
            self.identify(data.get("model"))
        return string(message.get("content"))

    def finish(self) -> None:
        if self.calls:
            said, thought = "".join(self.pieces), "".join(self._thoughts)
            self.calls[0].state = settings(content=said, thinking=thought)


def _message(message: Message) -> Json:
    if not message.parts:
        return plain_message(message)
    images = [*map(base64_of, files_in([message]))]
    return {"role": "user", "content": text_in(message), "images": images}


def _encode(step: Step) -> list[Json]:
    if not isinstance(step, Round):
        return [_message(step)]
    messages: list[Json] = []
    if step.calls:
        first = step.calls[0]
        calls = [
            {"id": call.id, "function": {"name": call.tool, "arguments": call.args}}
            for call in step.calls
        ]
        said = first.state | settings(content=first.text)
        messages.append({"role": "assistant", "content": "", **said, "tool_calls": calls})
    for result in step.results:
        named = settings(tool_name=step.tool_of(result), tool_call_id=result.tool_use_id)
        messages.append({"role": "tool", "content": message_text(result), **named})
    # A result may have images too, but most models are not shown them.
    return [*messages, *map(_message, files_after(step.results))]


def _tools(request: Request) -> list[Json]:
    """The protocol cannot force a tool. The nearest thing is to offer no other."""
    if request.force_tool == "none":
        return []
    tools = function_tools(request)
    return [tool for tool in tools if tool["function"]["name"] == request.force_tool] or tools


class OllamaProvider(HttpProvider):
    label = "ollama llm"
    reply_class = OllamaReply
    file_limits = FileLimits(COMMON_IMAGES)
    streams_events = False
    server = Server(LLAMA_CPP._replace(object_root=False), enforces=True, json_mode=True)

    def __init__(self, base_url: str = "", key: str = "", model: str = "") -> None:
        super().__init__(base_url or ollama_url(), key, model)
        self._installed = ""

    def path(self, base: str, model: str, stream: bool) -> str:
        return base.removesuffix("/chat").removesuffix("/api") + "/api/chat"

    def body(self, request: Request, model: str, line: str = "") -> Json:
        messages = encode_history(request.messages, OllamaReply.wire, _encode)
        options = settings(
            temperature=request.temperature,
            top_p=request.top_p,
            num_predict=request.max_tokens if request.max_tokens > 0 else None,
            stop=request.stop,
        )
        return settings(
            model=model,
            messages=with_system_line(messages, line),
            tools=_tools(request),
            format=(response_schema(request) or "json") if wants_json(request) else None,
            options=options,
            think=False if request.reasoning == "none" else request.reasoning,
            stream=request.stream,
            truncate=False,  # Otherwise a long prompt is cut, and nothing says so.
        )

    def any_model(self) -> str:
        return self.installed_model()

    def installed_model(self) -> str:
        """The first chat model that the server lists. Raises ProviderError if there is none."""
        if not self._installed:
            self._installed = self._first_listed()
        return self._installed

    def _first_listed(self) -> str:
        path = self.path(self.address.path.rstrip("/"), "", False).removesuffix("chat") + "tags"
        token, seconds = current_token(self.service_url), min(attempt_seconds(), _PROBE_SECONDS)
        try:
            with self.endpoint(path, token).exchange(None, seconds) as got:
                if got.status != 200:
                    raise status_failure(got.status, got.headers, got.read())
                names = [string(model["name"]) for model in loads(got.read().decode())["models"]]
            return [name for name in names if "embed" not in name][0]
        except Failure as raised:
            failure = raised
        except WebError as error:
            failure = web_failure(error)
        except (ValueError, TypeError, LookupError):
            failure = Failure("provider", "lists no chat model")
        raise self.error(failure, token)
