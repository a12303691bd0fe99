"""Where a provider's requests go. Importing this module imports httpx."""

import httpx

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

    def exchange(self, content: bytes | None, seconds: float) -> Exchange:
        """A POST of the content, or a GET if there is none."""
        request = httpx.Request(
            "GET" if content is None else "POST",
            self._url,
            headers=self._headers,
            stream=httpx.ByteStream(content or b""),
        )
        request.headers["Content-Length"] = str(len(content or b""))
        return Exchange(request, seconds, MAX_REPLY_BYTES)
