"""What the caller of a script may change about its run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..program.run import Using, current_settings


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
    outer = current_settings()
    inner = outer._replace(
        timeout=outer.timeout if timeout is None else timeout,
        allow_stub=outer.allow_stub if allow_stub is None else allow_stub,
        warn=warn or outer.warn,
    )
    with Using(inner):
        yield
