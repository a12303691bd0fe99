"""The `redaction` field, which says what a table leaves out, and the hiding of credentials."""

from ..helpers.values import deep_copy
from ..values.results import Value
from ..values.table import Table, entries_of, keys_of
from .fields import Fields, first_table, first_text

HIDDEN = "<redacted>"

_SECRET_HEADERS = ("cookie", "set-cookie")
_SECRET_HEADER_PARTS = ("authorization", "api-key", "apikey", "password", "secret", "token")
_PUBLIC_AUTH_FIELDS = ("scheme", "type", "kind")


def not_stored(names: str) -> Fields:
    return {f"raw_{name}_stored": False for name in names.split()}


def redaction(policy: str, left_out: str, options: Table | None = None, **more: Value) -> Table:
    """The usual `redaction` table. If there are `options`, they may rename its policy."""
    return Table(
        **{"enabled": True, "secret_values_present": False, **not_stored(left_out), **more},
        policy=first_text(options and options.redaction_policy, policy),
    )


def hidden_credentials(request: Table) -> Fields:
    return {"headers": hidden_headers(request.headers), "auth": _hidden_auth(request.auth)}


def hidden_headers(headers: Value) -> Table | None:
    if not isinstance(headers, Table):
        return None
    made = Table()
    for key, value in entries_of(headers):
        made[key] = HIDDEN if _is_secret(_header_name(key, value)) else deep_copy(value)
    return made


def _header_name(key: Value, value: Value) -> str:
    """In a list of headers, an item is "Name: value", `{name, value}` or `[name, value]`."""
    item = first_table(value)
    return first_text(key, first_text(value).partition(":")[0], item.name, item.key, item[1])


def _is_secret(header: str) -> bool:
    name = header.strip().lower().replace("_", "-")
    return name in _SECRET_HEADERS or any(part in name for part in _SECRET_HEADER_PARTS)


def _hidden_auth(auth: Value) -> Value:
    if not isinstance(auth, Table):
        return None if auth is None else HIDDEN
    made = Table()
    for key in keys_of(auth):
        made[key] = deep_copy(auth[key]) if key in _PUBLIC_AUTH_FIELDS else HIDDEN
    made["redacted"] = True
    return made
