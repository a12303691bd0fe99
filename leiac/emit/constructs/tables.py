"""Table literals, and reads and stores, for each form that a table can have."""

import keyword

from ...analysis import idioms, library
from ...analysis.kinds import BOOL, FOREIGN, INT, NIL, OWN_FUNCTION, STRING, TABLE
from ...analysis.narrowing.intervals import POSITIVE
from ...analysis.tables import Form
from ...syntax import tree
from .. import layout
from .. import python as py
from ..context import Context
from . import classes, operators, values

# Written out, so that every version of Python compiles a file alike.
_OF_STRINGS = (
    "capitalize casefold center count encode endswith expandtabs find format format_map index "
    "isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace "
    "istitle isupper join ljust lower lstrip maketrans partition removeprefix removesuffix replace "
    "rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title "
    "translate upper zfill"
)
_OF_NUMBERS = (
    "as_integer_ratio bit_count bit_length conjugate denominator from_bytes from_number fromhex "
    "hex imag is_integer numerator real to_bytes"
)
_OF_AGENTS = (
    "aevents after ainvoke apending areopen aresume arun astream "
    "bind events invoke pending reopen resume run stream with_options"
)
# Python may pass a list or dict to a function that it took out of a table.
_OF_CONTAINERS = (
    "append clear copy extend fromkeys get insert items keys pop popitem remove reverse "
    "setdefault sort update values"
)
# Python attributes of values other than tables, which `value.name` must not find.
FOREIGN_ATTRIBUTES = frozenset(f"{_OF_STRINGS} {_OF_NUMBERS} {_OF_AGENTS} {_OF_CONTAINERS}".split())


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)


def is_plain_name(name: str) -> bool:
    """Whether a field can be written as an attribute."""
    return _is_identifier(name) and name[0] != "_"


def is_exploded(cx: Context, node: tree.TableLiteral) -> bool:
    """Whether the source starts the fields on a line of their own, or has comments among them."""
    if not node.fields:
        return any(node.below)
    commented = any(any(each.above) or each.beside for each in node.fields) or any(node.below)
    return commented or cx.source.line_of(node.fields[0].start) != cx.source.line_of(node.start)


def commented(part: py.Part, field: tree.Field) -> py.Part:
    return part._replace(above=field.above, beside=field.beside)


def field_value(cx: Context, field: tree.Field) -> py.Expr:
    name = (library.field_name(field.key) or "").strip("_")
    if name.isascii() and name.isidentifier():
        cx.hints.setdefault(field.value, name)
    if field.refuses_nil and cx.kind(field.value).may_be(NIL):
        return cx.call("not_nil", cx.value(field.value), py.constant(name))
    return cx.value(field.value)


def keywords(named: list[tuple[str, py.Part]]) -> list[py.Part]:
    """Keyword arguments, in order. A name that Python cannot spell so goes through a dict."""
    parts = []
    for name, part in named:
        if _is_identifier(name) and name != "__debug__":
            parts.append(part._replace(key=name))
        else:
            entry = py.dict_display([py.Part(part.value, py.constant(name))])
            parts.append(part._replace(value=entry, star="**"))
    return parts


def literal(cx: Context, node: tree.TableLiteral) -> py.Expr:
    form, exploded = cx.facts.tables.form(node), is_exploded(cx, node)
    if form is Form.OBJECT:
        return classes.instance(cx, node)
    names = [library.field_name(field.key) for field in node.fields if field.key is not None]
    items = len(node.fields) - len(names)
    if form is Form.DICT or (form is Form.ARRAY and names):
        entries = [
            commented(py.Part(key=cx.value(each.key), value=field_value(cx, each)), each)
            for each in node.fields
            if each.key is not None
        ]
        display = py.dict_display(entries, exploded, node.below)
        return display if form is Form.DICT else py.method(cx.helper("Array"), "of", display)
    simple = None not in names and len(set(names)) == len(names)
    simple = simple and all(field.key is None for field in node.fields[:items])
    parts: list[py.Part] = []
    named: list[tuple[str, py.Part]] = []
    for field in node.fields:
        name = library.field_name(field.key)
        if field.key is None:
            part = values.part(cx, field.value, is_last=field is node.fields[-1])
        elif simple and name is not None:
            named.append((name, commented(py.Part(field_value(cx, field)), field)))
            continue
        else:
            part = py.Part(cx.call("Entry", cx.value(field.key), field_value(cx, field)))
        parts.append(commented(part, field))
    if form is Form.LIST:
        return py.list_display(parts, exploded, node.below)
    maker = "Array" if form is Form.ARRAY else "List" if node.is_list else "Table"
    maker = maker if simple else "mixed_table"
    return py.call(cx.helper(maker), [*parts, *keywords(named)], exploded, node.below)


def read(cx: Context, node: tree.Index) -> py.Expr:
    name = library.field_name(node.key)
    if library.standard_module(node.container, cx.scopes) and name and is_plain_name(name):
        return py.attribute(cx.value(node.container), name)
    match node.container:
        case tree.Name("arg") if cx.scopes.variable_of(node.container) is None:
            if cx.facts.purity.is_inert(node.key):
                return py.subscript(cx.helper("arg"), cx.value(node.key))
    tables = cx.facts.tables
    is_list = tables.form(node.container) is Form.LIST
    if is_list and (tables.is_within(node) or tables.is_wrapped(node)):
        place = operators.shifted(cx, node.key, -1)
        return py.subscript(container_of(cx, node), place)
    is_certain = type(node.container) is tree.Name and not cx.kind(node.container).may_be(NIL)
    if is_list and is_certain and idioms.is_last(node, cx.scopes):
        items = cx.value(node.container)
        return py.ternary(items, py.subscript(items, py.constant(-1)), py.NONE)
    if _has_entry(cx, node):
        return py.subscript(cx.value(node.container), cx.value(node.key))
    if node.optional and cx.kind(node.container).may_be(STRING):
        return cx.call("optional", cx.value(node.container), cx.value(node.key))
    return lookup(cx, node.container, container_of(cx, node), cx.value(node.key), name)


def has_holes(cx: Context, table: tree.Expression) -> bool:
    family = cx.facts.tables.family(table)
    return family is not None and family.has_holes


def _has_entry(cx: Context, node: tree.Index) -> bool:
    """Whether the table is a dict that is proven to have the key."""
    is_dict = cx.facts.tables.form(node.container) is Form.DICT
    return is_dict and node in cx.facts.inference.assumptions.made


def container_of(cx: Context, outer: tree.Index) -> py.Expr:
    """The `a[i]` of `a[i][k]`. A miss is about to fail, so Python's own error can stand for it."""
    node = outer.container
    if type(node) is not tree.Index or not cx.facts.purity.is_inert(outer.key):
        return cx.value(node)
    form = cx.facts.tables.form(node.container)
    is_place = form is Form.LIST and cx.facts.ranges.is_in(node.key, POSITIVE)
    if not (is_place or form is Form.DICT):
        return cx.value(node)
    cx.descend(2)
    table = container_of(cx, node)
    key = operators.shifted(cx, node.key, -1) if is_place else cx.value(node.key)
    cx.descend(-2)
    return py.subscript(table, key)


def lookup(
    cx: Context, container: tree.Expression, table: py.Expr, key: py.Expr, name: str | None
) -> py.Expr:
    """`table[key]`, where `table` is the Python for `container` and `name` a constant key."""
    family, kind = cx.facts.tables.family(container), cx.kind(container)
    if family and family.form is Form.OBJECT:
        return classes.read(cx, container, table, name)
    if family and family.form is Form.LIST:
        return cx.call("item", table, key)
    if family and family.form is Form.DICT and not family.always_has(name):
        return py.method(table, "get", key)
    if family and family.form is not Form.TABLE:
        return py.subscript(table, key)
    of_string = kind.may_be(STRING) and (name is None or library.has_member("string", name))
    if of_string or py.is_literal(table):
        return cx.call("index", table, key)
    unclaimed = kind.only(TABLE | NIL | OWN_FUNCTION) or name not in FOREIGN_ATTRIBUTES
    if name is not None and is_plain_name(name) and unclaimed:
        return py.attribute(table, name)
    return py.subscript(table, key)


def _may_store_nil(cx: Context, node: tree.Index) -> bool:
    return cx.facts.inference.stores[node][1].may_be(NIL)


def _may_store_in_python_list(cx: Context, node: tree.Index) -> bool:
    """A list that Python passed in would take the store, one place too far along."""
    if not (cx.kind(node.container).may_be(FOREIGN) and cx.kind(node.key).may_be(INT | BOOL)):
        return False
    if type(node.container) is not tree.Index:
        return True
    # Reading an attribute of a list or dict fails, and so does `index`. A subscript may not.
    name = library.field_name(node.container.key)
    return name is not None and (name in FOREIGN_ATTRIBUTES or not is_plain_name(name))


def has_bare_target(cx: Context, node: tree.Index) -> bool:
    """Whether a store can be a plain Python assignment."""
    if _may_store_in_python_list(cx, node):
        return False
    family = cx.facts.tables.family(node.container)
    if family is None or family.form in (Form.TABLE, Form.OBJECT):
        return True
    if family.form is Form.LIST:
        return cx.facts.tables.is_within(node) and not _may_store_nil(cx, node)
    # If no loop walks a dict, None under a key is as good as no key.
    is_field = library.field_name(node.key) is not None
    # A store of nothing but nil still removes a computed key, to free its memory.
    is_removal = cx.facts.inference.stores[node][1].only(NIL) and not is_field
    holds_none = family.form is Form.DICT and not family.walked and not is_removal
    harmless = not _may_store_nil(cx, node) or holds_none
    return harmless and cx.kind(node.key).only(STRING | INT)


def reads_as_it_stores(cx: Context, node: tree.Index) -> bool:
    """Whether one Python target serves for both halves of `+=`."""
    family, kind = cx.facts.tables.family(node.container), cx.kind(node.container)
    if family is not None and family.form is Form.DICT:
        is_there = _has_entry(cx, node) and has_bare_target(cx, node)
        return is_there or family.always_has(library.field_name(node.key))
    return kind.only(TABLE | NIL) and has_bare_target(cx, node)


def target(cx: Context, node: tree.Index, table: py.Expr, key: py.Expr) -> py.Expr:
    form, name = cx.facts.tables.form(node.container), library.field_name(node.key)
    if form is Form.OBJECT:
        return classes.attribute(table, name)
    if form is Form.LIST:
        return py.subscript(table, operators.shifted(cx, node.key, -1))
    # Setting an attribute would not remove the key for a nil, nor fail on a function.
    is_table = not form and cx.kind(node.container).only(TABLE | NIL)
    if is_table and name is not None and is_plain_name(name) and not _may_store_nil(cx, node):
        return py.attribute(table, name)
    return py.subscript(table, key)


def store(
    cx: Context, node: tree.Index, table: py.Expr, key: py.Expr, value: py.Expr
) -> layout.Statement:
    """A store whose operands may be evaluated in any order."""
    if has_bare_target(cx, node):
        return layout.assign(target(cx, node, table, key), value, cx.here)
    if _may_store_in_python_list(cx, node):
        return layout.perform(cx.call("set_index", table, key, value), cx.here)
    if cx.facts.tables.form(node.container) is Form.ARRAY:
        if cx.kind(node.container).may_be(NIL):
            return layout.perform(cx.call("put_item", table, key, value), cx.here)
        return layout.perform(py.method(table, "put", key, value), cx.here)
    is_plain = cx.kind(node.key).only(STRING | INT) and not cx.kind(node.container).may_be(NIL)
    if is_plain and value is py.NONE and cx.facts.tables.form(node.container) is Form.DICT:
        return layout.perform(py.method(table, "pop", key, py.NONE), cx.here)
    helper = "set_item" if cx.facts.tables.form(node.container) is Form.LIST else "store"
    return layout.perform(cx.call(helper, table, key, value), cx.here)
