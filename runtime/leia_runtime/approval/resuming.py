"""Acting on an approver's decision: for one call, or carrying an agent on to its answer."""

from __future__ import annotations

from collections.abc import Sequence

from ..agents.agent import Agent, Defaults
from ..agents.loop import Loop, run_loop, with_waiting
from ..agents.messages import call_message, error_message, result_message
from ..agents.tools import find_tool, run_call, tools_of
from ..agents.values import Options, Returned, text_of, updated
from ..host import deadline
from ..values.arguments import bad_argument
from ..values.convert import from_python
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.kinds import is_function, truthy
from ..values.results import Results, Value, take
from ..values.table import Table, list_of
from .snapshots import Claim, Snapshot, refusal, store_in


def _tables(snapshot: Snapshot, field: str) -> list[Table]:
    return [from_python(item) for item in snapshot.get(field, ())]


def _decided_call(snapshot: Snapshot, approval: Table) -> Table:
    """The pending call, with the approver's arguments if there are any."""
    call: Table = from_python(snapshot["pending"])
    changed = approval["args"]
    return updated(call, args=changed, fault=None) if isinstance(changed, Table) else call


def _denial(call: Table, approval: Table) -> Table:
    return error_message(call["id"], text_of(approval["reason"]) or "denied")


def loop_resume(
    token: Value = None, approval: Value = None, tools: Value = None, store: Value = None, *_: Value
) -> tuple[Table | None, Value]:
    if type(token) is not str or not isinstance(approval, Table):
        raise bad_argument("loop.resume", None, "token, approval expected")
    if store_in(tools):
        tools, store = None, store_in(store) or tools
    try:
        deadline.check()
        claim = Claim(token, store_in(store))
        snapshot = claim.snapshot.frames()[-1]
        call, history = _decided_call(snapshot, approval), _tables(snapshot, "history")
        claim.take()
    except (Returned, ModelError) as refused:
        return None, error_value(refused)
    history.append(with_waiting(call_message(call), _tables(snapshot, "waiting"), held=True))
    status, value = "approved", None
    if not truthy(approval["ok"]):
        status = "denied"
        history.append(_denial(call, approval))
    elif isinstance(tools, Table):
        value, error = run_call(call, tools_of(tools))
        if error is None:
            status = "dispatched"
            history.append(result_message(call["id"], value))
        else:
            status, value = "tool_error", error
            message = error["message"] if isinstance(error, Table) else error
            history.append(error_message(call["id"], message))
    claim.done(status)
    return Table(status=status, pending=call, history=list_of(history), value=value), None


class Resumption:
    """Carries one paused agent on. The outermost has the claim, and takes it once all is ready."""

    def __init__(self, snapshot: Snapshot, approval: Table, claim: Claim | None = None) -> None:
        self._snapshot, self._approval, self._claim = snapshot, approval, claim
        self._arguments: Sequence[Value] = snapshot.arguments or _tables(snapshot, "arguments")
        self._loop: Loop | None = None

    def start(self, agent: Agent[..., Value]) -> Results:
        return agent._program.call(agent._start, self._arguments, None, self)

    def carry_on(self, options: Options) -> tuple[Table | None, Value]:
        agent = self._snapshot.get("agent", ""), self._arguments
        result, error = run_loop(options, self._drive, agent, _tables(self._snapshot, "history"))
        if self._claim and self._loop:
            self._claim.done(result["status"] if result else "error")
            if isinstance(error, Table):
                # The snapshot is spent, so this is the only account of what its tool did.
                error = updated(error, history=list_of(self._loop.history))
        return result, error

    def _drive(self, loop: Loop) -> Table:
        snapshot, approval = self._snapshot, self._approval
        inner, waiting = snapshot.get("inner"), _tables(snapshot, "waiting")
        call = from_python(snapshot["pending"]) if inner else _decided_call(snapshot, approval)
        if self._claim:
            self._check(loop, call)
            self._claim.take(store_in(loop.options.get("store")))
        self._loop, loop.step = loop, snapshot.get("step", 0)
        if loop.budget:
            loop.budget.used.update(snapshot.get("spent", {}))
        paused = None
        if inner or truthy(approval["ok"]):
            within = Resumption(inner, approval) if inner else None
            paused = loop.perform(call, waiting, 0, within, retry=False)
        else:
            loop.add(call_message(call))
            loop.add(_denial(call, approval))
        if paused := paused or loop.take_up(waiting):
            return paused
        loop.step += 1
        return loop.run()

    def _check(self, loop: Loop, call: Table) -> None:
        """Refuse an agent that has changed since it paused, while the snapshot is still good."""
        deadline.check()
        name, delegated = text_of(call["tool"]), "inner" in self._snapshot
        function = (find_tool(name, loop.tools) or Table())["fn"]
        usable = hasattr(function, "_delegation") if delegated else is_function(function)
        if not usable and (delegated or truthy(self._approval["ok"])):
            raise refusal(f"cannot resume: the agent has no tool {name}")
        if not (delegated or loop.approve_when):
            raise refusal("cannot resume: the agent lacks the approve_when that paused it")


def resume_agent(
    agent: Agent[..., Value],
    token: str,
    approval: Table,
    store: Table | None = None,
    snapshot: Snapshot | None = None,
) -> tuple[Value, ...]:
    """The results of the agent's call. Its caller has entered the agent's program."""
    block = agent._config if type(agent._config) is dict else {}
    declared = agent._program.state(Defaults).options | block | agent._overrides
    try:
        if agent._flow is not None:
            raise refusal(f"cannot resume {agent._name}, which has a flow: use loop.resume")
        claim = Claim(token, store or store_in(declared.get("store")), snapshot)
        own = [frame for frame in claim.snapshot.frames() if frame.get("agent") == agent._name]
        if not own:
            raise refusal(f"cannot resume: this snapshot is not of the agent {agent._name}")
    except Returned as refused:
        return None, error_value(refused)
    return take(2, Resumption(own[0], approval, claim).start(agent))


def resume(
    agent: Value = None, token: Value = None, approval: Value = None, store: Value = None, *_: Value
) -> tuple[Table | None, Value]:
    if not (isinstance(agent, Agent) and type(token) is str and isinstance(approval, Table)):
        raise bad_argument("llm.resume", None, "agent, token, approval expected")
    result, error = agent._program.call(resume_agent, agent, token, approval, store_in(store))
    return result, error
