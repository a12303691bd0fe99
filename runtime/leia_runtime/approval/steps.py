"""Taking a run's requests, tool calls, decisions and effects through the journals in force."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from ..agents.attachments import attached, detached
from ..agents.conversation import digest
from ..agents.messages import INTERRUPTED
from ..agents.tools import TRANSIENT_KINDS, refusal_of
from ..agents.values import data_of, failure, invalid, kind_of, text_of, updated
from ..boundary.outcomes import rebuilt
from ..host import budgets
from ..host.effects import Act, Effect, handlers
from ..host.journaling import journaling
from ..host.protocol import Request, Result, ToolCall, Usage
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table
from .journal import LOOSE_KINDS, PASSING_KINDS, Entry, Journal, State

_Outcome: TypeAlias = tuple[Value, Value]
_encode_reply = json.JSONEncoder(default=list, check_circular=False).encode  # Vectors are arrays.


class _Place(NamedTuple):
    """Where the running code is in one journal."""

    journal: Journal
    path: str = ""
    within: Entry | None = None
    # Whether that is a call of a plain tool, which a pause lets run to its end.
    is_in_tool: bool = False


class Step:
    """One step, in each journal from the innermost out to the first that has its outcome."""

    def __init__(self, places: tuple[_Place, ...], kind: str, key: str) -> None:
        self.found: Entry | None = None
        self.outer_budgets = 0
        recalled = []
        for journal, _, _, is_in_tool in places if kind not in LOOSE_KINDS else ():
            if journal.fault:
                raise ModelError(journal.fault.kind, str(journal.fault))
            if journal.is_paused and not is_in_tool:
                raise ModelError("cancelled", "the flow that started this task has paused")
        for place in places:
            entry = place.journal.recall(kind, _key_at(kind, key, place.path), place.path)
            if entry and entry.state != "open":
                self.found, self.outer_budgets = entry, place.journal.outer_budgets
                break
            recalled.append((place, entry))
        self.entries: list[tuple[Journal, Entry]] = []
        for (journal, path, within, _), entry in recalled:
            entry = entry or journal.begin(kind, _key_at(kind, key, path), path, within)
            entry.state = "running"
            self.entries.append((journal, entry))
        if self.found:
            self.end(self.found.state, self.found.outcome)

    def announce(self, kind: str) -> None:
        for journal, _ in self.entries:
            if journal.before_step:
                journal.before_step(kind)

    def end(self, state: State, outcome: str = "") -> None:
        for journal, entry in self.entries:
            journal.end(entry, state, outcome)


class Steps:
    """The `journaling` of one task or tool call: its place in each journal, innermost first."""

    def __init__(self, places: tuple[_Place, ...]) -> None:
        self._places, self._tasks = places, count(1)
        self._held: list[tuple[Journal, Entry]] = []
        self.is_replaying = self._has_more()

    def _has_more(self) -> bool:
        return any(place.journal.has_more(place.path) for place in self._places)

    def _step(self, kind: str, asked: Any) -> Step:
        return Step(self._places, kind, digest([kind, asked]))

    def branch(self) -> Steps:
        name = f"#{next(self._tasks)}/"
        return Steps(tuple(place._replace(path=place.path + name) for place in self._places))

    def request(self, request: Request, send: Callable[[], Result]) -> Result:
        if request.embedding and request.embedding.purpose == "document":
            return send()  # The vectors of a corpus would fill any journal.
        # The model is left out, so that a run can go on with another after an outage.
        kind = "embedding" if request.embedding else "request"
        step = self._step(kind, [request.messages, request.embedding])
        self.is_replaying = step.found is not None
        if step.found:
            reply = _reply_in(step.found.outcome, step.outer_budgets)
            self.is_replaying = not reply.calls or any(
                place.journal.has_more_within(place.path) for place in self._places
            )
            return reply
        step.announce("request")
        try:
            reply = send()
        except ModelError as error:
            fields = {"kind": error.kind, "message": str(error), **error.details}
            step.end("provisional", json.dumps(fields, default=str))
            raise
        step.end("done", _encode_reply(reply))
        return reply

    def pay(self, call: Table) -> None:
        knowing = self._knowing(call)
        with budgets.without_first(knowing[0].outer_budgets if knowing else 0):
            budgets.spend_call()

    def tool(self, call: Table, run: Callable[[], _Outcome], is_agent: bool) -> _Outcome:
        """An agent's call is always made again, and its own steps are answered."""
        _renew_handlers()
        try:
            return self._call(call, run, is_agent)
        finally:
            _renew_handlers()

    def has_made(self, call: Table) -> bool:
        return bool(self._knowing(call))

    def _knowing(self, call: Table) -> list[Journal]:
        """The journals whose earlier run began this call."""
        resumed = [place.journal for place in self._places if place.journal.is_resumed]
        key = digest(["tool", _asked(call)]) if resumed else ""
        return [journal for journal in resumed if journal.has(key)]

    def _call(self, call: Table, run: Callable[[], _Outcome], is_agent: bool) -> _Outcome:
        said = _asked(call)  # Before the tool can change its arguments.
        step = Step(self._places, "tool", key := digest(["tool", said]))
        self.is_replaying = step.found is not None
        if step.found and step.found.state == "running":
            return None, failure("internal", INTERRUPTED)
        if step.found:
            noted = from_python(attached(json.loads(step.found.outcome)), null_fields=True)
            return noted["value"], noted["error"]
        if is_agent:
            step.end("open")
        else:
            step.end("running", _noted(call, said, None, None))
            step.announce("tool")
        inside = Steps(
            tuple(
                _Place(journal, f"{path}{key[:12]}/", entry, is_in_tool or not is_agent)
                for (journal, path, _, is_in_tool), (_, entry) in zip(
                    self._places, step.entries, strict=True
                )
            )
        )
        try:
            value, error = _under(inside, run)
        except ModelError as refusal:
            value, error = None, error_value(refusal)
        self.is_replaying = is_agent and inside.is_replaying
        if is_agent or kind_of(error) == "pending":
            step.end("open")
        else:
            was_stopped = kind_of(error) in PASSING_KINDS and kind_of(error) not in TRANSIENT_KINDS
            step.end("provisional" if was_stopped else "done", _noted(call, said, value, error))
        return value, error

    def decision(self, call: Table, tools: list[Table]) -> tuple[bool, Value]:
        """An approver's arguments replace the call's own."""
        step = self._step("approval", _asked(call))
        if step.found is None:
            step.end("open")
            self._held, self.is_replaying = step.entries, False
            return False, None
        approval: Table = from_python(json.loads(step.found.outcome), null_fields=True)
        self.is_replaying = self._has_more()
        if not truthy(approval["ok"]):
            return True, failure("policy", text_of(approval["reason"]) or "denied")
        if isinstance(changed := approval["args"], Table):
            refusal = refusal_of(updated(call, args=changed), tools)
            for journal, *_ in self._places:
                if refusal and journal.decision is step.found:
                    journal.is_decided = False
                    raise journal.refuse(invalid(text_of(refusal["message"])))
            call["args"] = changed
        return True, None

    def claim(self, token: str) -> Step | None:
        """The spending of a token from outside the run. Its own pauses are made anew each time."""
        if any(token in place.journal.pauses for place in self._places):
            return None
        step = self._step("resumption", token)
        if step.found is None:
            step.end("open")
        return step

    def paused(self, token: str, withdraw: Callable[[], bool]) -> None:
        """Note where the snapshot of the call that was held last is, or has been moved to."""
        held = dict(self._held)
        for journal, *_ in self._places:
            entry = journal.pauses[token][0] if token in journal.pauses else held.get(journal)
            if entry and not journal.is_dropped:
                journal.pauses[token] = entry, withdraw

    def effect(self, effect: Effect, act: Act) -> Any:
        if effect.kind in ("tool", "mcp") and self._places[0].is_in_tool:
            return act()  # The call as a whole is noted.
        kind = "function" if effect.kind == "tool" else effect.kind
        step = self._step(kind, effect.request)
        if kind not in LOOSE_KINDS:
            self.is_replaying = step.found is not None
        if step.found and step.found.state == "running":
            raise ModelError("internal", INTERRUPTED)
        if step.found:
            return json.loads(step.found.outcome)
        try:
            outcome = act()
        except Exception:
            step.end("open")
            raise
        has_failed = type(outcome) is dict and "failure" in outcome
        step.end("provisional" if has_failed else "done", json.dumps(outcome))
        return outcome


def journaled(journal: Journal, function: Callable[[], Any]) -> Any:
    """Call a function with this journal inside those that are in force."""
    if isinstance(outer := journaling.get(), Steps):
        inside = Steps((_Place(journal), *outer._places))
        inside._tasks = outer._tasks
        try:
            return _under(inside, function)
        finally:
            outer.is_replaying = inside.is_replaying
    before = handlers.set((*handlers.get(), _handle))
    try:
        return _under(Steps((_Place(journal),)), function)
    finally:
        handlers.reset(before)


def _under(steps: Steps, function: Callable[[], Any]) -> Any:
    outer = journaling.set(steps)
    try:
        return function()
    finally:
        journaling.reset(outer)


def _renew_handlers() -> None:
    """`rand` takes a new seed for new handlers. So what a skipped tool drew shifts nothing else."""
    handlers.set((*handlers.get(),))


def _handle(effect: Effect, act: Act) -> Any:
    steps = journaling.get()
    return steps.effect(effect, act) if isinstance(steps, Steps) else act()


def _key_at(kind: str, key: str, path: str) -> str:
    """No task may take another's readings of the clock, or its seeds."""
    return key + path if kind in ("clock", "seed") else key


def _asked(call: Table) -> list[Any]:
    try:
        return [text_of(call["tool"]), data_of(call["args"], files=[])]
    except LeiaError:  # A script's own call may have arguments that hold themselves.
        return [text_of(call["tool"]), {}]


def _noted(call: Table, asked: list[Any], value: Value, error: Value) -> str:
    made = Table(id=text_of(call["id"]), tool=asked[0], state=call["state"])
    made["args"] = from_python(asked[1], null_fields=True)
    try:
        return json.dumps(detached(Table(call=made, value=value, error=error)))
    except LeiaError as no_data:
        return _noted(call, asked, None, failure("internal", text_of(error_value(no_data))))


def _reply_in(outcome: str, outer_budgets: int) -> Result:
    """A noted reply, or its error. It counts again only against the run's own budgets."""
    if type(noted := json.loads(outcome)) is dict:
        raise rebuilt(**noted)
    reply = Result(*noted)
    calls, usage = [ToolCall(*call) for call in reply.calls], Usage(*reply.usage)
    with budgets.without_first(outer_budgets):
        budgets.count_turn(usage)
    return reply._replace(calls=calls, usage=usage)
