"""Approval from a script: `llm.resume`, `llm.file_store`, `loop.snapshot` and `loop.resume`."""

from collections.abc import Callable

from ..agents.calls import hook_in
from ..agents.definition import definition_of
from ..agents.listener import dispatched, listening
from ..agents.messages import error_message, result_message
from ..agents.tools import decision_on, needs_approval, refusal_of, run_call, tools_of
from ..agents.values import Options, Returned, data_of, failure, invalid, tables_in
from ..approval.claims import Claim
from ..approval.pausing import hold, paused_call, save, stamped, unkept
from ..approval.resuming import changes_arguments, decided_call, denial, resume_agent
from ..approval.snapshots import new_snapshot
from ..approval.stores import FileStore, store_in
from ..host import deadline
from ..host.capabilities import require_capability
from ..host.paths import resolve_path
from ..values.arguments import bad_argument, need_string
from ..values.convert import from_python
from ..values.errors import LeiaError, ModelError
from ..values.faults import error_value, internal_error
from ..values.kinds import truthy
from ..values.results import Results, Value
from ..values.table import Table, list_of
from .workflows import workflow_in

# Each function of a file store: the capability that it needs, and how many arguments it takes.
_FILE_STORE_VERBS = {
    "save": ("file_write", 2),
    "load": ("file_read", 1),
    "delete": ("file_write", 1),
    "tokens": ("file_read", 0),
}


def file_store(folder: Value = None, *_: Value) -> Table:
    need_string(folder, "llm.file_store", 1)

    def function(verb: str, capability: str, count: int) -> Callable[..., tuple[Value, Value]]:
        def call(*arguments: Value) -> tuple[Value, Value]:
            given = [data_of(argument) for argument in (*arguments, None, None)[:count]]
            try:
                require_capability(capability)
                answer = getattr(FileStore(resolve_path(folder)), verb)(*given)
                return from_python(answer, null_fields=True), None
            except (OSError, ValueError, LeiaError) as error:
                return None, failure("store", str(error))

        return call

    verbs = {verb: function(verb, *needs) for verb, needs in _FILE_STORE_VERBS.items()}
    return Table(**verbs, folder=folder)


def resume(
    agent: Value = None, token: Value = None, approval: Value = None, store: Value = None, *_: Value
) -> Results:
    definition = definition_of(agent) or workflow_in(agent)
    if not (definition and type(token) is str and isinstance(approval, Table)):
        raise bad_argument("llm.resume", None, "agent, token, approval expected")
    return definition.program.call(resume_agent, definition, token, approval, store)


def hold_for_flow(call: Table, tools: list[Table], options: Options) -> Value:
    """The error of `llm.dispatch`, if the tool's `approve` or a flow's `approve_when` holds it."""
    try:
        hook = hook_in(options, "approve_when")
    except ModelError as error:
        return error_value(error)
    try:
        if not listening(None, needs_approval, call, tools, hook):
            return None
    except Exception as raised:
        return internal_error(raised)
    is_decided, refusal = decision_on(call, tools)
    if is_decided:
        return refusal
    try:
        pending = hold(stamped(new_snapshot((), call), options), options.get("store"), call)
    except Exception as raised:
        return unkept(raised)
    return failure("pending", "the call waits for approval", pending=pending)


def loop_snapshot(
    history: Value = None, call: Value = None, store: Value = None, *_: Value
) -> tuple[str | None, Value]:
    if not (isinstance(history, Table) and isinstance(call, Table)):
        raise bad_argument("loop.snapshot", None, "history, pending_call expected")
    try:
        return save(new_snapshot(tables_in(history), call), store), None
    except Returned as returned:
        return None, returned.value


def loop_resume(
    token: Value = None, approval: Value = None, tools: Value = None, store: Value = None, *_: Value
) -> tuple[Table | None, Value]:
    if type(token) is not str or not isinstance(approval, Table):
        raise bad_argument("loop.resume", None, "token, approval expected")
    if store_in(tools):
        tools, store = None, store_in(store, tools)
    try:
        deadline.check()
        with Claim(token, store_in(store)) as claim:
            if (whole := claim.load()).progress().get("decision"):
                raise invalid("this pause has been decided: carry it on with llm.resume")
            snapshot = whole.frames()[-1]
            call, history = decided_call(snapshot, approval), snapshot.tables("history")
            offered = tools_of(tools) if truthy(approval["ok"]) else []
            if changes_arguments(approval) and (refusal := refusal_of(call, offered)):
                raise Returned(refusal)
            claim.take()
            claim.end()
    except (Returned, ModelError) as refused:
        return None, error_value(refused)
    history.append(paused_call(call, snapshot.tables("waiting"), held=True))
    status, value = "approved", None
    if not truthy(approval["ok"]):
        status = "denied"
        history.append(denial(call, approval))
    elif isinstance(tools, Table):
        value, error = dispatched(call, lambda _: run_call(call, offered))
        if error is None:
            status = "dispatched"
            history.append(result_message(call["id"], value))
        else:
            status, value = "tool_error", error
            message = error["message"] if isinstance(error, Table) else error
            history.append(error_message(call["id"], message))
    claim.trace("resume_done", status=status)
    return Table(status=status, pending=call, history=list_of(history), value=value), None
