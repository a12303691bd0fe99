"""The stated limits of the compiler, and the interpreter settings that compiling needs."""

import gc
import re
import sys
from _thread import allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from .diagnostics import CompileError, Diagnostic
from .source import MAX_SOURCE_CHARACTERS, SourceFile

MAX_STATEMENT_TOKENS = 200_000  # The parse tree of a top-level statement takes 2 KB a token.
MAX_NESTING = 200  # Blocks, brackets, prefix operators and `${}`, inside one another.
MAX_CHAIN = 5_000  # Operators or suffixes in a row. `..` does not count, since its node is flat.
MAX_DIAGNOSTICS = 20

_RECURSION_LIMIT = 60_000


class _Settings:
    """The first thread to compile changes the process's settings, and the last restores them."""

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._users = 0
        self._limit = 0
        self._collecting = False

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._limit, self._collecting = sys.getrecursionlimit(), gc.isenabled()
                sys.setrecursionlimit(max(self._limit, _RECURSION_LIMIT))
                gc.disable()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                # A program that started meanwhile may have set a limit of its own.
                if sys.getrecursionlimit() == _RECURSION_LIMIT:
                    sys.setrecursionlimit(self._limit)
                if self._collecting:
                    gc.enable()


_SETTINGS = _Settings()


@contextmanager
def compiling(source: SourceFile) -> Iterator[None]:
    """Refuse a source that is too large; otherwise allow deep recursion and pause the collector."""
    if len(source.text) > MAX_SOURCE_CHARACTERS:
        message = f"the file has more than {MAX_SOURCE_CHARACTERS:,} characters"
        hint = "split it into modules, or read large data from a file"
        raise CompileError([Diagnostic("source-too-large", message, source, 0, 1, hint)])
    with _SETTINGS:
        try:
            yield
        except RecursionError:
            message = "an expression in this file is too deep to compile"
            hint = "give its parts names of their own"
            raise CompileError([Diagnostic("too-deep", message, source, 0, 1, hint)]) from None


def nesting_of(text: str) -> int:
    """How deep the brackets of JSON text go, found without the recursion that parsing takes."""
    brackets = re.findall(r'"(?:[^"\\]++|\\.)*+"?|([\[\]{}])', text, re.DOTALL)
    return max(accumulate(1 if each in "[{" else -1 for each in brackets if each), default=0)
