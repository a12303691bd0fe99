"""Checking sources together with the files that they require."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from leia_runtime.tooling import module_path

from ..check.examine import examine
from ..check.linked import check_together
from ..check.report import Report
from ..diagnostics import CompileError, Diagnostic
from ..source import SourceFile
from ..syntax.rereading import StatementCache
from .requiring import revise
from .sources import folders_above, read_source, require_root, spelt_like


class Disk:
    """Where sources come from. The language server puts the editor's buffers over it."""

    statements: StatementCache | None = None

    def exists(self, file: str) -> bool:
        return os.path.isfile(file)

    def read(self, file: str) -> SourceFile:
        return read_source(file)

    def report(self, file: str, foreign: frozenset[str] = frozenset()) -> Report:
        """The findings for one file. The caller may add to their `certain`, and to nothing else."""
        try:
            return examine(self.read(file), foreign, self.statements)
        except CompileError as error:
            return Report(error.diagnostics)
        except OSError as error:
            message = f"this file cannot be read: {error.strerror}"
            return Report([Diagnostic("unreadable", message, SourceFile(file, ""), 0, 0)])


_DISK = Disk()


def check_files(files: Iterable[str], disk: Disk = _DISK) -> dict[str, list[Diagnostic]]:
    """The diagnostics of each file, by absolute path. Any of them may add members and tags."""
    typed = {os.path.abspath(file): file for file in files}
    reports = {path: disk.report(file) for path, file in typed.items()}
    # What a required file requires is found from the main script's root.
    roots: dict[str, set[str]] = defaultdict(set)
    required: dict[str, set[str]] = defaultdict(set)
    pending = [(path, require_root(path), file) for path, file in typed.items()]
    while pending:
        path, root, main = pending.pop()
        if root in roots[path]:
            continue
        roots[path].add(root)
        if path not in reports:
            typed[path] = spelt_like(main, path)
            reports[path] = disk.report(typed[path])
        named = (_file_of(name, root) for name, *_ in reports[path].requirements)
        found = [file for file in named if disk.exists(file)]
        required[path].update(found)
        pending += [(file, root, main) for file in found]

    def again(path: str, foreign: frozenset[str]) -> Report:
        reports[path] = disk.report(typed[path], foreign)
        return reports[path]

    revise(required, reports, again)

    def locate(path: str, name: str) -> str | None:
        """Not a file that the program may do without, or that depends on the main script."""
        is_needed = any(each.name == name and each.otherwise for each in reports[path].requirements)
        found = {_file_of(name, root) for root in roots[path]} & required[path]
        return found.pop() if is_needed and len(found) == 1 else None

    subjects = {path: report.subject for path, report in reports.items() if report.subject}
    linked = check_together(subjects, locate)
    additions = {each for report in reports.values() for each in report.additions}
    checked = {}
    for path, report in reports.items():
        folders = [*roots[path], *(folders_above(path) if report.is_library else ())]
        for name, _, fault in report.requirements:
            loaded = filter(None, (reports.get(_file_of(name, root)) for root in roots[path]))
            if fault and (acts := sorted(each.first_act for each in loaded if each.first_act)):
                report.certain.append(fault._replace(message=f"{fault.message}: see its {acts[0]}"))
        exists = partial(_exists, disk, folders)
        checked[path] = report.settle(additions, exists, linked.get(path, []))
    return checked


def _file_of(name: str, root: str) -> str:
    return os.path.normpath(os.path.join(root, module_path(name)))


def _exists(disk: Disk, roots: list[str], name: str) -> bool:
    return any(disk.exists(_file_of(name, root)) for root in roots)
