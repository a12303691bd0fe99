"""Keeping a loop's pause under a token, and the pending result that tells of it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import time
from typing import Any
from weakref import WeakKeyDictionary

from ..agents.calls import PAUSED, Pause
from ..agents.definition import Definition
from ..agents.loop import Outcome
from ..agents.messages import call_message
from ..agents.tools import delegation_of, find_tool
from ..agents.values import Options, Returned, data_of, invalid, kind_of, text_of, updated
from ..host.journaling import journaling
from ..host.trace import emit
from ..program.program import Program, current_program
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value, internal_error
from ..values.results import Value
from ..values.table import Table, list_of
from ..values.text import INFINITY
from .claims import Pauses
from .journal import Journal, text_for
from .snapshots import VERSION, Snapshot, new_snapshot, read_snapshot
from .stores import store_in

# The snapshot of each pending result, for only as long as something holds that result.
_snapshots: WeakKeyDictionary[Table, Snapshot] = WeakKeyDictionary()
# The field in which a pause that waits behind another has its snapshot, as JSON text.
_PARKED = "parked_snapshot"


def snapshot_behind(result: Table, program: Program) -> Snapshot | None:
    if type(parked := result[_PARKED]) is str:
        return read_snapshot(json.loads(parked))
    return _snapshots.get(result) or program.state(Pauses).held.get(result["token"])


def settled(
    outcome: Outcome, agent: str | None = None, arguments: Sequence[Value] | None = None
) -> tuple[Table | None, Value]:
    """A loop's result and error. A pause is kept, with the call of the agent that ran the loop."""
    if not isinstance(outcome, Pause):
        return outcome
    loop, call = outcome.loop, outcome.call
    try:
        loop.waiting.extendleft(map(_parked, reversed(outcome.others)))
        snapshot = stamped(new_snapshot(loop.history, call, loop.waiting, arguments), loop.options)
        snapshot["step"] = loop.step
        if loop.budget:
            snapshot["spent"] = loop.budget.used.copy()
        if agent is not None:
            snapshot["agent"] = agent
        if outcome.cause is None:
            result = hold(snapshot, loop.options.get("store"), call, loop.history)
        else:
            result = _passed_on(outcome, outcome.cause["pending"], snapshot)
    except Exception as raised:
        loop.trace("tool_fatal", call, error := unkept(raised))
        return None, error
    loop.trace("react_stopped", call, model=loop.request.model, status="pending")
    return result, None


def unkept(raised: Exception) -> Value:
    """The error of a run whose pause could not be kept."""
    is_explained = isinstance(raised, (Returned, ModelError)) and kind_of(error_value(raised))
    return error_value(raised) if is_explained else internal_error(raised)


def stamped(snapshot: Snapshot, options: Options) -> Snapshot:
    """Add what the fields `pause_data` and `pause_ttl` ask for. Raises ModelError."""
    if "pause_data" in options:
        snapshot["data"] = data_of(options["pause_data"])
    if (ttl := options.get("pause_ttl")) is not None:
        if type(ttl) not in (int, float) or not 0 <= ttl < 1e300:
            raise invalid("pause_ttl is a number of seconds")
        snapshot.update(version=VERSION, ttl=ttl, expires=time() + ttl)
    return snapshot


def _keep(token: str, snapshot: Snapshot, store: Any) -> None:
    pauses = current_program().state(Pauses)
    pauses.keep(token, snapshot, store)
    if steps := journaling.get():
        steps.paused(token, partial(pauses.withdraw, token, snapshot))


def _wrap(token: str, outer: Snapshot, inner: Snapshot, options: Options) -> None:
    """Under the same token, one snapshot covers both runs, so that both can carry on."""
    outer.update(inner=inner, version=max(outer["version"], inner.get("version", 1)))
    if "data" in inner:
        outer.setdefault("data", inner["data"])
    if inner.get("expires", INFINITY) < outer.get("expires", INFINITY):
        outer.update(expires=inner["expires"], ttl=inner.get("ttl", 0))
    _keep(token, outer, store_in(options.get("store"), inner.store))


def keep_flow(
    given: Value, journal: Journal, options: Options, snapshot_of: Callable[[Any], Snapshot]
) -> Value:
    """Make the pause that a flow passes on that of the flow. Gives an error if that fails."""
    token = given["token"] if isinstance(given, Table) else None
    if token not in journal.pauses or not (inner := snapshot_behind(given, current_program())):
        return None
    journal.pause()
    if journal.is_dropped:
        return None
    try:
        outer = snapshot_of(from_python(inner.frames()[-1]["pending"]))
    except LeiaError:  # Its arguments are no data, so only what paused can be resumed.
        return None
    entries, (held, withdraw) = journal.kept(), journal.pauses.pop(token)
    try:
        if held not in entries or not withdraw():
            return None
        outer.update(version=VERSION, journal=text_for(entries), held=entries.index(held))
        _wrap(token, stamped(outer, options), inner, options)
        _snapshots[given] = outer
        for _, withdraw in [*journal.pauses.values()]:  # The flow's next run makes these again.
            withdraw()
    except Exception as raised:
        return unkept(raised)
    return None


def save(snapshot: Snapshot, store: Value, **traced: str) -> str:
    """Keep a snapshot under a new token."""
    token = os.urandom(16).hex()
    _keep(token, snapshot, store_in(store))
    emit("snapshot_saved", token=token, **traced)
    if snapshot.store is not None:
        emit("snapshot_store_saved", token=token, store=True, **traced)
    return token


def hold(snapshot: Snapshot, store: Value, call: Table, history: Iterable[Table] = ()) -> Table:
    """Keep the snapshot of a call that waits for approval, and give the pending result."""
    token = save(snapshot, store, tool=text_of(call["tool"]), call_id=text_of(call["id"]))
    messages = list_of(history)
    result = Table(status="pending", token=token, pending=call, payload=call, history=messages)
    _snapshots[result] = snapshot
    return result


def _passed_on(pause: Pause, given: Value, outer: Snapshot) -> Table:
    """The pending result of a tool, as that of the loop which called it."""
    loop, given = pause.loop, given if isinstance(given, Table) else Table(status="pending")
    message = paused_call(pause.call, loop.waiting, held=bool(loop.approve_when))
    result, token = (
        updated(given, history=list_of([*loop.history, message]), value=None, **{_PARKED: None}),
        given["token"],
    )
    tool = find_tool(pause.call["tool"], loop.tools)
    delegation = delegation_of(tool and tool["fn"])
    agent = delegation.agent if delegation else None
    if inner := snapshot_behind(given, agent.program if agent else current_program()):
        _snapshots[result] = inner
        if agent and _is_of(agent, inner):
            agent.program.state(Pauses).withdraw(token, inner)
            _wrap(token, outer, inner, loop.options)
            _snapshots[result] = outer
    return result


def _is_of(agent: Definition, snapshot: Snapshot) -> bool:
    return agent.flow is None or ("journal" in snapshot and snapshot["agent"] == agent.name)


def _parked(pause: Pause) -> Table:
    """A call that paused beside another. It waits with its snapshot, and is not run again."""
    given = pause.cause and pause.cause["pending"]
    given = given if isinstance(given, Table) else Table(status="pending")
    tool = find_tool(pause.call["tool"], pause.loop.tools)
    agent = (delegation := delegation_of(tool and tool["fn"])) and delegation.agent
    kept = updated(given, history=None)
    if agent and (inner := snapshot_behind(given, agent.program)) and _is_of(agent, inner):
        kept[_PARKED] = json.dumps(inner)
        agent.program.state(Pauses).withdraw(given["token"], inner)
    return updated(pause.call, **{PAUSED: kept})


def paused_call(call: Table, waiting: Sequence[Table], held: bool) -> Table:
    """The message of a paused call. It carries the calls behind it, for the next loop to take up.

    `held` says that `approve_when` has yet to see them.
    """
    message = call_message(call)
    return updated(message, waiting=list_of(waiting), held=held or None) if waiting else message
