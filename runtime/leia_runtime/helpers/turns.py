"""The functions of `llm` that do a loop's work by hand: one request, one tool call, a budget."""

from ..agents.listener import dispatched
from ..agents.requests import budget_of
from ..agents.tools import approval_rule, refusal_of, run_cleared, tools_of
from ..agents.turns import inherited, take_turn
from ..host.budgets import Budget
from ..values.arguments import bad_argument, need_table
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.kinds import is_function
from ..values.results import Results, Value
from ..values.table import Table, fields_of


def turn(request: Value = None, *_: Value) -> tuple[Table | None, Table | None]:
    return take_turn(fields_of(need_table(request, "llm.turn", 1)))


def dispatch(call: Value = None, tools: Value = None, *_: Value) -> tuple[Value, Value]:
    if not (isinstance(call, Table) and isinstance(tools, Table)):
        raise bad_argument("llm.dispatch", None, "call, tools expected")
    try:
        offered = tools_of(tools)
    except ModelError as unlisted:
        return None, error_value(unlisted)
    if refusal := refusal_of(call, offered):
        return dispatched(call, lambda _: (None, refusal))
    if "approve_when" in (options := inherited({}).options) or approval_rule(call, offered):
        from .approvals import hold_for_flow

        if (error := hold_for_flow(call, offered, options)) is not None:
            return None, error
    return dispatched(call, lambda _: run_cleared(call, offered))


def with_budget(limits: Value = None, function: Value = None, *_: Value) -> Results:
    if not (isinstance(limits, Table) and is_function(function)):
        raise bad_argument("llm.with_budget", None, "budget table, function expected")
    with budget_of(fields_of(limits), Budget):
        return function()
