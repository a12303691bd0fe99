"""What the compiler knows of the runtime's functions, mostly from their return annotations."""

import types
import typing
from functools import cache, reduce
from typing import Any, TypeGuard

import leia_runtime
from leia_runtime import LeiaError, Table
from leia_runtime.tooling import MODULES, UNSUPPORTED, Stepper, translate

from ..predefined import ALIASES, FUNCTIONS
from ..syntax import tree
from . import kinds
from .kinds import ANY, ANY_RESULTS, Kind, Shape, fixed
from .scopes import Scopes

# The runtime function that each block of the AI dialect calls.
BLOCK_FUNCTIONS = {
    "model": "define_models",
    "tool": "define_tool",
    "agent": "define_agent",
    "turn": "turn",
    "prompt": "prompt",
}

_DEFINING_TAGS = ("agent", "tool")
_DEFINING_CALLS = {"llm.agent": "agent", "llm.tool": "tool"}


def standard_module(node: tree.Expression, scopes: Scopes) -> str | None:
    """The standard module that a name certainly refers to."""
    if type(node) is not tree.Name:
        return None
    variable = scopes.variables.get(node)
    if variable is None:
        return node.name if node.name in MODULES else None
    if variable.writes or variable.used_early:
        return None
    return variable.imported if variable.imported in MODULES else None


def builtin_name(node: tree.Expression, scopes: Scopes) -> str | None:
    """The library member that an expression certainly is, such as "print" or "table.concat"."""
    if type(node) is tree.Name:
        if node in scopes.variables:
            return None
        if node.name in ALIASES:
            return ".".join(ALIASES[node.name])
        return node.name if node.name in FUNCTIONS else None
    if type(node) is tree.Index and (field := field_name(node.key)) is not None:
        module = standard_module(node.container, scopes)
        if module is not None and has_member(module, field):
            return f"{module}.{field}"
    return None


def defined_by(node: tree.Expression | None, scopes: Scopes) -> str | None:
    """ "agent", "tool" or "shape", if an expression is the block or the call that makes one."""
    if type(node) is tree.Call:
        return _DEFINING_CALLS.get(builtin_name(node.callee, scopes) or "")
    if type(node) is tree.TaggedBlock and node.tag in _DEFINING_TAGS:
        return node.tag
    return "shape" if is_shape(node) else None


def is_definition(node: tree.Expression | None, scopes: Scopes) -> bool:
    """Whether it makes an agent, a tool, a shape or an MCP server, which Python can import."""
    is_server = type(node) is tree.Call and builtin_name(node.callee, scopes) == "llm.mcp"
    return is_server or defined_by(node, scopes) is not None


def externs_of(scopes: Scopes) -> list[dict[str, tree.Expression]]:
    """The fields of each extern tool, wherever in the file it stands."""
    found = []
    for node in scopes.definitions:
        parts = node.arguments if isinstance(node, tree.Call) else [node.body]
        if defined_by(node, scopes) == "tool" and parts and type(parts[-1]) is tree.TableLiteral:
            fields = {key: each.value for key, each in (named_fields(parts[-1]) or {}).items()}
            if isinstance(node, tree.Call):
                fields["name"] = node.arguments[0]
            extern = fields.get("extern")
            if extern and (type(extern) is not tree.Constant or extern.value):
                found.append(fields)
    return found


def is_shape(node: tree.Node | None) -> TypeGuard[tree.TaggedBlock]:
    """Whether this is a `shape` block of fields. One of statements is quoted, as under any tag."""
    match node:
        case tree.TaggedBlock("shape", _, tree.TableLiteral()):
            return True
    return False


def field_name(key: tree.Expression | None) -> str | None:
    return key.value if type(key) is tree.Constant and type(key.value) is str else None


def capture_count(pattern: str) -> int | None:
    """How many texts a pattern captures. None if it captures a position, or is malformed."""
    try:
        translated = translate(pattern)
    except LeiaError:
        return None
    return None if translated.positions else translated.captures


def has_value(name: str) -> bool:
    """Whether reading a predefined global succeeds."""
    return name not in UNSUPPORTED


def has_member(module: str, name: str) -> bool:
    return bool(getattr(leia_runtime, module)._has(name))


@cache
def builtin(name: str) -> Any:
    module, dot, member = name.partition(".")
    if dot:
        return getattr(leia_runtime, module)[member]
    return getattr(leia_runtime, FUNCTIONS.get(name, name))


def takes_literals(name: str) -> bool:
    """Whether a library function takes Python's lists, dicts and keywords for tables."""
    return hasattr(builtin(name), "_annotated")


def kind_of_builtin(name: str) -> Kind:
    value = builtin(name)
    if isinstance(value, Table):
        return kinds.A_TABLE
    return Kind(kinds.FOREIGN) if callable(value) else kinds.kind_of_constant(value)


@cache
def results_of(name: str) -> Shape:
    """The results of a library function or of another export."""
    function = builtin(name)
    function = getattr(function, "_annotated", None) or function
    if not isinstance(function, types.FunctionType) or hasattr(function, "__wrapped__"):
        return ANY_RESULTS
    annotation = function.__annotations__.get("return", "Results")
    try:
        if isinstance(annotation, str):
            annotation = eval(annotation, function.__globals__)
    except NameError:
        return ANY_RESULTS
    origin: object = typing.get_origin(annotation)
    if origin is tuple:
        parts = [_one_value(part) for part in typing.get_args(annotation)]
        if len(parts) == 1:  # One result is returned bare, so this is no fixed shape.
            return ANY_RESULTS
    else:
        parts = [_one_value(annotation)]
    return ANY_RESULTS if None in parts else fixed(*filter(None, parts))


def _one_value(annotation: Any) -> Kind | None:
    if annotation is Any:
        return ANY
    if annotation is None:
        return kinds.A_NIL
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        options = [_one_value(option) for option in typing.get_args(annotation)]
        return None if None in options else reduce(Kind.join, filter(None, options))
    origin = typing.get_origin(annotation) or annotation
    if not isinstance(origin, type) or origin in (tuple, typing.Annotated):
        return None
    if issubclass(origin, Table):
        return kinds.A_TABLE
    if issubclass(origin, Stepper) or origin.__name__ in ("Agent", "Callable"):
        return Kind(kinds.FOREIGN)
    return kinds.SCALAR_KINDS.get(origin)


def block_fields(node: tree.Expression | None) -> dict[str, tree.Field] | None:
    """The fields of an AI block that can be passed as keyword arguments."""
    if type(node) is not tree.TaggedBlock or node.fail_fast or node.tag not in BLOCK_FUNCTIONS:
        return None
    return named_fields(node.body) if isinstance(node.body, tree.TableLiteral) else None


def named_fields(table: tree.TableLiteral) -> dict[str, tree.Field] | None:
    """A literal's fields, if all have different constant names."""
    named = {name: each for each in table.fields if (name := field_name(each.key)) is not None}
    return named if len(named) == len(table.fields) else None


def is_plain_agent(node: tree.Expression | None) -> bool:
    """Whether this is an `agent` block with no flow, whose calls give a result and an error."""
    fields = block_fields(node)
    is_agent = type(node) is tree.TaggedBlock and node.tag == "agent"
    return is_agent and fields is not None and "flow" not in fields
