"""Schema specs that are written out in the source, as the data that a run would make of them."""

from collections.abc import Callable
from typing import Any, NoReturn

from leia_runtime import from_python, to_python
from leia_runtime.tooling import KEYWORDS

from ..syntax import tree
from . import library
from .scopes import Scopes

FIELD_FUNCTIONS = ("llm.enum", "llm.one_of", "llm.optional")
SPEC_FUNCTIONS = (*FIELD_FUNCTIONS, "llm.schema")
# The keywords on which a field's type does not depend.
_DETAILS = {"description", "pattern", *(name for name in KEYWORDS if float in KEYWORDS[name])}


class NotLiteral(Exception):
    """The value is known only when the program runs."""


def unknown(_: tree.Expression) -> NoReturn:
    raise NotLiteral


def stand_in() -> type:
    """A new shape with no fields, for one whose fields do not matter."""
    from leia_runtime.tooling import make_shape

    return make_shape(__name__, "Shape", {})


class Specs:
    """`other` gives the data of what is no literal, such as a name, or raises NotLiteral.

    Unless `exact`, only types matter: a computed description or limit is left out.
    """

    def __init__(
        self, scopes: Scopes, other: Callable[[tree.Expression], Any] = unknown, exact: bool = False
    ) -> None:
        self._scopes, self._other, self._exact = scopes, other, exact

    def data(self, node: tree.Expression) -> Any:
        """Raises NotLiteral, or the LeiaError of a function that refuses its arguments."""
        match node:
            case tree.Constant(value):
                return value
            case tree.Parenthesized(inner):
                return self.data(inner)
            case tree.Unary("-", tree.Constant(value)) if type(value) in (int, float):
                return -value  # type: ignore[operator]
            case tree.Call(callee, arguments):
                name = library.builtin_name(callee, self._scopes) or ""
                if name in (FIELD_FUNCTIONS if self._exact else SPEC_FUNCTIONS):
                    given = [from_python(self.data(each)) for each in arguments]
                    return to_python(library.builtin(name)(*given))
            case tree.TableLiteral(fields, is_list):
                if (fields or is_list) and all(field.key is None for field in fields):
                    items = [self.data(field.value) for field in fields]
                    return unknown(node) if None in items else items
                if (named := library.named_fields(node)) is not None:
                    return self._record(named)
        return self._other(node)

    def _record(self, named: dict[str, tree.Field]) -> dict[str, Any]:
        members = {}
        for name, field in named.items():
            try:
                members[name] = self.data(field.value)
            except NotLiteral:
                if self._exact or name not in _DETAILS or "type" not in named:
                    raise
        return {name: value for name, value in members.items() if value is not None}
