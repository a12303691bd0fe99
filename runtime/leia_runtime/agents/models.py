"""Reading a table of models into the program's aliases."""

from collections.abc import Mapping

from ..host.capabilities import has_capability
from ..host.environment import read_environment
from ..host.protocol import ProviderConfig
from ..program.program import current_program
from ..values.arguments import need_table
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table, fields_of
from .requests import Aliases
from .values import first_given, text_of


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
