"""Python's cycle collector, under a command that keeps many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# At the default of 700, it would visit the same trees, recordings and tables again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
