"""A private copy of the runtime, for a package that must run where leiac is not installed."""

import os
from collections.abc import Mapping

import leia_runtime

from ..predefined import EXPORTS
from . import ProjectError
from .boilerplate import EXPORTED_WITH, HEADER, VENDORED
from .cache import cached
from .changes import read_text
from .settings import Settings
from .sources import relative

# The runtime has a style of its own, which a project's formatter and checkers should leave alone.
_PREAMBLE = f"{HEADER}# fmt: off\n# ruff: noqa\n# mypy: ignore-errors\n"

# In place of a feature that was left out, but that a module of the copy may try to load.
_STAND_IN = """from ..values.errors import {error}

raise {error}({arguments})
"""
_NO_RECORDING = (
    "no program of this package calls a model, a command or a server, "
    "so it was built with nothing to record or replay"
)
_NO_PROVIDER = "this package was built without {}: add it to `providers` in [tool.leiac]"


def vendored(modules: Mapping[str, str], settings: Settings) -> tuple[dict[str, str], list[str]]:
    """The files that the generated `modules` can reach, and the names that the package can export.

    All files go by their path from the output folder.
    """
    texts = [modules[name] for name in sorted(modules)]
    place = ("vendor", os.path.abspath(settings.output))
    return cached(place, [texts, settings.providers], lambda: _copy_for(texts, settings))


def _copy_for(modules: list[str], settings: Settings) -> tuple[dict[str, str], list[str]]:
    from .reach import PROVIDERS, RECORDING, reachable_modules, runtime_files
    from .uses import runtime_uses

    providers = PROVIDERS if settings.providers is None else settings.providers
    if unknown := set(providers).difference(PROVIDERS):
        raise ProjectError(
            f"{settings.file}: `providers` in [tool.leiac] has no `{min(unknown)}`; "
            f"choose from {', '.join(PROVIDERS)}"
        )
    uses = runtime_uses(modules)
    reached = reachable_modules(uses, providers)
    names = [name for home, names in EXPORTED_WITH.items() if home in reached for name in names]

    texts = {module: _PREAMBLE + read_text(runtime_files()[module]) for module in reached}
    if RECORDING not in reached:
        texts[RECORDING] = _stand_in("RecordingError", _NO_RECORDING)
    elif "boundary" in reached:
        for name, module in PROVIDERS.items():
            left_out = _stand_in("ProviderError", "provider", _NO_PROVIDER.format(name))
            texts.setdefault(module, left_out)
    root = leia_runtime.__path__[0]
    paths = {module: f"{VENDORED}/{relative(runtime_files()[module], root)}" for module in texts}
    exported = {*names, *uses, "check_interface", "typed_agent", "typed_agent_with"}
    stub = [
        f"from .{home} import {name} as {name}\n"
        for name, home in EXPORTS.items()
        if name in exported and home in reached
    ]
    files = {paths[module]: text for module, text in texts.items()}
    return files | {f"{VENDORED}/__init__.pyi": _PREAMBLE + "".join(stub)}, names


def _stand_in(error: str, *arguments: str) -> str:
    return _PREAMBLE + _STAND_IN.format(error=error, arguments=", ".join(map(repr, arguments)))
