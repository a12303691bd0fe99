"""What every HTTP provider does: send, read, retry, and keep its key to itself."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import SplitResult, urlsplit

from ..host import deadline
from ..host.budgets import pass_gate
from ..host.protocol import NO_USAGE, OnText, ProviderConfig, Request, Result, Tool, params_schema
from ..values.errors import ModelError, ProviderError
from ..values.jsontext import dumps, loads
from ..web.errors import WebError
from .adapting.changes import Change, changes_needed, omissions, remember
from .attachments import FileLimits, with_contents
from .conversation import Json
from .failures import Failure, status_failure, web_failure
from .limits import attempt_seconds, pause_before_retry
from .redaction import RedactedStream, redact_result, redact_usage, secrets_of
from .replies import Reply, billed_for
from .routing.addresses import bearer, current_token
from .routing.origins import stamp_of, stamped, without_foreign_state
from .routing.settings import with_extra
from .shaping.terms import Server
from .streams import event_data, json_lines, whole_characters

if TYPE_CHECKING:
    from ..web.exchange import Exchange
    from .endpoint import Endpoint

_MOST_ENDPOINTS = 256
_call_in, _state_of = attrgetter("tool_call"), attrgetter("state")
_PLAIN_NAME = re.compile("[A-Za-z_][A-Za-z0-9_-]{0,63}")


def declaration_of(tool: Tool, schema_field: str) -> Json:
    if tool.schema is None:
        schema = params_schema(tool.params)
    else:
        from .shaping.tools import parameters

        schema = parameters(tool.schema)
    described = {"description": tool.description} if tool.description else {}
    return {"name": tool.name, **described, schema_field: schema}


class HttpProvider:
    """A subclass gives a request's path, headers and body, and the class that reads a reply."""

    # What errors call it.
    label: ClassVar[str]
    default_url: ClassVar[str] = ""
    reply_class: ClassVar[type[Reply]]
    # A stream is server-sent events, or else lines of JSON.
    streams_events: ClassVar[bool] = True
    # The fields that a request can do without, if a model refuses them.
    droppable: ClassVar[tuple[str, ...]] = ()
    takes_files = True
    file_limits: ClassVar[FileLimits] = FileLimits()

    def __init__(self, base_url: str = "", key: str = "", model: str = "") -> None:
        self.model = model
        self.address = self._checked_address(base_url.strip() or self.default_url)
        self.name = self.reply_class.wire  # for traces
        self.port = self.address.port or (443 if self.address.scheme == "https" else 80)
        # A key read from a file often ends with a line end.
        self._key = key.strip()
        if not re.fullmatch("[ -~]*", self._key):
            fault = "holds a control or non-ASCII character"
            raise ProviderError("auth", f"the api key for the {self.label} {fault}")
        self._endpoints: dict[tuple[str, bool, str], Endpoint] = {}
        self._warned: set[str] = set()
        # Without its query, which may hold a key.
        self.service_url = self.address._replace(query="", fragment="").geturl().rstrip("/")
        self.configure(ProviderConfig(api_key=key))

    def configure(self, config: ProviderConfig) -> None:
        """Take an entry's `retries`, `timeout`, `headers` and `extra`, before the first request."""
        self._config, self._secrets = config, secrets_of(config)
        self._extra: Json = loads(config.extra) if config.extra else {}

    def path(self, base: str, model: str, stream: bool) -> str:
        raise NotImplementedError

    def headers(self, key: str) -> dict[str, str]:
        return bearer(key)

    def body(self, request: Request, model: str, line: str = "") -> Json:
        """`line` goes at the end of the system text."""
        raise NotImplementedError

    @cached_property
    def server(self) -> Server:
        raise NotImplementedError

    def any_model(self) -> str:
        """The model to ask when nobody has named one."""
        return ""

    def changes_for(self, complaint: str) -> Iterator[Change]:
        """The changes that may cure a refusal in these words, the best first."""
        return omissions(complaint, self.droppable)

    def advise(self, failure: Failure, made: list[Change]) -> None:
        """Add what the user can do to a last failure. `made` is the changes that were tried."""

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            from ..program.output import complain

            self._warned.add(warning)
            complain(f"warning: {warning}")

    def turn(self, request: Request, on_text: OnText) -> Result:
        model = request.model or self.model or request.default_model or self.any_model()
        if not model:
            raise ProviderError("provider", f"{self.label} model not configured")
        if any(map(_call_in, request.messages)):
            request = without_foreign_state(request, stamp_of(self.service_url, model))
        if not request.tools or all(_PLAIN_NAME.fullmatch(tool.name) for tool in request.tools):
            return self._answer(model, request, on_text)
        from .shaping.tools import with_plain_names

        request, as_written = with_plain_names(request)
        return as_written(self._answer(model, request, on_text))

    def _answer(self, model: str, request: Request, on_text: OnText) -> Result:
        if request.output_shape is None and request.response_format is None:
            return self._send(model, request, "", on_text)
        from .shaping.asking import shaped_answer

        send = partial(self._send, model)
        result, refused = shaped_answer(request, on_text, send, self.server, (self.address, model))
        for name in refused:
            self.warn(f"{model} refuses {name}, so it is shown the shape in full")
        return result

    def _send(self, model: str, request: Request, line: str, on_text: OnText) -> Result:
        body = self.body(request, model, line)
        asked = self.name, self.address, model, request.reasoning, self._config.extra
        made = [change for change in changes_needed(asked) if change.apply(body, request)]
        known, retries = len(made), 0
        replies: list[Reply] = []
        token, is_renewed = current_token(self.service_url), False
        try:
            while True:
                stream = RedactedStream(on_text, token, *self._secrets.in_replies)
                replies.append(reply := self.reply_class(request))
                if made and any(change.name == "stop" for change in made):
                    reply.stop_at(request.stop)
                try:
                    result = self._attempt(request, model, body, reply, stream, token)
                    break
                except Failure as raised:
                    failure = raised  # Handled out here, so that no error is chained to it.
                deadline.check()
                if change := self._adapt(failure, body, request, made):
                    made.append(change)
                    continue
                may_renew = token and failure.status == 401 and not is_renewed
                if may_renew and (renewed := current_token(self.service_url)) != token:
                    token, is_renewed = renewed, True
                    continue
                # Text that the caller has seen cannot be taken back.
                allowed = 0 if stream.started else self._config.retries
                if (pause := pause_before_retry(failure, retries, allowed)) is None:
                    self.advise(failure, made)
                    raise self.error(failure, token)
                deadline.sleep(pause)
                retries, token = retries + 1, current_token(self.service_url)
        except ModelError as error:
            billed = billed_for(replies)
            usage = (billed or NO_USAGE)._replace(retries=retries) if retries else billed
            error.usage = usage and redact_usage(usage, token, *self._secrets.in_replies)
            raise
        if len(made) > known:
            remember(asked, made)
        for change in made:
            if change.warning:
                self.warn(f"{model} {change.warning}")
        if retries:
            usage = billed_for(replies) or result.usage
            result = result._replace(usage=usage._replace(retries=retries))
        if any(map(_state_of, result.calls)):
            result = stamped(result, self.name, stamp_of(self.service_url, model))
        return redact_result(result, token, *self._secrets.in_replies)

    def error(self, failure: Failure, token: str = "") -> ProviderError:
        # With no status to go by, the address is the best clue.
        place = "" if failure.status else f" at {self.address.netloc}"
        return failure.as_error(self.label + place, token, *self._secrets.in_errors)

    def endpoint(self, path: str, token: str = "") -> Endpoint:
        from .endpoint import Endpoint

        scheme, host, _, query, _ = self.address
        query = f"{'&' if '?' in path else '?'}{query}" if query else ""
        # A token takes the place of the key.
        headers = self.headers("" if token else self._key) | dict(self._config.headers)
        return Endpoint(f"{scheme}://{host}{path}{query}", headers | bearer(token))

    def content(self, body: Json) -> bytes:
        """A request's body as it is sent."""
        whole = with_extra(body, self._extra) if self._extra else body
        return dumps(whole, sort_keys=False).encode()

    def _attempt(
        self,
        request: Request,
        model: str,
        body: Json,
        reply: Reply,
        stream: RedactedStream,
        token: str,
    ) -> Result:
        endpoint = self._endpoint_for(model, request.stream, token)
        self._exchange(endpoint, request, body, reply, stream)
        while more := reply.continuation():
            self._exchange(endpoint, request, body | more, reply, stream)
        if request.stream:
            if rest := reply.rest():
                stream.send(rest)
            stream.release()
        return reply.result()

    def _endpoint_for(self, model: str, stream: bool, token: str) -> Endpoint:
        endpoint = self._endpoints.get((model, stream, token))
        if endpoint is None:
            if len(self._endpoints) >= _MOST_ENDPOINTS:
                self._endpoints.clear()
            path = self.path(self.address.path.rstrip("/"), model, stream)
            endpoint = self._endpoints[model, stream, token] = self.endpoint(path, token)
        return endpoint

    def _exchange(
        self, endpoint: Endpoint, request: Request, body: Json, reply: Reply, stream: RedactedStream
    ) -> None:
        content = with_contents(self.content(body), request, self.file_limits)
        pass_gate()
        try:
            with endpoint.exchange(content, attempt_seconds(self._config.timeout)) as response:
                if not 200 <= response.status < 300:
                    raise status_failure(response.status, response.headers, response.read())
                if request.stream:
                    self._read_stream(response, reply, stream)
                else:
                    reply.take(response.read(), reply.read_whole)
        except WebError as error:
            raise web_failure(error) from None

    def _read_stream(self, response: Exchange, reply: Reply, stream: RedactedStream) -> None:
        start = next(filter(bytes.strip, response.chunks), b"")
        if self.streams_events and start.lstrip().startswith((b"{", b"<")):
            # An error, or a server that does not stream.
            if text := reply.take(start + response.read(), reply.read_whole):
                stream.send(text)
            return
        split = event_data if self.streams_events else json_lines
        take, read_event, send = reply.take, reply.read_event, stream.send
        for message in whole_characters(split(chain([start], response.chunks))):
            if piece := take(message, read_event):
                response.hand_over(send, piece)
            if reply.ended:
                response.drain()
                break
        if not reply.is_complete():
            raise Failure("network", "ended its stream before the reply did", transient=True)

    def _adapt(
        self, failure: Failure, body: Json, request: Request, made: list[Change]
    ) -> Change | None:
        """Edit a refused body in a way that has not been tried."""
        if failure.status in (400, 422):
            for change in self.changes_for(f"{failure.parameter} {failure.detail}"):
                if all(change.name != old.name for old in made) and change.apply(body, request):
                    return change
        return None

    def _checked_address(self, url: str) -> SplitResult:
        """The URL is not shown, since a misplaced key may be in it."""
        try:
            address = urlsplit(url)
            usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable() or " " in address.netloc:
            fault = "must be a URL such as https://HOST/v1"
        elif "@" in address.netloc:
            fault = "cannot hold a user name or password; give the key as api_key"
        else:
            return address
        raise ProviderError("request", f"the base_url of the {self.label} {fault}")
