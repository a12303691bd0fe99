"""The files that a source requires by name."""

from collections.abc import Iterator
from functools import partial

from leia_runtime.tooling import MODULES, UNSUPPORTED, module_path

from ..analysis.graph import reachable
from ..diagnostics import Diagnostic, did_you_mean, nearest
from ..syntax import tree
from . import go_names
from .report import Requirement
from .subject import Subject, argument


def requirements(subject: Subject) -> Iterator[Requirement]:
    """No file need exist for a `require` under `pcall`, or for a name put in `package.loaded`."""
    named: list[tuple[str | None, tree.Node]] = [(i.path, i) for i in subject.all(tree.Import)]
    for _, call in subject.calls("require"):
        if name := argument(call, 0):
            named.append((subject.text(name), name))
    protected: set[tree.Node] = set()
    for _, call in subject.calls("pcall", "xpcall"):
        function = subject.value(argument(call, 0))
        if function and subject.builtin(function) == "require":
            named += [(subject.text(each), each) for each in call.arguments[1:]]
            protected.update(call.arguments)
        elif named and type(function) is tree.Function and function not in protected:
            protected.update(tree.walk(function))
    supplied = {
        subject.text(target.key)
        for assignment in subject.all(tree.Assign)
        for target in assignment.targets
        if type(target) is tree.Index and subject.builtin(target.container) == "package.loaded"
    }
    leading: list[tree.Node] = [*subject.statements[: subject.leading]] if named else []
    at_import = reachable(leading, partial(_run_with, subject))
    for path, node in named:
        if path and path not in MODULES:
            is_optional = node in protected or path in supplied or None in supplied
            missing = None if is_optional else _missing(subject, path, node)
            if_acting = _if_acting(subject, path, node) if node in at_import else None
            yield Requirement(path, missing, if_acting)


def _run_with(subject: Subject, node: tree.Node) -> list[tree.Node]:
    """What runs when a node does: its parts, and the body of a function that it plainly calls."""
    if isinstance(node, (tree.Function, tree.Evaluate)):
        return []
    called = [node.callee, *node.arguments[:1]] if type(node) is tree.Call else []
    is_protected = called and subject.builtin(called[0]) in ("pcall", "xpcall")
    functions = map(subject.value, called if is_protected else called[:1])
    return tree.children(node) + [each.body for each in functions if type(each) is tree.Function]


def _if_acting(subject: Subject, name: str, node: tree.Node) -> Diagnostic:
    message = f"importing this file from Python loads `{name}`, which acts as it loads"
    hint = "move what acts into a function of that file, or require it where it is needed"
    return subject.warning("acting-module", message, node, hint)


def _missing(subject: Subject, name: str, node: tree.Node) -> Diagnostic:
    if name in UNSUPPORTED or name.startswith("go:"):
        hint = "write what you need of it in a file of your own"
        return subject.error(
            "unsupported-module", f"`{name}` is not supported by leiac", node, hint
        )
    hint = "paths start from the folder with leia.mod, or else from the main script's"
    message = f"there is no module `{name}`: {module_path(name)} does not exist"
    if advice := go_names.advice(name):
        return subject.error("missing-module", message, node, f"remove the import: {advice}")
    meant = nearest(name, MODULES)
    if name.endswith(".leia"):
        hint, meant = "leave out `.leia`", meant or name.removesuffix(".leia")
    fault = subject.error("missing-module", message, node, did_you_mean(name, MODULES) or hint)
    return fault.replacing(f'"{name}"', f'"{meant}"') if meant else fault
