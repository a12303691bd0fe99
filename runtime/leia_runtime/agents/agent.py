"""Running an agent, by the loop or by its flow, and telling whether that came to an answer."""

from collections.abc import Sequence
from contextlib import nullcontext
from contextvars import ContextVar

from ..host.protocol import OnText
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.results import Results, Value
from ..values.table import Table
from .definition import Definition
from .fields import BUDGET_OPTIONS
from .loop import Pause, run_loop
from .models import has_default_model
from .requests import Task, budget_in
from .values import Returned, failure, merged, text_of

# What the turns of the running flows inherit.
ambient: ContextVar[Task | None] = ContextVar("ambient", default=None)


def run_agent(
    agent: Definition, arguments: Sequence[Value], on_text: OnText | None = None
) -> Results | Pause:
    """One call, inside the agent's program. The caller has to keep a Pause."""
    try:
        task = Task(agent.options_for(arguments), on_text, agent.earlier)
    except Returned as returned:
        return None, returned.value
    return run_loop(task) if agent.flow is None else _run_flow(agent.flow, arguments, task)


def _run_flow(flow: Value, arguments: Sequence[Value], task: Task) -> Results:
    try:
        budget = budget_in(task.options)
    except ModelError as error:
        return None, error_value(error)
    options = {name: value for name, value in task.options.items() if name not in BUDGET_OPTIONS}
    if "model" not in options and has_default_model():
        options["model"] = ""  # The default, as against the model of a flow further out.
    outer = ambient.set(inheriting(task._replace(options=options)))
    try:
        with budget or nullcontext():
            return flow(*arguments)
    finally:
        ambient.reset(outer)


def inheriting(task: Task) -> Task:
    """The task, with what it lacks filled in from the running flows."""
    if (outer := ambient.get()) is None:
        return task
    options = merged(outer.options, task.options)
    return Task(options, task.on_text or outer.on_text, task.earlier or outer.earlier)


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
    return failure("stopped", f"the agent stopped before its answer: {reason}", reason=reason)
