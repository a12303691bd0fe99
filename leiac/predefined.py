"""The globals that every Leia program has."""

import leia_runtime
from leia_runtime.tooling import MODULES, UNSUPPORTED, exports_in

# Each name that the runtime exports, and the module that defines it.
EXPORTS = exports_in(vars(leia_runtime))

_MATH_GLOBALS = "abs sqrt exp sin cos tan asin acos atan floor ceil round min max clamp near pow"

# Leia's global functions: the name in Leia, and the runtime's name for it.
FUNCTIONS = {
    "print": "show",
    "type": "type_of",
    "len": "rawlen",
    "assert": "assert_",
    "next": "next_entry",
    "cap": "capacity",
    "pairs": "pairs_iterator",
    "ipairs": "ipairs_iterator",
    **{
        name: name
        for name in (
            *("tostring", "tonumber", "rawlen", "error", "pcall", "xpcall"),
            *("select", "spread", "setmetatable", "getmetatable", "rawget", "rawset", "rawequal"),
            *("require", "close", "collectgarbage"),
        )
    },
}

# Globals that are another name for a member of a module.
ALIASES = {
    "append": ("table", "append"),
    "unpack": ("table", "unpack"),
    "toolof": ("llm", "toolof"),
    **{name: ("math", name) for name in _MATH_GLOBALS.split()},
}

# Globals whose value depends on the run. `run_global(name)` gives it.
RUN_GLOBALS = frozenset(["arg", "eval"])

PREDEFINED = frozenset([*MODULES, *FUNCTIONS, *ALIASES, *RUN_GLOBALS, *UNSUPPORTED])
