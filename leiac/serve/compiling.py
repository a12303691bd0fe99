"""Compiling for the playground. It takes seconds of processor time, so other processes do it."""

from collections import deque
from contextlib import suppress
from typing import Any

from leia_runtime.tooling import Malformed, OnCancel

from ..source import SourceFile
from .children import Child, parse_message
from .faults import Fault
from .project import ProjectFiles
from .work import Work

MAX_COMPILERS = 4
_SECONDS = 30
_LARGEST_REPLY = 8_000_000


class Compilers:
    """Processes that are kept between requests, as one takes most of a second to start."""

    def __init__(self) -> None:
        self._idle: deque[Child] = deque()

    def take(self) -> Child:
        with suppress(IndexError):
            while not (child := self._idle.pop()).is_alive():
                child.close()
            return child
        return Child("compiler_child")

    def keep(self, child: Child) -> None:
        self._idle.append(child)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class Compilation(Work):
    needs = ("compilations",)

    def __init__(
        self, source: SourceFile, files: ProjectFiles | None, compilers: Compilers
    ) -> None:
        super().__init__(_SECONDS)
        self._source, self._files, self._compilers = source, files, compilers
        self.described: Any = None

    def perform(self) -> None:
        child = self._compilers.take()
        with OnCancel(child.kill), suppress(Malformed):
            child.send(self._source.path, self._source.text, self._files)
            self.described = parse_message(child.read_line(_LARGEST_REPLY))
        if self.described is None or self.deadline.cancelled:
            child.close()
            raise Fault(500, "internal", "the compiler failed; `leiac check` will say why")
        self._compilers.keep(child)
