"""Running a generated module on behalf of a program."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from ..values.results import Results
from .program import Program


def run_module(code: CodeType, namespace: dict[str, Any], program: Program) -> Results:
    """Run the whole of a module in a namespace that no other program shares."""
    namespace["__program__"] = program
    exec(code, namespace)
    return namespace["main"]() if "main" in namespace else ()


def find_module(program: Program, path: str) -> Callable[[], Results] | None:
    """What runs the module that was built from `path`, a file named from the program's root.

    `leiac build` lists the modules in the package's `__modules__`, by the path of their source. In
    `__roots__` it gives the folder that each module's `require` starts from, if not the top one.
    """
    from importlib.util import find_spec

    entry = program.entry.get("__spec__") if program.entry else None
    if entry is None:
        return None
    package = entry.parent
    while package and "__modules__" not in vars(sys.modules[package]):
        package = package.rpartition(".")[0]
    if not package:
        return None
    tables = vars(sys.modules[package])
    root = tables.get("__roots__", {}).get(entry.name.removeprefix(f"{package}."), "")
    module = tables["__modules__"].get(posixpath.normpath(posixpath.join(root, path)))
    spec: Any = module and find_spec(f"{package}.{module}")
    if not spec:
        return None
    namespace = {
        "__name__": spec.name,
        "__package__": spec.parent,
        "__spec__": spec,
        "__file__": spec.origin,
    }
    return lambda: run_module(spec.loader.get_code(spec.name), namespace, program)
