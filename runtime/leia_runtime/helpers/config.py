"""`llm.config`: settings from the environment, and showing them without their secrets."""

from ..agents.values import Options, Returned, failure, options_of, text_of
from ..host.capabilities import CAPABILITIES, has_capability
from ..host.environment import read_environment
from ..program.library import Library
from ..values.arguments import bad_argument, need_table
from ..values.convert import check_depth
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, copy_of, entries_of, fields_of
from ..values.text import plain_text
from .routes import aliases, route
from .values import deep_copy

_SECRET_WORDS = ("secret", "token", "password", "api_key", "apikey", "access_key")


def _is_secret(value: Value) -> bool:
    return isinstance(value, Table) and truthy(value["__config_secret"])


def _variable_name(name: Value, function: str) -> str:
    if type(name) is not str or not name:
        raise bad_argument(f"config.{function}", 1, "environment variable name expected")
    return name


def _read(name: str, options: Options, field: str | None = None) -> Value:
    if not has_capability("env_read"):
        raise Returned(failure("config", CAPABILITIES["env_read"]))
    value = read_environment(name)
    value = options.get("default") if value is None else value
    if value is None and truthy(options.get("required")):
        message = f"missing required config key{f' {field!r}' if field else ''} from env '{name}'"
        raise Returned(failure("config", message, missing=name, field=field, source="env"))
    return value


def table(source: Value = None, *_: Value) -> Table:
    copied: Table = Table() if source is None else deep_copy(need_table(source, "config.table", 1))
    return copied


def secret(name: Value = None, options: Value = None, *_: Value) -> Table:
    return Table(
        **{"__config_secret": True},
        source="env",
        key=_variable_name(name, "secret"),
        required=options_of(options).get("required") is not False,
        redacted=True,
        display=f"<redacted:{name}>",
    )


def env(name: Value = None, options: Value = None, *_: Value) -> tuple[Value, Table | None]:
    try:
        return _read(_variable_name(name, "env"), options_of(options)), None
    except Returned as missing:
        return None, missing.value


def resolve(source: Value = None, *_: Value) -> tuple[Table | None, Table | None]:
    resolved = deep_copy(need_table(source, "config.resolve", 1))
    try:
        for field, value in sorted(fields_of(resolved).items()):
            if _is_secret(value):
                resolved[field] = _read(text_of(value["key"]), fields_of(value), field)
    except Returned as missing:
        return None, missing.value
    return resolved, None


def redact(value: Value = None, *_: Value) -> Value:
    return _redacted(value, "", 0)


def _redacted(value: Value, key: str, depth: int) -> Value:
    if _is_secret(value):
        return text_of(value["display"]) or "<redacted>"
    if not isinstance(value, Table):
        return "<redacted>" if any(word in key.lower() for word in _SECRET_WORDS) else value
    check_depth(depth)
    made = copy_of(value)
    for inner, item in entries_of(made):
        made[inner] = _redacted(item, inner if type(inner) is str else key, depth + 1)
    return made


def display(value: Value = None, *_: Value) -> str:
    return _shown(redact(value))


def _shown(value: Value) -> str:
    if not isinstance(value, Table):
        return plain_text(value)
    fields = [f"{name}: {_shown(item)}" for name, item in sorted(fields_of(value).items())]
    return f"{{{', '.join([*map(_shown, value), *fields])}}}"


config = Library(
    "llm.config",
    {
        member.__name__: member
        for member in (table, secret, env, resolve, redact, display, aliases, route)
    },
)
