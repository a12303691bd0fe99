"""The findings for one file, some of which other files of its program may answer."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from ..diagnostics import Diagnostic, concealed
from ..keys import Span
from .linked import check_together
from .subject import Subject

# Stands where a module's name would, in a `Need` or an `Addition` that is about a tag.
TAGS = "tags"
# Stands for a name that is computed at run time.
ANY_NAME = "*"

# A module and a member that the program adds to it.
Addition = tuple[str, str]


class Need(NamedTuple):
    """A member or tag that leiac lacks, and what to say if the program does not add it."""

    owner: str
    name: str
    otherwise: Diagnostic
    looks_misspelt: bool


class Requirement(NamedTuple):
    """A required file, and what to say if there is none: nothing, if the program allows for it."""

    name: str
    otherwise: Diagnostic | None
    # What to say if that file acts as it loads. Nothing, unless an import would load it.
    if_acting: Diagnostic | None


@dataclass
class Report:
    certain: list[Diagnostic] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    additions: set[Addition] = field(default_factory=set)
    keys: list[Span] = field(default_factory=list)
    # It ends in `return`, so it may be meant for a script in another folder.
    is_library: bool = False
    # As in `Compiled`.
    actors: frozenset[str] = frozenset()
    trusted: frozenset[str] = frozenset()
    # A Leia file that parses, for the checks that need the files that it requires.
    subject: Subject | None = None

    @property
    def first_act(self) -> str | None:
        """The statement at which loading it acts. It is worked out only for a required file."""
        return self.subject.first_act if self.subject else None

    def settle(
        self, additions: Set[Addition], exists: Callable[[str], bool], linked: list[Diagnostic]
    ) -> list[Diagnostic]:
        """The diagnostics, given what the whole program adds and which files it can require.

        `linked` is this file's part of what `check_together` found.
        """
        found = [*self.certain, *linked]
        found += [fault for name, fault, _ in self.requirements if fault and not exists(name)]
        for owner, name, fault, looks_misspelt in self.needs:
            if (owner, name) in additions:
                continue
            if (owner, ANY_NAME) not in additions:
                found.append(fault)
            elif looks_misspelt:
                found.append(fault._replace(severity="warning"))
        ordered = sorted(dict.fromkeys(found), key=lambda each: (each.start, each.code))
        return concealed(ordered, self.keys)

    def alone(self) -> list[Diagnostic]:
        """The diagnostics, when the files that it requires are unseen and may add anything."""
        faults = {name: fault for name, fault, _ in self.requirements if fault}
        foreign = {name for name, fault in faults.items() if fault.code == "unsupported-module"}
        unseen = any(name not in foreign for name, *_ in self.requirements)
        possible = {(need.owner, ANY_NAME) for need in self.needs if unseen}
        linked = check_together({"": self.subject}, lambda *_: None)[""] if self.subject else []
        return self.settle(self.additions | possible, lambda name: name not in foreign, linked)
