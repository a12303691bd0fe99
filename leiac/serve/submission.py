"""A program as a client submits it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from leia_runtime.tooling import loads

from ..source import SourceFile
from .faults import Fault
from .limits import Limits


class Submission(NamedTuple):
    source: SourceFile
    inputs: Any
    # Whether to answer from the recording of the example or the project's source of this name.
    replay: bool = False
    # Whether it stands for the project's source at `source.path`.
    is_in_project: bool = False
    # The caller's versions of the project's other sources, by path.
    edits: Mapping[str, str] = {}
    # For saving: the text that the caller expects the file to have.
    base: str | None = None


def read_submission(body: bytes, limits: Limits) -> Submission:
    try:
        fields = loads(body.decode("utf-8-sig"))
    except ValueError as error:
        raise _malformed(f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(fields, dict):
        raise _malformed('the body must be an object: {"mode": ..., "source": ..., "inputs": ...}')
    fields = {name: value for name, value in fields.items() if value is not None}
    mode, text, inputs = fields.get("mode"), fields.get("source"), fields.get("inputs", {})
    name, replay = fields.get("name", "script"), fields.get("replay", False)
    if mode not in ("lmai", "leia"):
        raise _malformed('`mode` must be "lmai" or "leia"')
    if not isinstance(text, str):
        raise _malformed("`source` must be the program's text")
    if not isinstance(inputs, dict if mode == "lmai" else (dict, list)):
        raise _malformed("`inputs` must be an object" + " or a list" * (mode == "leia"))
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII)):
        raise _malformed("`name` must be a letter, then up to 63 letters, digits, - or _")
    if not isinstance(replay, bool):
        raise _malformed("`replay` must be true or false")
    path, edits, base = fields.get("path"), fields.get("edits", {}), fields.get("base")
    if not (path is None or isinstance(path, str) and path.lower().endswith(f".{mode}")):
        raise _malformed(f"`path` must be that of a .{mode} file of the project")
    if not (isinstance(edits, dict) and all(isinstance(each, str) for each in edits.values())):
        raise _malformed("`edits` must be an object of texts, by their paths")
    if not isinstance(base, str | None):
        raise _malformed("`base` must be a text")
    if max(map(len, [text, *edits.values()])) > limits.source_characters:
        message = f"the source has more than {limits.source_characters:,} characters"
        raise Fault(413, "too_large", message)
    source = SourceFile(path or f"{name}.{mode}", text)
    return Submission(source, inputs, replay, path is not None, edits, base)


def _malformed(message: str) -> Fault:
    return Fault(400, "request", message)
