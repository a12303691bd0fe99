"""A private copy of the runtime, for a package that must run where leiac is not installed."""

import os
import re
from collections.abc import Mapping

import leia_runtime

from .boilerplate import HEADER, VENDORED
from .cache import cached
from .changes import read_text
from .sources import relative

# The runtime has a style of its own, which a project's formatter and checkers should leave alone.
_PREAMBLE = f"{HEADER}# fmt: off\n# ruff: noqa\n# mypy: ignore-errors\n"
_TYPING_IMPORT = re.compile(r"^    from \.([\w.]+) import (\([^)]*\)|.*)\n", re.M)


def vendored_files(modules: Mapping[str, str], output: str) -> dict[str, str]:
    """The files that the generated `modules` can reach. Both go by their path from `output`."""
    texts = [modules[name] for name in sorted(modules)]
    return cached(("vendor", os.path.abspath(output)), texts, lambda: _copy_for(texts))


def _copy_for(modules: list[str]) -> dict[str, str]:
    from .reach import reachable_modules, runtime_files
    from .uses import runtime_uses

    reached = reachable_modules(runtime_uses(modules))
    files = {}
    for module in reached:
        path = runtime_files()[module]
        text = read_text(path)
        if not module:  # It names every typed export, which a type checker would look for.
            text = _TYPING_IMPORT.sub(lambda found: found[0] if found[1] in reached else "", text)
        files[f"{VENDORED}/{relative(path, leia_runtime.__path__[0])}"] = _PREAMBLE + text
    return files
