"""The library functions and tags that an import may run. Whatever is not listed here acts.

To act is to print, ask a model, change the world or wait. Reading the environment, a file or the
clock is quiet, and so is keeping a function for later.
"""

from ..predefined import FUNCTIONS
from . import library

_WHOLE_MODULES = (
    "string table sort math json utf8 regexp path hash base64 csv url uuid rand msg history chat"
)
_MEMBERS = {
    "time": "add date diff format isAfter isBefore month now parse since unix weekday",
    "os": "getenv environ expand time clock date",
    "fs": "exists isfile isdir readfile stat readdir glob cwd",
    "process": "env which",
    "log": "setLevel setPrefix",
    "sync": "mutex rwmutex waitgroup once",
    "dialect": "register interpolate tags info list",
    "llm": (
        "agent agent_defaults tool register_models file_store toolof mcp "
        "schema schema_info output_schema validate_output enum one_of optional "
        "doc collection chunks citation corpus corpus_add corpus_reset retrieve context evidence "
        "step stage workflow workflow_graph "
        "system user assistant assistant_call tool_result tool_error "
        "tool_info tool_schema validate_tools tool_caps check_tools policy check_policy"
    ),
}
_ACTING_GLOBALS = ("print", "close")
TAGS = frozenset(
    ["model", "tool", "agent", "shape", "prompt", "quote", "dedent", "json", "jsonl", "csv", "tsv"]
    + ["lines", "split", "words", "kv", "env", "re", "regexp", "path", "glob", "base64", "hash"]
)
# The functions that are only as quiet as the arguments that they call, with the places of those.
# None keeps a reference to its callback.
CALLBACKS = {
    "pcall": [0],
    "xpcall": [0, 1],
    "string.gsub": [2],
    **{f"table.{name}": [1] for name in ("sort", "map", "filter", "reduce", "fromArray")},
    **{f"sort.{name}": [1] for name in ("by", "byKey", "min", "max", "partition")},
}


def is_quiet(name: str) -> bool:
    """Whether a library function, such as "os.getenv", is quiet. Its other spellings count."""
    module, _, member = name.rpartition(".")
    if not module:
        return name in FUNCTIONS and name not in _ACTING_GLOBALS
    listed = _MEMBERS.get(module, "").split()
    if module in _WHOLE_MODULES.split() or member in listed:
        return True
    if module != "llm":
        return False
    function = library.builtin(name)
    return ".contracts." in getattr(function, "__module__", "") or any(
        library.has_member("llm", each) and library.builtin(f"llm.{each}") is function
        for each in listed
    )
