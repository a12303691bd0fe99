"""Other ways into the agent loop: `llm.run_agent`, `llm.react`, and those of the `loop` module."""

from collections.abc import Callable

from ..agents.definition import Defaults
from ..agents.listener import loop_listener
from ..agents.loop import Loop, run_loop, traced_failure
from ..agents.messages import text_message
from ..agents.requests import Task, request_for, turn_table
from ..agents.values import Options, integer_of, invalid, merged, text_of
from ..approval.pausing import settled
from ..host.protocol import Message, Result
from ..program.program import current_program
from ..values.arguments import need_table
from ..values.results import Value
from ..values.table import Table, fields_of, list_of

# The options of a plan or reflection request, written with a prefix: `plan_model`, `reflect_stop`.
SIDE_REQUEST_FIELDS = (
    *("model", "max_tokens", "temperature", "top_p", "response_format", "stop", "reasoning"),
)

_PLAN_PROMPT = "Create a concise execution plan. Do not call tools."
_REFLECT_PROMPT = "Review the answer. If it can be improved, return the improved final answer only."


def _run(options: Options, drive: Callable[[Loop], Table] = Loop.run) -> tuple[Table | None, Value]:
    return settled(run_loop(Task(options, loop_listener()), drive))


def run_agent(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    return run_with_defaults(fields_of(need_table(config, "llm.run_agent", 1)))


def run_with_defaults(options: Options) -> tuple[Table | None, Value]:
    return _run(merged(current_program().state(Defaults).options, options))


def react(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    options = fields_of(need_table(config, "llm.react", 1))
    if not isinstance(options.get("messages"), Table):
        return None, traced_failure(invalid("llm.react requires messages"))
    return _run({"response_format": False} | options)


def simple(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    return _run({"max_steps": 1} | fields_of(need_table(config, "loop.simple", 1)))


def loop_react(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    return _run(fields_of(need_table(config, "loop.react", 1)))


def plan_execute(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    options = fields_of(need_table(config, "loop.plan_execute", 1))
    planner, plan = options.get("model"), ""

    def plan_and_run(loop: Loop) -> Table:
        nonlocal plan
        reply = _ask_aside(loop, "plan", planner, [Message("system", _PLAN_PROMPT), *loop.sent])
        plan = reply.text
        if reply.status == "stop":
            return loop.stop(reply.reason or reply.status, turn_table(reply))
        if plan.strip():
            loop.add(text_message("system", f"Execution plan:\n{plan}"), 0)
        return loop.run()

    result, error = _run(options | {"model": options.get("exec_model", planner)}, plan_and_run)
    if result:
        result["plan"] = plan
    return result, error


def reflect(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    options = fields_of(need_table(config, "loop.reflect", 1))
    review = Message("system", text_of(options.get("reflect_prompt")) or _REFLECT_PROMPT)

    def run_and_review(loop: Loop) -> Table:
        result = loop.run()
        if result["status"] != "done":
            return result
        turns = []
        for _ in range(max(1, integer_of(options.get("max_iters")))):
            messages = [review, Message("user", result["text"])]
            reply = _ask_aside(loop, "reflect", options.get("model"), messages)
            turns.append(turn_table(reply))
            # A review that was cut off must not replace a whole answer.
            if reply.status == "final_answer" and reply.text.strip():
                _revise(result, loop, reply.text)
        result["reflection"] = list_of(turns)
        return result

    return _run(options, run_and_review)


def _revise(result: Table, loop: Loop, text: str) -> None:
    """A review must pass a shape or `validate`, and then it replaces the value too."""
    if loop.validate or (loop.output and loop.output.read):
        from ..agents.output import judged

        verdict = judged(text, loop.output, loop.validate)
        if verdict.faults:
            return
        result["value"] = verdict.value
    result["text"] = text


def _ask_aside(loop: Loop, prefix: str, model: Value, messages: list[Message]) -> Result:
    """A request with no tools, whose options are those that start with the prefix."""
    options = {name: loop.options.get(f"{prefix}_{name}") for name in SIDE_REQUEST_FIELDS}
    options.update(model=options["model"] or model, metadata=loop.options.get("metadata"))
    request, provider = request_for(options, [])
    return loop.ask(request._replace(messages=messages), provider)
