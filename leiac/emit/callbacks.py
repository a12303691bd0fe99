"""What the function literals that a call is given are used for, and their names from that."""

from ..analysis import library
from ..syntax import tree
from .context import Context

_ROLES = {
    "pcall": "attempt",
    "xpcall": "attempt",
    "table.sort": "comes_before",
    "sort.by": "comes_before",
    "sort.byKey": "sort_key",
    "table.filter": "is_kept",
    "table.map": "converted",
    "table.reduce": "combined",
    "string.gsub": "replacement",
    "coroutine.create": "coroutine_body",
    "coroutine.wrap": "coroutine_body",
    "llm.with_budget": "within_budget",
}
# The place of the function whose results each of these gives as its own.
_HAND_ON_RESULTS = {"pcall": 0, "xpcall": 0, "llm.with_budget": 1}


def name_arguments(cx: Context, node: tree.Call) -> None:
    for place, argument in enumerate(node.arguments):
        listed = argument.fields if type(argument) is tree.TableLiteral else []
        for function in (argument, *(each.value for each in listed if each.key is None)):
            if type(function) is tree.Function and (role := _role(cx, node, place)):
                cx.hints.setdefault(function, role)


def note_unheard(cx: Context, node: tree.Call) -> None:
    """A call that only hands on its function's results drops them, if its own are dropped."""
    place = _HAND_ON_RESULTS.get(library.builtin_name(node.callee, cx.scopes) or "")
    if place is not None and node in cx.facts.inference.discarded:
        cx.unheard.update(node.arguments[place : place + 1])


def _role(cx: Context, node: tree.Call, place: int) -> str | None:
    builtin = library.builtin_name(node.callee, cx.scopes)
    if builtin == "xpcall" and place == 1:
        return "on_error"
    if builtin in _ROLES:
        return _ROLES[builtin]
    match node.callee:
        case tree.Name(called) | tree.Index(_, tree.Constant(str(called))) if _is_word(called):
            pass
        case _:
            return None
    title = library.field_name(node.arguments[0]) or ""
    if _is_word(title):  # As in `llm.tool("search", func...)`.
        return f"{title}_{called}"
    variable = cx.scopes.variable_of(node.callee)
    function = variable.fixed_value if variable else None
    parameters = function.parameters if type(function) is tree.Function else []
    role = parameters[place].name if place < len(parameters) else ""
    return f"{called}_{role if _is_word(role) else 'callback'}"


def _is_word(text: str) -> bool:
    return text.isascii() and text.isidentifier() and text[0] != "_"
