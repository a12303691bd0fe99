"""Tagged strings and blocks. The AI blocks become calls with keyword arguments."""

from __future__ import annotations

from ...analysis import library
from ...syntax import tree
from ...syntax.typed_agents import EACH_CALL
from .. import layout
from .. import python as py
from ..context import Context
from . import functions, keywords, shapes, tables

# For each block that can be a decorated function: the field that holds it, and the decorator.
_DECORATED = {"tool": ("fn", "as_tool"), "agent": (EACH_CALL, "as_agent")}
# This leaves room on the line for an indent and the names that the call is assigned to.
_LONGEST_JOINED = 70


def _fail_fast(node: tree.TaggedString | tree.TaggedBlock) -> list[py.Part]:
    return [py.Part(py.TRUE, "fail_fast")] if node.fail_fast else []


def tagged_string(cx: Context, node: tree.TaggedString) -> py.Expr:
    multiline = cx.spans_lines(node)
    parts = [py.constant(node.tag), py.constant(node.texts[0], multiline)]
    for hole, text in zip(node.holes, node.texts[1:], strict=True):
        parts += [cx.value(hole), py.constant(text, multiline)]
    return cx.call("tagged", *parts, *_fail_fast(node))


def tagged_block(cx: Context, node: tree.TaggedBlock) -> py.Expr:
    if library.is_shape(node):
        return shapes.literal(cx, node)
    fields = library.block_fields(node)
    if fields is not None:
        return _block_call(cx, library.BLOCK_FUNCTIONS[node.tag], node, fields)
    entry = "eval_raw" if isinstance(node.body, tree.Function) else "eval_block"
    options = cx.call("Table", py.Part(py.constant(node.fail_fast), "fail_fast"))
    arguments = [py.constant(node.tag), cx.value(node.body), options]
    return py.call(py.attribute(cx.helper("dialect"), entry), arguments)


def _block_call(
    cx: Context, helper: str, node: tree.TaggedBlock, fields: dict[str, tree.Field]
) -> py.Expr:
    assert isinstance(node.body, tree.TableLiteral)
    if node in cx.hints:
        cx.hints |= {
            each.value: f"{cx.hints[node]}_{key}"
            for key, each in fields.items()
            if key.isidentifier() and key.isascii()
        }
    if node.tag == "turn" and "on_stream" in fields:
        cx.unheard.add(fields["on_stream"].value)
    named = [
        (name, tables.commented(py.Part(keywords.field_value(cx, field)), field))
        for name, field in fields.items()
    ]
    # A block is written over several lines by habit. A short one needs no more than one.
    has_comment = any(node.body.below) or any(any(f.above) or f.beside for f in fields.values())
    function, arguments = cx.helper(helper), tables.keywords(named)
    if not has_comment:
        joined = py.call(function, arguments)
        if len(fields) < 2 or not tables.is_exploded(cx, node.body) or _is_short(py.code(joined)):
            return joined
    return py.call(function, arguments, True, node.body.below)


def _is_short(code: str) -> bool:
    return len(code) <= _LONGEST_JOINED and "\n" not in code


def decorated(cx: Context, name: str, node: tree.Expression) -> layout.Statement | None:
    """`name := tool {...}` as a function under `@as_tool`, if its `fn` is written in place.

    Likewise an agent with typed parameters.
    """
    fields = library.block_fields(node)
    if fields is None or type(node) is not tree.TaggedBlock or node.tag not in _DECORATED:
        return None
    key, helper = _DECORATED[node.tag]
    function, title = fields.pop(key, None), fields.get("name")
    if function is None or type(function.value) is not tree.Function:
        return None
    if title is None or not library.field_name(title.value):
        return None
    has_comment = any(title.above) or title.beside
    if library.field_name(title.value) == name and name[-1] != "_" and not has_comment:
        del fields["name"]
    if any(type(each) is tree.Function for f in fields.values() for each in tree.walk(f)):
        return None
    decorator = _block_call(cx, helper, node, fields)
    definition = functions.define(cx, name, function.value, decorator)
    return layout.with_comments(definition, [*filter(None, function.above)], function.beside)
