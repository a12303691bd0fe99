"""Where the recording of a test or an `evaluate` block is: `recordings/FILE/NAME.records.json`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from ..project.settings import Settings, leiac_table
from ..project.sources import files_under, folders_above, is_within

RECORDS = ".records.json"
FOLDER = "recordings"
_LONGEST_NAME = 150


def recording_of(file: Path, name: str) -> Path:
    """`file` holds the test. A name that is no safe file name is told apart by its checksum."""
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")[:_LONGEST_NAME]
    if safe != name:
        safe += f"-{crc32(name.encode(errors='replace')):08x}"
    return file.parent / FOLDER / file.stem / f"{safe}{RECORDS}"


def files_served_by(folder: Path) -> list[Path]:
    """The test files that keep their recordings in `recordings/FILE`."""
    files = (folder.parent.parent / f"{folder.name}{suffix}" for suffix in (".py", ".leia"))
    return list(filter(Path.is_file, files)) if folder.parent.name == FOLDER else []


def recordings_of_tests(paths: Sequence[str], settings: Settings) -> list[str]:
    """Those of the tests at `paths`, or else in the whole project, but for projects within it."""
    root = os.path.abspath(os.path.dirname(settings.file))
    places = [os.path.abspath(path) for path in paths] or [root]
    folders = {
        each if os.path.isdir(each) else f"{os.path.dirname(each)}/{FOLDER}" for each in places
    }

    def is_wanted(path: str) -> bool:
        tests = map(str, files_served_by(Path(path).parent))
        is_chosen = any(is_within(test, place) for test in tests for place in places)
        return is_chosen and not settings.excludes(path) and _project_of(path, root) == root

    found = {
        path
        for folder in filter(os.path.isdir, folders)
        for path in files_under(folder, lambda name: name.endswith(RECORDS))
    }
    return [os.path.relpath(path) for path in sorted(found) if is_wanted(path)]


def _project_of(path: str, root: str) -> str | None:
    for folder in folders_above(path):
        if folder == root or leiac_table(os.path.join(folder, "pyproject.toml")) is not None:
            return folder
    return None
