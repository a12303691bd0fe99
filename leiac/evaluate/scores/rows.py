"""The rows of a report, and the verdict on each."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .. import Fields

VERDICTS = ("passed", "wrong", "failed", "skipped")


class Row(NamedTuple):
    """A subcase, or the case itself if `number` is 0. `block` is the same from run to run."""

    case: Fields
    case_number: int
    block: Hashable
    number: int
    fields: Fields
    # Whether it counts as a row, as against only holding others.
    counts: bool
    # Whether it ended early without raising, as after `if err != nil { return }`.
    gave_up: bool = False

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.fields["parents"], self.fields["case_id"]) if self.number else ()

    @property
    def raised(self) -> bool:
        """A case also has the status "failed" when only a subcase raised."""
        is_own = self.number or self.fields["diagnostics"] or not self.fields["subcases"]
        return self.fields["status"] == "failed" and bool(is_own)

    @property
    def is_cut_short(self) -> bool:
        """Whether a metric that it lacks is missing, and not just one that does not apply to it."""
        return self.raised or self.gave_up

    @property
    def verdict(self) -> str:
        """One of VERDICTS. A row is wrong if it ran to its end with a false metric."""
        if self.fields["status"] in ("skipped", "listed"):
            return "skipped"
        if self.raised:
            return "failed"
        return "wrong" if any(m["value"] is False for m in self.fields["metrics"]) else "passed"

    def reference(self) -> Fields:
        """Says which row this is, to a reader and to a program."""
        numbers = {"case_number": self.case_number, "row_number": self.number}
        return {"case": self.case["name"], "row": " / ".join(self.path)} | numbers


def holders(cases: Iterable[Fields], combination: str | None = None) -> Iterator[Row]:
    """Each case and then its subcases: all of them, or those of one combination of a matrix."""
    seen: Counter[Hashable] = Counter()
    for place, case in enumerate(cases, 1):
        if combination not in (None, case["combination"]):
            continue
        name = _name_of(case)
        seen[name, case["combination"]] += 1
        block, subcases = (*name, seen[name, case["combination"]]), case["subcases"]
        counts = case["status"] != "listed" and (not subcases or bool(case["diagnostics"]))
        yield Row(case, place, block, 0, case, counts)
        parents = {each["parent"] for each in subcases}
        for number, each in enumerate(subcases, 1):
            counts = number not in parents or bool(each["metrics"]) or each["status"] != "passed"
            yield Row(case, place, block, number, each, counts, _ended_on_a_failure(each))


def _ended_on_a_failure(row: Fields) -> bool:
    is_silent = row["status"] == "passed" and not row["metrics"]
    return is_silent and any(step["status"] != "ok" for step in row["steps"][-1:])


def by_folder(old: Sequence[Row], new: Sequence[Row]) -> tuple[Sequence[Row], Sequence[Row]]:
    """Where a run has one block name in two files of one name, their folders tell them apart."""
    shared: set[Hashable] = set()
    for rows in old, new:
        cases = [row.case for row in rows if not row.number]
        places = {(_name_of(case), case["source_path"]) for case in cases}
        shared |= {name for name, n in Counter(name for name, _ in places).items() if n > 1}

    def placed(rows: Sequence[Row]) -> Iterator[Row]:
        seen: Counter[Hashable] = Counter()
        for row in rows:
            place = os.path.normpath(row.case["source_path"]), row.case["name"]
            seen[place] += not row.number
            yield row._replace(block=(*place, seen[place])) if _name_of(row.case) in shared else row

    return ([*placed(old)], [*placed(new)]) if shared else (old, new)


def _name_of(case: Fields) -> tuple[str, str]:
    """Not the case's id, which changes when a block is added above it."""
    return os.path.basename(case["source_path"]), case["name"]


def tally(rows: Iterable[Row]) -> Fields:
    verdicts = Counter(row.verdict for row in rows if row.counts)
    return {"total": verdicts.total(), **{name: verdicts[name] for name in VERDICTS}}


def mark_verdicts(report: Fields) -> None:
    """Note the verdict on each row, and their totals, which a saved report may lack."""
    rows = list(holders(report["cases"]))
    for row in rows:
        row.fields["verdict"] = row.verdict if row.counts else ""
    report["summary"]["rows"] = tally(rows)
    outermost = (row for row in rows if len(row.path) == bool(row.case["subcases"]))
    report["summary"]["summed_ms"] = sum(row.fields["duration_ms"] for row in outermost)


def case_pass_rate(rows: Iterable[Row]) -> float:
    statuses = Counter(row.case["status"] for row in rows if not row.number)
    return statuses["passed"] / (statuses["passed"] + statuses["failed"] or 1)
