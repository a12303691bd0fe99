"""Where a provider's requests go. Importing this module imports httpx."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from ..web.errors import TooLarge, WebError
from ..web.exchange import Exchange
from .failures import MAX_REPLY_BYTES, Failure


class Endpoint:
    """A URL and its headers, prepared once."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        try:
            self._url = httpx.URL(url)
            self._url.raw_host.decode().encode("idna")
        except (httpx.InvalidURL, UnicodeError):
            raise Failure("request", "has a base_url that is not a valid URL") from None
        fixed = {"Host": self._url.netloc.decode(), "User-Agent": "leiac"}
        fixed |= {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        # Of names that differ only in case, the last counts.
        unique = {name.lower(): (name, value) for name, value in (fixed | headers).items()}
        self._headers = httpx.Headers([*unique.values()], encoding="utf-8")

    @contextmanager
    def exchange(self, content: bytes | None, seconds: float) -> Iterator[Exchange]:
        """POST the content, or GET if there is none. A fault of the network is a Failure."""
        request = httpx.Request(
            "GET" if content is None else "POST",
            self._url,
            headers=self._headers,
            stream=httpx.ByteStream(content or b""),
        )
        request.headers["Content-Length"] = str(len(content or b""))
        try:
            with Exchange(request, seconds, MAX_REPLY_BYTES) as exchange:
                yield exchange
        except WebError as error:
            kind = "provider" if isinstance(error, TooLarge) else "network"
            raise Failure(kind, error.summary, error.detail, transient=error.transient) from None
