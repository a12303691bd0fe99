"""Definitions, references and renaming, for either language."""

import os

from ..diagnostics import Fix
from .answers import Language, Occurrence, Refusal, Symbol
from .leia import Leia
from .lmai import Lmai
from .workspace import Workspace

Found = list[tuple[str, Occurrence]]


def language_of(workspace: Workspace, path: str) -> Language:
    return Lmai(workspace) if workspace.source(path).is_lmai else Leia(workspace)


def occurrence_at(language: Language, path: str, offset: int) -> Occurrence | None:
    touching = [each for each in language.occurrences(path) if each.start <= offset <= each.end]
    return touching[-1] if touching else None


def references(language: Language, path: str, symbol: Symbol) -> Found:
    files = sorted({path, *language.reach(symbol)})
    return [
        (at, each) for at in files for each in language.occurrences(at) if each.symbol == symbol
    ]


def definitions(language: Language, symbol: Symbol) -> Found:
    if not symbol.path:
        return []
    own = [at for at in language.occurrences(symbol.path) if at.symbol == symbol and at.defines]
    return [(symbol.path, each) for each in own or [Occurrence(symbol.start, symbol.start, symbol)]]


def renamable(language: Language, path: str, offset: int) -> Occurrence:
    found = occurrence_at(language, path, offset)
    if found is None:
        raise Refusal("there is no name here whose definition is known")
    if not found.symbol.path:
        raise Refusal(f"`{found.symbol.name}` is not declared in a source")
    if not found.symbol.name:
        raise Refusal("this is the path of a file: rename the file itself")
    language.check_renamable(found.symbol)
    return found


def rename(workspace: Workspace, path: str, offset: int, name: str) -> dict[str, list[Fix]]:
    """The edits for each file. Raises Refusal if any name would then mean something else."""
    language = language_of(workspace, path)
    symbol = renamable(language, path, offset).symbol
    if not language.is_name(name):
        raise Refusal(f"`{name}` cannot be a name")
    edits: dict[str, list[Fix]] = {}
    for file, each in references(language, path, symbol):
        text = language.respelt(file, each, name)
        edits.setdefault(file, []).append(Fix(each.start, each.end, text))
    texts = {file: applied(workspace.source(file).text, edits[file]) for file in edits}
    files = sorted({path, *language.reach(symbol)})
    edited = language_of(workspace.edited(texts), path)
    before, after = _bindings(language, files), _bindings(edited, files)
    for file in files:
        if before[file] != after[file]:
            where = os.path.basename(file)
            raise Refusal(f"in {where}, `{name}` would clash with another use of that name")
    # The new name too may have a use that cannot be followed, or a meaning of its own.
    place = [each.symbol for each in language.occurrences(path)].index(symbol)
    edited.check_renamable(edited.occurrences(path)[place].symbol)
    return edits


def applied(text: str, edits: list[Fix]) -> str:
    """The text after edits that are in order and apart."""
    pieces: list[str] = []
    place = 0
    for start, end, new in edits:
        pieces += text[place:start], new
        place = end
    return "".join([*pieces, text[place:]])


def _bindings(language: Language, files: list[str]) -> dict[str, list[int]]:
    """Which occurrences share a symbol, in a form that depends on no name or offset."""
    numbers: dict[Symbol, int] = {}
    return {
        file: [numbers.setdefault(each.symbol, len(numbers)) for each in language.occurrences(file)]
        for file in files
    }
