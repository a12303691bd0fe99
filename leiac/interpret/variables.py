"""Where the interpreter keeps variables."""

from typing import TypeAlias

import leia_runtime
from leia_runtime import Cell
from leia_runtime.tooling import MODULES, UNSUPPORTED, Value

from ..predefined import ALIASES, FUNCTIONS, RUN_GLOBALS

# The inner variables that are visible at some point. A declaration makes a new dict, so a closure
# that holds one sees only what was declared before it.
Locals: TypeAlias = dict[str, Cell]

# The locals of a file's outermost scope, whose declarations go to Globals instead.
OUTERMOST: Locals = {}


class Globals(dict[str, Cell]):
    """The top-level variables of one file, over the predefined names."""

    def read(self, name: str) -> Value:
        cell = self.get(name)
        return _predefined(name) if cell is None else cell.value

    def write(self, name: str, value: Value) -> None:
        if name in self:
            self[name].value = value
        else:
            self[name] = Cell(value)


def _predefined(name: str) -> Value:
    if name in FUNCTIONS or name in MODULES:
        return getattr(leia_runtime, FUNCTIONS.get(name, name))
    if name in ALIASES:
        module, member = ALIASES[name]
        return getattr(leia_runtime, module)[member]
    if name in RUN_GLOBALS:
        return leia_runtime.run_global(name)
    return leia_runtime.unsupported(name) if name in UNSUPPORTED else leia_runtime.undefined(name)
