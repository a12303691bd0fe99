"""A replay's fault as a finding."""

import re

from leia_runtime.tooling import ReplayFault, comparable, request_fields

from . import Fields
from .cases import CaseResult
from .discovery import Case

_WORD_START = re.compile("(?<=[a-z])(?=[A-Z])")


def drift_finding(case: Case, fault: ReplayFault, outcome: CaseResult | None) -> Fields:
    details: Fields = {"turn": fault.turn, "case_id": case.id, "case_name": case.name}
    if outcome:
        details |= outcome.askers.get(id(fault.actual)) or outcome.askers.get(fault.task, {})
    if fault.expected and fault.actual:
        old, new = comparable(fault.expected, fault.actual)
        for name, request, compared in ("expected", fault.expected, old), (
            "actual",
            fault.actual,
            new,
        ):
            shape = {"OutputShape": compared.get("OutputShape")}
            details[name] = _script_spelling(request_fields(request) | shape)
        # The two can also differ harmlessly, as in a model's name that is unset in this run.
        details["changed"] = [_snake(key) for key in old | new if old.get(key) != new.get(key)]
    rendered = f"{fault.place}: error: {fault.message}" if fault.place else ""
    kind = f"llm_replay_{fault.kind}"
    return case.finding(kind, fault.message, details=details, rendered=rendered)


def _snake(key: str) -> str:
    return _WORD_START.sub("_", key).lower()


def _script_spelling(fields: Fields) -> Fields:
    spelled = {}
    for key, value in fields.items():
        if value is None or value == "" or (key in ("Stream", "MaxTokens") and not value):
            continue
        if key in ("Messages", "Tools"):
            value = list(map(_script_spelling, value))
        elif key == "ToolCall":
            value = _script_spelling(value)
        spelled[_snake(key)] = value
    return spelled
