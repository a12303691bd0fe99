"""An image or a PDF for a model, and finding those that plain data holds."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn, TypeAlias

from ..shared import shared_class
from .errors import LeiaError

MEGABYTE = 2**20
MAX_FILE_BYTES = 50 * MEGABYTE

_NO_FIELD = "attempt to index a file value"
# How the content of each type starts.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    "application/pdf": rb"(\xef\xbb\xbf)?\s*%PDF-",
}


@shared_class
class File:
    """An image or a PDF, read at once from a path or given as bytes. `bytes(file)` is its content.

    Raises OSError if it cannot be read, and ValueError if it cannot be sent or is not of `type`.
    """

    _data: bytes
    name: str
    type: str
    size: int
    sha256: str

    def __init__(
        self, source: str | os.PathLike[str] | bytes, type: str | None = None, name: str = ""
    ) -> None:
        import re
        from hashlib import sha256

        if isinstance(source, (bytes, bytearray, memoryview)):
            data = bytes(source)
        else:
            name = name or os.path.basename(source)
            with open(source, "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        found = next((each for each, start in _SIGNATURES.items() if re.match(start, data)), None)
        if found is None:
            raise ValueError(f"{name or 'the data'} is not a PNG, JPEG, GIF, WebP or PDF file")
        name = name or f"file.{found.partition('/')[2]}"
        if type and type != found:
            raise ValueError(f"{name} is {found}, not {type}")
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"{name} is too large: the limit is {MAX_FILE_BYTES // MEGABYTE} MB")
        digest = sha256(data).hexdigest()
        vars(self).update(_data=data, name=name, type=found, size=len(data), sha256=digest)

    @cached_property
    def _base64(self) -> bytes:
        from binascii import b2a_base64

        return b2a_base64(self._data, newline=False)

    def __bytes__(self) -> bytes:
        return self._data

    def __getitem__(self, key: Any) -> Any:
        if key not in (facts := facts_of(self)):
            raise LeiaError(_NO_FIELD)
        return facts[key]

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise LeiaError(_NO_FIELD)

    def __repr__(self) -> str:
        return f"<file {self.name}, {self.type}, {self.size:,} bytes>"

    def __str__(self) -> NoReturn:
        raise self._not_text()

    def _not_text(self) -> LeiaError:
        """A model that got a file's name in place of its contents would make the contents up."""
        return LeiaError(f'the file {self.name} is not text: send it in a list, as ["Read.", file]')


Part: TypeAlias = str | File


def facts_of(file: File) -> dict[str, Any]:
    """What recordings and traces hold of a file, and what a script can read of one."""
    return {"name": file.name, "type": file.type, "size": file.size, "sha256": file.sha256}


def part_text(part: Part) -> str:
    """For a summary, or an echo."""
    return part if isinstance(part, str) else f"[file {part.name}]"


def without_blanks(parts: list[Part]) -> list[Part]:
    """Some servers refuse a part that has only spaces."""
    return [part for part in parts if not isinstance(part, str) or part.strip()]


def replace_files(data: Any, replace: Callable[[File, list[Any]], Any], *path: Any) -> Any:
    """A copy of plain data. `replace` gets each file, and the keys that lead to it."""
    if type(data) is list:
        return [replace_files(item, replace, *path, at) for at, item in enumerate(data)]
    if type(data) is dict:
        return {key: replace_files(item, replace, *path, key) for key, item in data.items()}
    return replace(data, [*path]) if isinstance(data, File) else data


def parts_of(data: Any, write: Callable[[Any], str]) -> list[Part]:
    """Plain data in a message. A record goes as JSON that names its files, and then those files."""
    files: list[File] = []

    def mention(file: File, _: object) -> str:
        files.append(file)
        return f"[attached file {len(files)}: {file.name}]"

    if data is None or isinstance(data, (str, File)):
        return [data] if data else []
    named = replace_files(data, mention)
    if files and type(data) is list:
        return [part for item in data for part in parts_of(item, write)]
    return [write(named), *files]
