"""A request to any address. httpx's Client builds it, and the request for each redirect."""

from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic

import httpx

from .errors import WebError
from .exchange import Exchange

_MOST_REDIRECTS = 10


class _Fetcher(httpx.BaseTransport):
    """Reads each reply whole. One time limit covers them all."""

    def __init__(self, seconds: float, most_bytes: int) -> None:
        self._expires, self._most_bytes = monotonic() + seconds, most_bytes
        self.body = b""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.scheme not in ("http", "https") or not request.url.host:
            raise WebError("Request URL is missing an 'http://' or 'https://' protocol.")
        with Exchange(request, self._expires - monotonic(), self._most_bytes) as exchange:
            self.body = exchange.read()
            return exchange.response


def fetch(
    method: str,
    url: str,
    body: bytes,
    headers: dict[bytes, bytes],
    *,
    seconds: float,
    most_bytes: int,
    follow_redirects: bool,
) -> tuple[httpx.Response, bytes]:
    fetcher = _Fetcher(seconds, most_bytes)
    client = httpx.Client(
        transport=fetcher,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        headers={"User-Agent": "leiac", "Accept-Encoding": "gzip, deflate"},
    )
    try:
        request = client.build_request(method, url, content=body, headers=headers)
        # A body that its headers misstate would be read as the connection's next request.
        request.headers.pop("transfer-encoding", None)
        if body or "content-length" in request.headers:
            request.headers["Content-Length"] = str(len(body))
        for _ in range(_MOST_REDIRECTS + 1):
            response = client.send(request, stream=True)
            if not (follow_redirects and response.next_request):
                return response, fetcher.body
            request = response.next_request
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise WebError(str(error) or type(error).__name__) from None
    raise WebError("Exceeded maximum allowed redirects.")
