"""Every name that `leia_runtime` exports, and the module that defines it."""

_MATH_GLOBALS = "abs sqrt exp sin cos tan asin acos atan floor ceil round min max clamp near pow"
_LIB_MODULES = (
    "string table sort math json utf8 regexp time os process fs path io net http hash base64 csv "
    "url uuid log dialect rand sync context coroutine"
)

# The standard modules, each a Library of the same name in the module given.
MODULES = {
    **{name: f"lib.{name}" for name in _LIB_MODULES.split()},
    **dict.fromkeys(["llm", "msg", "history", "chat", "loop"], "helpers.modules"),
    "package": "lib.package",
}

# Leia's global functions: the name in Leia, and the name exported here.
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

_UNSUPPORTED = (
    "load loadstring loadfile dofile encoding bytes container crypto compress bits db script q "
    "data soa array matrix linalg stats vec color rl binary bit32 debug testkit serve"
)
# Upstream's globals that leiac lacks. `unsupported(name)` raises the error that says so.
UNSUPPORTED = frozenset(_UNSUPPORTED.split())

_DEFINED_IN = {
    "values.results": "first every take",
    "values.errors": "LeiaError ModelError ProviderError RecordingError",
    "values.table": "Table List Entry mixed_table items_of",
    "values.kinds": "Cell truthy or_",
    "values.text": "as_text plain_text mend number_text",
    "values.encoding": "byte_length",
    "values.convert": "from_python to_python",
    "values.operators": (
        "add subtract multiply divide modulo power negate bit_and bit_or bit_xor bit_clear "
        "bit_not shift_left shift_right equal less at_most greater at_least concat suffix length"
    ),
    "lib.indexing": "index optional method call_method",
    "values.iteration": "each",
    "values.native": (
        "Array as_table table_for item add_item store entries floor ceil decimals up_to"
    ),
    "values.defer": "Deferred",
    "program.exported": "public exports_of",
    "program.program": "Source",
    "tasks.tasks": "go",
    "tasks.channels": "make_channel send receive receive_ok close capacity choose Send Receive",
    "lib.essentials": "show type_of tostring error assert_",
    "lib.base": (
        "tonumber rawlen pcall xpcall pairs ipairs select spread setmetatable getmetatable "
        "rawget rawset rawequal collectgarbage pairs_iterator ipairs_iterator"
    ),
    "lib.next_entry": "next_entry",
    "lib.table": "append unpack join_items",
    "lib.package": "require run_global unsupported undefined",
    "lib.dialect": "tagged",
    "shapes.declared": "shape define_shape computed",
    "shapes.annotations": "Field",
    "blocks.agents": "define_tool as_tool define_agent as_agent",
    "blocks.models": "define_models",
    "blocks.prompts": "prompt",
    "blocks.turns": "turn",
    "python.agent": "Agent typed_agent",
    "python.runs": "Run",
    "python.streams": "Stream AsyncStream",
    "python.pending": "ApprovalPending",
    "approval.stores": "FileStore Store",
    "python.tools": "python_tool",
    "running.script": "run begin_run",
    "application.host": "Host",
    "host.protocol": (
        "Request Result Message Tool ToolCall Usage Exchange Provider ProviderConfig"
    ),
    "lmai": "lmai_options",
    "lmai.errors": "InputError ScriptError",
    "recording.replay": "Replay ReplayError",
    "recording.recorder": "Recorder",
    "application.scripted": "ScriptedProvider",
    "host.budgets": "Budget",
    "host.deadline": "Deadline time_left",
    "application.otel": "OpenTelemetrySink",
}

EXPORTS = MODULES | {name: home for home, names in _DEFINED_IN.items() for name in names.split()}

PREDEFINED = frozenset([*MODULES, *FUNCTIONS, *ALIASES, *RUN_GLOBALS, *UNSUPPORTED])
