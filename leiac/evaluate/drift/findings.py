"""A replay's fault as a finding."""

import re

from leia_runtime.tooling import ReplayFault, comparable, differences, request_fields

from .. import Fields
from ..cases import CaseResult
from ..discovery import Case

_WORD_START = re.compile("(?<=[a-z])(?=[A-Z])")


def drift_finding(case: Case, fault: ReplayFault, outcome: CaseResult | None) -> Fields:
    details: Fields = {"turn": fault.turn, "case_id": case.id, "case_name": case.name}
    if outcome:
        details |= outcome.askers.get(id(fault.actual)) or outcome.askers.get(fault.task, {})
    if fault.expected and fault.actual:
        old, new = comparable(fault.expected, fault.actual)
        sides = ("expected", fault.expected, old), ("actual", fault.actual, new)
        for name, request, compared in sides:
            fields = request_fields(request) | {"OutputShape": compared.get("OutputShape")}
            if old["Model"] != new["Model"]:  # It may be the default, which no request names.
                fields["Model"] = compared["Model"]
            details[name] = _script_spelling(fields)
        # The two can also differ harmlessly, as in a model's name that is unset in this run.
        changed = (key for key in old | new if any(differences(old.get(key), new.get(key))))
        details["changed"] = [*map(_snake, changed)]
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
