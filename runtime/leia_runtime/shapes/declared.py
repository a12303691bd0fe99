"""The `shape` block. Its value is a dataclass, whether it is compiled or interpreted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast, dataclass_transform, get_args, get_origin
from weakref import WeakValueDictionary

from ..values.convert import to_python
from ..values.kinds import Opaque
from ..values.names import python_name
from ..values.results import Value
from ..values.table import Table, fields_of, keys_of
from .annotations import Field, field_type
from .classes import form_of
from .keywords import Schema
from .schemas import SpecError

T = TypeVar("T")

# Each program runs its own copy of a required file. The copies share their classes through this.
_MADE: WeakValueDictionary[Any, "ShapeType"] = WeakValueDictionary()


class ShapeType(type, Opaque):
    """The class of all shapes, which makes them Leia values that have no fields."""

    _type_name = "shape"

    def __getattribute__(cls, name: str) -> Any:
        # Compiled Leia reads a field as an attribute, and must not find a default there.
        if name[:1] != "_" and "_json_names" in vars(cls) and name in cls.__annotations__:
            raise AttributeError(f"only an instance has {name!r}", name=name, obj=cls)
        return super().__getattribute__(name)

    def _schema(cls) -> Schema:
        return form_of(cls).schema

    @staticmethod
    def _annotation_of(spec: Table) -> Any:
        """For a table that holds shapes. A program that has none thus never loads this file."""
        return field_type(to_python(spec), "").annotation()


class Declared(NamedTuple):
    """One field of a class."""

    annotation: Any
    optional: bool


class _Computed(NamedTuple):
    spec: Value
    alias: str | None


def computed(spec: Value, alias: str | None = None) -> Any:
    """In place of a default: the field's type is this spec, which only a run can know."""
    return _Computed(spec, alias)


@dataclass_transform(kw_only_default=True)
def shape(written: type[T]) -> type[T]:
    """Make a class a dataclass with keyword arguments, which Leia can use as a shape."""
    fields = {}
    for name, annotation in written.__annotations__.items():
        default = vars(written).get(name)
        if type(default) is not _Computed:
            fields[name] = Declared(annotation, name in vars(written))
        elif default.spec is not None:  # As in any table, a field that is nil is absent.
            key = name if default.alias is None else default.alias
            fields[name] = declared(name, key, to_python(default.spec))
    return cast(type[T], _shared(written.__module__, written.__qualname__, fields, written.__doc__))


def define_shape(specs: Table, name: str = "Shape", module: str | None = None) -> Any:
    """A shape from a table of its fields. The copies of a `module` share the one of a name."""
    named = fields_of(specs)
    if len(named) < len(keys_of(specs)):
        raise SpecError("", "each field of a shape needs a name")
    identifiers = field_identifiers(named)
    fields = {
        identifier: declared(identifier, key, to_python(named[key]))
        for key, identifier in identifiers.items()
    }
    return _shared(module, name, fields) if module else make_shape(__name__, name, fields)


def declared(identifier: str, key: str, spec: Any) -> Declared:
    """The field whose JSON name is `key`. Raises SpecError."""
    kind = field_type(spec, key)
    return Declared(kind.annotation(None if key == identifier else key), kind.optional)


def field_identifiers(keys: Iterable[str]) -> dict[str, str]:
    """Each field's name in Python. One that Python can spell as it is has the first claim."""
    wanted = {key: _identifier(key) for key in keys}
    taken = {key for key in wanted if wanted[key] == key}
    for key, name in wanted.items():
        while name != key and name in taken:
            name += "_"
        wanted[key] = name
        taken.add(name)
    return wanted


def _identifier(key: str) -> str:
    if not key.isascii():
        from unicodedata import normalize

        key = normalize("NFKC", key)  # As Python does to the names in source.
    word = "".join(each if f"_{each}".isidentifier() else " " for each in key)
    word = re.sub(" +", "_", word.strip()).lstrip("_")
    if not word.isidentifier():
        return f"field_{word}"
    return "mro_" if word == "mro" else python_name(word)  # Every class has an `mro`.


def _shared(
    module: str, qualname: str, fields: dict[str, Declared], doc: str | None = None
) -> ShapeType:
    """One class for all the copies of a file. Its functions make a new one at each call."""
    if "<locals>" in qualname.removeprefix("main.<locals>."):
        return make_shape(module, qualname, fields, doc)
    parts = [(name, _identity(each.annotation), each.optional) for name, each in fields.items()]
    key = module, qualname, doc, *parts
    return _MADE.get(key) or _MADE.setdefault(key, make_shape(module, qualname, fields, doc))


def _identity(annotation: Any) -> Any:
    """Hashable, and unlike the annotation itself it tells one order of choices from another."""
    if parts := get_args(annotation):
        return get_origin(annotation), *map(_identity, parts)
    return annotation if isinstance(annotation, type) else repr(annotation)


def make_shape(
    module: str, qualname: str, fields: dict[str, Declared], doc: str | None = None
) -> ShapeType:
    name = qualname.rpartition(".")[2].lstrip("_") or "Shape"
    defaults = dict.fromkeys(key for key in fields if fields[key].optional)
    aliases = {
        key: note.alias
        for key, each in fields.items()
        for note in getattr(each.annotation, "__metadata__", ())
        if isinstance(note, Field) and note.alias is not None
    }
    namespace = {
        "__module__": module,
        "__qualname__": name if "." in qualname else qualname,
        "__doc__": doc,
        "__annotations__": {key: each.annotation for key, each in fields.items()},
        "__pydantic_config__": {
            "alias_generator": lambda key: aliases.get(key, key),
            "populate_by_name": True,
        },
    }
    made: Any = dataclass(kw_only=True)(ShapeType(name, (), namespace | defaults))
    made._json_names = aliases
    return cast(ShapeType, made)
