"""Acting on an approver's decision, and carrying the agent on to its answer."""

from __future__ import annotations

import json
from typing import Any

from ..agents.conversation import Conversation
from ..agents.definition import Defaults, Definition
from ..agents.listener import Listener, loop_listener
from ..agents.loop import Loop, run_loop
from ..agents.messages import call_message, error_message
from ..agents.requests import Task
from ..agents.tools import (
    approval_rule,
    delegation_of,
    find_tool,
    guarded,
    refusal_of,
    run_call,
    tools_of,
)
from ..agents.values import Returned, failure, invalid, is_result, kind_of, text_of, updated
from ..host import deadline
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError, explained
from ..values.faults import error_value
from ..values.kinds import is_function, truthy
from ..values.results import Results, take
from ..values.table import Table, list_of
from .claims import Claim, Pauses
from .flows import Flow
from .journal import PASSING_KINDS, Journal
from .pausing import settled
from .progress import Progress
from .snapshots import Snapshot
from .steps import journaled
from .stores import store_in

_NO_JOURNAL = (
    "a flow has no snapshot of its own if its journal grew too large, or an earlier leiac paused"
    " it: resume the agent that it called, or use loop.resume"
)


def decided_call(snapshot: Snapshot, approval: Table) -> Table:
    """The pending call, with the approver's arguments if they are meant for it."""
    call: Table = from_python(snapshot["pending"], null_fields=True)
    if isinstance(approval["args"], Table) and "inner" not in snapshot:
        return updated(call, args=approval["args"], fault=None)
    return call


def changes_arguments(approval: Table) -> bool:
    return truthy(approval["ok"]) and isinstance(approval["args"], Table)


def denial(call: Table, approval: Table) -> Table:
    return error_message(call["id"], text_of(approval["reason"]) or "denied")


def store_for(agent: Definition, given: Any) -> Any:
    """The store that an agent names without being called. With None, its program's are asked."""
    own_fields = (agent.config if type(agent.config) is dict else {}) | agent.overrides
    if default := store_in(agent.program.state(Defaults).options.get("store")):
        agent.program.state(Pauses).remember(default)
    return store_in(given, own_fields.get("store"))


def frame_of(agent: Definition, snapshot: Snapshot) -> Snapshot:
    """The agent's own part of a snapshot. Raises ModelError."""
    for frame in snapshot.frames():
        if frame.get("agent") == agent.name and ("journal" in frame) == bool(agent.flow):
            return frame
    fault = f"cannot resume: this snapshot is not of the agent {agent.name}"
    raise invalid(explained(fault, _NO_JOURNAL) if agent.flow else fault)


def resume_agent(
    agent: Definition,
    token: str,
    approval: Table,
    store: Any,
    brought: Snapshot | None = None,
    listener: Listener | None = None,
    conversation: Conversation | None = None,
) -> Results:
    """The results of the agent's call. Its caller has entered the agent's program."""
    said = conversation or Conversation(())
    try:
        with Claim(token, store_for(agent, store)) as claim:
            while True:
                results = _resume(agent, claim, claim.load(brought), approval, listener, said)
                if claim.later is None:
                    return results
    except (Returned, ModelError) as refused:
        return None, error_value(refused)
    finally:
        if said.flow and conversation is None:
            said.flow.close()


def _resume(
    agent: Definition,
    claim: Claim,
    snapshot: Snapshot,
    approval: Table,
    listener: Listener | None,
    said: Conversation,
) -> Results:
    frame = frame_of(agent, snapshot)
    progress = Progress(claim, snapshot, agent.name, approval, said)
    # A later pause of this run belongs to whoever the first did.
    kept = {"pause_data": from_python(snapshot.get("data"), null_fields=True)}
    kept["pause_ttl"] = snapshot.get("ttl")
    given = {name: value for name, value in kept.items() if value is not None}
    resumption = _Resumption(
        agent._replace(overrides=agent.overrides | given), frame, progress, claim
    )
    may_go_on = True
    try:
        results = journaled(progress.journal, lambda: resumption.run(listener, said))
        if fault := progress.journal.fault:
            return None, error_value(fault)
        result, error = take(2, results)
        may_go_on = not progress.is_decided or kind_of(error) in PASSING_KINDS
        if claim.is_taken:
            status = text_of(result["status"]) if is_result(result) else "done"
            claim.trace("resume_done", status=status if error is None else "error")
        return results
    finally:
        progress.end(may_go_on)


class _Resumption:
    """Carries one paused agent on. The outermost has the claim, and takes it once all is ready."""

    def __init__(
        self, agent: Definition, snapshot: Snapshot, progress: Progress, claim: Claim | None = None
    ) -> None:
        self._agent, self._snapshot, self._progress, self._claim = agent, snapshot, progress, claim
        self._approval = from_python(progress.decision, null_fields=True)
        self._arguments = snapshot.arguments or snapshot.tables("arguments")
        self._loop: Loop | None = None

    def run(self, listener: Listener | None = None, said: Conversation | None = None) -> Results:
        carry_on = self._carry_flow_on if self._agent.flow else self._carry_loop_on
        return self._agent.enter(lambda: carry_on(listener, said))

    def _carry_flow_on(self, listener: Listener | None, said: Conversation | None) -> Results:
        snapshot, progress = self._snapshot, self._progress
        earlier = snapshot.tables("history")[: snapshot.get("earlier", 0)]
        flow = Flow(self._agent._replace(earlier=earlier), self._arguments, said)
        flow.journal = progress.deciding = Journal(snapshot["journal"])
        flow.journal.decide(snapshot["held"], json.dumps(progress.decision))
        if self._claim:
            deadline.check()
            try:
                self._claim.take(self._configured_store(snapshot))
            except Returned as refused:
                return None, refused.value
        results = flow.run(listener)
        if flow.journal.fault:
            progress.journal.refuse(flow.journal.fault)
        return results

    def _configured_store(self, snapshot: Snapshot) -> Any:
        """A flow's config function runs with the flow, unless only it can name the store."""
        is_needed = snapshot.get("stored") and snapshot.store is None
        if not (is_needed and is_function(self._agent.config)):
            return None
        return store_in(self._agent.options_for(self._arguments).get("store"))

    def _carry_loop_on(self, listener: Listener | None, said: Conversation | None) -> Results:
        self._conversation = said or Conversation(())
        try:
            options = self._agent.options_for(self._arguments)
        except Returned as returned:
            return None, returned.value
        self._conversation.task = task = Task(options, listener or loop_listener())
        outcome = run_loop(task, self._drive, self._snapshot.tables("history"))
        result, error = settled(outcome, self._agent.name, self._arguments)
        if self._claim and self._loop and isinstance(error, Table):
            error = updated(error, history=list_of(self._loop.history))
        return result, error

    def _delegated(self, within: _Resumption) -> Results:
        """An inner agent that fails before the decision ends the run, and leaves the pause open."""
        results = within.run()
        if not self._progress.is_decided and (error := take(2, results)[1]) is not None:
            fault = ModelError(kind_of(error) or "validation", str(LeiaError(error)))
            self._progress.journal.refuse(fault)
        return results

    def _check_arguments(self, tools: list[Table]) -> None:
        """Raise Returned if the approver's do not suit the tool, which may be an inner agent's."""
        call, inner = decided_call(self._snapshot, self._approval), self._snapshot.get("inner")
        delegation = delegation_of((find_tool(call["tool"], tools) or Table())["fn"])
        if inner and delegation and (agent := delegation.agent):
            if agent.flow:  # It checks them when it comes to the call.
                return
            within = _Resumption(agent, inner, self._progress)
            options = agent.program.call(agent.options_for, within._arguments)
            within._check_arguments(tools_of(options.get("tools")))
        elif refusal := refusal_of(call, tools):
            raise Returned(refusal)

    def _drive(self, loop: Loop) -> Table:
        snapshot, approval = self._snapshot, self._approval
        call, inner = decided_call(snapshot, approval), snapshot.get("inner")
        name, is_approved = text_of(call["tool"]), truthy(approval["ok"])
        function = (find_tool(name, loop.tools) or Table())["fn"]
        delegation = delegation_of(function)
        # Refuse an agent that has changed since it paused, while the snapshot is still good.
        if inner and delegation and delegation.agent:
            within = _Resumption(delegation.agent, inner, self._progress)
        elif inner or (is_approved and not is_function(function)):
            raise invalid(f"cannot resume: the agent has no tool {name}")
        elif self._claim and not (loop.approve_when or approval_rule(call, loop.tools)):
            raise invalid("cannot resume: the agent lacks the approve_when that paused it")
        if self._claim:
            if changes_arguments(approval):
                self._check_arguments(loop.tools)
            deadline.check()
            self._claim.take(store_in(loop.options.get("store")))
        self._loop = self._conversation.loop = loop
        loop.step = snapshot.get("step", 0)
        loop.waiting.extend(snapshot.tables("waiting"))
        if loop.budget:
            loop.budget.used.update(snapshot.get("spent", {}))
        if not inner:
            self._progress.decide()
        if inner and delegation:
            loop.perform(
                call,
                lambda _: guarded(lambda: delegation.outcome(self._delegated(within)), name=name),
            )
        elif is_approved:
            loop.perform(call, lambda _: run_call(call, loop.tools))
        else:
            loop.add(call_message(call))
            loop.add(denial(call, approval))
            if loop.listener:
                loop.listener.tool_call(call)
                loop.listener.tool_result(call, None, failure("denied", "denied"))
        loop.take_up()
        loop.step += 1
        return loop.run()
