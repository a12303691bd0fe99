"""The exception family. Whatever `pcall` must not catch derives from BaseException instead.

All copies of the runtime in a process use the same classes, so these know nothing of tables.
"""

from typing import Any

from ..shared import shared, shared_class
from .results import Value

_WORDS = {"None": "nil", "True": "true", "False": "false"}
_hints: dict[str, str] = shared("hints", {})


def explained(message: str, hint: str) -> str:
    """The message, which scripts compare and so must not grow. A person is shown the hint too.

    The hint is kept by message, so that it survives `error(err.message)`.
    """
    if len(_hints) > 100:
        _hints.clear()
    _hints[message] = hint
    return message


@shared_class
class LeiaError(Exception):
    """A raised Leia value: a string for a fault of the language, anything for `error(v)`."""

    # Of an agent's call from Python: the conversation so far, for `with_options(history=...)`.
    history: list[dict[str, Any]] | None = None

    def __init__(self, value: Value) -> None:
        super().__init__(value)
        self.value = value

    @property
    def kind(self) -> str:
        """The `kind` of an error table, such as "budget" or "auth", and otherwise "runtime"."""
        kind = getattr(self.value, "kind", None)
        return kind if isinstance(kind, str) else "runtime"

    @property
    def hint(self) -> str | None:
        """What to do about it, where the message does not say."""
        return _hints.get(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled without `__init__`, whose parameters differ among subclasses."""
        return Exception.__new__, (type(self), *self.args), self.__dict__

    def __str__(self) -> str:
        value = self.value
        if hasattr(value, "_error_text"):
            return str(value._error_text())
        return value if type(value) is str else _WORDS.get(str(value), str(value))


@shared_class
class ModelError(LeiaError):
    """A failure that a script sees as the table `{kind, message, ...details}`."""

    kind = ""
    # Whether the request reached a provider or a replay, and so was traced as `turn_error`.
    sent = False
    # The Usage of a request that failed but was billed.
    usage: Any = None
    # The seconds that the provider asked to be left alone.
    retry_after: float | None = None

    def __init__(self, kind: str, message: str, /, **details: Any) -> None:
        super().__init__(message)
        self.kind, self.details = kind, details

    @property
    def reply(self) -> str | None:
        """The model's text, if this is an answer that was not accepted."""
        return self.details.get("reply")


@shared_class
class ProviderError(ModelError):
    """Of kind "auth", "rate_limit", "network", "request" or "provider"."""


@shared_class
class ToolError(ModelError):
    """Raised by a Python tool to tell the model something. The run goes on."""

    def __init__(self, text: str) -> None:
        super().__init__("user", str(text))


@shared_class
class RecordingError(LeiaError):
    """A recording that cannot be read or written."""


@shared_class
class ExitError(LeiaError):
    """`os.exit` in code that Python called. It ends that call, and a script cannot catch it."""

    kind = "exit"

    def __init__(self, status: int, how: str = "the script called os.exit") -> None:
        super().__init__(f"{how}({status})")
        self.status = status
