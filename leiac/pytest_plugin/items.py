"""`evaluate` blocks as pytest items."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from leia_runtime.tooling import RunSettings, visible

from ..evaluate.cases import Suite
from ..evaluate.discovery import Case, read_input
from ..evaluate.own_recordings import OwnRecording, own_recordings
from ..evaluate.problems import Verdict, explanation
from ..evaluate.schema import complete
from ..review.transcript import visible as escaped
from ..run.leftovers import process_restored
from .tape import Tape


class LeiaFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        self.input = read_input(os.path.relpath(self.path))
        self.folder = os.getcwd()
        if self.input.is_broken:
            # As an error of collection it would stop every other test from running.
            reason = explanation(self.input.findings[-1])
            yield _BrokenFile.from_parent(self, name="syntax", reason=reason)
        names: Counter[str] = Counter()
        for case, paths in own_recordings(self.input.cases).items():
            recording = OwnRecording(*(Path(os.path.abspath(each)) for each in paths))
            name = _unique(_selectable(case.name), names)
            yield _node_for(self, name, case=case, recording=recording, file=self)

    @cached_property
    def suite(self) -> Suite:
        assert self.input.block
        return Suite(self.input.block, self.input.cases)


def _selectable(name: str) -> str:
    """As an id that can be typed, and that pytest splits into parts of which none is empty."""
    head, bracket, rest = escaped(name).partition("[")
    return re.sub(r"^:+|:+$|:{3,}", lambda colons: r"\x3a" * len(colons[0]), head) + bracket + rest


def _unique(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else _unique(f"{name} #{seen[name]}", seen)


def _node_for(parent: pytest.Collector, name: str, **options: Any) -> Any:
    """pytest splits an id at each `::` before its first `[`, and looks for a node for each part."""
    group, separator, rest = name.partition("::")
    if separator and "[" not in group:
        return _Group.from_parent(parent, name=group, make=partial(_node_for, name=rest, **options))
    return CaseItem.from_parent(parent, name=name, **options)


class _Group(pytest.Collector):
    def __init__(self, *, make: Callable[[pytest.Collector], Any], **options: Any) -> None:
        super().__init__(**options)
        self._make = make

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        yield self._make(self)


class _BrokenFile(pytest.Item):
    def __init__(self, *, reason: str, **options: Any) -> None:
        super().__init__(**options)
        self._reason = reason

    def runtest(self) -> None:
        pytest.fail(self._reason, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


class CaseItem(pytest.Item):
    def __init__(
        self, *, case: Case, recording: OwnRecording, file: LeiaFile, **options: Any
    ) -> None:
        super().__init__(**options)
        self._case, self.recording, self._file = case, recording, file

    def runtest(self) -> None:
        tape = Tape(self, *self.recording, required=False)
        passed = False
        try:
            with process_restored(), tape.host:
                os.chdir(self._file.folder)
                outcome = self._file.suite.run(self._case, RunSettings(output=sys.stdout))
            entry = complete({"cases": [outcome.entry]})["cases"][0]
            texts = Verdict(entry, []).explanations()
            if problem := tape.problem(finished=not texts):
                texts.insert(0, problem)
            passed = not texts
        finally:
            tape.save(passed)
        self.user_properties += [(each["name"], each["value"]) for each in entry["metrics"]]
        if texts:
            pytest.fail(visible("\n\n".join(texts)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.line - 1, self.nodeid.partition("::")[2]
