"""Rewrites an `agent` block with typed parameters, so that its other fields can use them.

    agent { name: "a", params: {n: "int"}, user: "Count to ${n}" }

becomes the tree of the block below. No later stage needs a rule of its own for the parameters.

    agent { name: "a", params: {n: "int"}, each_call: func(n) { return {user: "Count to ${n}"} } }
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from . import tree

EACH_CALL = "each_call"
# The fields that are evaluated once, and those that are called with the agent's arguments.
_FIXED = ("name", "description", "output", "params")
CALLED = ("config", "fn", "flow")
_AGENT = re.compile("agent")
_ASSIGNMENT = re.compile(r"(?<![:=!<>])=(?!=)")


def scope_parameters(block: tree.Block, text: str) -> None:
    typed = []
    for node in _nodes_near(_AGENT, block, text):
        match node:
            case tree.TaggedBlock("agent", _, tree.TableLiteral() as body):
                params = next((each.value for each in body.fields if _key(each) == "params"), None)
                if keys := typed_keys(params):
                    typed.append((body, keys))
    settled = _settled_tools(block, text) if typed else set()
    for body, keys in typed:
        _rewrite(body, keys, settled)


def _nodes_near(sign: re.Pattern[str], block: tree.Block, text: str) -> Iterator[tree.Node]:
    """The nodes of the top-level statements whose text has a sign, which saves walking the rest."""
    for statement in block.statements:
        if sign.search(text, statement.start, statement.end):
            yield from tree.walk(statement)


def _settled_tools(block: tree.Block, text: str) -> set[tree.Field]:
    """The `tools` of top-level agents that only name what is declared above and never changes.

    They are evaluated once, so that a supervisor knows them before it delegates.
    """
    agents = [
        (statement, field)
        for statement in block.statements
        if type(statement) is tree.Declare
        for value in statement.values
        if type(value) is tree.TaggedBlock and type(value.body) is tree.TableLiteral
        for field in value.body.fields
        if value.tag == "agent" and _key(field) == "tools"
    ]
    if not agents:
        return set()
    starts: dict[str, int] = {}
    changed = {
        _last_word(target)
        for node in _nodes_near(_ASSIGNMENT, block, text)
        if type(node) is tree.Assign
        for target in node.targets
    }
    for each in block.statements:
        declared = each.names if type(each) is tree.Declare else []
        for name in [each.name] if type(each) is tree.Import else declared:
            if starts.setdefault(name.name, each.start) != each.start:
                changed.add(name.name)

    def is_settled(node: tree.Expression, before: int) -> bool:
        match node:
            case tree.Name(name):
                return name not in changed and starts.get(name, before) < before
            case tree.Index(owner, tree.Constant(str(key))):
                return key not in changed and is_settled(owner, before)
            case tree.TableLiteral(fields):
                return all(not each.key and is_settled(each.value, before) for each in fields)
        return False

    return {
        field
        for statement, field in agents
        if type(field.value) is tree.TableLiteral and is_settled(field.value, statement.start)
    }


def _last_word(target: tree.Expression) -> object:
    """The variable or the key that an assignment sets."""
    match target:
        case tree.Name(word) | tree.Index(_, tree.Constant(word)):
            return word
    return None


def typed_keys(params: tree.Expression | None) -> list[tree.Constant]:
    """The keys of a `params` that is a literal table with named keys."""
    fields = params.fields if type(params) is tree.TableLiteral else []
    keys = {_key(each): each.key for each in fields if type(each.key) is tree.Constant}
    return [*keys.values()] if None not in keys and len(keys) == len(fields) else []


def each_call_fields(field: tree.Field) -> list[tree.Field] | None:
    """The fields that were moved into this one, if any were."""
    match field.value:
        case tree.Function(body=tree.Block([tree.Return([tree.TableLiteral(moved)])])):
            return moved if _key(field) == EACH_CALL else None
    return None


def _key(field: tree.Field) -> str | None:
    key = field.key
    return key.value if type(key) is tree.Constant and type(key.value) is str else None


def _rewrite(body: tree.TableLiteral, keys: list[tree.Constant], settled: set[tree.Field]) -> None:
    names = {str(key.value) for key in keys}
    for field in body.fields:
        if _key(field) in CALLED and _mentions(field, names):
            field.value = _taking(keys, field.value)
    # A resumption needs the store first, since that is where the arguments are.
    moved = [
        each
        for each in body.fields
        if _key(each) not in (*_FIXED, *CALLED)
        and ((_key(each) != "store" and each not in settled) or _mentions(each, names))
    ]
    has_config = any(_key(each) in ("config", "fn") for each in body.fields)
    if has_config or not _varies(moved):
        return
    start, end = body.start, body.end
    # A lone field starts its table, so that the two are written on one line.
    table = tree.TableLiteral(moved, start=start if moved[1:] else moved[0].start, end=end)
    key = tree.Constant(EACH_CALL, start=start, end=start)
    field = tree.Field(key, _function(keys, table), start=moved[0].start, end=end)
    body.fields = [*(each for each in body.fields if each not in moved), field]


def _mentions(node: tree.Node, names: set[str]) -> bool:
    return any(type(each) is tree.Name and each.name in names for each in tree.walk(node))


def _varies(fields: Iterable[tree.Field]) -> bool:
    fixed = (tree.Field, tree.Constant, tree.TableLiteral, tree.Unary)
    return not all(isinstance(node, fixed) for field in fields for node in tree.walk(field))


def _names(keys: list[tree.Constant]) -> list[tree.Name]:
    """Each stands where its key does. A key that is no name gets one that the source cannot use."""
    texts = [str(key.value) for key in keys]
    return [
        tree.Name(
            text if text.isascii() and text.isidentifier() else f"_argument_{number}",
            start=key.start,
            end=key.end,
        )
        for number, (key, text) in enumerate(zip(keys, texts, strict=True), 1)
    ]


def _function(keys: list[tree.Constant], result: tree.Expression) -> tree.Function:
    start, end = result.start, result.end
    body = tree.Block([tree.Return([result], start=start, end=end)], start=start, end=end)
    return tree.Function(_names(keys), False, None, body, start=start, end=end)


def _taking(keys: list[tree.Constant], value: tree.Expression) -> tree.Expression:
    """A function of the agent's arguments, in which the parameters are visible."""
    names = _names(keys)
    if type(value) is tree.Function and not value.variadic:
        own = value.parameters
        if [each.name for each in own] == [each.name for each in names[: len(own)]]:
            return replace(value, parameters=[*own, *names[len(own) :]])
    return _function(keys, tree.Call(value, [*names], start=value.start, end=value.end))
