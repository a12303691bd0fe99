"""The settings in force: those of every Host that has been entered, the inner over the outer."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from ..shared import shared, shared_variable

if TYPE_CHECKING:
    from re import Pattern

    from .protocol import Exchange, Message, Provider, ProviderConfig, Recording, Request, Usage

# The kinds of effect that a replay can be told to run again, by the names that users give them.
LIVE = {"commands": "command", "network": "network"}


class ActiveHost:
    """Read-only. The class attributes are what holds outside any Host."""

    outer: ActiveHost | None = None
    # The Hosts that the application has entered, the outermost first.
    hosts: tuple[Any, ...] = ()
    # One for each Host. It gets the usage of every request, and whether that failed.
    counters: tuple[Callable[[Usage, bool], None], ...] = ()
    provider: Provider | None = None
    factory: Callable[[ProviderConfig], Provider] | None = None
    keys: Callable[[str], str | None] | None = None
    # Each address that takes a bearer token, with what gives the token. An inner Host's are first.
    tokens: tuple[tuple[str, Callable[[], str]], ...] = ()
    script_providers = True
    # Set while anything is recorded or replayed. Under a `replay` no request is sent.
    session: Recording | None = None
    replay: object = None
    # The kinds of effect that a replay runs again, and whether it answers for Python tools.
    live: frozenset[str] = frozenset()
    replay_tools = False
    masks: tuple[Pattern[str], ...] = ()
    # Removes the handler of effects, if entering this Host has installed one.
    uninstall: Callable[[], object] | None = None
    observers: tuple[Callable[[Exchange], None], ...] = ()
    sinks: tuple[Callable[[dict[str, Any]], None], ...] = ()
    agent_wrappers: tuple[Callable[[str, Callable[[], Any]], Any], ...] = ()
    # Each gets the message that tells of a tool's result or error, which no event holds.
    tool_observers: tuple[Callable[[Message], object], ...] = ()
    # Each gets a request as it is sent, and the name of the model, if that is known yet.
    request_observers: tuple[Callable[[Request, str], object], ...] = ()
    denied: frozenset[str] = frozenset()
    root: str | None = None
    environment: frozenset[str] | None = None
    modules: frozenset[str] | None = None


active_host: ContextVar[ActiveHost | None] = shared_variable("host", None)
# The Hosts, on any thread, that are replaying now.
replaying_hosts: set[object] = shared("replaying_hosts", set())
# Those that a request from a thread with no Host would escape, each with what it is doing.
guarding_hosts: dict[object, str] = shared("guarding_hosts", {})
_NO_HOST = ActiveHost()


def current_host() -> ActiveHost:
    return active_host.get() or _NO_HOST
