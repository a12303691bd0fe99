"""Keys that a required file's table lacks, and fields that a shape or a typed parameter lacks."""

from collections.abc import Iterator

from ...analysis.library import field_name
from ...analysis.requests import INSTRUCTIONS
from ...diagnostics import Diagnostic, nearest
from ...syntax import tree
from ..habits import is_zero, no_item_zero
from ..subject import Subject, listing
from .guards import Guards
from .origins import File
from .types import Typed, Types

_MOST_LISTED = 12
# Each search for a near name compares it with every key.
_MOST_FINDINGS = 100


def check(types: Types, guards: Guards) -> Iterator[Diagnostic]:
    subject, stray = types.subject, types.file.stores.stray_keys
    stored = {each for statement in subject.all(tree.Assign) for each in statement.targets}
    # Here a nil is certain to raise.
    needed = {call.callee for call in subject.all(tree.Call)}
    needed |= {index.container for index in subject.all(tree.Index)}
    needed |= {f.value for f in subject.requested if field_name(f.key) in INSTRUCTIONS}
    # A computed key may be any.
    filled = {
        id(typed.choices[0])
        for each in subject.stores
        if subject.text(each.key) is None and (typed := types.of(each.container))
    }
    count = 0
    for index in subject.all(tree.Index):
        if is_zero(index.key) and (listed := types.of(index.container)) and listed.is_a("array"):
            yield no_item_zero(subject, index)
        name = subject.text(index.key)
        if name is None or index in stored or name in stray or count == _MOST_FINDINGS:
            continue
        if typed := types.of(index.container):
            is_open = id(typed.choices[0]) in filled
            fault = None if is_open else _lacking_field(subject, index, name, typed)
        else:
            fault = _lacking_key(types.file, index, name, guards, index in needed)
        if fault:
            count += 1
            yield fault


def _lacking_key(
    file: File, index: tree.Index, name: str, guards: Guards, is_needed: bool
) -> Diagnostic | None:
    table, subject = file.origin(index.container), file.subject
    if table is None or table.file is file or name in table.members():
        return None
    if not file.stores.is_closed(table):
        return None
    keys, is_tested = [*table.members()], guards.covers(index)
    meant = nearest(name, keys)
    if is_tested and not meant:  # The program allows for its absence.
        return None
    say = subject.error if is_needed and not is_tested else subject.warning
    home = table.file.subject
    place = f"{home.source.path}:{home.line(table.node)}"
    message = f"`{subject.spelling(index.container)}` has no key `{name}`: see {place}"
    return say("unknown-key", message, index.key, _hint("keys", keys)).suggesting(name, meant)


def _lacking_field(
    subject: Subject, index: tree.Index, name: str, typed: Typed
) -> Diagnostic | None:
    """A warning, since a value may have more fields than its shape names."""
    names, owner = typed.field_names(), subject.spelling(index.container)
    if typed.is_a("array"):
        message = f"`{owner}` is a list, so it has no field `{name}`"
        hint = f"take an item, as in `{owner}[1].{name}`, or count them with `#{owner}`"
        return subject.warning("unknown-key", message, index.key, hint)
    if names is None or name in names:
        return None
    message = f"the shape of `{owner}` has no field `{name}`"
    fault = subject.warning("unknown-key", message, index.key, _hint("fields", names))
    return fault.suggesting(name, nearest(name, names))


def _hint(plural: str, names: list[str]) -> str:
    more = ", ..." if names[_MOST_LISTED:] else ""
    return f"its {plural} are {listing(names[:_MOST_LISTED])}{more}" if names else "it is empty"
