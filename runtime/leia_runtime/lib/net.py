"""The `net` module, an HTTP client."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ..host.capabilities import require_capability
from ..host.deadline import interruption, time_left
from ..host.effects import handlers
from ..values.arguments import bad_argument, need_string, need_table
from ..values.results import Results, Value, take
from ..values.table import Table, entries_of
from ..values.text import from_bytes, to_bytes
from ..web.errors import TimedOut, TooLarge, WebError
from .context import DEADLINE_EXCEEDED, need_duration
from .host_access import host_library
from .tags.documents import convert_json

DEFAULT_TIMEOUT = 30.0
MAX_BODY_BYTES = 1 << 30
_LONGEST_TIMEOUT = 1e6
_TIMED_OUT = f"{DEADLINE_EXCEEDED} (timeout)"
_HAS_BODY = {"get": False, "delete": False, "post": True, "put": True, "patch": True}
_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def _headers(given: Value, function: str) -> dict[str, str]:
    if given is None:
        return {}
    if isinstance(given, Table):
        entries = entries_of(given)
        if all(type(name) is str and type(value) is str for name, value in entries):
            return dict(entries)
    raise bad_argument(function, None, "headers must be a table of strings")


def send_request(
    function: str, method: str, url: Value, body: Value, options: Value, options_at: int
) -> tuple[Table | None, str | None]:
    require_capability("network")
    address = need_string(url, function, 1)
    content = "" if body is None else need_string(body, function, max(1, options_at - 1))
    settings = Table() if options is None else need_table(options, function, options_at)
    headers = _headers(settings["headers"], function)
    timeout = DEFAULT_TIMEOUT if settings["timeout"] is None else settings["timeout"]
    seconds = min(
        need_duration(timeout, function, options_at) or _LONGEST_TIMEOUT, _LONGEST_TIMEOUT
    )
    follow = settings["followRedirects"] is not False

    act = partial(_attempt, partial(_fetch, method, address, content, headers, seconds, follow))
    if handlers.get():
        from .recorded.requests import perform_request

        reply = perform_request(method, address, headers, content, follow, act)
    else:
        reply = act()
    if "failure" not in reply:
        return _response(reply), None
    # The message leaves out credentials and the query, either of which may hold an API key.
    shown = re.sub(r"(?<=//)[^/?#]*@|[?#].*", "", address, flags=re.DOTALL)
    return None, f'{method.capitalize()} "{shown}": {reply["failure"]}'


def _attempt(fetch: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return fetch()
    except TimedOut:
        stop = interruption()
        return {"failure": str(stop) if stop and stop.kind == "cancelled" else _TIMED_OUT}
    except TooLarge:
        return {"failure": f"the response is larger than {MAX_BODY_BYTES >> 20} MiB"}
    except WebError as error:
        return {"failure": str(error)}


def _fetch(
    method: str, url: str, body: str, headers: dict[str, str], seconds: float, follow: bool
) -> dict[str, Any]:
    from ..web.client import fetch

    if not _TOKEN.fullmatch(method):
        raise WebError("invalid method")
    for name, value in headers.items():
        if not _TOKEN.fullmatch(name) or _CONTROL.search(value):
            raise WebError(f'invalid header field "{name}"')
    if stop := interruption():
        raise WebError(str(stop))
    response, content = fetch(
        method,
        url,
        to_bytes(body),
        {to_bytes(name): to_bytes(value.strip()) for name, value in headers.items()},
        seconds=min(seconds, time_left() or seconds),
        most_bytes=MAX_BODY_BYTES,
        follow_redirects=follow,
    )
    fields = {"-".join(map(str.capitalize, k.split("-"))): v for k, v in response.headers.items()}
    return {
        "status": response.status_code,
        "reason": response.reason_phrase,
        "headers": fields,
        "body": from_bytes(content),
    }


def _response(reply: dict[str, Any]) -> Table:
    status, text = reply["status"], reply["body"]
    return Table(
        status=status,
        statusText=f"{status} {reply['reason']}",
        body=text,
        headers=Table(**reply["headers"]),
        ok=status < 400,
        json=lambda *_: convert_json(text, Table()),
    )


def _sender(method: str, has_body: bool) -> Callable[..., Results]:
    def send(url: Value = None, *rest: Value) -> Results:
        body, options = take(2, rest if has_body else (None, *rest))
        return send_request(f"net.{method}", method.upper(), url, body, options, 2 + has_body)

    return send


def request(options: Value = None, *_: Value) -> tuple[Table | None, str | None]:
    settings = need_table(options, "net.request", 1)
    if settings["url"] is None:
        raise bad_argument("net.request", 1, "url is required")
    method = need_string(settings["method"] or "GET", "net.request", 1).upper()
    return send_request("net.request", method, settings["url"], settings["body"], settings, 1)


_SENDERS = {method: _sender(method, has_body) for method, has_body in _HAS_BODY.items()}
net = host_library("net", _SENDERS | {"request": request})
