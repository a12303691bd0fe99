"""`http.client` takes some broken replies for whole ones. These classes refuse them."""

import re
from collections.abc import Iterator
from http.client import BadStatusLine, HTTPException, HTTPResponse, IncompleteRead
from io import BufferedReader

import httpx

_LONGEST_LINE, _MOST_FIELDS = 2**16, 100
_STATUS_LINE = re.compile(rb"\s*HTTP/1\.(\d)\s+([1-9]\d\d)(\s.*)", re.DOTALL).fullmatch
_FIELD = re.compile(rb"([!-9;-~]+):(.*)", re.DOTALL).fullmatch
_MALFORMED = "the reply has a malformed header"


class _WholeLines(BufferedReader):
    def readline(self, size: int | None = -1) -> bytes:
        line = super().readline(size)
        if not line.endswith(b"\n"):
            raise HTTPException("the reply is missing or cut short")
        return line


class StrictResponse(HTTPResponse):
    """Reads its own head, since the email parser that `http.client` uses for that is slow."""

    fields: list[tuple[bytes, bytes]]

    def begin(self) -> None:
        self.fp = _WholeLines(self.fp.detach())
        while True:
            if not (start := _STATUS_LINE(line := self.fp.readline(_LONGEST_LINE))):
                raise BadStatusLine(line.decode("latin-1"))
            self.status, self.reason = int(start[2]), start[3].strip().decode("latin-1")
            self.fields = self._read_fields()
            if self.status >= 200:  # Interim replies are skipped.
                break
        first = {name.lower(): value.lower() for name, value in reversed(self.fields)}
        self.chunked, self.chunk_left = first.get(b"transfer-encoding") == b"chunked", None
        length = None if self.chunked else first.get(b"content-length")
        if self.status in (204, 304) or self._method == "HEAD":  # type: ignore[attr-defined]
            length = b"0"
        if length is not None and not (length.isdigit() and len(length) < 20):
            raise HTTPException(_MALFORMED)
        self.length = None if length is None else int(length)
        wish = first.get(b"connection", b"")
        is_kept = b"keep-alive" in wish if start[1] == b"0" else b"close" not in wish
        self.will_close = not is_kept or (length is None and not self.chunked)

    def _read_fields(self) -> list[tuple[bytes, bytes]]:
        fields: list[tuple[bytes, bytes]] = []
        for _ in range(_MOST_FIELDS + 1):
            if (line := self.fp.readline(_LONGEST_LINE)) in (b"\r\n", b"\n"):
                return fields
            if field := _FIELD(line):
                fields.append((field[1], field[2].strip()))
            elif fields and line.startswith((b" ", b"\t")):  # A value that is folded.
                name, value = fields.pop()
                fields.append((name, b" ".join([value, line.strip()]).strip()))
            else:
                raise HTTPException(_MALFORMED)
        raise HTTPException(f"got more than {_MOST_FIELDS} headers")


class Body(httpx.SyncByteStream):
    def __init__(self, reply: HTTPResponse) -> None:
        self._reply = reply

    def __iter__(self) -> Iterator[bytes]:
        while chunk := self._reply.read1(2**16):
            yield chunk
        if self._reply.length:
            raise IncompleteRead(b"", self._reply.length)

    def close(self) -> None:
        self._reply.close()
