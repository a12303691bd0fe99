"""The runtime's interface for leiac itself. `tooling.pyi` lists the names."""

from .exports import lazy_exports

__all__, __getattr__ = lazy_exports(globals())
