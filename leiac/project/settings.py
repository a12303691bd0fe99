"""The `[tool.leiac]` table of the nearest pyproject.toml that has one."""

import os
from collections.abc import Iterable
from fnmatch import fnmatch
from typing import Any, NamedTuple

from . import ProjectError
from .sources import find_sources, folders_above, relative

_DEFAULTS: dict[str, Any] = {
    "sources": ["."],
    "exclude": [],
    "output": "generated",
    "golden": "golden",
    "vendor": False,
    "providers": [],
}
_KINDS = {list: "a list of strings", str: "a string", bool: "true or false"}


class Settings(NamedTuple):
    """Paths start from the working folder. With no table, `file` and `sources` are empty."""

    file: str = ""
    sources: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    output: str = _DEFAULTS["output"]
    golden: str = _DEFAULTS["golden"]
    vendor: bool | None = None  # Unset, the package stays as it is.
    providers: tuple[str, ...] | None = None  # Those that a vendored runtime has. Unset, all.

    def source_files(self, paths: Iterable[str] = ()) -> list[str]:
        """The sources at `paths`, or else the project's. A file that is named is never excluded."""
        paths = list(paths) or list(self.sources)
        named = set(map(os.path.normpath, paths))
        return [file for file in find_sources(paths) if file in named or not self.excludes(file)]

    def excludes(self, file: str) -> bool:
        if not self.exclude:
            return False
        path = relative(file, os.path.dirname(self.file) or os.curdir)
        patterns = (pattern.removeprefix("./").rstrip("/") for pattern in self.exclude)
        return any(fnmatch(path, each) or fnmatch(path, f"{each}/*") for each in patterns)


def load_settings(start: str = os.curdir) -> Settings:
    for folder in folders_above(os.path.join(start, "pyproject.toml")):
        file = os.path.relpath(os.path.join(folder, "pyproject.toml"))
        table = leiac_table(file)
        if table is not None:
            return _settings_from(table, file)
    return Settings()


def leiac_table(file: str) -> Any:
    """What a pyproject.toml has under `tool.leiac`, or None."""
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        data = stream.read()
    if b"leiac" not in data:
        return None
    import tomllib

    try:
        tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    except ValueError as error:
        raise ProjectError(f"{file}: {error}") from None
    return tools.get("leiac") if isinstance(tools, dict) else None


def _settings_from(table: Any, file: str) -> Settings:
    if not isinstance(table, dict):
        raise ProjectError(f"{file}: tool.leiac must be a table")
    for key, value in table.items():
        if key not in _DEFAULTS:
            from ..diagnostics import did_you_mean

            hint = did_you_mean(key, _DEFAULTS) or f"the settings are {', '.join(_DEFAULTS)}"
            raise ProjectError(f"{file}: [tool.leiac] has no setting `{key}`; {hint}")
        kind = type(_DEFAULTS[key])
        if type(value) is not kind or (kind is list and any(type(v) is not str for v in value)):
            raise ProjectError(f"{file}: `{key}` in [tool.leiac] must be {_KINDS[kind]}")
    values = _DEFAULTS | table

    def place(path: str) -> str:
        return os.path.relpath(os.path.join(os.path.dirname(file), path or os.curdir))

    return Settings(
        file,
        tuple(map(place, values["sources"])),
        tuple(values["exclude"]),
        place(values["output"]),
        place(values["golden"]),
        table.get("vendor"),
        tuple(table["providers"]) if "providers" in table else None,
    )
