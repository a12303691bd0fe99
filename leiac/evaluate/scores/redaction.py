"""`--no-text`: a report without its rows' inputs, prompts and replies."""

from .. import Fields
from ..problems import unquoting

_OF_A_STEP = {"request": None, "reply": None, "arguments": None, "result": "", "error": ""}


def remove_text(report: Fields) -> None:
    """What a block chose to put in an id, a metric or an error stays."""
    problems = report["findings"].copy()
    for each in problems:
        each["details"].pop("expected", None)
        each["details"].pop("actual", None)
    for case in report["cases"]:
        for row in (case, *case["subcases"]):
            row["input"] = None
            problems += row["diagnostics"]
            for step in row["steps"]:
                step |= _OF_A_STEP
    unquoted = unquoting(report["findings"])
    for each in problems:
        for name in ("message", "rendered"):
            each[name] = unquoted(each[name])
