"""Which module of a generated package each source becomes."""

import os
from collections.abc import Iterable, Mapping
from keyword import iskeyword

from . import ProjectError
from .boilerplate import PUBLIC_NAMES, VENDORED
from .sources import is_within, relative

_TAKEN = frozenset([*PUBLIC_NAMES, VENDORED, "TYPE_CHECKING"])


class Layout:
    """Places a source by the outermost of `folders` that holds it, or as an earlier build did.

    `earlier` gives the absolute path of each module's source.
    """

    def __init__(self, folders: Iterable[str], earlier: Mapping[str, str]) -> None:
        self._folders = sorted(map(os.path.abspath, folders), key=len)
        self._earlier = {path: module for module, path in earlier.items()}

    def module_of(self, path: str, *fallbacks: str) -> str:
        """A dotted name. All paths are absolute. Outside every fallback, the last one serves."""
        if path in self._earlier and not any(is_within(path, each) for each in self._folders):
            return self._earlier[path]
        holders = (each for each in [*self._folders, *fallbacks] if is_within(path, each))
        parts = os.path.splitext(relative(path, next(holders, fallbacks[-1])))[0].split("/")
        return ".".join(_identifier(part) for part in parts if part != os.pardir)


def _identifier(part: str) -> str:
    """The nearest name that an `import` statement can spell and the package does not use."""
    if not part.isascii():
        from unicodedata import normalize

        # Python normalises the names in an import statement, and looks for a file spelt that way.
        part = normalize("NFKC", part)
    word = "".join(each if f"_{each}".isidentifier() else "_" for each in part)
    if not word.isidentifier():
        return f"_{word}"
    return f"{word}_" if iskeyword(word) or word in _TAKEN or word[:2] == "__" else word


def file_of(module: str, suffix: str = ".py") -> str:
    return module.replace(".", "/") + suffix


def is_module(file: str) -> bool:
    """Whether a generated file, named from the output folder, is the module of a source."""
    is_package = os.path.basename(file) == "__init__.py"
    return file.endswith(".py") and not is_package and not file.startswith(f"{VENDORED}/")


def relative_module(module: str, importer: str) -> str:
    """As an import in `importer` spells it, whatever the package is called."""
    return "." * len(importer.split(".")) + module


def packages_of(module: str) -> list[str]:
    """The subpackages that lead to a module: "a.b.c" gives "a" and "a.b"."""
    parts = module.split(".")
    return [".".join(parts[:size]) for size in range(1, len(parts))]


def refuse_clashes(modules: Mapping[str, str], output: str) -> None:
    """`modules` gives each source's module. Some file systems ignore case, so this does."""
    owners: dict[str, str] = {}
    for path, module in modules.items():
        if (other := owners.setdefault(module.casefold(), path)) != path:
            raise _clash(other, path, module, output)
    for path, module in modules.items():
        for package in packages_of(module):
            if package.casefold() in owners:
                raise _clash(owners[package.casefold()], path, package, output)


def _clash(one: str, other: str, module: str, output: str) -> ProjectError:
    return ProjectError(
        f"{relative(one)} and {relative(other)} would both be the module `{module}` in {output}. "
        "Rename one, or choose another output folder for it."
    )
