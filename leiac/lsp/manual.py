"""What the manual says of each function, field, tag and directive, read from its own pages."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from leia_runtime.tooling import MODULES

from ..check.subject import library_of
from ..predefined import ALIASES
from .answers import paragraphs

LIBRARY_PAGES = [
    *("stdlib", "system", "ai", "ai-helpers", "files", "mcp", "approval", "evaluate"),
    *("contracts", "shapes", "leia"),
]
_LIBRARIES = frozenset([*MODULES, "eval", "llm.config"])

# The sections, as PAGE#HEADING, that describe the fields of each kind of table.
SECTIONS = {
    "agent": ["ai#Agents", "ai#One request", "ai#Budgets", "ai-helpers#Sections"],
    "turn": ["ai#One request", "ai#Agents", "ai#Budgets", "ai-helpers#Sections"],
    "tool": ["ai#Tools", "contracts#Tool contracts"],
    "model": ["ai#Models", "routing#A model's settings"],
    "budget": ["ai#Budgets"],
    "embed": ["ai-helpers#By meaning", "ai-helpers#Documents and retrieval"],
    "server": ["mcp#MCP tools"],
    "keyword": ["ai-helpers#Schemas"],
    "type": ["shapes#Fields", "ai-helpers#Schemas"],
    "answer": ["ai#Agents"],
    "reply": ["ai#One request"],
    "error": ["ai#Models, tools and agents"],
    "usage": ["routing#Usage and cost"],
    "tag": ["system#Tags"],
    "global": [
        "leia#Builtins",
        "leia#Errors",
        "leia#Functions",
        "leia#Modules",
        "system#Tasks and channels",
    ],
    "directive": ["lmai#Directives"],
}
_BLOCKS = {
    "agent": "ai#Agents",
    "tool": "ai#Tools",
    "model": "ai#Models",
    "turn": "ai#One request",
    "shape": "shapes#Shapes and typed parameters",
}

_FENCED = re.compile(r"^(`{3,}).*?^\1$", re.MULTILINE | re.DOTALL)
_SPAN = re.compile(r"(`+)(.+?)\1(?!`)")
_LINK = re.compile(r"(`+).+?\1(?!`)|\[((?:`[^`]*`|[^\[\]`])+)\]\([^()\s]+\)")
_CALL = re.compile(r"([\w. ]+)(\(.*\))?")


class Passage(NamedTuple):
    """A paragraph, or a row of a table. `terms` are the code spans that it is about."""

    section: str
    text: str
    terms: list[str]
    is_row: bool
    # The modules that its table's first column or its section is named for.
    modules: list[str]


class Entry(NamedTuple):
    """`signatures` has each way to call it, such as `string.sub(s, i[, j])`."""

    signatures: list[str]
    text: str


def manual_folder() -> Path:
    """A wheel has the repository's pages inside this package."""
    here = Path(__file__).parent
    return here / "pages" if (here / "pages").is_dir() else here.parents[1] / "docs"


def function(name: str) -> Entry | None:
    """A member such as "string.sub", or a global such as "print"."""
    name = ".".join(ALIASES.get(name, [name]))
    if "." in name:
        return _members().get(_one_spelling(name))
    for passage in _rows_first(SECTIONS["global"]):
        if terms := [each for each in passage.terms if each.partition("(")[0] == name]:
            return Entry([each for each in terms if "(" in each], passage.text)
    return None


@cache
def term(kind: str, name: str) -> str:
    """What the sections for a kind say of a word: its row, or else the first mention of it.

    A field such as `plan_top_p` is described by the one that it adds a prefix to.
    """
    passages = _rows_first(SECTIONS[kind])
    name = re.sub("^budget_.*", "budget", re.sub("^(plan|reflect)_(?!model|prompt)", "", name))
    word = re.escape(name)
    for pattern in (rf'^"?{word}"?(?:$| (?!{{))', rf"\b{word}\b"):
        for passage in passages:
            if any(re.search(pattern, each) for each in passage.terms):
                return passage.text
    return ""


def tag(name: str) -> str:
    return _opening(_BLOCKS[name]) if name in _BLOCKS else term("tag", name)


def _opening(section: str) -> str:
    """A section's first paragraph, less a sentence that leads into a table."""
    text = next((each.text for each in _section(section) if not each.is_row), "")
    return text.rpartition(". ")[0] + "." if text.endswith(":") else text


def _section(section: str) -> list[Passage]:
    return [each for each in _page(section.partition("#")[0]) if each.section == section]


def _rows_first(sections: list[str]) -> list[Passage]:
    passages = [passage for section in sections for passage in _section(section)]
    return sorted(passages, key=lambda each: not each.is_row)


def _one_spelling(name: str) -> str:
    """The manual gives `llm.tool_outcome` for `llm.toolOutcome` too."""
    return name.replace("_", "").lower() if name.startswith("llm.") else name


@cache
def _members() -> dict[str, Entry]:
    """Each member's best passage: one that shows a call of it, and a row before a paragraph."""
    candidates = [
        (_one_spelling(name), Entry(signatures, passage.text), passage.is_row)
        for page in LIBRARY_PAGES
        for passage in _page(page)
        for name, signatures in _members_in(passage).items()
    ]
    candidates.sort(key=lambda each: (not each[1].signatures, not each[2]))
    return {name: entry for name, entry, _ in reversed(candidates)}


def _members_in(passage: Passage) -> dict[str, list[str]]:
    """A bare name is of the module last named. In a row it takes the parameters of the call before
    it, or those of a lone `(x)` after it.
    """
    found: dict[str, list[str]] = {}
    bare: list[str] = []
    modules, parameters = passage.modules, ""
    for written in passage.terms:
        if written.startswith("("):
            found |= {name: [name + written] for name in bare}
            bare = []
        call = _CALL.fullmatch(re.sub(r'\["(\w+)"\]', r".\1", written))
        parameters = (call and call[2]) or parameters
        for word in call[1].split() if call else ():
            owner, _, member = word.rpartition(".")
            if owner in _LIBRARIES:
                modules = [owner, *passage.modules]
            owners = [each for each in modules if owner in ("", each) and _has(each, member)]
            # In a row under "In `llm` and `msg`", a name is of both.
            for name in (f"{each}.{member}" for each in dict.fromkeys(owners)):
                signatures = found.setdefault(name, [])
                if call and call[2]:
                    signatures.append(name + call[2])
                elif passage.is_row:
                    bare.append(name)
                    signatures += [name + parameters] * bool(parameters and not signatures)
                if modules is not passage.modules:
                    break
    return found


def _has(module: str, member: str) -> bool:
    return bool(library_of(module)._has(member))


@cache
def _page(name: str) -> list[Passage]:
    text = (manual_folder() / f"{name}.md").read_text(encoding="utf-8")
    return list(_passages(name, _LINK.sub(_link_text, _FENCED.sub("", text))))


def _link_text(found: re.Match[str]) -> str:
    return found[2] or found[0]


def _passages(page: str, text: str) -> Iterator[Passage]:
    heading = ""
    for block in re.split(r"\n\n+|\n(?=- )", text.strip()):
        section, titled = f"{page}#{heading}", _modules_in(heading)
        if block.startswith("#"):
            heading = block.lstrip("# ")
        elif block.startswith("|"):
            header, _, *rows = (re.split(r"(?<!\\)\|", row)[1:-1] for row in block.split("\n"))
            modules = _modules_in(" ".join(_terms(header[0]))) or titled
            for first, *rest in rows:
                cells = [cell.strip().replace("\\|", "|") for cell in (first, *rest)]
                labelled = [
                    f"{title.strip()}: {cell}" if place else cell
                    for place, (title, cell) in enumerate(zip(header[1:], cells[1:], strict=False))
                    if cell
                ]
                row = paragraphs(cells[0], *labelled)
                yield Passage(section, row, _terms(first), True, modules)
                yield Passage(section, row, _terms(" ".join(rest)), False, modules)
        else:
            paragraph = " ".join(block.removeprefix("- ").split())
            yield Passage(section, paragraph, _terms(paragraph), False, titled)


def _terms(text: str) -> list[str]:
    return [span[2].strip() for span in _SPAN.finditer(text)]


def _modules_in(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+(?:\.\w+)?", text) if word in _LIBRARIES]
