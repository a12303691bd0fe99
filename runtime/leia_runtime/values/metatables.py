"""Tables that have a metatable."""

from .errors import LeiaError
from .results import Results, Value, first
from .table import List, Table, TableWithNulls, fields_of, raw_get, raw_set

MAX_INDEX_HOPS = 50


class MetaTable(Table):
    """What a table becomes while it has a metatable, so that the others pay nothing for one."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Value:
        if name[:1] == "_":
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, key: Value, hops: int = 0) -> Value:
        value = self.__dict__.get(key) if type(key) is str else raw_get(self, key)
        if value is not None:
            return value
        handler = self._meta.__dict__.get("__index")
        if type(handler) is Table and type(key) is str:  # A method of a class.
            return handler.__dict__.get(key)
        if type(handler) is MetaTable:
            return handler.__getitem__(key, _hop(hops, "__index"))
        if handler is None:
            return None
        return handler[key] if isinstance(handler, Table) else first(handler(self, key))

    def __setitem__(self, key: Value, value: Value, hops: int = 0) -> None:
        if value is not None and key in (fields := self.__dict__):
            fields[key] = value
            return
        handler = self._meta.__dict__.get("__newindex")
        if handler is None or raw_get(self, key) is not None:
            raw_set(self, key, value)
        elif type(handler) is MetaTable:
            handler.__setitem__(key, value, _hop(hops, "__newindex"))
        elif isinstance(handler, Table):
            handler[key] = value
        else:
            handler(self, key, value)

    def __setattr__(self, name: str, value: Value) -> None:
        self[name] = value

    def __call__(self, *arguments: Value) -> Results:
        handler = metamethod(self, "__call")
        if handler is None:
            raise LeiaError("attempt to call a table value")
        return handler(self, *arguments)

    def _has_tostring(self) -> bool:
        return metamethod(self, "__tostring") is not None

    def _own_text(self) -> str | None:
        handler = metamethod(self, "__tostring")
        if handler is None:
            name = metamethod(self, "__name")
            return f"{name}: {id(self):#x}" if type(name) is str else None
        text = first(handler(self))
        if type(text) is not str:
            raise LeiaError("'__tostring' must return a string")
        return text

    def _error_text(self) -> str:
        try:
            text = self._own_text() if self._has_tostring() else self["message"]
        except Exception:
            text = None
        return text if type(text) is str else repr(self)


def _hop(hops: int, name: str) -> int:
    if hops == MAX_INDEX_HOPS:
        raise LeiaError(f"'{name}' chain too long; possible loop")
    return hops + 1


def metatable_of(value: Value) -> Table | None:
    return value._meta if type(value) is MetaTable else None


def metamethod(value: Value, name: str) -> Value:
    """The named entry of the value's metatable, or nil."""
    return value._meta.__dict__.get(name) if type(value) is MetaTable else None


def set_metatable(table: Table, meta: Table | None) -> None:
    if type(table) is not Table and not isinstance(table, (List, MetaTable, TableWithNulls)):
        raise LeiaError("cannot set the metatable of a standard module")
    if None in table.__dict__.values():
        object.__setattr__(table, "__dict__", fields_of(table))
    object.__setattr__(table, "_meta", meta)
    object.__setattr__(table, "__class__", Table if meta is None else MetaTable)
