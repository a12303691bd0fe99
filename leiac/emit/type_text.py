"""The annotations of shapes' fields as Python source, for modules and for their stubs."""

from collections.abc import Callable
from keyword import iskeyword
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from .literals import number_literal, string_literal

_BUILTINS = (str, int, float, bool, list, dict)
_IMPORTED = ("typing", "datetime", "decimal")
# What a class body may name. A field that has such a name would hide it.
TYPE_NAMES = ("date", "datetime", "Decimal", "Any", "Literal", "Annotated", "Field", "computed")


class TypeText(NamedTuple):
    """The functions give the identifier of a standard name, of a shape, and of `Field`.

    With no `field`, limits and descriptions are left out.
    """

    standard: Callable[[str, str], str]
    shape: Callable[[type], str]
    field: Callable[[], str] | None = None

    def of(self, annotation: Any) -> str:
        origin, parts = get_origin(annotation), get_args(annotation)
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(map(self.of, parts)))
        if origin is Literal:
            return f"{self.standard('typing', 'Literal')}{data_text([*parts])}"
        if origin is Annotated:
            if self.field is None:
                return self.of(parts[0])
            notes = f"{self.field()}({_arguments(parts[1].alias, parts[1].schema_keywords)})"
            return f"{self.standard('typing', 'Annotated')}[{self.of(parts[0])}, {notes}]"
        if origin:
            return f"{self.of(origin)}[{', '.join(map(self.of, parts))}]"
        if annotation is NoneType:
            return "None"
        if annotation in _BUILTINS:
            return str(annotation.__name__)
        if annotation.__module__ in _IMPORTED:
            return self.standard(annotation.__module__, annotation.__name__)
        return self.shape(annotation)


def _arguments(alias: str | None, keywords: dict[str, Any]) -> str:
    given = ({} if alias is None else {"alias": alias}) | keywords
    return ", ".join(
        (
            f"{name}={data_text(value)}"
            if name.isidentifier() and not iskeyword(name)
            else f"**{data_text({name: value})}"
        )
        for name, value in given.items()
    )


def data_text(data: Any) -> str:
    """JSON data as a Python literal."""
    if type(data) is dict:
        return "{" + ", ".join(f"{data_text(key)}: {data_text(data[key])}" for key in data) + "}"
    if type(data) is list:
        return f"[{', '.join(map(data_text, data))}]"
    if type(data) in (int, float):
        return f"-{number_literal(-data)}" if data < 0 else number_literal(data)
    return string_literal(data) if type(data) is str else repr(data)


def class_name(hint: str) -> str:
    """ "extract_output" gives "ExtractOutput"."""
    return "".join(word[:1].upper() + word[1:] for word in hint.split("_")).lstrip("0123456789")
