"""Why an attempt failed, and whether another might succeed."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..host.protocol import Usage
from ..values.errors import ProviderError
from ..values.jsontext import loads
from ..web.errors import TooLarge, WebError
from .redaction import redact_error

MAX_REPLY_BYTES = 64 * 2**20
_LONGEST_DETAIL = 1000
# The codes of a refused key, which Gemini sends under status 400.
_BAD_KEY = r"\bAPI_KEY_[A-Z_]+\b|\binvalid_api_key\b"

# The status that an error's `type` or `code` stands for, when it comes under status 200.
_STATUS_OF_NAME = {
    "authentication_error": 401,
    "permission_error": 403,
    "invalid_request_error": 400,
    "timeout_error": 408,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
    "api_error": 500,
    "server_error": 500,
    "overloaded_error": 529,
}


class Failure(Exception):
    """A failed attempt. Its detail may hold the key, so only `as_error` leaves this package."""

    def __init__(self, kind: str, summary: str, detail: str = "", *, transient: bool = False):
        self.kind = kind
        self.summary = summary
        self.detail = detail
        self.transient = transient
        self.status: int | None = None
        self.parameter = ""  # the request field that the provider objects to
        self.wait: float | None = None  # the seconds that it asks for before a retry
        self.usage: Usage | None = None  # what was billed nonetheless

    def as_error(self, provider: str, *keys: str) -> ProviderError:
        detail = redact_error(self.detail[: 64 * _LONGEST_DETAIL], *keys).strip()[:_LONGEST_DETAIL]
        # Control characters would let a server write to the user's terminal.
        detail = re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", detail)
        message = f"{provider} {self.summary}" + (f": {detail}" if detail else "")
        error = ProviderError(self.kind, message, status=self.status)
        error.usage, error.retry_after = self.usage, self.wait
        return error


def too_large() -> Failure:
    return Failure("provider", f"sent a reply of more than {MAX_REPLY_BYTES // 2**20} MiB")


def web_failure(error: WebError) -> Failure:
    kind = "provider" if isinstance(error, TooLarge) else "network"
    return Failure(kind, error.summary, error.detail, transient=error.transient)


def _is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def _kind_of(status: int) -> str:
    if status in (401, 403):
        return "auth"
    if status == 429:
        return "rate_limit"
    if _is_transient(status):
        return "network"
    return "request" if status >= 400 else "provider"


def status_failure(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    text = body.decode(errors="replace")
    failure = Failure(_kind_of(status), f"status {status}", text, transient=_is_transient(status))
    failure.status = status
    if 300 <= status < 400:
        failure.summary += ", a redirect, which is never followed with a request; check base_url"
        failure.detail = headers.get("location", "")
        return failure
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        data = loads(text)
        data = data[0] if type(data) is list else data
        _read_error(failure, data.get("error", data))
    verdict = headers.get("x-should-retry")
    if verdict in ("true", "false"):
        failure.transient = verdict == "true"
    with suppress(ValueError, OverflowError):
        failure.wait = _asked_wait(headers, failure.wait)
    return failure


def reported_failure(error: Any) -> Failure:
    """For an `error` that came under status 200, in a reply or in a stream."""
    fields = error if type(error) is dict else {}
    code, name = str(fields.get("code")), str(fields.get("type"))
    status = _STATUS_OF_NAME.get(code) or _STATUS_OF_NAME.get(name, 0)
    if re.fullmatch("[45][0-9][0-9]", code):
        status = int(code)
    failure = Failure("provider", "reported an error", str(error), transient=_is_transient(status))
    if status == 401:
        failure.kind = "auth"
    _read_error(failure, error)
    return failure


def _read_error(failure: Failure, error: Any) -> None:
    fields = error if type(error) is dict else {"message": error}
    message = fields.get("message", fields.get("detail"))
    if type(message) is str:
        failure.detail = message
    # OpenRouter's own message says only that the model's provider failed.
    metadata = fields.get("metadata")
    if type(metadata) is dict and (cause := metadata.get("raw") or metadata.get("reasons")):
        failure.detail += f": {_cause_in(cause)}"
    if re.search(_BAD_KEY, f"{fields.get('code')} {fields.get('details')}"):
        failure.kind = "auth"
    failure.parameter = str(fields.get("param") or "")
    if "insufficient_quota" in (fields.get("code"), fields.get("type")):
        failure.transient = False
    if delay := re.search(r"'retryDelay': '([0-9]+(?:\.[0-9]+)?)s'", str(fields.get("details"))):
        failure.wait = float(delay[1])


def _cause_in(cause: Any) -> str:
    """Another provider's error, which may be its whole reply as text."""
    with suppress(ValueError, LookupError, TypeError):
        return str((loads(cause) if type(cause) is str else cause)["error"]["message"])
    return str(cause)


def _asked_wait(headers: Mapping[str, str], otherwise: float | None) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", headers.get(name, "")):
            return float(headers[name]) * unit
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else otherwise
