"""A syntax error, before it is tied to a file."""

from ..diagnostics import Diagnostic, Fix
from ..source import SourceFile


class Problem(Exception):
    """Raised where parsing cannot go on, and collected where it can.

    `replacement` is the text that cures it, in place of what stands from `start` to `end`.
    """

    def __init__(
        self,
        code: str,
        message: str,
        start: int,
        end: int,
        hint: str | None,
        replacement: str | None = None,
    ) -> None:
        self.code = code
        self.message = message
        self.start = start
        self.end = end
        self.hint = hint
        self.replacement = replacement

    def diagnostic(self, source: SourceFile) -> Diagnostic:
        fix = None if self.replacement is None else Fix(self.start, self.end, self.replacement)
        return Diagnostic(self.code, self.message, source, self.start, self.end, self.hint, fix=fix)
