"""`--no-text`: a report without its rows' inputs, prompts and replies."""

from .. import Fields

_OF_A_STEP = {"request": None, "reply": None, "arguments": None, "result": "", "error": ""}


def remove_text(report: Fields) -> None:
    """What a block chose to put in an id, a metric or an error stays."""
    drifts = set()
    for each in report["findings"]:
        if each["kind"] == "llm_replay_mismatch":
            details = each["details"]
            drifts.add(each["message"])
            each["message"] = f"llm replay request mismatch at turn {details.get('turn')}"
            each["rendered"] = ""
            each["details"] = {k: v for k, v in details.items() if k not in ("expected", "actual")}
    problems = report["findings"].copy()
    for case in report["cases"]:
        for row in (case, *case["subcases"]):
            row["input"] = None
            problems += row["diagnostics"]
            for step in row["steps"]:
                step |= _OF_A_STEP
    # A block that raises the error of a drifted request would quote the prompt.
    by_first_line = {text.partition("\n")[0].rpartition("llm replay ")[2] for text in drifts}
    for each in problems:
        for name in ("message", "rendered"):
            first = each[name].partition("\n")[0]
            if first.rpartition("llm replay ")[2] in by_first_line:
                each[name] = first
