"""The standard modules, and where each is defined. Nothing here loads one."""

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

_UNSUPPORTED = (
    "load loadstring loadfile dofile encoding bytes container crypto compress bits db script q "
    "data soa array matrix linalg stats vec color rl binary bit32 debug testkit serve"
)
# Upstream's globals that leiac lacks. `unsupported(name)` raises the error that says so.
UNSUPPORTED = frozenset(_UNSUPPORTED.split())
