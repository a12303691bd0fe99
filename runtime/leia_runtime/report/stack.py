"""Where in the source a failure happened, from the Python frames of either engine."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from ..values.names import TWIN_SUFFIX, global_name, leia_name
from .excerpt import excerpt
from .sourcemap import SourceMap, map_of

_TOP_LEVEL = ("", "main", "<module>")
_NOT_CALLS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
_LONGEST_CYCLE = 8
_MOST_LINES = 30

Method = TypeVar("Method", bound=Callable[..., object])
_interpreted_calls: set[int] = set()  # The identities of those methods' code.


class Place(NamedTuple):
    """One call. Unless `mapped`, the path and line are those of the generated module."""

    path: str
    line: int
    function: str = ""
    text: str | None = None
    mapped: bool = True

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


def place_in(path: str, lines: Sequence[str], line: int, function: str) -> Place:
    name = "" if function in _TOP_LEVEL or function.startswith("<") else function
    return Place(path, line, name, lines[line - 1] if 0 < line <= len(lines) else None)


def interpreted_call(method: Method) -> Method:
    """Marks the method in which an interpreter runs one call. Its object's `place()` says where."""
    _interpreted_calls.add(id(method.__code__))
    return method


def stack_of(error: BaseException) -> list[Place]:
    """The calls that an exception has left, innermost first."""
    from traceback import walk_tb

    return list(_places(reversed(list(walk_tb(error.__traceback__)))))


def live_stack(frame: FrameType | None = None) -> Iterator[Place]:
    """The calls in progress at a frame, by default the caller's, innermost first."""
    from traceback import walk_stack

    return _places(walk_stack(frame or sys._getframe(1)))


def describe_stack(places: Sequence[Place]) -> list[str]:
    """The lines that go under a message: the source line, then the calls."""
    lines = [excerpt(places[0].line, places[0].text)] if places and places[0].text else []
    if len(places) > 1:
        lines += ["stack:", *_folded(places)]
    if not all(place.mapped for place in places):
        lines.append(
            "note: a .py position is a line of generated code, as its .map file is missing or "
            "stale. Run `leiac build`."
        )
    return lines


class Origin:
    """The nearest Leia code on the stack, kept cheaply. No file is read until `place`."""

    def __init__(self) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and "__leia__" not in frame.f_globals and not _interpreted_place(frame):
            frame = frame.f_back
        self._place = _interpreted_place(frame) if frame else None
        self._generated = (frame.f_globals, frame.f_lineno) if frame else None

    def place(self) -> Place | None:
        if self._place or not self._generated:
            return self._place
        namespace, line = self._generated
        return _generated_place(namespace, map_of(namespace), line, "")


def _places(frames: Iterable[tuple[FrameType, int]]) -> Iterator[Place]:
    maps: dict[int, SourceMap | None] = {}  # Each module's is read once for all its frames.
    twin = None  # Where the last call's function is defined, if that is a twin.
    for frame, line in frames:
        namespace, name = frame.f_globals, frame.f_code.co_name
        if place := _interpreted_place(frame):
            yield place
        elif "__leia__" in namespace and name not in _NOT_CALLS:
            if id(namespace) not in maps:
                maps[id(namespace)] = map_of(namespace)
            function = global_name(name) if frame.f_code.co_qualname == name else leia_name(name)
            source, is_twin = maps[id(namespace)], name.endswith(TWIN_SUFFIX)
            defined = source and (source.path, source.line_for(frame.f_code.co_firstlineno))
            if is_twin or not twin or defined != twin:  # Handing a call to a twin is no call.
                function = function.removesuffix(TWIN_SUFFIX)
                yield _generated_place(namespace, source, line or 0, function)
            twin = defined if is_twin else None


def _generated_place(
    namespace: dict[str, Any], source: SourceMap | None, line: int, function: str
) -> Place:
    if source and (source_line := source.line_for(line)):
        return place_in(source.path, source.shown_lines, source_line, function)
    path = namespace.get("__file__") or f"{namespace.get('__name__')}.py"
    return place_in(path, (), line, function)._replace(mapped=False)


def _interpreted_place(frame: FrameType) -> Place | None:
    return frame.f_locals["self"].place() if id(frame.f_code) in _interpreted_calls else None


def _folded(places: Sequence[Place]) -> list[str]:
    lines: list[str] = []
    at = 0
    while at < len(places):
        length, repeats = _cycle(places, at)
        for place in places[at : at + length]:
            lines.append(f"  {place}" + (f" in {place.function}" if place.function else ""))
        if repeats > 1:
            calls = "call repeats" if length == 1 else f"{length} calls repeat"
            lines.append(f"  ... the last {calls} {repeats - 1} more times")
        at += length * repeats
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = ["  ... more calls ..."]
    return lines


def _cycle(places: Sequence[Place], at: int) -> tuple[int, int]:
    """The length of the run of calls that repeats from here, and how often it occurs."""
    for length in range(1, _LONGEST_CYCLE + 1):
        run, repeats = places[at : at + length], 1
        while places[at + repeats * length : at + (repeats + 1) * length] == run:
            repeats += 1
        if repeats > 2:
            return length, repeats
    return 1, 1
