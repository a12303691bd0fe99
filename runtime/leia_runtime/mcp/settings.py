"""The fields of `llm.mcp`, and the address that they come to under the Host in force."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..agents.values import Options, invalid
from ..host.capabilities import require_capability
from ..host.environment import require_variable
from ..host.paths import resolve_path
from ..values.errors import LeiaError, ModelError
from ..values.kinds import is_function, is_number
from ..values.results import Value
from ..values.table import Table, entries_of, fields_of, items_of
from ..values.text import plain_text

COMMAND_FIELDS = frozenset(["command", "env", "cwd"])
URL_FIELDS = frozenset(["url", "headers"])
MCP_FIELDS = COMMAND_FIELDS | URL_FIELDS | {"name", "only", "approve", "timeout"}
DEFAULT_TIMEOUT = 60

_LONGEST_TIMEOUT = 1e6
# Programs that run another one, and those of their options and subcommands that take no value.
_LAUNCHER = r"(?:python|pypy|node|deno|bun|ruby|java|docker|podman|uv|env|sh|bash)[\d.]*"
_RUNNER = r"npx|bunx|uvx|pipx|run|-[muyiq]|--rm|-jar"

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False)  # Any field may hold a credential.
class Address:
    """How to reach a server. Equal addresses share one connection."""

    command: tuple[str, ...] = ()
    env: Pairs = ()
    cwd: str = ""
    url: str = ""
    headers: Pairs = ()


@dataclass(frozen=True)
class Settings:
    """`name` is the same on every machine, so recordings and tools' names can hold it."""

    name: str
    only: tuple[str, ...] | None
    approve: Value
    timeout: float
    written: Address = field(repr=False)

    @property
    def capability(self) -> str:
        return "process" if self.written.command else "network"

    def address(self) -> Address:
        """Raises ModelError if the Host does not allow it."""
        written = self.written
        try:
            require_capability(self.capability)
            if not written.command:
                return written
            for variable, _ in written.env:
                require_variable(variable)
            folder = resolve_path(written.cwd) if written.cwd else "."
        except LeiaError as refusal:
            raise ModelError("capability", f"MCP server {self.name}: {refusal}") from None
        return Address(written.command, written.env, os.path.abspath(folder))


def require_usable(address: Address) -> None:
    """Checked only when a server is needed: a replay may lack the variable that holds a URL."""
    if address.command:
        return
    if not address.url:
        raise invalid("llm.mcp needs a command or a url")
    try:
        parts = urlsplit(address.url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise invalid("llm.mcp: url must be an http or https address")


def read_settings(fields: Options) -> Settings:
    """Raises LeiaError. No message repeats a value."""
    if unknown := sorted(fields.keys() - MCP_FIELDS):
        raise _bad(unknown[0], f"is no field: there are {', '.join(sorted(MCP_FIELDS))}")
    if (own := fields.keys() & COMMAND_FIELDS) and (other := fields.keys() & URL_FIELDS):
        raise _bad(min(own), f"does not go with {min(other)}")
    command, only = _words(fields, "command"), _words(fields, "only")
    if command is not None and not (command and command[0]):
        raise _bad("command", "names no program")
    approve, timeout = fields.get("approve"), fields.get("timeout", DEFAULT_TIMEOUT)
    if not (approve is None or type(approve) is bool or is_function(approve)):
        raise _bad("approve", "must be true, false or a function of the call")
    if not (is_number(timeout) and timeout > 0):
        raise _bad("timeout", "must be a positive number of seconds")
    env = _pairs(fields, "env", r"[^=\0]+", r"[^\0]*")
    headers = _pairs(fields, "headers", r"(?a)[\w!#$%&'*+.^`|~-]+", r"\s*[\t -~]*\s*")
    headers = tuple((name, value.strip()) for name, value in headers)
    address = Address(command or (), env, _text(fields, "cwd"), _text(fields, "url"), headers)
    name = _text(fields, "name") or (_program_name(command) if command else "http")
    return Settings(name, only, approve or None, min(timeout, _LONGEST_TIMEOUT), address)


def _program_name(command: tuple[str, ...]) -> str:
    """What a command runs, without its folder, extension or version, and past any launcher."""
    for word in command:
        base = os.path.basename(word)
        if not re.fullmatch(f"{_LAUNCHER}|{_RUNNER}", base):
            # Any other option may be followed by a credential.
            found = re.fullmatch(r"(\w[\w.-]*?)(?:\.(?:py|[cm]?js|ts|rb|sh|jar))?(?:@.*)?", base)
            return found[1] if found and "=" not in word and ":" not in word else "stdio"
    return "stdio"


def _bad(name: str, fault: str) -> LeiaError:
    return LeiaError(f"llm.mcp: {name} {fault}")


def _is_word(value: Value) -> bool:
    return is_number(value) or (type(value) is str and "\0" not in value)


def _text(fields: Options, name: str) -> str:
    if type(text := fields.get(name, "")) is not str or "\0" in text:
        raise _bad(name, "must be a string")
    return text


def _words(fields: Options, name: str) -> tuple[str, ...] | None:
    if (listed := fields.get(name)) is None:
        return None
    is_list = isinstance(listed, Table) and not fields_of(listed)
    if not (is_list and all(map(_is_word, items_of(listed)))):
        raise _bad(name, "must be a list of strings")
    return tuple(map(plain_text, items_of(listed)))


def _pairs(fields: Options, name: str, key_pattern: str, value_pattern: str) -> Pairs:
    if (table := fields.get(name)) is None:
        return ()
    if not isinstance(table, Table) or items_of(table):
        raise _bad(name, "must be a table of names and strings")
    pairs = []
    for key, value in entries_of(table):
        if type(key) is not str or not re.fullmatch(key_pattern, key):
            raise _bad(name, "has a name that cannot be sent")
        if not (_is_word(value) and re.fullmatch(value_pattern, plain_text(value))):
            raise _bad(name, f"has a value for {key} that cannot be sent")
        pairs.append((key, plain_text(value)))
    return tuple(sorted(pairs))
