"""Checking sources together with the files that they require."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from leia_runtime.tooling import module_path

from ..check.examine import examine
from ..check.report import Report
from ..diagnostics import CompileError, Diagnostic
from ..source import SourceFile
from .requiring import revise
from .sources import folders_above, read_source, require_root, spelt_like


def check_files(files: Iterable[str]) -> dict[str, list[Diagnostic]]:
    """The diagnostics of each file, by absolute path. Any of them may add members and tags."""
    typed = {os.path.abspath(file): file for file in files}
    reports = {path: _report(file) for path, file in typed.items()}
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
            reports[path] = _report(typed[path])
        named = (_file_of(name, root) for name, *_ in reports[path].requirements)
        found = [file for file in named if os.path.isfile(file)]
        required[path].update(found)
        pending += [(file, root, main) for file in found]

    def again(path: str, foreign: frozenset[str]) -> Report:
        reports[path] = _report(typed[path], foreign)
        return reports[path]

    revise(required, reports, again)
    additions = {each for report in reports.values() for each in report.additions}
    checked = {}
    for path, report in reports.items():
        folders = [*roots[path], *(folders_above(path) if report.is_library else ())]
        for name, _, fault in report.requirements:
            loaded = filter(None, (reports.get(_file_of(name, root)) for root in roots[path]))
            if fault and (acts := sorted(each.first_act for each in loaded if each.first_act)):
                report.certain.append(fault._replace(message=f"{fault.message}: see its {acts[0]}"))
        checked[path] = report.settle(additions, partial(_exists, folders))
    return checked


def _file_of(name: str, root: str) -> str:
    return os.path.normpath(os.path.join(root, module_path(name)))


def _exists(roots: list[str], name: str) -> bool:
    return any(os.path.isfile(_file_of(name, root)) for root in roots)


def _report(file: str, foreign: frozenset[str] = frozenset()) -> Report:
    try:
        return examine(read_source(file), foreign)
    except CompileError as error:
        return Report(error.diagnostics)
    except OSError as error:
        message = f"this file cannot be read: {error.strerror}"
        return Report([Diagnostic("unreadable", message, SourceFile(file, ""), 0, 0)])
