"""The recording that each block has to itself, which `leiac evaluate` and pytest share."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from leia_runtime import RecordingError

from ..review.recordings import recording_of
from ..review.runs import recording_for
from .casefiles import CaseFolder
from .combinations import labelled
from .discovery import Case


class OwnRecording(NamedTuple):
    path: Path
    # What a replay reads: `path` or, while there is no such file, any in FILE.records.cases.
    source: Path


def own_recordings(cases: Sequence[Case], label: str = "") -> dict[Case, OwnRecording]:
    """`cases` are all of their files', in order, since that tells namesakes apart.

    `label` is that of a combination in a matrix.
    """
    found = {}
    for file, group in groupby(cases, key=lambda case: case.source.path):
        folder = CaseFolder(recording_for(file), of_file := list(group))
        with suppress(RecordingError):
            folder.read()
        seen: Counter[str] = Counter()
        for case in of_file:
            seen[case.slug] += 1
            name = case.slug if seen[case.slug] == 1 else f"{case.slug}_{seen[case.slug]}"
            source = path = Path(labelled(str(recording_of(Path(file), name)), label))
            if case in folder.owned and not (label or os.path.exists(path)):
                source = Path(folder.path, folder.owned[case].name)
            found[case] = OwnRecording(path, source)
    return found
