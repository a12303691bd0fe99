"""What generated modules use of the runtime, read from their Python."""

import ast
import re
from collections.abc import Iterable, Iterator

from .boilerplate import VENDORED

# Each imported name, with the members read from it or, for a function, the texts that its calls
# start with. A module of the runtime that is imported directly is listed as ".NAME".
Uses = dict[str, set[str]]
# Among a name's uses if it is passed around, or is given anything but a constant.
EVERYTHING = "*"
# The module that a tool's `extern` field loads.
EXTERN = "python.extern"

_RUNTIME = re.compile(rf"(?:leia_runtime|{VENDORED})(\..+)?")


def runtime_uses(modules: Iterable[str]) -> Uses:
    uses: Uses = {}
    for python in modules:
        for name, use in _uses_in(ast.parse(python)):
            uses.setdefault(name, set()).update([use] if use else [])
    return uses


def _uses_in(module: ast.Module) -> Iterator[tuple[str, str]]:
    nodes = list(ast.walk(module))
    imported: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (found := _RUNTIME.fullmatch(node.module or "")):
            for alias in node.names:
                if found[1]:
                    yield from [(found[1], ""), (f"{found[1]}.{alias.name}", "")]
                else:
                    imported[alias.asname or alias.name] = alias.name
                    yield alias.name, ""
    # Parents come before their children, so a name's use is known by the time it is reached.
    known: dict[ast.AST, str] = {}
    for node in nodes:
        match node:
            case ast.keyword(arg="extern") | ast.Attribute(attr="extern") | ast.Constant("extern"):
                yield f".{EXTERN}", ""
        match node:
            case ast.Attribute(value=owner, attr=member):
                known[owner] = member
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(member))):
                known[owner] = member
            case ast.Call(func=owner, args=[ast.Constant(value=str(text)), *_]):
                known[owner] = text
            case ast.Name(id=name) if name in imported:
                yield imported[name], known.get(node, EVERYTHING)
