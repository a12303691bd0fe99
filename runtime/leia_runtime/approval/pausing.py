"""Pausing before a tool call that needs approval."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..agents.loop import Loop, approval_hook, with_waiting
from ..agents.tools import find_tool
from ..agents.values import Options, Returned, data_of, failure, tables_in, text_of
from ..host.trace import emit
from ..values.arguments import bad_argument
from ..values.errors import ModelError
from ..values.faults import error_text
from ..values.kinds import truthy
from ..values.results import Value, first
from ..values.table import List, Table, copy_of, list_of
from .snapshots import VERSION, Paused, Snapshot, ask_store, keep, store_in


def _snapshot(history: Sequence[Table], call: Table, waiting: Sequence[Table] = ()) -> Snapshot:
    return Snapshot(
        version=VERSION,
        history=[data_of(message) for message in history],
        pending=data_of(call),
        waiting=[data_of(later) for later in waiting],
    )


def _snapshot_of(loop: Loop, history: list[Table], call: Table, waiting: list[Table]) -> Snapshot:
    snapshot = _snapshot(history, call, waiting)
    snapshot["step"] = loop.step
    if loop.budget:
        snapshot["spent"] = loop.budget.used.copy()
    if loop.agent:
        snapshot["agent"], snapshot.arguments = loop.agent
        snapshot["arguments"] = [data_of(argument) for argument in loop.agent[1]]
    return snapshot


def _save(snapshot: Snapshot, store: Value, call: Table | None = None) -> str:
    token, home = os.urandom(16).hex(), store_in(store)
    keep(token, snapshot, home)
    named = {"tool": text_of(call["tool"]), "call_id": text_of(call["id"])} if call else {}
    emit("snapshot_saved", token=token, **named)
    if home:
        emit("snapshot_store_saved", token=token, store=True, **named)
    return token


def _pending(token: str, call: Table, history: Table) -> Table:
    return Table(status="pending", token=token, pending=call, payload=call, history=history)


def pause(loop: Loop, call: Table, waiting: list[Table]) -> Table:
    token = _save(_snapshot_of(loop, loop.history, call, waiting), loop.options.get("store"), call)
    loop.trace("react_stopped", call, model=loop.request.model, status="pending")
    return _pending(token, call, list_of(loop.history))


def pause_with_tool(loop: Loop, call: Table, waiting: list[Table], error: Table) -> Table:
    """Pause because a tool did. Its call is the last message of the loop's history."""
    given = error["pending"]
    result = copy_of(given) if isinstance(given, Table) else Table(status="pending")
    *earlier, message = loop.history
    result["history"] = list_of([*earlier, with_waiting(message, waiting, bool(loop.approve_when))])
    token, tool = result["token"], find_tool(call["tool"], loop.tools)
    agent = getattr(getattr(tool and tool["fn"], "_delegation", None), "agent", None)
    if getattr(agent, "_flow", True) is None:
        # Under the same token, one snapshot now covers both runs, so that both can carry on.
        assert agent is not None
        inner, inner_store = agent._program.state(Paused).held.pop(token, (None, None))
        if inner is not None:
            outer = _snapshot_of(loop, earlier, call, waiting)
            outer["inner"] = inner
            store = store_in(loop.options.get("store")) or inner_store
            if inner_store and store is not inner_store:
                ask_store(inner_store, "delete", token)
            keep(token, outer, store)
    loop.trace("react_stopped", call, model=loop.request.model, status="pending")
    return result


def hold_for_flow(call: Table, options: Options) -> Table | None:
    """The error of `llm.dispatch`, if the flow's `approve_when` keeps the call from running."""
    try:
        hook = approval_hook(options)
    except ModelError as error:
        return failure(error.kind, str(error))
    try:
        if hook is None or call["fault"] or not truthy(first(hook(call))):
            return None
        token = _save(_snapshot((), call), options.get("store"), call)
    except Exception as raised:
        return failure("internal", error_text(raised))
    return failure("pending", "the call waits for approval", pending=_pending(token, call, List()))


def loop_snapshot(
    history: Value = None, call: Value = None, store: Value = None, *_: Value
) -> tuple[str | None, Value]:
    if not (isinstance(history, Table) and isinstance(call, Table)):
        raise bad_argument("loop.snapshot", None, "history, pending_call expected")
    try:
        return _save(_snapshot(tables_in(history), call), store), None
    except Returned as returned:
        return None, returned.value
