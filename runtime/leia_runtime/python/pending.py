"""A pause for approval, as Python sees it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..agents.agent import Agent
from ..agents.values import options_of
from ..approval.resuming import resume_agent
from ..approval.snapshots import Paused, Snapshot, read_snapshot
from ..approval.stores import FileStore, store_table
from ..shared import shared_class
from ..values.errors import LeiaError, ModelError
from ..values.jsontext import loads
from ..values.results import Value
from ..values.table import Table
from .runs import Run, leia_value, run_of

# True, False, or a dict of `ok` and perhaps `args` (to run with instead) or `reason` (of a denial).
Approval: TypeAlias = bool | Mapping[str, Any]


@shared_class
class ApprovalPending(ModelError):
    """An agent has paused before a tool call. It can be pickled, or kept as JSON."""

    def __init__(
        self,
        token: str,
        snapshot: Snapshot,
        agent: Agent[..., Any] | None = None,
        store: Table | None = None,
    ) -> None:
        call = snapshot.frames()[-1]["pending"]
        super().__init__("pending", f"the call of {call.get('tool')} waits for approval")
        self.token, self.agent = token, agent
        self.tool: str = call.get("tool", "")
        self.arguments: dict[str, Any] = json.loads(json.dumps(call.get("args", {})))
        self._snapshot, self._store = snapshot, store

    def resume(self, approval: Approval) -> Any:
        """Decide the call and carry on to the answer, or to another ApprovalPending."""
        return self.run(approval).value

    async def aresume(self, approval: Approval) -> Any:
        from .asynchronous import in_background

        return await in_background(lambda: self.resume(approval))

    def run(self, approval: Approval) -> Run[Any]:
        """`resume`, giving the whole Run. Its usage counts from here."""
        if self.agent is None:
            raise ModelError(
                "validation",
                "this pause has no agent with it: call agent.resume(pending, approval)",
            )
        return resume(self.agent, self, approval)

    def to_json(self) -> str:
        """All that is needed to carry on, but for the agent. It holds the conversation."""
        return json.dumps({"token": self.token, **self._snapshot})

    @classmethod
    def from_json(cls, text: str, agent: Agent[..., Any] | None = None) -> ApprovalPending:
        """Nothing in the text names code to load, so the agent is given here or resumes it."""
        try:
            snapshot = read_snapshot(loads(text))
            return cls(str(snapshot.pop("token")), snapshot, agent)
        except LeiaError as error:
            raise ModelError("validation", str(error)) from None
        except (ValueError, KeyError):
            raise ModelError("validation", "malformed snapshot") from None

    def __reduce__(self) -> tuple[Any, ...]:
        import pickle

        agent = self.agent
        try:
            pickle.dumps(agent)
        except Exception:  # It has a lambda among its options, say, or is in no module.
            agent = None
        return _unpickled, (self.to_json(), agent, self._store and self._store["folder"])


def _unpickled(text: str, agent: Agent[..., Any] | None, folder: str | None) -> ApprovalPending:
    pending = ApprovalPending.from_json(text, agent)
    pending._store = store_table(FileStore(folder)) if type(folder) is str else None
    return pending


def paused(agent: Agent[..., Any], result: Value) -> ApprovalPending | None:
    """The exception for a pending result, unless a tool made that up with no snapshot."""
    token, held = options_of(result).get("token", ""), agent._program.state(Paused).held
    if token not in held:
        return None
    snapshot, store = held[token]
    if snapshot.get("agent") == agent._name and agent._flow is None:
        del held[token]  # The exception has it now, and may well be resumed in another process.
    return ApprovalPending(token, snapshot, agent, store)


def resume(agent: Agent[..., Any], pending: ApprovalPending | str, approval: Approval) -> Run[Any]:
    decision = dict(approval) if isinstance(approval, Mapping) else {"ok": approval}
    if type(decision.get("ok")) is not bool or not decision.keys() <= {"ok", "args", "reason"}:
        raise TypeError('an approval is True, False, or a dict of "ok" and "args" or "reason"')
    if not isinstance(decision.get("args", {}), Mapping):
        raise TypeError('the "args" of an approval are a dict')
    if isinstance(pending, str):
        return run_of(agent, resume_agent, agent, pending, leia_value(decision))
    carried = pending._store, pending._snapshot
    return run_of(agent, resume_agent, agent, pending.token, leia_value(decision), *carried)
