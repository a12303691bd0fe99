"""The folder beside a recording, which holds each case's records as NNN-SLUG.records.json."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from leia_runtime.tooling import Record, Records, read_records, write_records

from .discovery import Case

_NAME = re.compile(r"([0-9]{3,})-([a-z0-9-]+)\.records\.json")
_LONGEST_SLUG = 150


class CaseFile(NamedTuple):
    number: int
    slug: str
    records: list[Record]

    @property
    def name(self) -> str:
        return f"{self.number:03}-{self.slug}.records.json"


def short_slug(case: Case) -> str:
    return case.slug[:_LONGEST_SLUG]


def joined(files: Sequence[CaseFile]) -> Records:
    return Records.joined(file.records for file in files)


class CaseFolder:
    """`cases` are all that were found, before any filter, in the order of the report."""

    def __init__(self, recording: str, cases: Sequence[Case]) -> None:
        self._recording = recording
        self.path = os.path.splitext(recording)[0] + ".cases"
        self.places = {case: place for place, case in enumerate(cases, 1)}
        self.files: list[CaseFile] = []
        self.owned: dict[Case, CaseFile] = {}
        # The cases for which several files could be meant.
        self.doubtful: set[Case] = set()

    def read(self) -> None:
        """A file goes by its slug, so adding a case does not part the later ones from theirs."""
        self.files = [
            CaseFile(int(name[1]), name[2], read_records(os.path.join(self.path, name[0])))
            for name in self._names()
        ]
        files: dict[str, list[CaseFile]] = defaultdict(list)
        cases: dict[str, list[Case]] = defaultdict(list)
        for file in self.files:
            files[file.slug].append(file)
        for case in self.places:
            cases[short_slug(case)].append(case)
        for slug, namesakes in cases.items():
            by_place = {self.places[case]: case for case in namesakes}
            if len(files[slug]) == len(namesakes):
                self.owned.update(zip(namesakes, files[slug], strict=True))
            elif all(file.number in by_place for file in files[slug]):
                self.owned.update((by_place[file.number], file) for file in files[slug])
            else:
                self.doubtful.update(namesakes)

    def whole(self) -> Records:
        """The recording's own records. With one case it is a copy, which need not be parsed."""
        if len(self.files) == 1 and os.path.isfile(self._recording):
            own = Path(self.path, self._names()[0][0])
            if own.read_bytes() == Path(self._recording).read_bytes():
                return joined(self.files)
        return read_records(self._recording)

    def records_of(self, case: Case) -> list[Record]:
        if case in self.owned:
            return self.owned[case].records
        return Records(covers_effects=joined(self.files[:1]).covers_effects)

    @property
    def strays(self) -> list[CaseFile]:
        """The files of cases that this run did not find."""
        owned = {file.name for file in self.owned.values()}
        return [file for file in self.files if file.name not in owned]

    def updated(self, made: Mapping[Case, list[Record]], keep_others: bool) -> dict[Case, CaseFile]:
        """Each case's file, once those that ran have new records."""
        # Beside strays, this run's numbering is not that of the recording.
        keeps_numbers = keep_others and bool(self.strays)
        files = {}
        for case, place in self.places.items():
            records = made.get(case, self.records_of(case) if keep_others else [])
            if Records.of(records).entries:
                number = self.owned[case].number if keeps_numbers and case in self.owned else place
                files[case] = CaseFile(number, short_slug(case), records)
        return files

    def write(self, files: Sequence[CaseFile]) -> None:
        old = {file.name: file.records for file in self.files}
        for file in files:
            if old.get(file.name) is not file.records:
                write_records(os.path.join(self.path, file.name), file.records)
        for stale in {name[0] for name in self._names()} - {file.name for file in files}:
            os.unlink(os.path.join(self.path, stale))

    def _names(self) -> list[re.Match[str]]:
        names = os.listdir(self.path) if os.path.isdir(self.path) else []
        found = filter(None, map(_NAME.fullmatch, names))
        return sorted(found, key=lambda name: (int(name[1]), name[2]))
