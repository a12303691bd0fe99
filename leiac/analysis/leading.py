"""Finds a file's leading run: what can stay at module level, since importing it does not act."""

from __future__ import annotations

from collections.abc import Iterator

from ..syntax import tree
from . import library
from .jumps import declared_names, inner_blocks
from .scopes import Scopes

_ACTING = frozenset(
    ["print", "close", "time.sleep", "time.after", "dialect.eval", "dialect.eval_block"]
    + [f"llm.{name}" for name in ("turn", "run_agent", "react", "dispatch", "with_budget")]
    + ["llm.sections", "llm.generate_sections", "llm.resume"]
)
_ACTING_MODULES = frozenset(
    ["loop", "io", "log", "process", "net", "http", "coroutine", "sync", "context", "fs", "os"]
)
_ONLY_READING = frozenset(
    [f"fs.{name}" for name in ("exists", "isfile", "isdir", "readfile", "stat", "readdir", "glob")]
    + [f"os.{name}" for name in ("getenv", "environ", "expand", "time", "clock", "date")]
    + ["fs.cwd", "process.env", "process.which", "log.setLevel", "log.setPrefix"]
)
# The library functions that call an argument, and its place.
_CALLBACKS = {
    **dict.fromkeys(["pcall", "xpcall"], 0),
    **{f"table.{name}": 1 for name in ("sort", "map", "filter", "reduce", "fromArray")},
    **{f"sort.{name}": 1 for name in ("by", "byKey", "min", "max", "partition")},
    "string.gsub": 2,
}
_QUIET_TAGS = frozenset(
    ["model", "tool", "agent", "prompt", "quote", "json", "jsonl", "csv", "tsv", "lines", "split"]
    + ["words", "kv", "env", "re", "regexp", "path", "glob", "base64", "hash"]
)
_CONCURRENT = (tree.Go, tree.Send, tree.Receive, tree.Select)
_FILE_CONTROL = (tree.Return, tree.Defer, tree.Goto, tree.Label)


def leading_count(block: tree.Block, scopes: Scopes) -> int:
    """How many of the file's statements lead. The rest become `main()`."""
    statements = block.statements
    count = quiet_count(statements, scopes)
    # Loops are slow at module level, so they lead only for the sake of a later agent or tool.
    defined = max(
        (p + 1 for p in range(count) if _defines_export(statements[p], scopes)), default=0
    )
    count = next((p for p in range(defined, count) if inner_blocks(statements[p])), count)
    while defined < count < len(statements) and _is_working_state(statements[count - 1], scopes):
        count -= 1
    return count


def quiet_count(statements: list[tree.Statement], scopes: Scopes) -> int:
    """How many statements come before the first that may act."""
    acts = _Acts(scopes)
    return next(
        (place for place, each in enumerate(statements) if acts.statement(each)), len(statements)
    )


def _defines_export(statement: tree.Statement, scopes: Scopes) -> bool:
    match statement:
        case tree.Declare(_, [tree.TaggedBlock(tag)]) | tree.Assign(_, [tree.TaggedBlock(tag)]):
            return tag in ("agent", "tool")
        case tree.Declare(_, [tree.Call(callee)]) | tree.Assign(_, [tree.Call(callee)]):
            return library.builtin_name(callee, scopes) in ("llm.agent", "llm.tool")
    return False


def _is_working_state(statement: tree.Statement, scopes: Scopes) -> bool:
    if isinstance(statement, (tree.Assign, tree.Update)):
        targets = statement.targets if isinstance(statement, tree.Assign) else [statement.target]
        names = [target for target in targets if isinstance(target, tree.Name)]
    else:
        names = declared_names(statement)
    variables = [scopes.variables[name] for name in names]
    return bool(variables) and all(each.writes and not each.captured for each in variables)


def _executed(node: tree.Node) -> Iterator[tree.Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        if not isinstance(node, (tree.Function, tree.Evaluate)):
            yield node
            pending += tree.children(node)


class _Acts:
    """Tells whether code may print, call a model, change the world or run for long."""

    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._functions: dict[tree.Function, bool] = {}

    def statement(self, statement: tree.Statement) -> bool:
        nodes = _executed(statement)
        return any(isinstance(node, _FILE_CONTROL) or self._node(node) for node in nodes)

    def _node(self, node: tree.Node) -> bool:
        match node:
            case tree.Call(callee, arguments):
                return self._calling(callee, arguments)
            case tree.ForRange(source=tree.Name() as source) if self._is_function(source):
                return self._calling(source, [])
            case tree.MethodCall(_, name):
                return name == "gsub" or not library.has_member("string", name)
            case tree.TaggedString(tag) | tree.TaggedBlock(tag):
                return tag not in _QUIET_TAGS
        return isinstance(node, _CONCURRENT)

    def _is_function(self, name: tree.Name) -> bool:
        variable = self._scopes.variables.get(name)
        return variable is not None and type(variable.initial) is tree.Function

    def _calling(self, callee: tree.Expression | None, arguments: list[tree.Expression]) -> bool:
        name = callee and library.builtin_name(callee, self._scopes)
        if name in _CALLBACKS:
            callbacks = arguments[_CALLBACKS[name] :][: 1 + (name == "xpcall")]
            texts = (tree.Constant, tree.Interpolation)
            passed = arguments[1 + (name == "xpcall") :] if _CALLBACKS[name] == 0 else []
            return any(
                not isinstance(each, texts) and self._calling(each, passed) for each in callbacks
            )
        if name:
            return name in _ACTING or (
                name.partition(".")[0] in _ACTING_MODULES and name not in _ONLY_READING
            )
        if isinstance(callee, tree.Name) and callee in self._scopes.variables:
            callee = self._scopes.variables[callee].fixed_value
        if not isinstance(callee, tree.Function):
            return True
        if callee not in self._functions:
            self._functions[callee] = True  # Recursion needs the deep stack that `main` runs on.
            self._functions[callee] = any(map(self._node, _executed(callee.body)))
        return self._functions[callee]
