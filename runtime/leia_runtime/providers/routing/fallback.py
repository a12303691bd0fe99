"""Asking the models of a list in turn, until one answers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from time import monotonic, perf_counter
from typing import NamedTuple

from ...host import deadline
from ...host.active import current_host
from ...host.protocol import OnText, Provider, ProviderConfig, Request, Result, Route, Usage
from ...host.trace import emit
from ...program.output import complain
from ...values.errors import ModelError, ProviderError
from ..replies import added

REST_SECONDS = 30.0
_MOST_REMEMBERED = 1024
# After these, the next request would most likely fail too.
_LASTING_KINDS = ("network", "rate_limit", "auth")
_LASTING_STATUSES = (402, 404)

Ask = Callable[[Provider, ProviderConfig | None, Request, OnText], Result]

# When each dead model may be asked again, with the object whose id is in its key.
_resting: dict[Hashable, tuple[float, object]] = {}
_warned: set[str] = set()


class _Candidate(NamedTuple):
    route: Route
    provider: Provider
    # What stays the same from one request to the next, which a factory's provider need not.
    source: object

    @property
    def key(self) -> Hashable:
        return id(self.source), self.route

    def is_resting(self) -> bool:
        rest = _resting.get(self.key)
        return rest is not None and monotonic() < rest[0]


class Fallbacks:
    """The provider for one request. `choose` finds a model's provider, and `ask` asks it."""

    def __init__(
        self, routes: Sequence[Route], choose: Callable[[ProviderConfig | None], Provider], ask: Ask
    ) -> None:
        host, candidates, faults = current_host(), [], []
        for route in routes:
            try:
                provider = choose(route.config)
            except ProviderError as fault:
                faults.append((route, fault))
                continue
            is_made = host.provider is None and route.config and route.config.protocol
            source = host.factory if is_made and host.factory else provider
            candidates.append(_Candidate(route, provider, source))
        if not candidates:
            raise faults[0][1]
        for route, error in faults:
            _warn_once(f'model "{_name(route)}" is left out of its list: {error}')
        # A dead model goes last, so it is still asked if all the others fail.
        self._candidates, self._ask = sorted(candidates, key=_Candidate.is_resting), ask
        first = self._candidates[0].provider  # for traces
        self.name, self.address = getattr(first, "name", None), getattr(first, "address", None)
        self.port = getattr(first, "port", None)

    def turn(self, request: Request, on_text: OnText) -> Result:
        started, has_streamed = perf_counter(), False
        failures: list[tuple[Route, ModelError]] = []

        def pass_on(piece: str) -> None:
            nonlocal has_streamed
            has_streamed |= bool(piece) and request.stream
            on_text(piece)

        for candidate in self._candidates:
            route = candidate.route
            if failures:
                _announce(*failures[-1], route)
            own = request._replace(model=route.model, alias=route.alias)
            try:
                result = self._ask(candidate.provider, route.config, own, pass_on)
            except ModelError as error:
                failures.append((route, error))
                if not isinstance(error, ProviderError) or deadline.interruption():
                    break
                _rest_if_dead(candidate, error)
                if has_streamed:  # Text that the caller has seen cannot be taken back.
                    break
            else:
                _resting.pop(candidate.key, None)
                usage = result.usage._replace(model=result.usage.model or _name(route))
                return result._replace(usage=_total(failures, usage, started))
        raise _combined(failures, started)


def _name(route: Route) -> str:
    return route.alias or route.model


def _warn_once(warning: str) -> None:
    if warning not in _warned and len(_warned) < _MOST_REMEMBERED:
        _warned.add(warning)
        complain(f"warning: {warning}")


def _announce(failed: Route, error: ModelError, following: Route) -> None:
    """A fallback that nobody hears of would hide a revoked key for good."""
    emit(
        "turn_fallback",
        model=failed.model,
        next_model=following.model,
        error_kind=error.kind,
        message=str(error),
    )
    cause = ", status ".join(map(str, filter(None, [error.kind, error.details.get("status")])))
    _warn_once(f'model "{_name(failed)}" failed ({cause}), so "{_name(following)}" is asked')


def _rest_if_dead(candidate: _Candidate, error: ProviderError) -> None:
    if error.kind in _LASTING_KINDS or error.details.get("status") in _LASTING_STATUSES:
        if len(_resting) >= _MOST_REMEMBERED:
            _resting.clear()
        _resting[candidate.key] = monotonic() + REST_SECONDS, candidate.source


def _total(failures: list[tuple[Route, ModelError]], last: Usage, started: float) -> Usage:
    """The last model's usage, with the tokens, attempts and time of those that failed before it."""
    if not failures:
        return last
    total, retries = last, last.retries
    for _, error in failures:
        retries += 1 + (error.usage.retries if error.usage else 0)
        if error.usage and (error.usage.input_tokens or error.usage.output_tokens):
            total = added(error.usage, total)
    latency = int((perf_counter() - started) * 1000)
    return total._replace(retries=retries, latency_ms=latency, model=last.model)


def _combined(failures: list[tuple[Route, ModelError]], started: float) -> ModelError:
    """The last failure, whose message then tells of the others too."""
    *earlier, (_, last) = failures
    error = last
    if earlier and isinstance(last, ProviderError):
        message = "; then ".join(f'model "{_name(route)}": {each}' for route, each in failures)
        error = ProviderError(last.kind, message, **last.details)
        for _, each in earlier:  # It marks a message that no model may read.
            if "exception" in each.details:
                error.details.setdefault("exception", each.details["exception"])
        error.__cause__ = last.__cause__
    error.usage = _total(earlier, last.usage or Usage(cost=0.0), started)
    return error
