"""Imports point one way, and the runtime stands alone."""

import ast
import sys
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import leia_runtime
from leia_runtime import tooling

ROOT = Path(__file__).parent.parent
COMPILER, RUNTIME = ROOT / "leiac", ROOT / "runtime" / "leia_runtime"

# A part may import those of its own layer and the ones before it.
COMPILER_LAYERS = [
    "keys compiled extras predefined",
    "source",
    "diagnostics",
    "limits",
    "syntax",
    "formatting",
    "analysis",
    "emit",
    "interpret",
    "compiler",
    "check",
    "project",
    "run",
    "review",
    "batch",
    "evaluate",
    "serve",
    "lsp",
    "cli",
    "pytest_plugin",
    "__main__",
]
RUNTIME_LAYERS = [
    "exports modules interface shared files locks",
    "values",
    "shapes",
    "program",
    "report",
    "host",
    "tasks",
    "recording",
    "web",
    "providers",
    "boundary",
    "application",
    "running",
    "lib",
    "agents",
    "mcp",
    "approval",
    "python",
    "blocks",
    "helpers",
    "contracts",
    "lmai",
    "tooling",
]
PURE_STAGES = ("syntax", "formatting", "analysis", "emit", "compiler")


def modules_under(root):
    """Each module's path, by its name from the root, which is itself ""."""
    paths = sorted(root.rglob("*.py"))
    parts = (path.relative_to(root).with_suffix("").parts for path in paths)
    names = (".".join(part for part in each if part != "__init__") for each in parts)
    return dict(zip(names, paths, strict=True))


@cache
def imports_of(root):
    """(importer, imported, whether that is under the root), wherever the import stands."""
    modules, found = modules_under(root), []
    for module, path in modules.items():
        package = path.relative_to(root).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found += [(module, alias.name, False) for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.append((module, node.module, False))
            elif isinstance(node, ast.ImportFrom):
                home = [*package[: len(package) + 1 - node.level], *filter(None, [node.module])]
                for alias in node.names:
                    inner = ".".join([*home, alias.name])
                    found.append((module, inner if inner in modules else ".".join(home), True))
    return found


def part_of(module):
    return module.partition(".")[0]


@pytest.mark.parametrize(
    ("root", "layers"),
    [(COMPILER, COMPILER_LAYERS), (RUNTIME, RUNTIME_LAYERS)],
    ids=["compiler", "runtime"],
)
def test_imports_point_one_way(root, layers):
    rank = {part: place for place, layer in enumerate([*layers, ""]) for part in layer.split(" ")}
    own = [(one, other) for one, other, is_own in imports_of(root) if is_own]
    assert not {(one, other) for one, other in own if rank[part_of(other)] > rank[part_of(one)]}


def test_the_runtime_has_no_cycle():
    graph = TopologicalSorter()
    for one, other, is_own in imports_of(RUNTIME):
        if is_own:
            graph.add(one, other)
    assert "boundary" in graph.static_order()  # It raises CycleError, which names the circle.


def test_leiac_uses_only_the_runtimes_stated_interfaces():
    used = {name for _, name, _ in imports_of(COMPILER) if part_of(name) == "leia_runtime"}
    assert used == {"leia_runtime", "leia_runtime.tooling", "leia_runtime.lmai"}


def test_every_export_is_real_and_listed():
    for interface in leia_runtime, tooling:
        assert all(getattr(interface, name) is not None for name in interface.__all__)
    assert not set(leia_runtime.__all__) & set(modules_under(RUNTIME))


def test_no_folder_is_crowded():
    folders = Counter(path.parent for root in (COMPILER, RUNTIME) for path in root.rglob("*.py"))
    assert max(count for folder, count in folders.items() if folder.name != "lib") <= 22


def test_runtime_needs_only_httpx():
    outside = {name.split(".")[0] for _, name, own in imports_of(RUNTIME) if not own}
    # The last is for type checkers alone, as the vendored runs without site-packages show.
    optional = {"genai_prices", "opentelemetry", "pydantic", "typing_extensions"}
    optional |= {"mcp", "anyio", "httpx2"}  # The `mcp` extra.
    assert outside - sys.stdlib_module_names <= {"httpx", *optional}


def test_compiler_stages_do_no_io():
    used = {name for module, name, _ in imports_of(COMPILER) if part_of(module) in PURE_STAGES}
    assert not used & {"os", "io", "subprocess", "socket", "httpx", "click"}
