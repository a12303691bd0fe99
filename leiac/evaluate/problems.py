"""What went wrong in a report, gathered by case, for the formats that people read."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from . import Fields

# The findings that only repeat a case's own diagnostics.
_REPEATS = ("case_runtime_error", "eval_subcase_failure")
DIFF_LEGEND = " (- recorded, + sent)"


class Verdict(NamedTuple):
    """A case whose request drifted fails the run, even if the case itself passed."""

    case: Fields
    findings: list[Fields]

    @property
    def is_bad(self) -> bool:
        return self.case["status"] == "failed" or bool(self.findings)

    @property
    def failed_subcases(self) -> list[Fields]:
        return [each for each in self.case["subcases"] if each["status"] == "failed"]

    def explanations(self) -> list[str]:
        texts = [explanation(each) for each in (*self.findings, *self.case["diagnostics"])]
        for subcase in self.failed_subcases:
            texts += [f"[{subcase['case_id']}] {explanation(d)}" for d in subcase["diagnostics"]]
        return texts


def verdicts(report: Fields) -> tuple[list[Verdict], list[Fields]]:
    """One for each case, and the errors that belong to no case."""
    places = [
        (case["combination"], case["source_path"], *case["range"].values())
        for case in report["cases"]
    ]
    known, of_run = set(places), []
    by_place: dict[object, list[Fields]] = defaultdict(list)
    for each in report["findings"]:
        place = each["combination"], each["path"], each["line"], each["column"]
        if each["severity"] == "error" and place not in known:
            of_run.append(each)
        elif each["severity"] == "error" and each["kind"] not in _REPEATS:
            by_place[place].append(each)
    return [Verdict(c, by_place[p]) for c, p in zip(report["cases"], places, strict=True)], of_run


def explanation(problem: Fields) -> str:
    """The fullest text of a finding or a diagnostic."""
    return str(problem.get("rendered") or problem["message"])


def record_commands(findings: Iterable[Fields]) -> list[str]:
    """What to do about those findings that are drift, said once for each command."""
    commands = dict.fromkeys(each["details"].get("command") for each in findings)
    return [f"If the change is intended, record again: {each}" for each in commands if each]


def unquoting(findings: Iterable[Fields]) -> Callable[[str], str]:
    """Gives a function that cuts a replay's fault to its first line, the one that quotes nothing.

    A block may have raised the fault as its own error. Any other text is left whole.
    """
    drifts = {_opening(f["message"]) for f in findings if f["kind"].startswith("llm_replay_")}

    def unquoted(text: str) -> str:
        is_drift = _opening(text) in drifts
        return text.partition("\n")[0].removesuffix(DIFF_LEGEND) if is_drift else text

    return unquoted


def _opening(text: str) -> str:
    """The first line of a replay's fault, less any place that was put before it."""
    return text.partition("\n")[0].rpartition("replay ")[2]


def place_of(finding: Fields) -> str:
    return ":".join(str(finding[part]) for part in ("path", "line", "column") if finding[part])
