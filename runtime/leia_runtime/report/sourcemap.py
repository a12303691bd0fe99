"""`NAME.map`: the source line of each line of a generated module. Read only to show an error."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

# A module that has no file, as under `leiac run`, holds a SourceMap under this global name.
# A function that returns one will do as well.
MAP_GLOBAL = "__leia_map__"


class SourceMap:
    """`path` is shown to people. `text` is the source, if it is at hand and is what was built."""

    def __init__(self, path: str, source_lines: Sequence[int], text: str | None = None) -> None:
        self.path, self.source_lines, self.text = path, source_lines, text
        self.shown_lines = text.split("\n") if text else []

    def line_for(self, generated_line: int) -> int:
        """The source line of that statement, or else of the nearest one above. 0 if none."""
        places = range(min(generated_line, len(self.source_lines)) - 1, -1, -1)
        return next(filter(None, map(self.source_lines.__getitem__, places)), 0)


def read_map(module_path: str) -> SourceMap | None:
    """The map beside a generated module, unless it is missing, damaged or of another build."""
    import json

    try:
        fields = json.loads(_read(os.path.splitext(module_path)[0] + ".map").partition("\n")[2])
        source_checksum, python_checksum = fields["checksums"]
        if python_checksum != checksum(_read(module_path)):
            return None
        source = os.path.normpath(os.path.join(os.path.dirname(module_path), fields["source"]))
        lines = [int(line) for line in fields["lines"]]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    try:
        text = _read(source)
        is_nearby = os.path.abspath(source).startswith(os.path.join(os.getcwd(), ""))
        shown = os.path.relpath(source) if is_nearby else source
        return SourceMap(shown, lines, text if checksum(text) == source_checksum else None)
    except (OSError, ValueError):
        return SourceMap(os.path.basename(source), lines)


def map_of(namespace: Mapping[str, Any]) -> SourceMap | None:
    """The map of the generated module that has these globals."""
    held = namespace.get(MAP_GLOBAL)
    found: SourceMap | None = held() if callable(held) else held
    return found or (read_map(namespace["__file__"]) if namespace.get("__file__") else None)


def _read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read()


def checksum(text: str) -> int:
    from zlib import crc32

    return crc32(text.encode("utf-8", "surrogatepass"))
