"""Acting on an approver's decision, and carrying the agent on to its answer."""

from typing import Any

from ..agents.conversation import Conversation
from ..agents.definition import Defaults, Definition
from ..agents.listener import Listener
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
from ..agents.values import Returned, failure, invalid, text_of, updated
from ..host import deadline
from ..values.convert import from_python
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.kinds import is_function, truthy
from ..values.results import Results, Value
from ..values.table import Table, list_of
from .claims import Claim, Pauses
from .pausing import settled
from .snapshots import Snapshot
from .stores import store_in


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
    own_fields = (agent.config if type(agent.config) is dict else {}) | agent.overrides
    if default := store_in(agent.program.state(Defaults).options.get("store")):
        agent.program.state(Pauses).remember(default)
    try:
        if agent.flow is not None:
            raise invalid(f"cannot resume {agent.name}, which has a flow: use loop.resume")
        with Claim(token, store_in(store, own_fields.get("store"))) as claim:
            for frame in claim.load(brought).frames():
                if frame.get("agent") == agent.name:
                    return _Resumption(agent, frame, approval, claim).run(listener, conversation)
        raise invalid(f"cannot resume: this snapshot is not of the agent {agent.name}")
    except (Returned, ModelError) as refused:
        return None, error_value(refused)


class _Resumption:
    """Carries one paused agent on. The outermost has the claim, and takes it once all is ready."""

    def __init__(
        self, agent: Definition, snapshot: Snapshot, approval: Table, claim: Claim | None = None
    ) -> None:
        self._agent, self._snapshot, self._approval, self._claim = agent, snapshot, approval, claim
        self._arguments = snapshot.arguments or snapshot.tables("arguments")
        self._loop: Loop | None = None

    def run(
        self, listener: Listener | None = None, conversation: Conversation | None = None
    ) -> Results:
        self._listener, self._conversation = listener, conversation or Conversation(())
        return self._agent.enter(self._carry_on)

    def _carry_on(self) -> tuple[Table | None, Value]:
        try:
            task = Task(self._agent.options_for(self._arguments), self._listener)
            self._conversation.task = task
        except Returned as returned:
            return None, returned.value
        outcome = run_loop(task, self._drive, self._snapshot.tables("history"))
        result, error = settled(outcome, self._agent.name, self._arguments)
        if self._claim and self._loop:
            self._claim.trace("resume_done", status=result["status"] if result else "error")
            if isinstance(error, Table):
                # The snapshot is spent, so this is the only account of what its tool did.
                error = updated(error, history=list_of(self._loop.history))
        return result, error

    def _check_arguments(self, tools: list[Table]) -> None:
        """Raise Returned if the approver's do not suit the tool, which may be an inner agent's."""
        call, inner = decided_call(self._snapshot, self._approval), self._snapshot.get("inner")
        delegation = delegation_of((find_tool(call["tool"], tools) or Table())["fn"])
        if inner and delegation and (agent := delegation.agent):
            within = _Resumption(agent, inner, self._approval)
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
            within = _Resumption(delegation.agent, inner, approval)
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
        if inner and delegation:
            loop.perform(
                call, lambda _: guarded(lambda: delegation.outcome(within.run()), name=name)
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
