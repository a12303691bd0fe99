"""The rows as data for the page's script, with every figure already written out.

A line of the list has a cell for each run. Text is stored once, in `texts`, and referred to by its
place there, since rows repeat their prompts. Place 0 is the empty text.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache

from leia_runtime.tooling import visible

from .. import Fields
from ..drift.edits import Change, without_diff
from ..problems import explanation
from ..scores.figures import number
from ..scores.rows import Row
from .charts import runs_of
from .failures import Drifts, Place, diff
from .markup import Markup, cost, counted, duration, section, tag

_MOVES = ("newly_failing", "newly_passing", "changed", "added", "ambiguous")
_STATUSES = {
    "ok": "",
    "invalid": "invalid answer",
    "mismatch": "differs from the recording",
    "exhausted": "not in the recording",
    "fatal": "fatal error",
    "pending": "awaits approval",
    "unfinished": "did not finish",
}
_CONTROLS = Markup("""<noscript><p class="card">The rows need JavaScript.</p></noscript>
<div class="toolbar" hidden>
<input id="search" type="search" aria-label="Search the rows" autocomplete="off"
 placeholder="Search ids, inputs, prompts, replies and errors">
<select id="order" aria-label="Order"></select><button id="expand">Open all</button>
<div id="filters" role="group" aria-label="Filter"></div></div>
<div id="list" class="card"></div>
<div class="pager"><span id="count" class="muted" role="status"></span>
<button id="previous" hidden>Previous</button><button id="next" hidden>Next</button></div>""")

_json = json.JSONEncoder(ensure_ascii=False).encode
_number = cache(number)


def rows_section(report: Fields, rows: Sequence[Row], drifts: Drifts) -> Markup | None:
    writer = _Writer(report, drifts)
    lines = [writer.line(each) for each in _lines(report, rows, drifts)]
    if not lines:
        return None
    data = {
        "runs": [visible(run.get("label", "")) for run in runs_of(report)],
        "hasBlocks": len({row.block for row in rows}) > 1,
        "hasBaseline": any(run["comparison"] for run in runs_of(report)),
        "lines": lines,
        "texts": [visible(text.replace("\r\n", "\n")) for text in writer.texts],
    }
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    diffs = (tag("template", diff(change), id=f"diff-{at}") for change, at in writer.diffs.items())
    stored = tag("script", Markup(text), type="application/json", id="data")
    return section("rows", "Rows", [_CONTROLS, diffs, stored])


def _lines(report: Fields, rows: Sequence[Row], drifts: Drifts) -> Iterator[Sequence[Row | None]]:
    """A block, or a row that only holds others, has a line if it has something of its own."""
    shown = [row for row in rows if row.counts or _has_content(row, drifts)]
    if not report["matrix"]:
        yield from ([row] for row in shown)
        return
    by_place = {(row.case_number, row.number): row for row in shown}
    for line in report["matrix"]["rows"]:
        yield [by_place.pop((c["case_number"], c["row_number"]), None) for c in line["cells"]]
    labels = [run["label"] for run in report["matrix"]["runs"]]
    others: dict[Hashable, dict[str, Row]] = defaultdict(dict)
    for row in by_place.values():
        others[row.block, row.number][row.case["combination"]] = row
    yield from ([*map(cells.get, labels)] for cells in others.values())


def _has_content(row: Row, drifts: Drifts) -> bool:
    fields, has_drift = row.fields, (row.case_number, row.number) in drifts.by_row
    return bool(has_drift or fields["steps"] or fields["metrics"] or fields["status"] == "listed")


class _Writer:
    def __init__(self, report: Fields, drifts: Drifts) -> None:
        self.texts = {"": 0}
        self.diffs: dict[Change, int] = {}
        self._drifts = drifts
        self._moves: dict[Place, tuple[str, Fields]] = {}
        for run in runs_of(report):
            moved = run["comparison"] and run["comparison"]["rows"]
            for move in _MOVES if moved else ():
                for each in moved[move]:
                    place = each["case_number"], each["row_number"]
                    self._moves[place] = move, each
        # The texts of the line that is being written, which are what a search looks in.
        self._used: set[int] = set()

    def line(self, cells: Sequence[Row | None]) -> Fields:
        self._used = set()
        row = next(filter(None, cells))
        case = row.case
        return _sparse(
            name=self._text(" / ".join(row.path) or case["name"]),
            block=self._text(case["name"] if row.number else ""),
            place=self._text(f"{case['source_path']}:{case['range']['start_line']}"),
            counts=any(each and each.counts for each in cells),
            cells=[each and self._cell(each) for each in cells],
            texts=list(self._used),
        )

    def _text(self, text: str) -> int:
        self._used.add(at := self.texts.setdefault(text, len(self.texts)))
        return at

    def _fields(self, data: object) -> list[tuple[int, int]]:
        """A table as its names and values, so that a text in it keeps its lines."""
        items = data.items() if isinstance(data, dict) else [("", data)] * (data is not None)
        return [(self._text(name), self._text(_written(value))) for name, value in items]

    def _cell(self, row: Row) -> Fields:
        fields, place = row.fields, (row.case_number, row.number)
        steps, drifts = fields["steps"], self._drifts.by_row.get(place, ())
        # A replay takes no time, but its steps have the times that were recorded.
        ends = [step["start_ms"] + step["duration_ms"] for step in steps]
        is_whole = bool(row.number or not fields["subcases"])
        time = max([fields["duration_ms"] * is_whole, *ends])
        usage = fields["llm"] if is_whole else None
        tokens = usage["input_tokens"] + usage["output_tokens"] if usage else 0
        facts = [counted(tokens, "token")] * bool(tokens)
        facts += [f"cost {cost(usage)}"] if usage and usage["cost"] else []
        errors = [*map(explanation, fields["diagnostics"])]
        if drifts:  # An error that only repeats the drift is left out.
            errors = [each for each in errors if self._drifts.unquoted(each) == each]
        move, change = self._moves.get(place, ("", {}))
        holder = "listed" if fields["status"] == "listed" else "group" if row.number else "block"
        return _sparse(
            key="{}-{}".format(*place),
            verdict=row.verdict if row.counts else holder,
            move=move,
            before=self._text(change.get("before", "")),
            unscored=change.get("after") == "unscored",
            input=self._fields(fields["input"]),
            metrics=[*map(self._metric, fields["metrics"])],
            errors=[*map(self._text, errors)],
            drifts=[*map(self._drift, drifts)],
            steps=[*map(self._step, steps)],
            facts=" · ".join([*facts, duration(time)]),
            time=time,
            tokens=tokens,
            cost=usage and usage["cost"],
        )

    def _metric(self, metric: Fields) -> tuple[int, int, bool]:
        value = metric["value"]
        shown = _number(value, 6) if isinstance(value, float) else _written(value)
        self._text(f"{metric['name']}={shown}")  # For a search such as `correct=false`.
        return self._text(metric["name"]), self._text(shown), value is False

    def _drift(self, finding: Fields) -> Fields:
        changes = self._drifts.changes_of(finding)
        return {
            "message": self._text(without_diff(finding)),
            "diffs": [self.diffs.setdefault(change, len(self.diffs)) for change in changes],
            "command": self._text(finding["details"].get("command", "")),
        }

    def _step(self, step: Fields) -> Fields:
        status, usage = step["status"], step["usage"]
        request, reply = step["request"] or {}, step["reply"] or {}
        is_drift = status in ("mismatch", "exhausted")  # The row shows the diff.
        facts = []
        if usage and (usage["input_tokens"] or usage["output_tokens"]):
            facts.append(f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out")
            facts += [f"cost {cost(usage)}"] * bool(usage["cost"])
        return _sparse(
            isTool=step["kind"] == "tool",
            name=self._text(step["name"]),
            agent=self._text(step["agent"]),
            status=self._text(_STATUSES.get(status, f"{step['error_kind']} {status}".strip())),
            isBad=status not in ("ok", "pending"),
            error=self._text("" if is_drift else step["error"]),
            start=step["start_ms"],
            length=step["duration_ms"],
            facts=self._text(" · ".join([*facts, duration(step["duration_ms"])])),
            continues=request.get("continues"),
            kept=request.get("kept"),
            messages=[*map(self._message, request.get("messages", ()))]
            + [(self._text("embed"), self._text(text)) for text in request.get("texts", ())],
            tools=self._text(", ".join(request.get("tools", ()))),
            reply=self._text(reply.get("text", "")),
            calls=self._text("\n".join(map(_call, reply.get("calls", ())))),
            arguments=self._fields(step["arguments"]),
            result=self._text(step["result"]),
        )

    def _message(self, message: Fields) -> tuple[int, int]:
        parts = [message["text"], message["call"] and _call(message["call"]), message["error"]]
        parts += (f"[file {file.get('name')}]" for file in message["files"])
        return self._text(message["role"]), self._text("\n".join(filter(None, parts)))


def _sparse(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value}


def _written(value: object) -> str:
    return value if isinstance(value, str) else _json(value)


def _call(call: Fields) -> str:
    return f"{call['tool']}({_json(call['arguments'] or {})})"
