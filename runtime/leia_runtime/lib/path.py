"""The `path` module, which works on the text of slash-separated paths."""

import os
import posixpath
import re
from functools import lru_cache

from ..host.active import current_host
from ..program.library import Library
from ..values.arguments import need_string
from ..values.results import Results, Value
from .host_access import reason_of
from .members import functions_in

BAD_PATTERN = "syntax error in pattern"
_IN_SET = r"(?:\\.|[^\\\]-])"
_RANGE = re.compile(f"({_IN_SET})(?:-({_IN_SET}))?", re.DOTALL)
_PATTERN_PIECE = re.compile(rf"\[\^?+(?:{_IN_SET}(?:-{_IN_SET})?)++\]|\\.|.", re.DOTALL)


def clean(text: Value = None, *_: Value) -> str:
    # `normpath` keeps two leading slashes, where Go keeps one.
    return posixpath.normpath(need_string(text, "path.clean", 1)).replace("//", "/")


def join(*parts: Value) -> str:
    texts = [need_string(part, "path.join", position) for position, part in enumerate(parts, 1)]
    joined = "/".join(filter(None, texts))
    return joined and clean(joined)


def split(text: Value = None, *_: Value) -> tuple[str, str]:
    folder, slash, name = need_string(text, "path.split", 1).rpartition("/")
    return folder + slash, name


def dir_(text: Value = None, *_: Value) -> str:
    return clean(split(need_string(text, "path.dir", 1))[0])


def base(text: Value = None, *_: Value) -> str:
    whole = need_string(text, "path.base", 1)
    return split(whole.rstrip("/"))[1] or whole[:1] or "."


def ext(text: Value = None, *_: Value) -> str:
    _stem, dot, ending = split(need_string(text, "path.ext", 1))[1].rpartition(".")
    return dot and dot + ending


def is_abs(text: Value = None, *_: Value) -> bool:
    return need_string(text, "path.isAbs", 1).startswith("/")


def abs_(text: Value = None, *_: Value) -> Results:
    if is_abs(need_string(text, "path.abs", 1)):
        return clean(text)
    try:
        return join(current_host().root or os.getcwd(), text)
    except OSError as error:
        return None, f"getwd: {reason_of(error)}"


def rel(start: Value = None, target: Value = None, *_: Value) -> Results:
    here, there = (
        [
            part
            for part in clean(need_string(text, "path.rel", position)).split("/")
            if part not in ("", ".")
        ]
        for position, text in enumerate([start, target], 1)
    )
    shared = len(os.path.commonprefix([here, there]))
    if is_abs(start) != is_abs(target) or ".." in here[shared:]:
        return None, f"Rel: can't make {target} relative to {start}"
    return "/".join([".."] * (len(here) - shared) + there[shared:]) or "."


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> re.Pattern[str] | None:
    """None if the pattern is malformed."""
    between_stars = [""]
    for piece in _PATTERN_PIECE.findall(pattern):
        if piece in ("[", "\\"):
            return None
        if piece == "*":
            between_stars.append("")
        elif piece[0] == "[":
            between_stars[-1] += _translate_set(piece[1:-1])
        else:
            between_stars[-1] += "[^/]" if piece == "?" else re.escape(piece[-1])
    # Each piece between stars, but the last, can take its earliest match, so nothing backtracks.
    runs = [between_stars[0], *(f"(?>[^/]*?{run})" for run in between_stars[1:-1])]
    ending = f"[^/]*{between_stars[-1]}" if len(between_stars) > 1 else ""
    return re.compile("".join(runs) + ending, re.DOTALL)


def _translate_set(members: str) -> str:
    bounds = [
        (low[-1], (high or low)[-1]) for low, high in _RANGE.findall(members.removeprefix("^"))
    ]
    ranges = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in bounds if low <= high)
    wanted = f"[{ranges}]" if ranges else "(?!)"
    return f"(?!{wanted})." if members[0] == "^" else wanted


def match(pattern: Value = None, name: Value = None, *_: Value) -> Results:
    compiled = compile_pattern(need_string(pattern, "path.match", 1))
    text = need_string(name, "path.match", 2)
    return (False, BAD_PATTERN) if compiled is None else compiled.fullmatch(text) is not None


path = Library(
    "path",
    functions_in(globals(), but=[compile_pattern])
    | {"separator": "/", "listSeparator": os.pathsep, "isabs": is_abs},
)
