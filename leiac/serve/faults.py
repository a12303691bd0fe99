"""The ways in which a request fails, each with its HTTP status."""

from typing import Any, NamedTuple

from ..diagnostics import Diagnostic


class KeyRequired(Exception):
    """Raised by a key resolver. The caller gets a 402, and this message word for word."""


class Fault(Exception):
    def __init__(self, status: int, kind: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status = status
        self.error = {"kind": kind, "message": message}
        self.error.update((name, value) for name, value in details.items() if value)


class Problem(NamedTuple):
    """A diagnostic as clients get it. Positions count characters from 1, and exclude the end."""

    severity: str
    code: str
    message: str
    hint: str | None
    line: int
    column: int
    end_line: int
    end_column: int


def problems_of(diagnostics: list[Diagnostic]) -> list[Problem]:
    return [
        Problem(
            *(found.severity, found.code, found.message, found.hint, found.line, found.column),
            *(found.source.line_of(found.end), found.source.column_of(found.end)),
        )
        for found in diagnostics
    ]


def not_compiled(problems: list[Problem]) -> Fault:
    first, listed = problems[0], [problem._asdict() for problem in problems]
    return Fault(400, "compile", first.message, line=first.line, diagnostics=listed)


def out_of_time(seconds: float, line: int = 0) -> Fault:
    return Fault(504, "timeout", f"stopped at the time limit of {seconds:g} s", line=line)


def over_limit(kind: str, limit: str, line: int = 0) -> Fault:
    return Fault(422, kind, f"stopped at the limit of {limit}", line=line)


def internal() -> Fault:
    return Fault(500, "internal", "the server failed; its log has the cause")
