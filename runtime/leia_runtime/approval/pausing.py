"""Keeping a loop's pause under a token, and the pending result that tells of it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from ..agents.calls import PAUSED, Pause
from ..agents.loop import Outcome
from ..agents.messages import call_message
from ..agents.tools import delegation_of, find_tool
from ..agents.values import text_of, updated
from ..host.trace import emit
from ..program.program import Program, current_program
from ..values.results import Value
from ..values.table import Table, list_of
from .claims import Pauses
from .snapshots import Snapshot, new_snapshot, read_snapshot
from .stores import ask_store, store_in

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
        snapshot = new_snapshot(loop.history, call, loop.waiting, arguments)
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
        return None, loop.broken(call, raised)
    loop.trace("react_stopped", call, model=loop.request.model, status="pending")
    return result, None


def save(snapshot: Snapshot, store: Value, **traced: str) -> str:
    """Keep a snapshot under a new token."""
    token = os.urandom(16).hex()
    current_program().state(Pauses).keep(token, snapshot, store_in(store))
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
        updated(given, history=list_of([*loop.history, message]), **{_PARKED: None}),
        given["token"],
    )
    tool = find_tool(pause.call["tool"], loop.tools)
    delegation = delegation_of(tool and tool["fn"])
    agent = delegation.agent if delegation else None
    if inner := snapshot_behind(given, agent.program if agent else current_program()):
        _snapshots[result] = inner
        if agent and agent.flow is None:
            # Under the same token, one snapshot covers both runs, so that both can carry on.
            outer["inner"], _snapshots[result] = inner, outer
            store = store_in(loop.options.get("store"), inner.store)
            agent.program.state(Pauses).held.pop(token, None)
            if inner.store is not None and store is not inner.store:
                ask_store(inner.store, "delete", token)
            current_program().state(Pauses).keep(token, outer, store)
    return result


def _parked(pause: Pause) -> Table:
    """A call that paused beside another. It waits with its snapshot, and is not run again."""
    given = pause.cause and pause.cause["pending"]
    given = given if isinstance(given, Table) else Table(status="pending")
    tool = find_tool(pause.call["tool"], pause.loop.tools)
    agent = (delegation := delegation_of(tool and tool["fn"])) and delegation.agent
    kept = updated(given, history=None)
    if agent and agent.flow is None and (inner := snapshot_behind(given, agent.program)):
        kept[_PARKED] = json.dumps(inner)
        agent.program.state(Pauses).held.pop(given["token"], None)
        if inner.store is not None:
            ask_store(inner.store, "delete", given["token"])
    return updated(pause.call, **{PAUSED: kept})


def paused_call(call: Table, waiting: Sequence[Table], held: bool) -> Table:
    """The message of a paused call. It carries the calls behind it, for the next loop to take up.

    `held` says that `approve_when` has yet to see them.
    """
    message = call_message(call)
    return updated(message, waiting=list_of(waiting), held=held or None) if waiting else message
