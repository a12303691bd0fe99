"""Diagnostics as people, programs and GitHub's workflow log read them."""

import json
from collections.abc import Callable

from ..diagnostics import Diagnostic

_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def as_data(found: Diagnostic) -> dict[str, str | int | None]:
    """Lines and columns count from 1, in characters. The end is just past the last one."""
    source = found.source
    return {
        "path": source.path,
        "line": found.line,
        "column": found.column,
        "end_line": source.line_of(found.end),
        "end_column": source.column_of(found.end),
        "severity": found.severity,
        "code": found.code,
        "message": found.message,
        "hint": found.hint,
    }


def _printable(text: str) -> str:
    """A name from a source may hold line breaks and terminal controls."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _text(diagnostics: list[Diagnostic]) -> str:
    paragraphs = []
    for each in diagnostics:
        hint = each.hint and _printable(each.hint)
        rendered = each._replace(message=_printable(each.message), hint=hint).render()
        path = each.source.path
        paragraphs.append(f"{_printable(path)}{rendered.removeprefix(path)}\n\n")
    return "".join(paragraphs)


def _json(diagnostics: list[Diagnostic]) -> str:
    return json.dumps([as_data(each) for each in diagnostics], indent=2) + "\n"


def _annotation(found: Diagnostic) -> str:
    data = as_data(found)
    place = {"file": _printable(found.source.path), "line": found.line, "endLine": data["end_line"]}
    if data["end_line"] == found.line:  # GitHub takes columns only within one line.
        place |= {"col": found.column, "endColumn": data["end_column"]}
    properties = (f"{name}={str(at).translate(_IN_PROPERTY)}" for name, at in place.items())
    text = "\n".join(map(_printable, filter(None, [found.message, found.hint])))
    command = f"{found.severity} {','.join(properties)},title={found.code}"
    return f"::{command}::{text.translate(_IN_DATA)}\n"


FORMATS: dict[str, Callable[[list[Diagnostic]], str]] = {
    "text": _text,
    "json": _json,
    "github": lambda diagnostics: "".join(map(_annotation, diagnostics)),
}
