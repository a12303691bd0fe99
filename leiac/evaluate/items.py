"""`evaluate` blocks as pytest items."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from leia_runtime.tooling import RunSettings

from ..run.leftovers import process_restored
from .cases import Suite
from .discovery import Case, read_input
from .problems import Verdict, explanation, visible
from .schema import complete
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
        slugs: Counter[str] = Counter()
        for case in self.input.cases:
            name, slug = _unique(case.name, names, " #"), _unique(case.slug, slugs, "_")
            yield _node_for(self, name, case=case, slug=slug, file=self)

    @cached_property
    def suite(self) -> Suite:
        assert self.input.block
        return Suite(self.input.block, self.input.cases)


def _unique(name: str, seen: Counter[str], separator: str) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}{separator}{seen[name]}"


def _node_for(parent: pytest.Collector, name: str, **options: Any) -> Any:
    """pytest splits an id at each `::` before its first `[`, and looks for a node for each part."""
    group, separator, rest = name.partition("::")
    if separator and "[" not in group:
        return _Group.from_parent(parent, name=group, make=partial(_node_for, name=rest, **options))
    return _CaseItem.from_parent(parent, name=name, **options)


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


class _CaseItem(pytest.Item):
    def __init__(self, *, case: Case, slug: str, file: LeiaFile, **options: Any) -> None:
        super().__init__(**options)
        self._case, self._slug, self._file = case, slug, file

    def runtest(self) -> None:
        tape = Tape(self, self._slug)
        passed = False
        try:
            with process_restored(), tape.host():
                os.chdir(self._file.folder)
                outcome = self._file.suite.run(self._case, RunSettings(output=sys.stdout))
            entry = complete({"cases": [outcome.entry]})["cases"][0]
            texts = Verdict(entry, []).explanations()
            if problem := tape.problem(finished=not texts, required=False):
                texts.insert(0, problem)
            passed = not texts
        finally:
            tape.save(passed, required=False)
        self.user_properties += [(each["name"], each["value"]) for each in entry["metrics"]]
        if texts:
            pytest.fail(visible("\n\n".join(texts)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.line - 1, self.nodeid.partition("::")[2]
