"""The recordings that no test uses. One is listed only if no test that was left out might."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import pytest

from ..review.recordings import FOLDER, RECORDS, files_served_by
from . import Seen
from .items import CaseItem, LeiaFile
from .tape import recording_of_test


def unused_recordings(config: pytest.Config, seen: Seen) -> Iterator[Path]:
    # With either of these, pytest collects only part of a file.
    is_partial = config.getoption("lf", False) or any("::" in word for word in config.args)
    if seen.items is None or is_partial:
        return
    whole = seen.files - seen.broken_files
    used = set()
    for item in seen.items:
        if isinstance(item, CaseItem):
            used.add(item.recording.path.resolve())
        elif isinstance(item.parent, LeiaFile):  # It stands for a file that cannot be parsed.
            whole.discard(item.path)
        elif item not in seen.passed_without_tape:
            # Even one without the fixture among its arguments may ask for it as it runs.
            used.add(recording_of_test(item).resolve())
    # Some file systems ignore case, and keep the old one when a test is renamed.
    names = {str(path).casefold() for path in used}
    for folder in (each for parent in seen.folders for each in (parent / FOLDER).glob("*/")):
        files = files_served_by(folder)
        # A folder with no file is a deleted test's only if it is named like one.
        patterns = config.getini("python_files")
        is_ours = files or any(fnmatch(f"{folder.name}.py", each) for each in patterns)
        if is_ours and whole.issuperset(files):
            paths = folder.glob(f"*{RECORDS}")
            yield from (path for path in paths if str(path.resolve()).casefold() not in names)
