"""Model aliases: which name a request carries, and whose provider settings apply."""

from collections.abc import Mapping

from ..host.capabilities import has_capability
from ..host.environment import read_environment
from ..host.protocol import ProviderConfig
from ..program.program import current_program
from ..values.arguments import need_table
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table, fields_of
from .values import first_given, text_of

Route = tuple[str, str, str, ProviderConfig | None]


class Aliases:
    """One program's `model` blocks. The dict is replaced whole, so a reader needs no lock."""

    def __init__(self) -> None:
        self.entries: dict[str, str | ProviderConfig] = {}


def register_models(models: Value = None, *_: Value) -> tuple[bool, None]:
    aliases = current_program().state(Aliases)
    entries = aliases.entries.copy()
    for name, entry in fields_of(need_table(models, "llm.register_models", 1)).items():
        entries[name] = (
            _provider_config(name, entry) if isinstance(entry, Table) else text_of(entry)
        )
    refuse_cycles(entries)
    aliases.entries = entries
    return True, None


def _api_key(key: Value) -> Value:
    """A text, or what an `llm.config.secret` stands for. It may be unset: a replay needs no key."""
    if not isinstance(key, Table):
        return key
    if key["__config_secret"] and has_capability("env_read"):
        return first_given(read_environment(text_of(key["key"])), key["default"])
    return None


def _provider_config(name: str, entry: Table) -> ProviderConfig:
    return ProviderConfig(
        name=name,
        protocol=text_of(entry["protocol"]),
        base_url=text_of(entry["base_url"]) or text_of(entry["endpoint"]),
        api_key=text_of(_api_key(entry["api_key"])),
        provider_model=text_of(entry["provider_model"]) or text_of(entry["model"]),
        provider=text_of(entry["provider"]),
    )


def refuse_cycles(entries: Mapping[str, object]) -> None:
    sound: dict[str, None] = {}
    for name in entries:
        path: dict[str, None] = {}
        while name not in sound and isinstance(target := entries.get(name), str):
            if name in path:
                names = list(path)
                cycle = " -> ".join([*names[names.index(name) :], name])
                raise LeiaError(f"llm model alias cycle: {cycle}")
            path[name], name = None, target
        sound.update(path)


def has_default_model() -> bool:
    return bool(current_program().state(Aliases).entries.get("default"))


def route(model: Value) -> Route:
    """A request's `model`, `alias` and `default_model`, and that alias's provider settings."""
    entries = current_program().state(Aliases).entries
    name, alias = text_of(model) or "default", ""
    while isinstance(entry := entries.get(name), str) and entry:
        name, alias = entry, name
    own_name = "" if name == "default" else name
    if isinstance(entry, ProviderConfig):
        if not (alias or model):
            return "", name, entry.provider_model, entry
        return entry.provider_model or own_name, name, "", entry
    if entry is None and (alias or not (own_name or entries)):
        return own_name, alias, "", None
    # This may be an alias whose variable is not set, which a recording can still be matched by.
    return own_name, name, "", None
