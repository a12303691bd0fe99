"""Which files in an output folder are ours: those that start with our header."""

import os
from collections.abc import Iterator

from . import ProjectError
from .boilerplate import MARK, is_top_package
from .changes import Change, read_text
from .sources import relative

_OUR_KINDS = (".py", ".pyi", ".map", ".gitattributes")


def generated_files(output: str) -> dict[str, str]:
    """The text of each file that a build wrote, by its path from the output folder."""
    return dict(_ours_under(output, "")) if os.path.isdir(output) else {}


def _ours_under(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    with os.scandir(folder) as listing:
        entries = list(listing)
    candidates = [each for each in entries if each.name.endswith(_OUR_KINDS) and each.is_file()]
    texts = {each.name: _text_of(each.path) for each in candidates}
    ours = {name: text for name, text in texts.items() if text.startswith(MARK)}
    for name, text in texts.items():
        # A module's map is ours even if a merge has spoilt its header.
        if name in ours or (name.endswith(".map") and f"{name[:-4]}.py" in ours):
            yield prefix + name, text
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and _is_subpackage(entry):
            yield from _ours_under(entry.path, f"{prefix}{entry.name}/")


def _is_subpackage(folder: os.DirEntry[str]) -> bool:
    """Not another tool's folder, nor a package that was built on its own."""
    init = os.path.join(folder.path, "__init__.py")
    return folder.name.isidentifier() and _text_is_ours(init) and not is_top_package(_text_of(init))


def reviewed_files(folder: str, suffixes: tuple[str, ...]) -> dict[str, str]:
    """The text of each golden file, by its path from the folder. Built packages are not golden."""
    found: dict[str, str] = {}
    for parent, folders, names in os.walk(folder):
        if "__init__.py" in names and _text_is_ours(os.path.join(parent, "__init__.py")):
            folders.clear()
            continue
        for path in (os.path.join(parent, name) for name in names if name.endswith(suffixes)):
            if (text := _text_of(path)).startswith(MARK):
                found[relative(path, folder)] = text
    return found


def _text_of(path: str) -> str:
    try:
        return read_text(path)
    except PermissionError:
        return ""


def refuse_obstacles(changes: list[Change]) -> None:
    """Raise if a file that leiac did not write is where one of ours must go."""
    for path, old, _ in changes:
        if old is not None:
            continue
        obstacles = [path] if os.path.lexists(path) and not _text_is_ours(path) else []
        if os.path.lexists(folder := os.path.dirname(path)) and not os.path.isdir(folder):
            obstacles.append(folder)
        # Python would import such a package in place of the module.
        init = f"{path[:-3]}/__init__.py"
        if path.endswith(".py") and os.path.exists(init) and not _text_is_ours(init):
            obstacles.append(path[:-3])
        if obstacles:
            raise ProjectError(
                f"{obstacles[0]} is in the way, and leiac did not write it. "
                "Move it, or choose another folder with -o."
            )


def _text_is_ours(path: str) -> bool:
    return os.path.isfile(path) and _text_of(path).startswith(MARK)
