"""What a compiled or interpreted lmai script runs on."""

from .data import MISSING, Json, holds, is_truthy, lookup
from .entry import Main
from .errors import InputError, ScriptError
from .options import options
from .result import Result, Usage
from .script import Script
from .slots import fill

# Its name in a generated package, where `options` alone would say too little.
lmai_options = options

__all__ = [
    "MISSING",
    "InputError",
    "Json",
    "Main",
    "Result",
    "Script",
    "ScriptError",
    "Usage",
    "fill",
    "holds",
    "is_truthy",
    "lmai_options",
    "lookup",
    "options",
]
