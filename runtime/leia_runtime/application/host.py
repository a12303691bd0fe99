"""The Host: how an application decides who answers a program, who watches, and what it may do."""

from __future__ import annotations

import os
import re
from _thread import get_ident
from collections.abc import Callable, Iterable, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ..host.active import (
    LIVE,
    ActiveHost,
    active_host,
    current_host,
    guarding_hosts,
    replaying_hosts,
)
from ..host.capabilities import (
    AI_MODULES,
    CAPABILITIES,
    HOST_MODULES,
    require_module,
    require_within,
)
from ..host.lanes import Lane, adopt
from ..host.trace import Event, Sink, TraceFile, without_content
from ..interface import INTERFACE
from ..locks import mutex
from ..modules import MODULES
from ..program.library import guard_libraries
from ..shared import other_interface
from ..values.errors import RecordingError

if TYPE_CHECKING:
    from ..host.protocol import Exchange, Provider, ProviderConfig, Usage
    from ..recording.recorder import Recorder
    from ..recording.refresh import Refresh
    from ..recording.replay import Replay

T = TypeVar("T")
Path: TypeAlias = "str | os.PathLike[str]"


class Totals:
    """What the requests under a Host came to. `turns` succeeded, and `errors` did not."""

    def __init__(self) -> None:
        self.turns = self.errors = self.input_tokens = self.output_tokens = self.latency_ms = 0
        self.cached_tokens = self.cache_write_tokens = self.reasoning_tokens = self.retries = 0
        # The sum of the costs that are known, and the number of requests whose cost is not.
        self.known_cost, self.unpriced = 0.0, 0
        # Those that answered, in the order of their first replies.
        self.models: tuple[str, ...] = ()

    def add(self, usage: Usage, failed: bool = False) -> None:
        self.turns += not failed
        self.errors += failed
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.cached_tokens += usage.cached_tokens
        self.cache_write_tokens += usage.cache_write_tokens
        self.reasoning_tokens += usage.reasoning_tokens
        self.latency_ms += usage.latency_ms
        self.retries += usage.retries
        self.known_cost += usage.cost or 0.0
        self.unpriced += usage.cost is None
        if usage.model and not failed and usage.model not in self.models:
            self.models += (usage.model,)

    @property
    def cost(self) -> float | None:
        """None if the cost of any request is unknown."""
        return None if self.unpriced else self.known_cost

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __repr__(self) -> str:
        return f"Totals({', '.join(f'{name}={value}' for name, value in vars(self).items())})"


class Host:
    """Applies to all that runs inside `with`, and to the tasks started there.

    provider: answers every request that is not replayed.
    factory: makes the provider for an entry of a script's `model` block.
    keys: gives the key for a provider's name, in place of the environment.
    tokens: for an address such as "https://HOST", a function that gives its current bearer token.
    script_providers: whether a script's `model` block may choose where requests go.
    replay, record: a file, which leaving the Host checks or saves. Or a Replay or Recorder that
        several Hosts share, whose owner calls `check` or `save`.
    refresh: a recording that answers the requests that it holds. The others are sent, and leaving
        the Host saves it. Or a Refresh, whose owner calls `save`.
    live: the effects that a replay runs again: "commands" and "network".
    replay_tools: whether a replay also answers for the Python functions that are tools.
    mask: regular expressions. Text that they match is neither recorded nor compared.
    trace: a function that takes each event, or a file to which JSON Lines are appended.
    trace_content: whether events keep `token` and `message`.
    observe: a function that takes each Exchange, failed and mismatched ones too.
    sandbox: turns off every capability, `script_providers`, and the host and AI modules.
    capabilities: switches by name, such as `{"shell": False}`, over that preset.
    root: the folder to which file access is confined.
    environment: the only variables that a script sees.
    modules: the only standard modules that exist.

    An inner Host keeps what it does not set. It adds to the outer one's traces, observers and
    recordings, cannot allow what that denies, and cannot end a replay.
    """

    def __init__(
        self,
        *,
        provider: Provider | None = None,
        factory: Callable[[ProviderConfig], Provider] | None = None,
        keys: Callable[[str], str | None] | None = None,
        tokens: Mapping[str, Callable[[], str]] | None = None,
        script_providers: bool | None = None,
        replay: Path | Replay | None = None,
        record: Path | Recorder | None = None,
        refresh: Path | Refresh | None = None,
        live: Iterable[str] = (),
        replay_tools: bool | None = None,
        mask: Iterable[str | re.Pattern[str]] = (),
        trace: Path | Sink | None = None,
        trace_content: bool = False,
        observe: Callable[[Exchange], object] | None = None,
        sandbox: bool = False,
        capabilities: dict[str, bool] | None = None,
        root: Path | None = None,
        environment: Iterable[str] | None = None,
        modules: Iterable[str] | None = None,
    ) -> None:
        if provider is not None and not hasattr(provider, "turn"):
            raise TypeError("a provider needs a method turn(request, on_text)")
        self._provider, self._factory, self._keys = provider, factory, keys
        self._tokens = tuple((url.rstrip("/") + "/", get) for url, get in (tokens or {}).items())
        for url, get in self._tokens:
            if not (url.startswith(("http://", "https://")) and callable(get)):
                raise TypeError('tokens maps an address, such as "https://HOST", to a function')
        self._script_providers = not sandbox if script_providers is None else script_providers

        switches = dict.fromkeys(CAPABILITIES, not sandbox) | (capabilities or {})
        _names("capabilities", switches, CAPABILITIES)
        self._denied = frozenset(name for name, allowed in switches.items() if not allowed)
        if sandbox and modules is None:
            modules = MODULES.keys() - HOST_MODULES - AI_MODULES
        self._modules = _names("modules", modules, MODULES)
        if self._modules is not None:
            guard_libraries(MODULES.keys() - self._modules, require_module)
        self._environment = _names("environment", environment)
        self._root = None if root is None else os.path.realpath(root)

        self._live = frozenset(LIVE[name] for name in _names("live", live, LIVE) or ())
        if isinstance(mask, (str, re.Pattern)):
            raise TypeError("mask takes a list of patterns, not one")
        self._masks = tuple(re.compile(pattern) for pattern in mask)
        self._replay_tools = replay_tools
        are_paths = [isinstance(each, (str, os.PathLike)) for each in (replay, record, refresh)]
        self._owns_replay, self._owns_recorder, self._owns_refresh = are_paths
        self.replay: Replay | None = None
        self.recorder: Recorder | None = None
        self.refresh: Refresh | None = None
        if any(each is not None for each in (replay, record, refresh)):
            from ..recording.opening import opened

            self.replay, self.recorder, self.refresh = opened(replay, record, refresh)
        if isinstance(trace, (str, os.PathLike)):
            trace = TraceFile(os.fspath(trace))
        self._trace, self._trace_content, self._observe = trace, trace_content, observe

        self.usage = Totals()
        self._lock = mutex()
        self._home_thread = get_ident()
        self._entries = 0
        self._listener_failure: Exception | None = None

    def __enter__(self) -> Host:
        if self.replay and (clash := _foreign_runtime()):
            raise clash
        outer = current_host()
        inner = ActiveHost()
        vars(inner).update(vars(outer), outer=outer, uninstall=None)
        if self._count not in outer.counters:
            self._apply(inner)
        if inner.session and not outer.session:
            from ..recording.session import install_handler

            inner.uninstall = install_handler()
            adopt(Lane(leads=get_ident() == self._home_thread))
        with self._lock:
            self._entries += 1
            if self.replay:
                replaying_hosts.add(self)
            if doing := self._guarded_activity():
                guarding_hosts[self] = doing
        active_host.set(inner)
        return self

    def __exit__(
        self, kind: type | None, raised: BaseException | None, traceback: TracebackType | None
    ) -> None:
        """The last exit saves the recording, and raises a replay's or a listener's failure."""
        # Only the thread that made the Host knows that no other will use the records left.
        self._leave(raised, is_final=get_ident() == self._home_thread)

    def __leia_carry__(self, function: Callable[[], T]) -> T:
        """One call of an agent that was given this Host. Others may follow."""
        self.__enter__()
        try:
            result = function()
        except BaseException as raised:
            self._leave(raised, is_final=False)
            raise
        self._leave(None, is_final=False)
        return result

    def _leave(self, raised: BaseException | None, is_final: bool) -> None:
        inner = current_host()
        active_host.set(inner.outer)
        if inner.uninstall:
            inner.uninstall()
        with self._lock:
            self._entries -= 1
            if self._entries:
                return
            replaying_hosts.discard(self)
            guarding_hosts.pop(self, None)
        crashed = raised is not None and not (isinstance(raised, SystemExit) and not raised.code)
        failure, self._listener_failure = self._listener_failure, None
        drift = None
        if self.replay and self._owns_replay:
            drift = self.replay.failure(finished=is_final and not crashed)
        if self.recorder and self._owns_recorder:
            self.recorder.save(complete=not crashed and drift is None)
        if self.refresh and self._owns_refresh:
            self.refresh.save(complete=not crashed)
        # A package that was imported inside the block has escaped the replay.
        if failure := (self.replay and _foreign_runtime()) or drift or failure:
            if raised is None or not crashed:
                raise failure
            raised.add_note(drift.note_for(raised) if drift is failure else str(failure))

    def _guarded_activity(self) -> str | None:
        if self.replay:
            return "replaying"
        if self.recorder or self.refresh:
            return "recording"
        return "scripting replies" if getattr(self._provider, "is_simulated", False) else None

    def _count(self, usage: Usage, failed: bool) -> None:
        with self._lock:
            self.usage.add(usage, failed)

    def _apply(self, active: ActiveHost) -> None:
        active.counters += (self._count,)
        active.hosts += (self,)
        if self._provider is not None:
            active.provider = self._provider
        active.factory = self._factory or active.factory
        active.keys = self._keys or active.keys
        active.tokens = self._tokens + active.tokens
        active.script_providers &= self._script_providers
        active.masks += self._masks
        active.live |= self._live
        if self._replay_tools is not None:
            active.replay_tools = self._replay_tools
        if self.replay or self.recorder or active.session:
            from ..recording.session import join

            join(active, self.replay, self.refresh, self.recorder)
        if self._trace is not None:
            active.sinks += (self._send_event,)
            if wrapper := getattr(self._trace, "around_agent", None):
                active.agent_wrappers += (wrapper,)
            if observer := getattr(self._trace, "observe_tool", None):
                active.tool_observers += (observer,)
            if observer := getattr(self._trace, "observe_request", None):
                active.request_observers += (observer,)
        if self._observe is not None:
            active.observers += (self._send_exchange,)
        active.denied |= self._denied
        active.modules = _narrowed(active.modules, self._modules)
        active.environment = _narrowed(active.environment, self._environment)
        if self._root is not None:
            require_within(active.root or self._root, self._root)
            active.root = self._root

    def _send_event(self, event: Event) -> None:
        self._tell(self._trace, event.copy() if self._trace_content else without_content(event))

    def _send_exchange(self, exchange: Exchange) -> None:
        self._tell(self._observe, exchange)

    def _tell(self, listener: Any, news: object) -> None:
        """A listener's failure waits for the end, so that it changes nothing in the run."""
        try:
            listener(news)
        except Exception as error:
            self._listener_failure = self._listener_failure or error


def _foreign_runtime() -> RecordingError | None:
    if (other := other_interface()) is None:
        return None
    return RecordingError(
        f"cannot replay: this runtime has interface {INTERFACE}, and one with interface {other} is "
        "loaded too, whose requests would go live. Run `leiac build --vendor` for each vendored "
        "package, with the installed version of leiac."
    )


def _names(
    option: str, given: Iterable[str] | None, known: Iterable[str] | None = None
) -> frozenset[str] | None:
    if given is None:
        return None
    if isinstance(given, str):
        raise TypeError(f"{option} takes a list of names, not one string")
    names = frozenset(given)
    if known is not None and (unknown := names.difference(known)):
        raise ValueError(f"{option} has no {min(unknown)!r}: choose from {', '.join(known)}")
    return names


def _narrowed(outer: frozenset[str] | None, inner: frozenset[str] | None) -> frozenset[str] | None:
    if outer is None or inner is None:
        return inner if outer is None else outer
    return outer & inner
