"""A syntax error, before it is tied to a file."""


class Problem(Exception):
    """Raised where parsing cannot go on, and collected where it can."""

    def __init__(self, code: str, message: str, start: int, end: int, hint: str | None) -> None:
        self.code = code
        self.message = message
        self.start = start
        self.end = end
        self.hint = hint
