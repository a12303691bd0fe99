"""The `net` module, an HTTP client."""

from ..host.capabilities import require_capability
from ..values.arguments import bad_argument, need_string, need_table
from ..values.results import Results, Value
from ..values.table import Table, entries_of
from .context import need_duration
from .host_access import host_library
from .tags.documents import convert_json

DEFAULT_TIMEOUT = 30.0
_LONGEST_TIMEOUT = 1e6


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

    from .net_client import RequestFailed, fetch

    try:
        response = fetch(method, address, content, headers, seconds, follow)
    except RequestFailed as failure:
        return None, str(failure)
    text = response["body"]

    def decode(*_: Value) -> Results:
        return convert_json(text, Table())

    response["json"] = decode
    return response, None


def _without_body(method: str) -> Value:
    def call(
        url: Value = None, options: Value = None, *_: Value
    ) -> tuple[Table | None, str | None]:
        return send_request(f"net.{method}", method.upper(), url, None, options, 2)

    return call


def _with_body(method: str) -> Value:
    def call(
        url: Value = None, body: Value = None, options: Value = None, *_: Value
    ) -> tuple[Table | None, str | None]:
        return send_request(f"net.{method}", method.upper(), url, body, options, 3)

    return call


def request(options: Value = None, *_: Value) -> tuple[Table | None, str | None]:
    settings = need_table(options, "net.request", 1)
    if settings["url"] is None:
        raise bad_argument("net.request", 1, "url is required")
    method = need_string(settings["method"] or "GET", "net.request", 1).upper()
    return send_request("net.request", method, settings["url"], settings["body"], settings, 1)


net = host_library(
    "net",
    {
        **{method: _without_body(method) for method in ("get", "delete")},
        **{method: _with_body(method) for method in ("post", "put", "patch")},
        "request": request,
    },
)
