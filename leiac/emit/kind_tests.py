"""The test at a function's entry that sends a call to its twin."""

from ..analysis.kinds import ASCII, BOOL, FLOAT, INT, STRING, TEXT
from ..analysis.twins.nodes import KindTest
from . import python as py
from .context import Context

_CLASSES = {INT: "int", FLOAT: "float", STRING: "str", BOOL: "bool"}


def kind_test(cx: Context, node: KindTest) -> py.Expr:
    value = cx.value(node.name)
    classes = [py.name(name) for bits, name in _CLASSES.items() if bits & node.bits]
    if len(classes) > 1:
        return py.compare(cx.builtin("type", value), "in", py.tuple_display(classes))
    test = py.compare(cx.builtin("type", value), "is", classes[0])
    return py.both(test, py.method(value, "isascii")) if node.bits in (ASCII, TEXT) else test
