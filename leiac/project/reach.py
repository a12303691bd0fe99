"""Which modules of the runtime a program can come to load."""

import ast
import os
from collections.abc import Iterable, Iterator
from functools import cache

import leia_runtime
from leia_runtime.tooling import COMMANDS, MODULES, WIRES, load_member

from ..predefined import EXPORTS
from .boilerplate import EXPORTED_WITH
from .sources import relative
from .uses import EVERYTHING, EXTERN, Uses

# The names that the `providers` setting takes, each with its module.
PROVIDERS = {
    **{wire: f"providers.{wire}" for wire in WIRES},
    **dict.fromkeys(COMMANDS, "providers.commands"),
}
RECORDING = "recording"
MODEL_TYPES = "host.protocol"
EMBEDDING = "providers.embedding.asking"


@cache
def runtime_files() -> dict[str, str]:
    """The path of each of the runtime's modules, by its name from the root, which is ""."""
    root, files = leia_runtime.__path__[0], {}
    for folder, _, names in os.walk(root):
        for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
            parts = relative(path, root).removesuffix(".py").split("/")
            files[".".join(part for part in parts if part != "__init__")] = path
    return files


def reachable_modules(uses: Uses, providers: Iterable[str] = PROVIDERS) -> set[str]:
    """What the programs import, and what an application can use with them.

    An import inside a function counts too, unless it is of a provider that was not chosen, of the
    recordings where no program calls a model, runs a command or makes an HTTP request, or of
    embeddings or the types of a request, which their users import outright.
    Extern tools come only with a program that has the word.
    """
    reached: set[str] = set()
    left_out = {RECORDING, EMBEDDING, EXTERN, MODEL_TYPES, *PROVIDERS.values()}

    def add(modules: Iterable[str]) -> None:
        pending = list(modules)
        while pending:
            module = pending.pop()
            if module not in reached and module in runtime_files():
                reached.add(module)
                pending.append(module.rpartition(".")[0])
                pending += [
                    other
                    for other, is_deferred in _edges(module)
                    if not is_deferred or left_out.isdisjoint([other, other.partition(".")[0]])
                ]

    used = [EXPORTS["check_interface"], *_used_modules(uses)]
    add(used)
    calls_models = "boundary" in reached
    if calls_models or "lib.recorded.requests" in reached:
        left_out.remove(RECORDING)
        reached.clear()
        add([*used, *(PROVIDERS[name] for name in providers if calls_models)])
    for home, names in EXPORTED_WITH.items():
        if not home or home in reached:
            add(EXPORTS[name] for name in names)
    return reached


def _used_modules(uses: Uses) -> Iterator[str]:
    for name, members in uses.items():
        if name in MODULES:
            yield from _library_modules(name, members)
        else:
            yield EXPORTS.get(name, name.removeprefix("."))
    required = uses.get("require", set())
    for name in MODULES:
        if name in required or EVERYTHING in required or "package" in {*uses, *required}:
            yield from _library_modules(name, {EVERYTHING})


def _library_modules(name: str, members: set[str]) -> list[str]:
    """A standard module's own file, and those of the members that it loads on first use."""
    lazy: dict[str, str] = getattr(load_member(f"{MODULES[name]}:{name}"), "_lazy", {})
    places = [place for member, place in lazy.items() if {member, EVERYTHING} & members]
    return [MODULES[name], *(place.partition(":")[0] for place in places)]


def _modules_in(package: str) -> list[str]:
    return [module for module in runtime_files() if module.startswith(f"{package}.")]


@cache
def _edges(module: str) -> list[tuple[str, bool]]:
    """What a module can load, each with whether it can be imported without that."""
    if module == "modules":  # It names them all, and loads none.
        return []
    with open(runtime_files()[module], "rb") as file:
        body = ast.parse(file.read()).body
    return [
        (other, not isinstance(statement, ast.ImportFrom))
        for statement in body
        for other in _loaded_by(statement, module)
    ]


def _loaded_by(statement: ast.stmt, module: str) -> Iterator[str]:
    """What a statement imports, or names in a text such as "agents.tools:tool"."""
    is_package = runtime_files()[module].endswith("__init__.py")
    package = module.split(".") if is_package else module.split(".")[:-1]
    libraries = [name for name, home in MODULES.items() if home == module]
    # A library's table of lazy members is followed only for the members that a program uses.
    lazy = {each for name in libraries for each in _library_modules(name, {EVERYTHING})}
    for node in ast.walk(statement):
        match node:
            case ast.ImportFrom(level=level, module=name) if level:
                home = ".".join(filter(None, [*package[: len(package) + 1 - level], name]))
                yield home
                for alias in node.names:
                    yield from _named(home, alias.name)
            case ast.Name(id=name, ctx=ast.Load()) if name in libraries:
                yield from _named(module, name)
            case ast.Call(func=ast.Name(id="load_member"), args=[ast.Constant(value=str(text))]):
                yield from _named_in(text)
            case ast.Constant(value=str(text)) if text.partition(":")[0] not in lazy:
                yield from _named_in(text)


def _named_in(text: str) -> list[str]:
    home, colon, name = text.partition(":")
    if text.endswith("."):  # The start of a name that is computed.
        return _modules_in(text[:-1])
    return [home, *_named(home, name)] if colon or "." in home else []


def _named(home: str, name: str) -> list[str]:
    """What the runtime's own use of a module's member can load."""
    if name in MODULES and home in ("", MODULES[name]):
        return _library_modules(name, {EVERYTHING})
    return [f"{home}.{name}"] if home else [EXPORTS.get(name, name)]
