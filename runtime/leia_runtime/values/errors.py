"""The exception family. Whatever `pcall` must not catch derives from BaseException instead."""

from .results import Value


class LeiaError(Exception):
    """A raised Leia value: a string for a fault of the language, anything for `error(v)`."""

    def __init__(self, value: Value) -> None:
        super().__init__(value)
        self.value = value

    @property
    def kind(self) -> str:
        """The `kind` of an error table, such as "budget" or "auth", and otherwise "runtime"."""
        kind = getattr(self.value, "kind", None)
        return kind if isinstance(kind, str) else "runtime"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled without `__init__`, whose parameters differ among subclasses."""
        return Exception.__new__, (type(self), *self.args), self.__dict__

    def __str__(self) -> str:
        from .faults import describe

        return describe(self.value)
