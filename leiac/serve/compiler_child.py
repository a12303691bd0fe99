"""The process that compiles for the playground, one source after another."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from ..check import check_source
from ..diagnostics import CompileError, Diagnostic
from ..interpret.lmai import load_lmai
from ..project.checking import Disk, check_files
from ..project.compiling import compile_by_name
from ..project.sources import relative
from ..source import SourceFile
from .confine import confine
from .faults import problems_of
from .project import ProjectFiles
from .sandbox_notes import sandbox_notes

_MEMORY_MEGABYTES = 512


class _OfferedDisk(Disk):
    """The check finds only the files that the playground offers, as the caller has edited them."""

    def __init__(self, files: ProjectFiles) -> None:
        self._files = files

    def exists(self, file: str) -> bool:
        return relative(file, self._files.folder) in self._files.paths

    def read(self, file: str) -> SourceFile:
        path = relative(file, self._files.folder)
        return self._files.read(path) or SourceFile(path, "")


def _check(source: SourceFile, files: ProjectFiles | None) -> list[Diagnostic]:
    if files is None:
        return check_source(source)
    file = os.path.join(files.folder, source.path)
    edited = files._replace(edits=files.edits | {source.path: source.text})
    return check_files([file], _OfferedDisk(edited))[file]


def _describe(source: SourceFile, files: ProjectFiles | None) -> dict[str, Any]:
    found = sorted(_check(source, files) + sandbox_notes(source, files), key=lambda at: at.start)
    described: dict[str, Any] = {"python": None, "source_lines": [], "inputs": []}
    described["diagnostics"] = [problem._asdict() for problem in problems_of(found)]
    with suppress(CompileError):
        compiled = compile_by_name(source)
        described |= {"python": compiled.python, "source_lines": compiled.source_lines}
        if source.is_lmai:
            script = load_lmai(source)
            described["inputs"] = [
                {"name": name, "required": name in script.required, "demo": script.demo.get(name)}
                for name in script.inputs
            ]
    return described


def main() -> None:
    confine(_MEMORY_MEGABYTES)
    for line in sys.stdin.buffer:
        path, text, files = json.loads(line)
        described = _describe(SourceFile(path, text), files and ProjectFiles(*files))
        print(json.dumps(described), flush=True)
