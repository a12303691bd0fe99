"""A pause for approval, as Python sees it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from ..agents.attachments import detached
from ..agents.conversation import Conversation, with_undecided
from ..agents.definition import Definition
from ..agents.listener import Listener
from ..agents.values import Returned, invalid
from ..approval.claims import Pauses
from ..approval.pausing import snapshot_behind
from ..approval.resuming import frame_of, resume_agent, store_for
from ..approval.snapshots import Snapshot, read_snapshot
from ..approval.stores import FileStore, folder_of
from ..shared import shared_class
from ..values.errors import ModelError
from ..values.jsontext import loads
from ..values.results import Results, Value
from ..values.table import Table
from .runs import Run, exception_for, leia_value

# True, False, or a dict of `ok` and perhaps `args` (to run with instead) or `reason` (of a denial).
Approval: TypeAlias = bool | Mapping[str, Any]
# Acts on a decision, and gives the results of the agent's call.
Resumption: TypeAlias = Callable[[Definition, Listener | None, Conversation | None], Results]


class Resumable(Protocol):
    """An Agent, of any copy of the runtime."""

    def after(self, pending: ApprovalPending, approval: Approval) -> Any: ...


@shared_class
class ApprovalPending(ModelError):
    """An agent has paused before a tool call. It can be pickled, or kept as JSON."""

    history: list[dict[str, Any]]

    def __init__(self, token: str, snapshot: Snapshot, agent: Resumable | None = None) -> None:
        call = snapshot.frames()[-1]["pending"]
        super().__init__("pending", f"the call of {call.get('tool')} waits for approval")
        self.token, self.agent, self._snapshot = token, agent, snapshot
        self.tool: str = call.get("tool", "")
        self.arguments: dict[str, Any] = json.loads(json.dumps(call.get("args", {})))
        said = [*map(detached, snapshot.tables("history"))]
        self.history = with_undecided(said, json.loads(json.dumps(snapshot["pending"])))
        self.data: Any = json.loads(json.dumps(snapshot.get("data")))
        self.expires: float | None = snapshot.get("expires")
        # Of a run that has been resumed, and has not come to its end.
        progress = snapshot.progress()
        self.decision: dict[str, Any] | None = progress.get("decision")
        self.history = progress.get("history") or self.history
        self._folder = folder_of(snapshot.store)

    def resume(self, approval: Approval) -> Any:
        """Decide the call and carry on to the answer, or to another ApprovalPending."""
        return self.run(approval).value

    async def aresume(self, approval: Approval) -> Any:
        return await self._own_agent().after(self, approval).ainvoke()

    def run(self, approval: Approval) -> Run[Any]:
        """`resume`, giving the whole Run. Its usage counts from here."""
        run: Run[Any] = self._own_agent().after(self, approval).run()
        return run

    def _own_agent(self) -> Resumable:
        if self.agent is None:
            raise invalid("this pause has no agent with it: call agent.resume(pending, approval)")
        return self.agent

    def to_json(self) -> str:
        """All that is needed to carry on, but for the agent. It holds the conversation."""
        return json.dumps({"token": self.token, **self._snapshot})

    @classmethod
    def from_json(cls, text: str, agent: Resumable | None = None) -> ApprovalPending:
        """Nothing in the text names code to load, so the agent is given here or resumes it."""
        try:
            snapshot = read_snapshot(loads(text))
            return cls(str(snapshot.pop("token")), snapshot, agent)
        except (ValueError, KeyError):
            raise invalid("malformed snapshot") from None

    def __reduce__(self) -> tuple[Any, ...]:
        import pickle

        agent = self.agent
        try:
            pickle.dumps(agent)
        except Exception:  # It has a lambda among its options, say, or is in no module.
            agent = None
        return self.from_json, (self.to_json(), agent), {"_folder": self._folder}


def paused(agent: Resumable, definition: Definition, result: Value) -> ApprovalPending | None:
    """The exception for a pending result, unless a tool made that up with no snapshot."""
    snapshot = snapshot_behind(result, definition.program) if isinstance(result, Table) else None
    if snapshot is None:
        return None
    if snapshot.get("agent") == definition.name and definition.flow is None:
        # The exception has it now, and may well be resumed in another process.
        definition.program.state(Pauses).held.pop(result["token"], None)
    return ApprovalPending(result["token"], snapshot, agent)


def found(agent: Resumable, definition: Definition, token: str) -> ApprovalPending:
    if not isinstance(token, str):
        raise TypeError(f"a token is a str, not {type(token).__name__}")
    try:
        snapshot = definition.program.state(Pauses).find(token, store_for(definition, None))
    except Returned as failed:
        raise exception_for(failed.value) from failed.__cause__
    frame_of(definition, snapshot)
    return ApprovalPending(token, snapshot, agent)


def reopened(definition: Definition, pause: ApprovalPending, idle: float) -> bool:
    try:
        return definition.program.state(Pauses).reopen(pause.token, pause._snapshot, idle)
    except Returned as failed:
        raise exception_for(failed.value) from failed.__cause__


def resumption(pending: ApprovalPending | str, approval: Approval) -> Resumption:
    """Check a decision, and give the call that acts on it."""
    decision = dict(approval) if isinstance(approval, Mapping) else {"ok": approval}
    if type(decision.get("ok")) is not bool or not decision.keys() <= {"ok", "args", "reason"}:
        raise TypeError('an approval is True, False, or a dict of "ok" and "args" or "reason"')
    if not isinstance(decision.get("args", {}), Mapping):
        raise TypeError('the "args" of an approval are a dict')
    decided = leia_value(decision, paths=True)  # A tool may take a Path.
    token, store, snapshot = (pending, None, None) if isinstance(pending, str) else _parts(pending)

    def carry_on(
        agent: Definition, listener: Listener | None, conversation: Conversation | None
    ) -> Results:
        asked = agent, token, decided, store, snapshot, listener, conversation
        return agent.program.call(resume_agent, *asked)

    return carry_on


def _parts(pending: ApprovalPending) -> tuple[str, Any, Snapshot]:
    """A pause's token, store and snapshot."""
    snapshot = pending._snapshot
    if not isinstance(snapshot, Snapshot):  # It is of another copy of the runtime.
        snapshot = read_snapshot(loads(json.dumps(snapshot)))
    store = snapshot.store
    if store is None and pending._folder:
        store = FileStore(pending._folder)
    return pending.token, store, snapshot
