"""The checks that follow a value to where it is written, in its own file or a required one."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from ...diagnostics import CompileError, Diagnostic
from ...limits import compiling
from ..subject import Subject
from . import arguments, lookups, prompts
from .guards import Guards
from .origins import File
from .stores import Stores
from .types import Types


def check_together(
    subjects: Mapping[str, Subject], locate: Callable[[str, str], str | None]
) -> dict[str, list[Diagnostic]]:
    """The findings by path. `locate` gives the path of what a file requires by a name."""

    def require(path: str, name: str) -> File | None:
        located = locate(path, name)
        return files.get(located) if located else None

    stores = Stores()
    files = {path: File(each, partial(require, path), stores) for path, each in subjects.items()}
    found: dict[str, list[Diagnostic]] = {path: [] for path in files}
    # A chain of names that is too long to follow gets no findings.
    for file in files.values():
        with suppress(CompileError), compiling(file.subject.source):
            file.note_stores()
    for path, file in files.items():
        with suppress(CompileError), compiling(file.subject.source):
            types, guards = Types(file), Guards(file.subject)
            found[path] += lookups.check(types, guards)
            found[path] += prompts.check(types, guards)
            found[path] += arguments.check(file)
    return found
