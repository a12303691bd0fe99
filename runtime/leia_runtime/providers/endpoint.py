"""Where a provider's requests go. Importing this module imports httpx."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from ..web.errors import TooLarge, WebError
from ..web.exchange import Exchange
from ..web.requests import Head
from .failures import MAX_REPLY_BYTES, Failure


class Endpoint:
    """A method, a URL and its headers, prepared once."""

    def __init__(self, method: str, url: str, headers: dict[str, str]) -> None:
        try:
            address = httpx.URL(url)
            address.raw_host.decode().encode("idna")
        except (httpx.InvalidURL, UnicodeError):
            raise Failure("request", "has a base_url that is not a valid URL") from None
        fixed = {"Host": address.netloc.decode(), "User-Agent": "leiac"}
        fixed |= {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        # Of names that differ only in case, the last counts.
        unique = {name.lower(): (name, value) for name, value in (fixed | headers).items()}
        self._head = Head(method, address, httpx.Headers([*unique.values()], encoding="utf-8"))

    @contextmanager
    def exchange(self, content: bytes, seconds: float) -> Iterator[Exchange]:
        """A fault of the network is a Failure."""
        try:
            with Exchange(self._head, content, seconds, MAX_REPLY_BYTES) as exchange:
                yield exchange
        except WebError as error:
            kind = "provider" if isinstance(error, TooLarge) else "network"
            raise Failure(kind, error.summary, error.detail, transient=error.transient) from None
