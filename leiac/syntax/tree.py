"""The syntax tree of Leia. Nodes compare by identity, so that analyses can key on them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import ClassVar, TypeAlias, TypeVar, dataclass_transform

_names_a_node = re.compile(r"\b(?!None)[A-Z]").search


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class _Dataclass:
    """Makes every node class a dataclass. A metaclass would slow each `isinstance` and `match`."""

    # The fields whose annotations mention a class of node, such as `list[Expression]`.
    child_fields: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        own = fields(dataclass(eq=False, repr=False)(cls))  # type: ignore[arg-type]
        cls.child_fields = tuple(each.name for each in own if _names_a_node(str(each.type)))


class Node(_Dataclass):
    """`start` and `end` are offsets into the source text, in characters."""

    start: int = field(default=0, kw_only=True)
    end: int = field(default=0, kw_only=True)


N = TypeVar("N", bound=Node)


class Expression(Node):
    """Anything that gives values."""


class Commented(Node):
    """A statement or a table field, which carries the comments around it.

    `above` has the comment lines before it without their markers, and None for a blank line.
    """

    above: tuple[str | None, ...] = field(default=(), kw_only=True)
    beside: str | None = field(default=None, kw_only=True)


class Statement(Commented):
    """Anything that a block holds."""


class Block(Node):
    """A scope. `below` is like `above`, for what follows the last statement."""

    statements: list[Statement]
    below: tuple[str | None, ...] = ()


class Constant(Expression):
    """nil, a boolean, a number that is not negative, or a string with its escapes decoded."""

    value: None | bool | int | float | str


class Interpolation(Expression):
    """A string with `${}` in it. There is one more text than there are holes."""

    texts: list[str]
    holes: list[Expression]


class Name(Expression):
    """A use of a name, or its declaration."""

    name: str


class Varargs(Expression):
    """`...`"""


class Parenthesized(Expression):
    """Cuts a call or `...` to one value."""

    inner: Expression


class Unary(Expression):
    """`-`, `!`, `#` or `^`."""

    operator: str
    operand: Expression


class Binary(Expression):
    """Any binary operator but `..`, spelled as in the source."""

    operator: str
    left: Expression
    right: Expression


class Concat(Expression):
    """`a .. b .. c`: two parts or more, evaluated from the left and joined from the right."""

    parts: list[Expression]


class Index(Expression):
    """`container[key]`, and `container.name` with a Constant for its key."""

    container: Expression
    key: Expression
    # It is the left side of `||`, where a string's missing field is nil and not an error.
    optional: bool = field(default=False, kw_only=True)


class Call(Expression):
    """`callee(arguments)`"""

    callee: Expression
    arguments: list[Expression]


class MethodCall(Expression):
    """`receiver:name(arguments)`"""

    receiver: Expression
    name: str
    arguments: list[Expression]


class Function(Expression):
    """`rest` is the name in `func(a, rest...)`, which also makes it variadic."""

    parameters: list[Name]
    variadic: bool
    rest: Name | None
    body: Block
    # It is the compiler's private copy of another function.
    is_twin: bool = field(default=False, kw_only=True)


class Field(Commented):
    """One part of a table. `key` is None for an item, and a Constant for `name: value`."""

    key: Expression | None
    value: Expression
    # It holds a request's instructions, so a nil raises. Set once names are resolved.
    refuses_nil: bool = field(default=False, kw_only=True)


class TableLiteral(Expression):
    """`{...}`, or `[...]` if `is_list`. `below` has the comments after the last field."""

    fields: list[Field]
    is_list: bool = False
    below: tuple[str | None, ...] = ()


class TaggedString(Expression):
    """``tag`text` `` with one more text than holes. The tag `$` is stored as `sh`."""

    tag: str
    fail_fast: bool
    texts: list[str]
    holes: list[Expression]


class TaggedBlock(Expression):
    """`tag { fields }`, or `tag { statements }`, whose body is a function with no parameters."""

    tag: str
    fail_fast: bool
    body: TableLiteral | Function


class MakeChannel(Expression):
    """`make(chan, capacity)`"""

    capacity: Expression | None


class Receive(Expression):
    """`<-channel`. It has two values only as the whole right side of two targets."""

    channel: Expression


Target: TypeAlias = Name | Index


class Declare(Statement):
    """`a, b := values`, or `const`."""

    names: list[Name]
    values: list[Expression]
    constant: bool = False


class DeclareFunction(Statement):
    """`func name() {}`"""

    name: Name
    function: Function


class Import(Statement):
    """`name := require(path)`. A grouped import is one of these for each path."""

    name: Name
    path: str


class Assign(Statement):
    """`targets = values`"""

    targets: list[Target]
    values: list[Expression]


class Update(Statement):
    """`target += value` and the like, with the operator `+`. `x++` has the Constant 1."""

    target: Target
    operator: str
    value: Expression


class Perform(Statement):
    """A call, a tagged form or a receive whose results are dropped."""

    expression: Expression


class Send(Statement):
    """`channel <- value`"""

    channel: Expression
    value: Expression


class Branch(Node):
    """One `if` or `else if`."""

    condition: Expression
    body: Block


class If(Statement):
    """A whole chain of branches."""

    branches: list[Branch]
    otherwise: Block | None


class For(Statement):
    """`for {}`, `for condition {}`, or all three clauses. `init` has a scope around the rest."""

    init: Statement | None
    condition: Expression | None
    post: Statement | None
    body: Block


class ForRange(Statement):
    """`for key, value := range source {}`"""

    key: Name
    value: Name | None
    source: Expression
    body: Block


class Return(Statement):
    """`return values`"""

    values: list[Expression]


class Break(Statement):
    """`break`"""


class Continue(Statement):
    """`continue`"""


class Goto(Statement):
    """`goto label`"""

    label: str


class Label(Statement):
    """`name:`"""

    name: str


class Defer(Statement):
    """`defer call`"""

    call: Call | MethodCall


class Go(Statement):
    """`go call`"""

    call: Call | MethodCall


class SelectCase(Node):
    """A send if it has `value`, and otherwise a receive that declares up to two names."""

    channel: Expression
    value: Expression | None
    names: list[Name]
    body: Block


class Select(Statement):
    """`select { cases default }`"""

    cases: list[SelectCase]
    default: Block | None


class Evaluate(Statement):
    """`evaluate "name" {}`, which an ordinary run skips."""

    name: str
    body: Block


def children(node: Node) -> list[Node]:
    """The nodes directly under this one."""
    found: list[Node] = []
    for name in node.child_fields:
        child = getattr(node, name)
        if type(child) is list:
            found += child
        elif child is not None:
            found.append(child)
    return found


def walk(node: Node) -> Iterator[Node]:
    """This node and all under it, parents first."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if node.child_fields:  # Half of all nodes have none.
            pending += reversed(children(node))


def shallow_copy(node: N) -> N:
    """Like `copy.copy`, and several times as fast."""
    copy = object.__new__(type(node))
    copy.__dict__ = node.__dict__.copy()
    return copy


def moved(node: N, distance: int) -> N:
    """A deep copy that stands so many characters later."""
    copy = shallow_copy(node)
    parts = copy.__dict__
    parts["start"] += distance
    parts["end"] += distance
    for name in node.child_fields:
        child = parts[name]
        if type(child) is list:
            parts[name] = [moved(each, distance) for each in child]
        elif child is not None:
            parts[name] = moved(child, distance)
    return copy


def is_spread(node: Expression) -> bool:
    """Whether this is spelled `spread(...)` or `table.spread(...)`, which expand in any place."""
    match node:
        case Call(Name("spread")) | Call(Index(Name("table"), Constant("spread"))):
            return True
    return False


def may_expand(node: Expression) -> bool:
    """Whether it gives all its values when it is last in a list."""
    return isinstance(node, (Call, MethodCall, Varargs, TaggedString, TaggedBlock))


def expands(node: Expression, is_last: bool) -> bool:
    """Whether it gives all its values in this place among arguments or items."""
    return may_expand(node) if is_last else is_spread(node)


def is_nil(node: Expression) -> bool:
    return type(node) is Constant and node.value is None
