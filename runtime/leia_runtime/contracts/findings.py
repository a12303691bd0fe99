"""What the validators share: the form of their result, and the rules that several apply."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, list_of
from .fields import Fields, flags, head

# A finding's kind and message.
Fault: TypeAlias = tuple[str, str]
Faults: TypeAlias = Iterator[Fault]

_REQUIREMENTS = {
    "live_network": "live network",
    "live_model": "a live model",
    "real_dependency_imports": "real dependency imports",
    "provider_credentials_required": "provider credentials",
}
_UNSAFE = (
    "fixture reference must be relative metadata, not an absolute path, parent traversal, or URL"
)


def findings(faults: Iterable[Fault], **details: Value) -> list[Table]:
    return [Table(kind=kind, message=message, **details) for kind, message in faults]


def verdict(found: list[Table]) -> Fields:
    return {"ok": not found, "status": "failed" if found else "ok", "findings": list_of(found)}


def _gate(kind: str, found: list[Table], **fields: Value) -> Table:
    return Table(**head(kind), **verdict(found), finding_count=len(found), **fields)


def blocking_gate(kind: str, found: list[Table], **fields: Value) -> Table:
    return _gate(kind, found, result_status="blocked" if found else "ok", **fields)


def field_gate(kind: str, faults: Iterable[Fault], field_by_kind: Mapping[str, str]) -> Table:
    """A result whose findings each name a `field`, which is their kind unless another is given."""
    found = findings(faults)
    for finding in found:
        finding["field"] = field_by_kind.get(finding.kind, finding.kind)
    return _gate(kind, found, **flags("provider_free"))


def provider_faults(subject: str, table: Table) -> Faults:
    if not truthy(table.provider_free):
        yield "provider_free", f"{subject} must be provider-free"


def requirement_faults(subject: str, table: Table, names: str) -> Faults:
    for name in names.split():
        if truthy(table[name]):
            yield name, f"{subject} must not require {_REQUIREMENTS[name]}"


def exact_faults(
    subject: str, table: Table, wanted: Mapping[str, bool], prefix: str = ""
) -> Faults:
    """Each of these fields is either nil or exactly this boolean."""
    for name, flag in wanted.items():
        if table[name] is not None and table[name] is not flag:
            yield prefix + name, f"{subject} {name} must be {str(flag).lower()}"


def reference_faults(subject: str, kind: str, reference: str) -> Faults:
    """A reference is a path that stays inside its package. It is checked as text alone."""
    if not reference:
        yield kind, f"{subject} reference must be non-empty"
    elif reference[0] in "/\\" or any(part in reference for part in ("../", "..\\", "://")):
        yield kind, _UNSAFE
