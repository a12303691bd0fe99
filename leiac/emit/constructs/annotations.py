"""Annotations of parameters: the kinds a function was compiled for, which Python must pass."""

from __future__ import annotations

from functools import reduce

import libcst as cst

from ...analysis import kinds
from ...analysis.kinds import NEVER, FunctionSite, Kind, TableSite
from ...analysis.tables import Form
from .. import python as py
from ..context import Context

_SCALARS = {"int": kinds.INT, "float": kinds.FLOAT, "str": kinds.STRING, "bool": kinds.BOOL}
_DEEPEST = 2  # As in `list[dict[str, int]]`.

# The sites of each annotation that is being written around this one.
_Around = tuple[Kind, ...]


def annotation(cx: Context, kind: Kind, around: _Around = ()) -> py.Expr | None:
    """None if nothing is assumed of the value."""
    if kind.may_be(kinds.FOREIGN):
        return None
    bits = kind.bits & ~kinds.INT if kind.may_be(kinds.FLOAT) else kind.bits
    options: list[py.Expr] = [py.name(name) for name, each in _SCALARS.items() if bits & each]
    is_repeat = any(kind.sites & outer.sites for outer in around)
    inner = None if is_repeat or len(around) == _DEEPEST else (*around, kind)
    forms: dict[Form, list[TableSite]] = {Form.TABLE: []} if bits & kinds.FOREIGN_TABLE else {}
    for site in kind.tables:
        forms.setdefault(cx.facts.tables.form_of(site), []).append(site)
    options += [_table(cx, form, forms[form], inner) for form in sorted(forms)]
    if kind.functions:
        options.append(_function(cx, kind.functions, inner))
    if kind.may_be(kinds.NIL) or not options:
        options.append(py.NONE)
    return reduce(lambda left, right: py.binary(left, "|", right), options)


def _union(found: list[Kind]) -> Kind:
    return reduce(Kind.join, found, NEVER)


def _table(cx: Context, form: Form, sites: list[TableSite], inner: _Around | None) -> py.Expr:
    if form in (Form.TABLE, Form.ARRAY):
        return cx.helper("Array" if form is Form.ARRAY else "Table")
    container = py.name("list" if form is Form.LIST else "dict")
    values = inner and annotation(cx, _union([site.values.kind for site in sites]), inner)
    if not inner or not values:
        return container
    if form is Form.LIST:
        return py.subscript(container, values)
    keys = _union([site.keys.kind for site in sites])
    key = annotation(cx, keys if keys.bits else kinds.A_STRING, inner)
    return py.subscript(container, py.tuple_display([key, values])) if key else container


def _function(cx: Context, sites: list[FunctionSite], inner: _Around | None) -> py.Expr:
    function = py.name(cx.names.standard("collections.abc", "Callable"))
    if not inner or any(site.width != 1 for site in sites):
        return function
    result = annotation(cx, _union([site.results.at(0) for site in sites if site.results]), inner)
    return (
        py.subscript(function, py.tuple_display([cst.Ellipsis(), result])) if result else function
    )
