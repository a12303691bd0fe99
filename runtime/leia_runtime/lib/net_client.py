"""One HTTP request of a script. Importing this module imports httpx."""

import os
import re
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic

import httpx

from ..host.deadline import interruption, time_left
from ..locks import mutex
from ..values.table import Table
from ..values.text import from_bytes, to_bytes
from .context import DEADLINE_EXCEEDED

MAX_BODY_BYTES = 1 << 30
_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_making_client = mutex()


class RequestFailed(Exception):
    """No response came. The text holds no header value, password or query, which may be keys."""


@cache
def _client_of(process: int) -> httpx.Client:
    """All programs share its connections, so it keeps no cookies."""
    return httpx.Client(
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        headers={"User-Agent": "leiac"},
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        max_redirects=10,
    )


def fetch(
    method: str, url: str, body: str, headers: dict[str, str], seconds: float, follow: bool
) -> Table:
    try:
        if not _TOKEN.fullmatch(method):
            raise RequestFailed("invalid method")
        for name, value in headers.items():
            if not _TOKEN.fullmatch(name) or _CONTROL.search(value):
                raise RequestFailed(f'invalid header field "{name}"')
        return _exchange(method, url, body, headers, seconds, follow)
    except httpx.TimeoutException:
        reason = f"{DEADLINE_EXCEEDED} (timeout)"
    except (RequestFailed, httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        reason = str(error) or type(error).__name__
    address = re.sub(r"(?<=//)[^/?#]*@|[?#].*", "", url, flags=re.DOTALL)
    raise RequestFailed(f'{method.capitalize()} "{address}": {reason}')


def _exchange(
    method: str, url: str, body: str, headers: dict[str, str], seconds: float, follow: bool
) -> Table:
    _stop_if_interrupted()
    allowed = min(seconds, time_left() or seconds)
    due = monotonic() + allowed
    with _making_client:
        client = _client_of(os.getpid())
    with client.stream(
        method,
        url,
        content=to_bytes(body),
        headers={to_bytes(name): to_bytes(value.strip()) for name, value in headers.items()},
        timeout=allowed,
        follow_redirects=follow,
    ) as response:
        received = bytearray()
        for chunk in response.iter_bytes():
            received += chunk
            _stop_if_interrupted()
            if monotonic() > due:  # httpx's own limit is on each read, not on the whole.
                raise httpx.ReadTimeout(DEADLINE_EXCEEDED)
            if len(received) > MAX_BODY_BYTES:
                raise RequestFailed(f"the response is larger than {MAX_BODY_BYTES >> 20} MiB")
    fields = {"-".join(map(str.capitalize, k.split("-"))): v for k, v in response.headers.items()}
    return Table(
        status=response.status_code,
        statusText=f"{response.status_code} {response.reason_phrase}",
        body=from_bytes(bytes(received)),
        headers=Table(**fields),
        ok=response.status_code < 400,
    )


def _stop_if_interrupted() -> None:
    if error := interruption():
        raise RequestFailed(str(error))
