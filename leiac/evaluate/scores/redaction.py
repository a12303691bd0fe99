"""`--no-text`: a report without its rows' inputs, prompts and replies."""

from .. import Fields

_OF_A_STEP = {"request": None, "reply": None, "arguments": None, "result": "", "error": ""}


def remove_text(report: Fields) -> None:
    """What a block chose to put in an id, a metric or an error stays."""
    drifts = set()
    for each in report["findings"]:
        if each["kind"].startswith("llm_replay_"):
            drifts.add(_opening(each["message"]))
            each["details"].pop("expected", None)
            each["details"].pop("actual", None)
    problems = report["findings"].copy()
    for case in report["cases"]:
        for row in (case, *case["subcases"]):
            row["input"] = None
            problems += row["diagnostics"]
            for step in row["steps"]:
                step |= _OF_A_STEP
    # Only the first line of a drift quotes nothing. A block may have raised it as its own error.
    for each in problems:
        for name in ("message", "rendered"):
            if _opening(each[name]) in drifts:
                each[name] = each[name].partition("\n")[0]


def _opening(text: str) -> str:
    """The first line of a replay's fault, less any place that was put before it."""
    return text.partition("\n")[0].rpartition("replay ")[2]
