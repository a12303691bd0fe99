"""httpx, without its command line.

Importing httpx imports that too, with click, pygments and rich where they are installed. They can
take longer to load than httpx itself.
"""

import sys
from importlib import import_module
from types import ModuleType

_COMMAND_LINE = "httpx._main"


def _main(*arguments: object, **options: object) -> object:
    """`httpx.main`, for an application that calls it."""
    return import_module(_COMMAND_LINE).main(*arguments, **options)


_stand_in = ModuleType(_COMMAND_LINE)
vars(_stand_in)["main"] = _main
sys.modules.setdefault(_COMMAND_LINE, _stand_in)
try:
    import httpx as httpx
finally:
    if sys.modules.get(_COMMAND_LINE) is _stand_in:
        del sys.modules[_COMMAND_LINE]
