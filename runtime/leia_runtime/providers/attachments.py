"""Files in a request's body, and the limits of each protocol.

A body holds a short mark for each file. Its base64 is made once, and takes the mark's place after
the body has become JSON, so no request escapes or scans it again.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..host.protocol import Message, Request
from ..values.file import MAX_FILE_BYTES, MEGABYTE, File, Part
from .failures import Failure

PDF = "application/pdf"
COMMON_IMAGES = ("image/png", "image/jpeg", "image/webp")
EVERY_TYPE = (*COMMON_IMAGES, "image/gif", PDF)

# It is random, so that no text can pass for it. A file's hash follows it.
_MARK = os.urandom(16).hex()
_MARK_BYTES = _MARK.encode()
_HASH_LENGTH = 64


class FileLimits(NamedTuple):
    """What a protocol takes. Sizes are in megabytes before base64, which adds a third."""

    types: Sequence[str] = ()
    image: float = MAX_FILE_BYTES / MEGABYTE
    request: float = float("inf")

    def check(self, files: Sequence[File]) -> None:
        for file in files:
            if file.type not in self.types:
                taken = ", ".join(self.types) or "no files"
                raise _refusal(file.name, f"it is {file.type}, and this protocol takes {taken}")
            if file.type != PDF and file.size > self.image * MEGABYTE:
                raise _refusal(file.name, _too_large(file.size, self.image, "an image"))
        if (size := sum(file.size for file in files)) > self.request * MEGABYTE:
            names = ", ".join(dict.fromkeys(file.name for file in files))
            raise _refusal(names, _too_large(size, self.request, "a request's files"))


def _too_large(size: int, megabytes: float, subject: str) -> str:
    return f"too large at {size:,} bytes, where the limit for {subject} is {megabytes:g} MB"


def _refusal(name: str, reason: str) -> Failure:
    return Failure("request", "cannot take a file", f"{name}: {reason}")


def files_in(messages: Sequence[Message]) -> list[File]:
    return [part for message in messages for part in message.parts if isinstance(part, File)]


def text_in(message: Message) -> str:
    """For the protocols in which an image has no place within the text."""
    return "\n".join(part for part in message.parts if isinstance(part, str))


def base64_of(file: File) -> str:
    """What stands in a body for the file's base64."""
    return _MARK + file.sha256


def data_url(file: File) -> str:
    return f"data:{file.type};base64,{base64_of(file)}"


def with_contents(body: bytes, request: Request, limits: FileLimits) -> bytes:
    """The body to send. Raises Failure for a file that the protocol cannot take."""
    if _MARK_BYTES not in body:
        return body
    first, *marked = body.split(_MARK_BYTES)
    limits.check(files := files_in(request.messages))
    by_hash, pieces = {file.sha256.encode(): file for file in files}, [first]
    for piece in marked:
        pieces += by_hash[piece[:_HASH_LENGTH]]._base64, piece[_HASH_LENGTH:]
    return b"".join(pieces)


def blocks_of(
    parts: Sequence[Part], text_type: str, block: Callable[[File], dict[str, Any]]
) -> list[dict[str, Any]]:
    """For the protocols in which a message's content is a list of typed blocks."""
    return [{"type": text_type, "text": at} if isinstance(at, str) else block(at) for at in parts]


def files_after(results: Sequence[Message]) -> list[Message]:
    """The user message that holds the files of results, where a result can be only text."""
    parts: list[Part] = []
    for result in results:
        for file in files_in([result]):
            parts += f"The file {file.name}, from the tool call {result.tool_use_id}:", file
    return [Message("user", parts=parts)] if parts else []
