"""Members of standard modules that do not exist, or that the program would replace."""

from collections.abc import Iterator
from functools import lru_cache

from ..analysis.library import field_name
from ..diagnostics import Diagnostic, nearest
from ..syntax import tree
from .report import ANY_NAME, Addition, Need
from .subject import Subject, library_of


def needs(subject: Subject) -> Iterator[Need]:
    """Reading a missing member gives nil, so only to call or index it is certain to fail."""
    used = {call.callee for call in subject.all(tree.Call)}
    used |= {index.container for index in subject.all(tree.Index)}
    used |= {call.receiver for call in subject.all(tree.MethodCall)}
    stored = set(_stores(subject))
    for index in subject.all(tree.Index):
        module, name = subject.module(index.container), field_name(index.key)
        if module and name is not None and index not in stored and not _has(module, name):
            near = _nearest(module, name)
            say = subject.error if index in used else subject.warning
            message = f"`{module}` has no member `{name}`"
            hint = f"`{module}` is a standard module here, since no variable has that name"
            fault = say("unknown-member", message, index.key, hint).suggesting(name, near)
            yield Need(module, name, fault, bool(near))


def additions(subject: Subject) -> Iterator[Addition]:
    for index in _stores(subject):
        if module := subject.module(index.container):
            yield module, subject.text(index.key) or ANY_NAME
    # A function that is given a module may store anything in it.
    for call in subject.all(tree.Call):
        given = list(filter(None, map(subject.module, call.arguments)))
        if given and subject.builtin(call.callee) in (None, "rawset"):
            yield from ((module, ANY_NAME) for module in given)


def replacements(subject: Subject) -> Iterator[Diagnostic]:
    for index in _stores(subject):
        module, name = subject.module(index.container), subject.text(index.key)
        if module and module != "eval" and name and _has(module, name):
            message = f"cannot replace `{module}.{name}`, which is part of a standard module"
            yield subject.error("replaced-member", message, index, "give your own a new name")


def _stores(subject: Subject) -> list[tree.Index]:
    targets = [target for each in subject.all(tree.Assign) for target in each.targets]
    targets += [each.target for each in subject.all(tree.Update)]
    return [target for target in targets if isinstance(target, tree.Index)]


def _has(module: str, name: str) -> bool:
    return bool(library_of(module)._has(name))


@lru_cache(maxsize=256)
def _nearest(module: str, name: str) -> str | None:
    return nearest(name, library_of(module)._fields())
