"""A search in linear time, for the patterns on which Python's engine could take exponential time.

It backtracks in the same order, but never tries one choice twice at one place in the text.
"""

import re
from enum import Enum, auto
from typing import Any, cast

from .matcher import Found
from .tree import Assertion, Chars, Choice, Group, Node, Repeat, Sequence, python_source


class _Op(Enum):
    TEST = auto()
    FORK = auto()
    SAVE = auto()
    DONE = auto()


class _Found:
    """As much of `re.Match` as the `regexp` module uses."""

    def __init__(self, text: str, marks: tuple[int, ...]) -> None:
        self._text = text
        self._marks = marks

    def span(self, group: int = 0) -> tuple[int, int]:
        return self._marks[2 * group], self._marks[2 * group + 1]

    def __getitem__(self, group: int) -> str | None:
        start, end = self.span(group)
        return None if end < 0 else self._text[start:end]

    def groups(self, default: str) -> tuple[str, ...]:
        return tuple(self[group] or default for group in range(1, len(self._marks) // 2))


class LinearSearch:
    def __init__(self, node: Node, groups: int) -> None:
        # Each step is an operation, its argument and the next step. A fork's argument is the step
        # to try if that fails.
        self._steps: list[tuple[_Op, Any, int]] = [(_Op.DONE, None, 0)]
        self._entry = self._compile(Group(node, 0), 0)
        self._unmarked = (-1,) * (2 * groups + 2)

    def _add(self, operation: _Op, argument: Any, then: int) -> int:
        self._steps.append((operation, argument, then))
        return len(self._steps) - 1

    def _compile(self, node: Node, then: int) -> int:
        """Adds steps that match the node and go on to `then`, and gives the first."""
        match node:
            case Chars() | Assertion():
                return self._add(_Op.TEST, re.compile(python_source(node), re.DOTALL).match, then)
            case Sequence(parts):
                for part in reversed(parts):
                    then = self._compile(part, then)
                return then
            case Choice(parts):
                entry = self._compile(parts[-1], then)
                for part in reversed(parts[:-1]):
                    entry = self._add(_Op.FORK, entry, self._compile(part, then))
                return entry
            case Group(body, number):
                close = self._add(_Op.SAVE, 2 * number + 1, then)
                return self._add(_Op.SAVE, 2 * number, self._compile(body, close))
            case Repeat():
                return self._compile_repeat(node, then)

    def _compile_repeat(self, node: Repeat, then: int) -> int:
        def fork(again: int) -> tuple[_Op, int, int]:
            return (_Op.FORK, again, then) if node.lazy else (_Op.FORK, then, again)

        entry, required = then, node.least
        if node.most is None:
            loop = self._add(_Op.DONE, None, 0)
            entry = self._compile(node.body, loop)
            self._steps[loop] = fork(entry)
            if not required:
                return self._add(*fork(entry))
            required -= 1
        else:
            for _ in range(node.most - required):
                entry = self._add(*fork(self._compile(node.body, entry)))
        for _ in range(required):
            entry = self._compile(node.body, entry)
        return entry

    def __call__(self, text: str, start: int) -> Found | None:
        steps, size = self._steps, len(self._steps)
        test, fork, save = _Op.TEST, _Op.FORK, _Op.SAVE
        tried: set[int] = set()
        for begin in range(start, len(text) + 1):
            pending = [(self._entry, begin, self._unmarked)]
            while pending:
                step, at, marks = pending.pop()
                while True:
                    operation, argument, then = steps[step]
                    if operation is test:
                        passed = argument(text, at)
                        if not passed:
                            break
                        at = passed.end()
                    elif operation is fork:
                        if (attempt := at * size + step) in tried:
                            break
                        tried.add(attempt)
                        pending.append((argument, at, marks))
                    elif operation is save:
                        marks = (*marks[:argument], at, *marks[argument + 1 :])
                    else:
                        return cast(Found, _Found(text, marks))
                    step = then
        return None
