"""The distinct edits behind a run's mismatches. One edit to a prompt changes many requests."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from leia_runtime.tooling import as_json, differences

from .. import Fields
from ..problems import DIFF_LEGEND, explanation
from .words import Piece, pieces


class Change(NamedTuple):
    """One field of one request. It has no pieces if the report has no text."""

    path: str
    pieces: tuple[Piece, ...]


class Edit(NamedTuple):
    """The same words changed in the same kind of field, with each request's own change."""

    changes: list[tuple[Fields, Change]]

    @property
    def example(self) -> Change:
        return self.changes[0][1]

    @property
    def findings(self) -> list[Fields]:
        return list({id(finding): finding for finding, _ in self.changes}.values())


def edits_of(findings: Iterable[Fields]) -> list[Edit]:
    """Each field's first edit comes before any field's second, so that a cut list hides none."""
    compared = cache(lambda old, new: tuple(pieces(old, new)))
    fields: dict[str, dict[Hashable, Edit]] = {}
    for finding in findings:
        for path, old, new in _changed_fields(finding["details"]):
            change = Change(path, compared(old, new))
            words = tuple(piece for piece in change.pieces if piece.old != piece.new)
            edits = fields.setdefault(re.sub(r"\[\d+\]", "", path), {})
            edits.setdefault(words, Edit([])).changes.append((finding, change))
    by_reach = (sorted(each.values(), key=lambda e: -len(e.changes)) for each in fields.values())
    ranked = (entry for edits in by_reach for entry in enumerate(edits))
    return [edit for _, edit in sorted(ranked, key=lambda entry: entry[0])]


def asker(finding: Fields) -> str:
    """The block and row that made the request."""
    name = " / ".join(filter(None, map(finding["details"].get, ("case_name", "row"))))
    return name + f" [{finding['combination']}]" * bool(finding["combination"])


def without_diff(finding: Fields) -> str:
    """A finding's text, less the indented diff of a mismatch, which its edits show better."""
    text, details = explanation(finding), finding["details"]
    if not details.get("changed", "expected" in details):
        return text
    lines = [line for line in text.split("\n") if not line.startswith(" ")]
    return "\n".join(lines).replace(DIFF_LEGEND, "")


def _changed_fields(details: Fields) -> Iterator[tuple[str, str, str]]:
    if "expected" not in details:
        yield from ((name, "", "") for name in details.get("changed", ()))
        return
    # The requests can also differ harmlessly. An older report does not say which fields count.
    expected, actual = details["expected"], details.get("actual", {})
    names = details.get("changed", expected | actual)
    recorded, sent = (
        {name: value for name, value in request.items() if name in names}
        for request in (expected, actual)
    )
    for path, old, new in differences(recorded, sent):
        is_text = isinstance(old, str) and isinstance(new, str)
        yield (path, old, new) if is_text else (path, as_json(old), as_json(new))
