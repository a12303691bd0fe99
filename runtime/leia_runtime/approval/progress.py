"""What a resumed run has done, which keeps its token good if the run fails.

The progress has the `agent`, the `decision` once that has been acted on, the `history` so far, its
`time` and a `journal`. The next resumption starts from the same pause, and the journal answers it.
"""

from __future__ import annotations

import os
from time import time
from typing import Any

from ..agents.conversation import Conversation
from ..agents.values import data_of, invalid, text_of
from ..locks import mutex
from ..values.kinds import truthy
from ..values.table import Table
from .claims import Claim
from .journal import Journal, text_for
from .snapshots import Snapshot


class Progress:
    def __init__(
        self, claim: Claim, snapshot: Snapshot, agent: str, approval: Table, said: Conversation
    ) -> None:
        """Raises ModelError if an earlier resumption has decided otherwise."""
        self.claim, self._snapshot, self._agent, self._said = claim, snapshot, agent, said
        self.decision = _plain(approval)
        before = snapshot.progress()
        self._was_decided = before.get("decision") is not None
        if before and before.get("agent") != agent:
            raise invalid(f"cannot resume: the agent {before.get('agent')} has begun to")
        if self._was_decided and _substance(before["decision"]) != _substance(self.decision):
            word = "approved" if before["decision"]["ok"] else "denied"
            raise invalid(f"cannot resume: the call has been {word}, so give that decision again")
        if self._was_decided:  # A denial keeps its first reason.
            self.decision = before["decision"]
        self.journal = Journal(before.get("journal", "[]"))
        self.journal.before_step = self._before_step
        # The journal that has the decision, if a flow is to act on it.
        self.deciding: Journal | None = None
        self._has_news, self._lock = True, mutex()

    @property
    def is_decided(self) -> bool:
        return self._was_decided or bool(self.deciding and self.deciding.is_decided)

    def decide(self) -> None:
        self._was_decided = True

    def _before_step(self, kind: str) -> None:
        """Write at first, before a tool and after it, so that a killed process loses nothing."""
        with self._lock:
            if self.claim.is_taken and (kind == "tool" or self._has_news):
                self.claim.note(self._kept())
            self._has_news = kind == "tool"

    def end(self, may_go_on: bool) -> None:
        self.journal.before_step = None
        with self._lock:
            if self.claim.is_taken and may_go_on and not self.journal.is_dropped:
                self.claim.put_back(self._kept())
            elif self.claim.is_taken:
                self.claim.end()
        self.journal.drop()

    def _kept(self) -> Snapshot:
        entries = self.journal.kept(for_retry=True)
        if not (self.is_decided or entries):
            return self._snapshot
        # `id` tells this progress from all that a slow process may have loaded.
        progress: dict[str, Any] = {"id": os.urandom(8).hex(), "time": time(), "agent": self._agent}
        progress["journal"] = text_for(entries)
        decided = {"decision": self.decision, "history": self._said.so_far()}
        return self._snapshot.with_progress(progress | (decided if self.is_decided else {}))


def _plain(approval: Table) -> dict[str, Any]:
    if not truthy(approval["ok"]):
        return {"ok": False, "reason": text_of(approval["reason"]) or "denied"}
    changed = approval["args"]
    return {"ok": True} | ({"args": data_of(changed)} if isinstance(changed, Table) else {})


def _substance(decision: dict[str, Any]) -> tuple[Any, Any]:
    return decision.get("ok"), decision.get("args")
