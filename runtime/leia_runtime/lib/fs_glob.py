"""Finding files by pattern."""

import os
from collections.abc import Iterator

from ..host.capabilities import PathEscapesRoot, require_capability
from ..host.paths import resolve_path
from ..values.arguments import need_string
from ..values.results import Results, Value
from ..values.table import list_of
from ..values.text import to_bytes
from .path import BAD_PATTERN, clean, compile_pattern


def glob(patterns: Value = None, *_: Value) -> Results:
    lines = need_string(patterns, "fs.glob", 1).split("\n")
    require_capability("file_read")
    wanted: set[str] = set()
    excluded: set[str] = set()
    for line in filter(None, map(str.strip, lines)):
        pattern = line.removeprefix("!").strip()
        segments = [segment for segment in pattern.split("/") if segment]
        if "\0" in pattern or not all(map(compile_pattern, segments)):
            return None, BAD_PATTERN
        try:
            resolve_path(pattern)
        except PathEscapesRoot as error:
            return None, error.value
        found = _expand("/" if pattern.startswith("/") else "", segments)
        (excluded if line.startswith("!") else wanted).update(map(clean, found))
    return list_of(sorted(wanted - excluded, key=to_bytes))


def _expand(start: str, segments: list[str]) -> Iterator[str]:
    places = {start}
    for position, segment in enumerate(segments, 1):
        if segment == "**":
            with_files = position == len(segments)
            places = {below for place in places for below in _descend(place, with_files)}
        elif set(segment).isdisjoint("*?[\\"):
            places = {os.path.join(place, segment) for place in places}
        elif pattern := compile_pattern(segment):
            places = {
                os.path.join(place, entry.name)
                for place in places
                for entry in _entries(place)
                if pattern.fullmatch(entry.name)
            }
    return filter(_exists, places)


def _descend(folder: str, with_files: bool) -> Iterator[str]:
    """The folder and those under it. Links are not followed, since they may loop."""
    pending = [folder]
    while pending:
        yield (place := pending.pop())
        for entry in _entries(place):
            if entry.is_dir(follow_symlinks=False):
                pending.append(os.path.join(place, entry.name))
            elif with_files:
                yield os.path.join(place, entry.name)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(resolve_path(folder or ".")))
    except (OSError, PathEscapesRoot):
        return []


def _exists(place: str) -> bool:
    try:
        return bool(place) and os.path.lexists(resolve_path(place))
    except PathEscapesRoot:
        return False
