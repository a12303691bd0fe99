"""Imports point one way, and the runtime stands alone."""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
COMPILER, RUNTIME = ROOT / "leiac", ROOT / "runtime" / "leia_runtime"

# A part may import those of its own layer and the ones before it.
COMPILER_LAYERS = [
    "keys compiled extras predefined",
    "source",
    "diagnostics",
    "limits",
    "syntax",
    "analysis",
    "emit",
    "interpret",
    "compiler",
    "check",
    "project",
    "run",
    "review",
    "evaluate",
    "batch",
    "serve",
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
    "host tasks",
    "recording",
    "web",
    "providers",
    "boundary",
    "application",
    "running",
    "lib",
    "agents",
    "approval",
    "python",
    "blocks",
    "helpers",
    "contracts",
    "lmai",
]
PURE_STAGES = ("syntax", "analysis", "emit", "compiler")


def imports_of(root, nodes_of):
    """Each file's part, with every module that it imports, named from the root if it is ours."""
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        for node in nodes_of(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((parts[0], alias.name, False) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                home = parts[: len(parts) - node.level] if node.level else ()
                name = ".".join([*home, node.module or node.names[0].name])
                yield parts[0], name, bool(node.level)


@pytest.mark.parametrize(
    ("root", "layers", "nodes_of"),
    [
        (COMPILER, COMPILER_LAYERS, ast.walk),
        # The runtime loads later layers on first use, inside functions.
        (RUNTIME, RUNTIME_LAYERS, lambda module: module.body),
    ],
    ids=["compiler", "runtime"],
)
def test_imports_point_one_way(root, layers, nodes_of):
    rank = {part: place for place, layer in enumerate(layers) for part in layer.split()}
    backward = {
        (part, name)
        for part, name, is_relative in imports_of(root, nodes_of)
        if is_relative and part != "__init__" and (other := name.split(".")[0]) != part
        if rank.get(other, -1) > rank[part]
    }
    assert not backward


def but_for_checkers_extensions(tree):
    """Every type checker comes with `typing_extensions`, so it may be imported for them alone."""
    guards = [node for node in tree.body if isinstance(node, ast.If)]
    guards = [guard for guard in guards if ast.unparse(guard.test) == "TYPE_CHECKING"]
    guarded = [node for guard in guards for node in guard.body]
    extensions = [node for node in guarded if getattr(node, "module", "") == "typing_extensions"]
    return [node for node in ast.walk(tree) if node not in extensions]


def test_runtime_needs_only_httpx():
    imports = imports_of(RUNTIME, but_for_checkers_extensions)
    outside = {name.split(".")[0] for _, name, own in imports if not own}
    assert outside - sys.stdlib_module_names <= {"httpx", "opentelemetry"}


def test_compiler_stages_do_no_io():
    used = {name for part, name, _ in imports_of(COMPILER, ast.walk) if part in PURE_STAGES}
    assert not used & {"os", "io", "subprocess", "socket", "httpx", "click"}
