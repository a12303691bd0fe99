"""Reading a table of models into the program's aliases."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..host.capabilities import has_capability
from ..host.environment import read_environment
from ..host.protocol import ProviderConfig
from ..program.program import current_program
from ..values.arguments import need_table
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table, fields_of
from .requests import Aliases, model_list
from .values import data_of, first_given, text_of

SETTINGS = ("price", "retries", "timeout", "headers", "extra")


def register_models(models: Value = None, *_: Value) -> tuple[bool, None]:
    aliases = current_program().state(Aliases)
    entries = aliases.entries.copy()
    for name, entry in fields_of(need_table(models, "llm.register_models", 1)).items():
        if (names := model_list(entry)) is not None:
            entries[name] = names
        else:
            is_table = isinstance(entry, Table)
            entries[name] = _provider_config(name, entry) if is_table else text_of(entry)
    entries.update(aliases.fixed)
    refuse_cycles(entries)
    aliases.entries = entries
    return True, None


def _secret(key: Value) -> Value:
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
        api_key=text_of(_secret(entry["api_key"])),
        provider_model=text_of(entry["provider_model"]) or text_of(entry["model"]),
        provider=text_of(entry["provider"]),
        **{key: _setting(name, key, entry[key]) for key in SETTINGS if entry[key] is not None},
    )


def _setting(model: str, name: str, given: Value) -> Any:
    from ..providers.routing.settings import READERS

    try:
        return READERS[name](_with_secrets(data_of(given)))
    except ValueError as fault:
        raise LeiaError(f'the {name} of model "{model}" {fault}') from None


def _with_secrets(data: Any) -> Any:
    if type(data) is list:
        return [*map(_with_secrets, data)]
    if type(data) is not dict:
        return data
    if "__config_secret" in data:
        return _secret(Table(**data))
    return {name: _with_secrets(item) for name, item in data.items()}


def find_cycle(entries: Mapping[str, Any]) -> list[str] | None:
    """Aliases of which each leads to the next, and the last to the first."""
    sound: set[str] = set()
    # The aliases being followed, each with the names that are left to follow from it.
    path: dict[str | None, Iterator[str]] = {None: iter(entries)}
    while path:
        name = next(path[next(reversed(path))], None)
        if name is None:
            sound.add(path.popitem()[0] or "")
        elif name in path:
            names = [each for each in path if each is not None]
            return names[names.index(name) :]
        elif name in entries and name not in sound and type(entries[name]) in (str, tuple):
            target = entries[name]
            path[name] = iter([target] if type(target) is str else target)
    return None


def refuse_cycles(entries: Mapping[str, object]) -> None:
    if cycle := find_cycle(entries):
        raise LeiaError(f"llm model alias cycle: {' -> '.join([*cycle, cycle[0]])}")
