"""Answering requests from a recording, and noticing when they have drifted from it."""

from __future__ import annotations

import json
import os
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

from ..host.active import replaying_hosts
from ..host.effects import Effect, variables_used
from ..host.lanes import Lane, current_lane
from ..host.protocol import Exchange, Request
from ..locks import mutex
from ..shared import shared_class
from ..values.errors import LeiaError, ProviderError
from .arrivals import Arrivals
from .drift import as_json, clipped, described
from .ledger import Ledger
from .masking import Masks
from .matching import Compared, is_request, side_by_side
from .reader import read_records
from .records import UNFINISHED, EffectRecord, Record, Records

if TYPE_CHECKING:
    from .identity import Identities

Source: TypeAlias = str | os.PathLike[str] | Iterable[Record]

# How often a task that never got its reply in the recorded run looks whether it is waited for.
_WATCH_SECONDS = 0.5


class ReplayFault(NamedTuple):
    """`kind` is "mismatch", "exhausted" or "unconsumed".

    `turn` counts model requests from 0. For an effect it is that of the next one.
    """

    kind: str
    turn: int
    message: str
    expected: Request | None = None
    actual: Request | None = None
    # Where the source made the request, as FILE:LINE, if that is known.
    place: str = ""
    # The name of the lane that made it.
    task: str = ""


@shared_class
class ReplayError(LeiaError):
    """A run did not match its recording."""

    kind = "replay"

    def __init__(self, faults: list[ReplayFault], advice: str) -> None:
        first = faults[0]
        lines = [first.message, *[f"at {first.place}"] * bool(first.place)]
        if len(faults) > 1:
            lines.append(f"{len(faults) - 1} more replay fault(s) followed.")
        super().__init__("\n".join([*lines, advice]))
        self.faults, self.advice = faults, advice

    def note_for(self, raised: BaseException) -> str:
        """What to add to the error that ended the run, which may be the first fault itself."""
        return self.advice if str(raised) == self.faults[0].message else str(self)


class Replay:
    """A recording being replayed. Give one to several Hosts to let them share its cursor.

    lenient: a changed request is still a fault, but gets the reply that was recorded in its place.
    any_order: records may be asked for in any order, even by one thread.
    first_turn: the number of the first record, if these are part of a longer recording.
    """

    def __init__(
        self,
        source: Source,
        *,
        lenient: bool = False,
        any_order: bool = False,
        first_turn: int = 0,
    ) -> None:
        if isinstance(source, (str, os.PathLike)):
            self.path, self.records = os.fspath(source), read_records(source)
        else:
            self.path, self.records = "", Records.of(source)
        # Every mismatch and exhaustion so far.
        self.faults: list[ReplayFault] = []
        self.first_turn = first_turn
        # Gives the command that makes the recording again.
        self.command: Callable[[], str] | None = None
        self._lenient, self._lock = lenient, mutex()
        self._ledger = ledger = Ledger(self.records, any_order)
        self._turns = [at for at, each in enumerate(ledger.entries) if isinstance(each, Record)]
        has_threads = not any_order and any(each.task[:1].isalpha() for each in ledger.entries)
        self._new_arrivals = partial(Arrivals, ledger.is_early, has_threads)
        self.arrivals = self._new_arrivals() if self.records.covers_effects else None

    @property
    def cursor(self) -> int:
        """How many model requests have been used, matched or not."""
        return self._ledger.cursor

    @property
    def remaining(self) -> int:
        return len(self.records) - self.cursor

    @cached_property
    def variables(self) -> frozenset[str]:
        """The environment variables whose values went into the requests and commands it answers."""
        kinds = self._ledger.required - {"model"} | {UNFINISHED}
        effects = (cast(EffectRecord, each) for each in self._ledger.entries if each.kind in kinds)
        used = (variables_used(each.kind, json.loads(each.outcome)) for each in effects)
        return frozenset().union(*used)

    def adapt(self, masks: Masks, live: frozenset[str]) -> None:
        """From here on, ignore text that these match, and do not expect effects of these kinds."""
        with self._lock:
            self._ledger.required -= live
            known = self._ledger.matcher.masks
            if new := [mask for mask in masks if mask not in known]:
                self._ledger.index((*known, *new))

    def take(self, request: Request) -> tuple[Exchange, Callable[[], dict[str, Any]]]:
        """Use up the record for a request, when its turn comes. Raises ProviderError for none."""
        return self._reply(self._demand(request))

    def answer(self, effect: Effect) -> EffectRecord:
        """Use up the record for an effect, and all that happened within it. Raises LeiaError."""
        return self._outcome(self._demand(effect))

    def find(self, asked: Request | Effect) -> int | None:
        """Use up the entry that matches, if there is one, and give its place."""
        lane = current_lane() or Lane()
        with self._lock:
            at = self._ledger.equal(self._ledger.matcher.wanted(asked, lane), lane)
            if at is not None:
                self._ledger.use(at)
        return at

    def arrive(self, at: int | None) -> None:
        """Wait until those that came earlier in the recorded run have been taken up."""
        if self.arrivals and at is not None and at in self._ledger.ranks:
            self.arrivals.enter(current_lane() or Lane(), self._ledger.ranks[at])

    def leftovers(self) -> ReplayFault | None:
        """The fault for the records that are still unused, if there are any."""
        with self._lock:
            if (at := self._ledger.first(["model"])) is not None:
                message = f"llm replay left {self.remaining} unconsumed turn(s)"
            elif (at := self._ledger.first(self._ledger.required)) is not None:
                message = f"replay left an unconsumed {self._described(at)}"
            else:
                return None
        return ReplayFault("unconsumed", self._turn(at), message, self._request(at))

    def failure(self, finished: bool = True) -> ReplayError | None:
        """What `check` would raise. Unless the run has `finished`, leftovers are no fault."""
        leftovers = self.leftovers() if finished else None
        if not (faults := self.faults + ([leftovers] if leftovers else [])):
            return None
        how = self.command() if self.command else f"Host(record={self.path or '...'!r})"
        return ReplayError(faults, f"If the change is intended, record again: {how}")

    def check(self) -> None:
        """Raise ReplayError if there was a mismatch or exhaustion, or records are left over."""
        if failure := self.failure():
            raise failure

    def _demand(self, asked: Request | Effect) -> int:
        lane, ledger = current_lane() or Lane(), self._ledger
        with self._lock:
            sent = ledger.matcher.wanted(asked, lane)
            equal = ledger.equal(sent, lane)
            is_cut_off = ledger.is_cut_off(lane, equal)
            if not is_cut_off and ledger.take(equal, lane):
                return cast(int, equal)
        if is_cut_off:
            self._wait_in_vain()
        with self._lock:
            equal = ledger.equal(sent, lane)
            if is_cut_off and ledger.take(equal, lane):
                return cast(int, equal)
            at = ledger.expected(sent, lane, equal)
            fault = self._lacking(sent) if at is None else self._mismatch(at, sent, equal, lane)
            actual = asked if is_request(asked) else None
            self.faults.append(
                fault._replace(actual=actual, place=_source_place(), task=lane.task_name)
            )
            if at is not None:
                ledger.use(at := equal if self._lenient and equal is not None else at)
                if self._lenient:
                    return at
        raise ProviderError("provider", fault.message) if actual else LeiaError(fault.message)

    def _wait_in_vain(self) -> None:
        """The recorded run ended while this task waited. It is a fault only if this run cannot."""
        from ..tasks.family import Abandoned
        from ..tasks.waiting import pause

        still = 0
        while self.arrivals and still < 2:
            pause(_WATCH_SECONDS)
            if not any(getattr(host, "replay", None) is self for host in replaying_hosts.copy()):
                raise Abandoned
            self.arrivals.rest(current_lane() or Lane())
            still = still + 1 if self.arrivals.is_still() else 0

    def _reply(self, at: int) -> tuple[Exchange, Callable[[], dict[str, Any]]]:
        self.arrive(at)
        exchange = cast(Record, self._ledger.entries[at]).exchange
        return exchange, partial(self._identity, exchange, at)

    def _outcome(self, at: int) -> EffectRecord:
        with self._lock:
            self._ledger.skip_within(at)
        self.arrive(at)
        return cast(EffectRecord, self._ledger.entries[at])

    def _lacking(self, sent: Compared) -> ReplayFault:
        turn = self.first_turn + self.cursor
        if sent.kind == "model":
            return ReplayFault("exhausted", turn, f"llm replay exhausted at turn {turn}")
        message = f"replay exhausted: the recording has no further {sent.kind} effect"
        return ReplayFault("exhausted", turn, f"{message}\n  + {clipped(as_json(sent.rest))}")

    def _mismatch(self, at: int, sent: Compared, equal: int | None, lane: Lane) -> ReplayFault:
        difference = described(*side_by_side(self._ledger.compared[at], sent))
        turn, is_model = self._turn(at), sent.kind == "model"
        message = f"llm replay request mismatch at turn {turn}: "
        message = message if is_model else f"replay {sent.kind} mismatch: "
        if difference:
            message += difference
            if equal is not None:
                other = f"that of turn {self._turn(equal)}" if is_model else "a later one"
                message += f"\nThe request is {other}, so the order has changed."
        elif (first := self._ledger.passed_over(lane)) is not None:
            message += f"before it, the recording has a {self._described(first)}"
        else:
            message += "it was recorded before a request that has already been made"
        return ReplayFault("mismatch", turn, message, self._request(at))

    def _described(self, at: int) -> str:
        compared = self._ledger.compared[at]
        if compared.kind == "model":
            return f"model request, turn {self._turn(at)}"
        return f"{compared.kind} effect\n  - {clipped(as_json(compared.rest))}"

    def _request(self, at: int) -> Request | None:
        entry = self._ledger.entries[at]
        return entry.exchange.request if isinstance(entry, Record) else None

    def _turn(self, at: int) -> int:
        return self.first_turn + bisect_left(self._turns, at)

    def _identity(self, exchange: Exchange, at: int) -> dict[str, Any]:
        return self._identities.of(exchange, self._turn(at))

    @cached_property
    def _identities(self) -> Identities:
        from .identity import Identities

        return Identities(self.path)


def _source_place() -> str:
    from ..report.stack import live_stack

    return str(next(live_stack(), ""))
