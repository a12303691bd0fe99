"""How Leia's names map to Python's, and back."""

from keyword import kwlist

from .results import Value

# Keywords, and the builtins that generated code relies on.
RESERVED = frozenset([*kwlist, "bool", "dict", "enumerate", "float", "int", "len", "list", "str"])

# Ends the name of a function's twin: its copy for arguments of known types.
TWIN_SUFFIX = "__typed"


def _needs_suffix(name: str) -> bool:
    # Dunder names mean something to Python; `l`, `I` and `O` offend every linter.
    stem = name.rstrip("_")
    return stem in RESERVED or stem in ("l", "I", "O") or (name[:2] == name[-2:] == "__")


def python_name(name: str) -> str:
    """The identifier for a Leia name. No two names share one."""
    if not _needs_suffix(name):
        return name
    return f"{name}_"


def leia_name(identifier: str) -> str:
    """The inverse of `python_name`."""
    name = identifier[:-1]
    return name if identifier.endswith("_") and name and _needs_suffix(name) else identifier


def exported_name(name: str) -> str:
    """The identifier by which Python imports a name from a module, whose own `main` comes first."""
    return f"{name}_" if name.rstrip("_") == "main" else python_name(name)


def private_name(name: str) -> str:
    """The identifier of a module's global that Python is not to import."""
    return name if name == "_" else python_name(f"_{name}")


def global_name(identifier: str) -> str:
    """The Leia name of a module's global, public or private."""
    return leia_name(identifier).removeprefix("_") or identifier


def parameter_names(function: Value) -> list[str]:
    """The named parameters of a Leia function, compiled or interpreted."""
    declared: list[str] | None = getattr(function, "_parameter_names", None)
    if declared is not None:
        return declared
    code = getattr(function, "__code__", None)
    return [leia_name(name) for name in code.co_varnames[: code.co_argcount]] if code else []
