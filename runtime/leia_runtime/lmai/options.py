"""What the caller of a script may change about its run."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ..shared import shared_variable


def _to_stderr(warning: str) -> None:
    print(warning, file=sys.stderr)


class Options(NamedTuple):
    timeout: float = 60.0
    allow_stub: bool = False
    warn: Callable[[str], object] = _to_stderr


active_options: ContextVar[Options] = shared_variable("lmai_options", Options())


@contextmanager
def options(
    *,
    timeout: float | None = None,
    allow_stub: bool | None = None,
    warn: Callable[[str], object] | None = None,
) -> Iterator[None]:
    """Applies to each script that starts inside `with`.

    timeout: the seconds that one run may take.
    allow_stub: whether the echo stub may answer `MODEL auto` when no provider is available.
    warn: takes each warning, in place of stderr.
    """
    outer = active_options.get()
    inner = Options(
        outer.timeout if timeout is None else timeout,
        outer.allow_stub if allow_stub is None else allow_stub,
        warn or outer.warn,
    )
    token = active_options.set(inner)
    try:
        yield
    finally:
        active_options.reset(token)
