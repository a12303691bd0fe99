"""Running an agent, by the loop or by its flow, and telling whether that came to an answer."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar

from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.results import Results, Value
from ..values.table import Table
from .calls import Pause
from .conversation import Conversation, question_of, without_note
from .definition import Definition
from .listener import Listener, listening, loop_listener
from .loop import Loop, Outcome, run_loop
from .requests import Task, budget_in
from .tools import require_bound
from .values import Returned, failure, text_of

# The flows that are running, outermost first. A turn inherits from them.
running_flows: ContextVar[tuple[Task, ...]] = ContextVar("flows", default=())


def run_agent(
    agent: Definition,
    arguments: Sequence[Value],
    listener: Listener | None = None,
    conversation: Conversation | None = None,
) -> Results | Pause:
    """One call, inside the agent's program. The caller has to keep a Pause."""
    earlier, note = without_note(agent.earlier)
    try:
        arguments = agent.checked(arguments)
        options = agent.options_for(arguments)
        task = Task(options, listener or loop_listener(), earlier, agent.program)
        budget = agent.flow and budget_in(task.options)
        if agent.flow:
            require_bound(task.options.get("tools"))
        is_retry = note and agent.flow is None and note["call"] == question_of(task)
    except (Returned, ModelError) as error:
        return None, error_value(error)
    if conversation:
        conversation.task = task
    if agent.flow is None:
        drive = conversation.follow if conversation else Loop.run
        return _retry(task, drive) if is_retry else run_loop(task, drive)
    outer = running_flows.set((*running_flows.get(), task))
    try:
        with budget or nullcontext():
            return (
                listening(listener, agent.flow, *arguments) if listener else agent.flow(*arguments)
            )
    finally:
        running_flows.reset(outer)


def _retry(task: Task, drive: Callable[[Loop], Table]) -> Outcome:
    """Carry on from a failure's history, which has the question already."""
    history = [*task.earlier]

    def carry_on(loop: Loop) -> Table:
        if history[-1]["role"] == "tool" and loop.request.force_tool != "none":
            loop.request = loop.request._replace(force_tool="")  # That call has been made.
        return drive(loop)

    return run_loop(task, carry_on, history)


def unfinished(result: Value) -> Table | None:
    """The error that a stopped or paused agent's result is, for whatever needs its answer."""
    if not isinstance(result, Table):
        return None
    status, has_history = result["status"], isinstance(result["history"], Table)
    if status == "stopped" and (has_history or (result["reason"] and result["text"] == "")):
        return stopped(result)
    if status == "pending" and has_history:
        return failure("pending", "the agent paused for approval", pending=result)
    return None


def stopped(result: Table) -> Table:
    reason = text_of(result["reason"])
    turn = result["result"] if isinstance(result["result"], Table) else result
    message = f"the agent stopped before its answer: {reason}"
    return failure("stopped", message, reason=reason, reply=text_of(turn["text"]) or None)
