"""What the Hosts in force do with a model request or an effect: replay it, record it, or both."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..host.active import ActiveHost, current_host
from ..host.effects import Act, Effect, handlers
from ..host.lanes import Lane, current_lane
from ..host.protocol import Exchange, Kept, Request
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_text
from .arrivals import Arrivals
from .records import INSTANT, EffectRecord

if TYPE_CHECKING:
    from .recorder import Recorder
    from .refresh import Refresh
    from .replay import Replay

_within: ContextVar[tuple[object, ...]] = ContextVar("within", default=())


class Session(NamedTuple):
    replay: Replay | None = None
    refresh: Refresh | None = None
    recorders: tuple[Recorder, ...] = ()

    @property
    def source(self) -> Replay | None:
        return self.replay or self.refresh

    @property
    def has_answers(self) -> bool:
        return self.source is not None

    @property
    def arrivals(self) -> Arrivals | None:
        if self.replay:
            return self.replay.arrivals
        return (self.refresh.arrivals if self.refresh else None) or self.recorders[0].arrivals

    @property
    def replays_effects(self) -> bool:
        return self.replay is not None and self.replay.records.covers_effects

    @property
    def variables(self) -> frozenset[str]:
        return self.replay.variables if self.replay else frozenset()

    def kept(self, request: Request) -> Kept | None:
        """What gives the recorded answer, unless the request is to be sent."""
        if replay := self.replay:
            return lambda: replay.take(request)
        return self.refresh.kept_reply(request) if self.refresh else None

    def sending(self) -> AbstractContextManager[None]:
        return self._outside(None)

    def add_key(self, key: str) -> None:
        for recorder in self.recorders:
            recorder.add_key(key)

    def add(self, exchange: Exchange, started: float) -> None:
        for recorder in self.recorders:
            recorder.add(exchange, started, _within.get())

    def perform(self, effect: Effect, act: Act) -> Any:
        if not self.recorders:
            return self._outcome(effect, act)
        lane, started, name = current_lane() or Lane(), perf_counter(), object()
        # What a seed makes outlasts the effect that needed it first.
        outer = () if effect.kind == "seed" else _within.get()
        if effect.is_reading and not self.source:
            held = self.recorders[0].timeline.held_reading(lane, effect.request)
            act = act if held is None else lambda: json.loads(held)
        for recorder in self.recorders if lane.task and effect.variables else ():
            recorder.timeline.latest_variables[lane.task_name] = effect.variables
        token = _within.set((*outer, name))
        try:
            outcome = self._outcome(effect, act)
        except Exception as raised:
            error = raised.kind if isinstance(raised, ModelError) else "runtime", error_text(raised)
            for recorder in self.recorders:
                recorder.add_effect(effect, None, error, (lane, started, outer, name))
            raise
        finally:
            _within.reset(token)
        for recorder in self.recorders:
            recorder.add_effect(effect, outcome, None, (lane, started, outer, name))
        return outcome

    def _outcome(self, effect: Effect, act: Act) -> Any:
        source, host, at = self.source, current_host(), None
        is_live = effect.kind in host.live or (
            effect.kind == "tool" and effect.bound and not host.replay_tools
        )
        if source and source.records.covers_effects:
            if is_live:
                at = source.find(effect)
            elif self.replay:
                return _given(self.replay.answer(effect))
            elif self.refresh and (
                recorded := self.refresh.kept_outcome(effect, self.recorders, _within.get())
            ):
                return _given(recorded)
            if self.refresh:
                self.refresh.check_sendable(effect)
        if effect.kind in INSTANT:
            with self._unanswered():  # A `select` with a timer counts as the clock, and can block.
                return act()
        with self._outside(at):
            return act()

    @contextmanager
    def _outside(self, at: int | None) -> Iterator[None]:
        """Around what is done live. `at` is the place of its entry in the replay, if it has one."""
        lane, arrivals = current_lane() or Lane(), self.arrivals
        if arrivals is None:
            yield
            return
        with self._unanswered():
            arrivals.go_outside(lane)
            try:
                yield
            finally:
                arrivals.go_outside(lane, -1)
                if self.source and at is not None:
                    self.source.arrive(at)
                else:
                    arrivals.enter(lane)

    @contextmanager
    def _unanswered(self) -> Iterator[None]:
        """If the run ends meanwhile, its recording says that the task had not finished."""
        lane, key = current_lane(), object()
        recorders = self.recorders if lane and lane.task else ()
        for recorder in recorders:
            recorder.timeline.waiting[key] = cast(Lane, lane)
        try:
            yield
        finally:
            for recorder in recorders:
                del recorder.timeline.waiting[key]


def join(
    active: ActiveHost, replay: Replay | None, refresh: Refresh | None, recorder: Recorder | None
) -> None:
    """Add the recordings of a Host that is being entered to those in force."""
    # An outer recording would never be asked for what a replay answers.
    session = Session(replay) if replay else cast(Session | None, active.session) or Session()
    if refresh and not session.replay:
        session = session._replace(refresh=refresh)
    if recorder and recorder not in session.recorders:
        session = session._replace(recorders=(*session.recorders, recorder))
    if session.source:
        session.source.adapt(active.masks, active.live)
    active.session, active.replay = session, session.replay


def install_handler() -> Callable[[], object]:
    """Send effects to the session in force. Gives the function that undoes that."""
    outer = handlers.get()
    handlers.set((*outer, _handle))
    return lambda: handlers.set(outer)


def _handle(effect: Effect, act: Act) -> Any:
    session = current_host().session
    return session.perform(effect, act) if session else act()


def _given(recorded: EffectRecord) -> Any:
    if recorded.error is None:
        return json.loads(recorded.outcome)
    kind, message = recorded.error
    raise LeiaError(message) if kind == "runtime" else ModelError(kind, message)
