"""A row's result, and the lines of JSON in which a job keeps things."""

import json
import os
from typing import Any, BinaryIO, TypeAlias

from leia_runtime.tooling import well_formed

Record: TypeAlias = dict[str, Any]

# Results hold prompts and replies, so only their owner may read them.
PRIVATE = 0o600


def is_paused(record: Record) -> bool:
    return "token" in record.get("error", ())


def has_input(record: Record, fields: dict[str, Any]) -> bool:
    """An empty field makes no difference, since saving a file another way may add one."""
    old = record.get("input")
    return old is not None and all(
        old.get(name, "") == fields.get(name, "") for name in old | fields
    )


def with_input(record: Record, fields: dict[str, Any]) -> Record:
    return {"row": record["row"], "input": None} | record | {"input": fields}


def line_of(record: Record) -> bytes:
    text = well_formed(json.dumps(record, ensure_ascii=False, allow_nan=False))
    # Some readers take these for line ends.
    for character in "\x85\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return f"{text}\n".encode()


def open_to_append(path: str) -> BinaryIO:
    return open(path, "a+b", buffering=0, opener=lambda at, flags: os.open(at, flags, PRIVATE))


def append(file: BinaryIO, data: bytes) -> None:
    try:
        while data:
            data = data[file.write(data) :]
    except OSError as error:
        error.filename = file.name
        raise


def mode_to_keep(path: str) -> int:
    return os.stat(path).st_mode & 0o777 if os.path.exists(path) else PRIVATE
