"""One call of a flow or a workflow, with the journal that lets it carry on later."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..agents.agent import run_agent, unfinished
from ..agents.attachments import attached, detached
from ..agents.conversation import Conversation, digest_of_values, without_note
from ..agents.definition import Definition
from ..agents.listener import Listener
from ..agents.messages import INTERRUPTED, call_message, error_message, result_message
from ..agents.values import Options, integer_of, invalid, kind_of, text_of
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value
from ..values.results import Results, Value, take
from ..values.table import Table, copy_of, entries_of
from .journal import Journal, text_for
from .steps import journaled

if TYPE_CHECKING:
    from .snapshots import Snapshot


class Flow:
    def __init__(
        self, agent: Definition, arguments: Sequence[Value], conversation: Conversation | None
    ) -> None:
        self.agent, self._given, self.journal = agent, arguments, Journal()
        self.arguments = [_copied(each, {}) for each in arguments]  # The flow may change its own.
        self.earlier, self._note = without_note(agent.earlier)
        self._is_followed = conversation is not None
        self._conversation = conversation or Conversation(())
        self._conversation.flow = self

    @property
    def options(self) -> Options:
        return self._conversation.task.options if self._conversation.task else {}

    def start(self, listener: Listener | None) -> Results:
        """A new call, unless the history is of this same call's failure."""
        if (note := self._note) and note["call"] == self._identity():
            try:
                self.journal = Journal(text_of(note["journal"]))
            except ModelError as error:
                return None, error_value(error)
            self.earlier = self.earlier[: integer_of(note["earlier"])]
        return self.run(listener)

    def run(self, listener: Listener | None) -> Results:
        journal, agent = self.journal, self.agent
        if self.earlier is not agent.earlier:
            agent = agent._replace(earlier=self.earlier)
        try:
            results = journaled(journal, lambda: self._call(agent, listener))
            result, error = take(2, results)
            if journal.decision and not journal.is_decided and kind_of(error) in ("", "pending"):
                journal.refuse(invalid("cannot resume: the flow did not come to the paused call"))
            if journal.fault:
                return None, error_value(journal.fault)
            if (paused := error or unfinished(result)) and kind_of(paused) == "pending":
                from .pausing import keep_flow

                if failed := keep_flow(paused["pending"], journal, self.options, self._snapshot):
                    return None, failed
            return results
        except Exception:
            if journal.fault:  # What was raised is only its consequence.
                return None, error_value(journal.fault)
            raise
        finally:
            if not self._is_followed:
                self.close()

    def _call(self, agent: Definition, listener: Listener | None) -> Any:
        if agent.config is None:  # A workflow has no fields for its turns to inherit.
            return agent.flow(*self._given)
        return run_agent(agent, self._given, listener, self._conversation)

    def _snapshot(self, call: Table) -> Snapshot:
        from .snapshots import new_snapshot

        snapshot = new_snapshot(self.messages(), call, (), self.arguments)
        snapshot.update(agent=self.agent.name, earlier=len(self.earlier))
        return snapshot

    def close(self) -> None:
        """Free the journal, which a task that outlives the flow would hold and add to."""
        self.journal.drop()
        self._conversation.flow = None

    def messages(self) -> list[Table]:
        """The conversation so far: what was asked, and each tool call that was made for it."""
        messages, ids = [*self.earlier], set()
        if task := self._conversation.task:
            with suppress(ModelError):  # A flow need not have a message of its own.
                opening = task._replace(earlier=()).messages("flow")
                messages += [message for message in opening if message["role"] != "system"]
        for entry in self.journal.listed():
            if entry.kind == "tool" and entry.outcome:
                noted = from_python(attached(json.loads(entry.outcome)), null_fields=True)
                call, error = noted["call"], noted["error"]
                if not call["id"] or call["id"] in ids:
                    call["id"] = f"call_{len(messages)}"
                ids.add(call["id"])
                ending = result_message(call["id"], noted["value"])
                if entry.state == "running":
                    ending = error_message(call["id"], INTERRUPTED)
                elif error is not None:
                    ending = error_message(call["id"], kind_of(error) and error["message"] or error)
                messages += [call_message(call), ending]
        return messages

    def history(self) -> list[dict[str, Any]]:
        return [*map(detached, self.messages())]

    def note(self) -> dict[str, Any]:
        """What a retry needs."""
        journal = self.journal
        kept = [
            entry
            for entry in journal.kept(for_retry=True)
            if entry is not journal.decision or journal.is_decided
        ]
        if journal.is_dropped:
            return {}
        return {"call": self._identity(), "earlier": len(self.earlier), "journal": text_for(kept)}

    def _identity(self) -> str:
        said = [self.agent.overrides.get(name) for name in ("user", "messages")]
        given = [*self.arguments]
        while given and given[-1] is None:
            given.pop()
        try:
            return digest_of_values([self.agent.name, *said, *given])
        except LeiaError:  # An argument holds itself.
            return digest_of_values([self.agent.name, *said, len(given)])


def _copied(value: Value, copies: dict[Table, Table]) -> Value:
    if not isinstance(value, Table):
        return value
    if value not in copies:
        copies[value] = made = copy_of(value)
        for key, item in entries_of(value):
            if isinstance(item, Table):
                made[key] = _copied(item, copies)
    return copies[value]
