"""`--no-text`: a report without its rows' inputs, prompts, replies and errors."""

import re

from .. import Fields
from ..problems import unquoting

_OF_A_STEP = {"request": None, "reply": None, "arguments": None, "result": "", "error": ""}
# The findings that repeat an error of a block or of a provider.
_QUOTING = ("case_runtime_error", "llm_provider_failed", "llm_refresh_failed")
_PLACE = re.compile(r"[0-9]+:[0-9]+(?=: )")
_LEFT_OUT = "the message is left out by --no-text"


def remove_text(report: Fields) -> None:
    """Ids and metrics stay, and so does the place of each error."""
    unquoted = unquoting(report["findings"])
    for each in report["findings"]:
        each["details"].pop("expected", None)
        each["details"].pop("actual", None)
        each |= {name: unquoted(each[name]) for name in ("message", "rendered")}
        if each["kind"] in _QUOTING:
            _keep_place(each, "")
    for case in report["cases"]:
        for row in (case, *case["subcases"]):
            row["input"] = None
            for each in row["diagnostics"]:
                _keep_place(each, case["source_path"])
            for step in row["steps"]:
                step |= _OF_A_STEP


def _keep_place(problem: Fields, path: str) -> None:
    """An error can quote anything: a provider's may repeat the prompt, and a block's the reply."""
    place = _PLACE.match(problem["message"])
    problem["message"] = f"{place[0]}: {_LEFT_OUT}" if place else _LEFT_OUT
    problem["rendered"] = f"{path}:{place[0]}: error: {_LEFT_OUT}" if place and path else ""
