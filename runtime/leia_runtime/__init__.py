"""What generated code and applications import. `__init__.pyi` lists the names."""

from .exports import lazy_exports

__all__, __getattr__ = lazy_exports(globals())
