"""A source's syntax tree as a flat sequence, without positions, for comparing two layouts of it."""

from collections.abc import Iterator

from ..source import SourceFile
from ..syntax import tree
from ..syntax.lmai import parse_lmai
from ..syntax.parser import parse

_POSITIONS = ("start", "end")


def leia_outline(source: SourceFile) -> Iterator[object]:
    """Each node with its values, its comments, and the classes of the nodes under it."""
    for node in tree.walk(parse(source)):
        yield type(node), [_shallow(v) for name, v in vars(node).items() if name not in _POSITIONS]


def _shallow(value: object) -> object:
    if isinstance(value, list):
        return [*map(_shallow, value)]
    # The class tells 1 from 1.0 and from true.
    return type(value) if isinstance(value, tree.Node) else (type(value), value)


def lmai_outline(source: SourceFile) -> Iterator[object]:
    """Each directive with its comments, and then those after the last."""
    script = parse_lmai(source)
    return map(_unplaced, (*script.lines, script.closing))


def _unplaced(value: object) -> object:
    if not isinstance(value, tuple):
        return repr(value)  # Unlike `==`, this sees the order of keys.
    names = getattr(value, "_fields", range(len(value)))
    parts = zip(names, value, strict=True)
    return type(value), [_unplaced(part) for name, part in parts if name not in _POSITIONS]
