"""The editor's features for lmai. A script requires nothing, so each is about one file."""

import re
from unicodedata import normalize

from lsprotocol.types import SymbolKind

from leia_runtime.tooling import NAME

from ...syntax import lmai_tree as tree
from ..answers import Choices, Heading, Hover, Occurrence, Refusal, Signature, Symbol
from ..workspace import Workspace
from . import completion, hover
from .script import Script

_KINDS = {
    tree.Setting: SymbolKind.Property,
    tree.Prompt: SymbolKind.Function,
    tree.Shape: SymbolKind.Struct,
    tree.Set: SymbolKind.Constant,
    tree.Ask: SymbolKind.Variable,
}


class Lmai:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _script(self, path: str) -> Script:
        return self._workspace.derived(path, Script)

    def completions(self, path: str, offset: int) -> Choices | None:
        return completion.completions(self._script(path), offset)

    def hover(self, path: str, offset: int) -> Hover | None:
        return hover.hover(self._script(path), offset)

    def signature(self, path: str, offset: int) -> Signature | None:
        return completion.signature(self._script(path), offset)

    def outline(self, path: str) -> list[Heading]:
        headings = []
        for directive, _, start, end, *_ in self._script(path).lines:
            match directive:
                case (
                    tree.Setting(name)
                    | tree.Prompt(name)
                    | tree.Shape(name)
                    | tree.Set(name)
                    | tree.Ask(_, name)
                ):
                    kind, word = _KINDS[type(directive)], type(directive).__name__.upper()
                    headings.append(Heading(name.text, kind, word, name[1:], (start, end)))
        return headings

    def occurrences(self, path: str) -> list[Occurrence]:
        return self._script(path).occurrences

    def reach(self, symbol: Symbol) -> list[str]:
        return [symbol.path]

    def check_renamable(self, symbol: Symbol) -> None:
        script = self._script(symbol.path)
        if not script.is_whole:
            raise Refusal("this script has a syntax error, which may hide a use")
        if all(start != symbol.start for _, _, start, _ in script.mentions):
            raise Refusal(f"the key `{symbol.name}` is part of the data that is sent or returned")

    def is_name(self, text: str) -> bool:
        is_plain = text.isidentifier() and normalize("NFKC", text) == text
        # `RETURN true` is JSON, and no path.
        return is_plain and bool(re.fullmatch(NAME, text)) and text not in ("true", "false", "null")

    def respelt(self, path: str, occurrence: Occurrence, new: str) -> str:
        return new
