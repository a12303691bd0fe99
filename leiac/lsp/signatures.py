"""A signature from the way that the manual or a source writes a call."""

import re

from .answers import Signature

_PARAMETER = re.compile(r"\{[^}]*\}|[^,\[\]{}\s][^,\[\]{}]*(?<! )")


def from_manual(labels: list[str], documentation: str, argument: int) -> Signature:
    """The first of the labels, such as `sub(s, i[, j])`, that takes so many arguments."""
    signatures = []
    for label in labels:
        found = _PARAMETER.finditer(label, label.index("(") + 1, len(label) - 1)
        signatures.append(
            _at(Signature(label, [at.span() for at in found], documentation), argument)
        )
    return next((each for each in signatures if each.active < len(each.parameters)), signatures[-1])


def from_source(name: str, parameters: list[str], documentation: str, argument: int) -> Signature:
    spans, start = [], len(name) + 1
    for parameter in parameters:
        spans.append((start, start + len(parameter)))
        start += len(parameter) + 2
    return _at(Signature(f"{name}({', '.join(parameters)})", spans, documentation), argument)


def _at(signature: Signature, argument: int) -> Signature:
    """A last parameter with dots takes all further arguments."""
    last = len(signature.parameters) - 1
    is_open = signature.label.rstrip("])").endswith(("...", "…"))
    return signature._replace(active=min(argument, last) if is_open else argument)
