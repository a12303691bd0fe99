"""Members of standard modules that do not exist, or that the program would replace."""

from collections.abc import Iterator
from functools import lru_cache

from leia_runtime import tooling
from leia_runtime.tooling import MODULES

from ..analysis.library import field_name
from ..diagnostics import Diagnostic, Fix, nearest
from ..syntax import tree
from . import go_names
from .report import ANY_NAME, Addition, Need
from .subject import Subject, library_of


def needs(subject: Subject) -> Iterator[Need]:
    """Reading a missing member gives nil, so only to call or index it is certain to fail."""
    used = {call.callee for call in subject.all(tree.Call)}
    used |= {index.container for index in subject.all(tree.Index)}
    used |= {call.receiver for call in subject.all(tree.MethodCall)}
    for index in subject.all(tree.Index):
        module, name = subject.module(index.container), field_name(index.key)
        if module and name is not None and index not in subject.stores and not _has(module, name):
            near = _nearest(module, name)
            say = subject.error if index in used else subject.warning
            message = f"`{module}` has no member `{name}`"
            hint = f"`{module}` is a standard module here, since no variable has that name"
            fault = say("unknown-member", message, index.key, hint).suggesting(name, near)
            yield Need(module, name, in_leia(subject, fault, module, index), bool(near))


def in_leia(subject: Subject, fault: Diagnostic, package: str, index: tree.Index) -> Diagnostic:
    """With the hint and the fix for a member of Go's library, if that is what `index` reads."""
    name, module = field_name(index.key) or "", go_names.MODULE_OF.get(package, package)
    members = library_of(module)._fields() if module in MODULES else {}
    alike = [f"{module}.{each}" for each in members if each.lower() == name.lower()]
    if own := go_names.renamed(f"{package}.{name}") or next(iter(alike), None):
        return fault._replace(hint=f"write `{own}`", fix=Fix(index.start, index.end, own))
    hint = go_names.advice(f"{package}.{name}")
    return fault._replace(hint=hint, fix=None) if hint else fault


def unsupported(subject: Subject) -> Iterator[Diagnostic]:
    for call in subject.all(tree.Call):
        name = subject.builtin(call.callee) or ""
        module, _, member = name.partition(".")
        if module == "http" and member in tooling.HTTP_SERVER:  # Loaded only here: it is slow.
            message = f"`{name}` is not supported by leiac"
            hint = "serve from Python: import the generated module in a web application"
            yield subject.error("unsupported-module", message, call.callee, hint)


def additions(subject: Subject) -> Iterator[Addition]:
    for index in subject.stores:
        if module := subject.module(index.container):
            yield module, subject.text(index.key) or ANY_NAME
    # A function that is given a module may store anything in it.
    for call in subject.all(tree.Call):
        given = list(filter(None, map(subject.module, call.arguments)))
        if given and subject.builtin(call.callee) in (None, "rawset"):
            yield from ((module, ANY_NAME) for module in given)


def replacements(subject: Subject) -> Iterator[Diagnostic]:
    for index in subject.stores:
        module, name = subject.module(index.container), subject.text(index.key)
        if module and module != "eval" and name and _has(module, name):
            message = f"cannot replace `{module}.{name}`, which is part of a standard module"
            yield subject.error("replaced-member", message, index, "give your own a new name")


def _has(module: str, name: str) -> bool:
    return bool(library_of(module)._has(name))


@lru_cache(maxsize=256)
def _nearest(module: str, name: str) -> str | None:
    return nearest(name, library_of(module)._fields())
