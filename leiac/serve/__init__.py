"""`leiac serve`: `POST /api/lmx/run` and the playground, as an ASGI app."""

from typing import TYPE_CHECKING, Any

from .faults import KeyRequired
from .limits import Limits

if TYPE_CHECKING:
    from .app import create_app

__all__ = ["KeyRequired", "Limits", "create_app"]


def __getattr__(name: str) -> Any:
    """Starlette is optional, and the child processes have no use for it."""
    if name != "create_app":
        raise AttributeError(name)
    from importlib.util import find_spec

    if find_spec("starlette") is None:
        from ..extras import missing_extra

        raise ModuleNotFoundError(missing_extra("create_app", "Starlette", "serve"))
    from .app import create_app

    return create_app
