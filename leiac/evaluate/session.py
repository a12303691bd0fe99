"""What one running case has noted so far, and the `eval` module through which it does so."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from threading import Lock, Semaphore
from time import monotonic
from typing import NamedTuple

from leia_runtime import Host, LeiaError, Table, to_python, truthy
from leia_runtime.tooling import (
    HOW_TO_PRICE,
    Event,
    Value,
    bad_argument,
    dumps,
    is_function,
    is_number,
    list_of,
    loads,
    require_capability,
    resolve_path,
    type_name,
)

from . import Fields
from .discovery import Case
from .outage import is_provider_error
from .progress import Progress
from .rows.running import Row, Rows, current_row
from .rows.scheduling import Scheduler, wait_for_earlier_rows
from .rows.steps import spent

_FUNCTIONS = (
    *("case", "metric", "param", "load_jsonl", "load_csv"),
    *("skip_if", "fail_if", "usage", "budget", "judge"),
)
_COUNTERS = {
    "turn_stream": "stream_events",
    "tool_call": "tool_calls",
    **dict.fromkeys(["turn_error", "react_error", "tool_error", "tool_fatal"], "errors"),
}
_WHOLE_LIMITS = ("turns", "tokens", "input_tokens", "output_tokens", "latency_ms")


class Plan(NamedTuple):
    """`params` are those of a matrix. `slots` is set if rows may run together, and limits them."""

    params: Mapping[str, str] = {}
    slots: Semaphore | None = None
    progress: Progress | None = None
    keeps_events: bool = True


class Session:
    """Also the case's trace sink.

    `host` has options for the case's Host. `diagnose` turns an exception into a diagnostic.
    """

    def __init__(
        self, case: Case, plan: Plan, host: Fields, diagnose: Callable[[Exception], Fields]
    ) -> None:
        self.trace_ref = f"case:{case.id}"
        self.rows = Rows(self.trace_ref, diagnose, plan.keeps_events)
        self.around_agent, self.observe_tool = self.rows.around_agent, self.rows.observe_tool
        self.host = Host(trace=self, trace_content=True, observe=self.rows.observe, **host)
        self.metrics: list[Fields] = []
        self.provider_errors: list[str] = []
        self.params_read: set[str] = set()
        self._params, self._progress = plan.params, plan.progress
        self._scheduler = plan.slots and Scheduler(plan.slots)
        self._counts = dict.fromkeys(_COUNTERS.values(), 0)
        self._folder = os.path.dirname(case.source.path)
        self._start = os.getcwd()
        self._lock = Lock()

    def module(self) -> Table:
        return Table(**{name: getattr(self, name) for name in _FUNCTIONS})

    def totals(self) -> Fields:
        return spent(self.host.usage) | self._counts

    def __call__(self, event: Event) -> None:
        self.rows.hear(event)
        if counter := _COUNTERS.get(event["type"]):
            with self._lock:
                self._counts[counter] += 1
        if is_provider_error(event):
            self.provider_errors.append(event.get("message", ""))

    def case(self, *arguments: Value) -> tuple[bool, Value]:
        return self._row(*arguments)()

    def start_row(self, *arguments: Value) -> None:
        """`eval.case` in a loop, where nothing reads its result. It may wait for `finish_rows`."""
        row = self._row(*arguments)
        # Without lanes, equal requests would get their recorded replies by chance.
        if self._scheduler and self.rows.has_lanes:
            self._scheduler.add(row)
            if self._progress:
                self._progress.expect_row()
        else:
            row()

    def wait_for_rows(self) -> None:
        """The wait is no part of the row's own time."""
        row, start = current_row.get(), monotonic()
        wait_for_earlier_rows()
        while row:
            row.timeline.start += monotonic() - start
            row = row.parent

    def finish_rows(self) -> None:
        if self._scheduler:
            self._scheduler.finish()

    def _row(
        self, name: Value = None, function: Value = None, given: Value = None, *_: Value
    ) -> Callable[[], tuple[bool, Value]]:
        is_id = type(name) is str or (is_number(name) and abs(name) < math.inf)
        _need(is_id and is_function(function), "case", "id, function")
        row = self.rows.add(name if type(name) is str else dumps(name), given)
        return partial(self._run_row, row, function)

    def _run_row(self, row: Row, function: Value) -> tuple[bool, Value]:
        outcome = self.rows.run(row, function)
        if self._progress:
            self._progress.end_row(row)
        return outcome

    def param(self, name: Value = None, default: Value = None, *_: Value) -> Value:
        _need(type(name) is str, "param", "name")
        self.params_read.add(name)
        return self._params.get(name, default)

    def metric(self, *arguments: Value) -> bool:
        _need(len(arguments) > 1 and type(arguments[0]) is str, "metric", "name, value")
        name, value = arguments[:2]
        kind = "bool" if type(value) is bool else type_name(value)
        if kind not in ("nil", "bool", "number", "string"):
            value = loads(dumps(value))
        elif kind == "number":
            float(value)  # Refuses an integer too large to average.
        metrics = row.metrics if (row := current_row.get()) else self.metrics
        metrics.append({"name": name, "type": kind, "value": value})
        return True

    def load_jsonl(self, path: Value = None, fields: Value = None, *_: Value) -> Table:
        from .rows.datasets import jsonl_rows

        _need(type(path) is str, "load_jsonl", "path")
        names = [] if fields is None else _names(fields, "load_jsonl")
        return self._load("load_jsonl", path, partial(jsonl_rows, names=names))

    def load_csv(self, path: Value = None, columns: Value = None, *_: Value) -> Table:
        from .rows.datasets import csv_rows

        _need(type(path) is str, "load_csv", "path")
        return self._load("load_csv", path, partial(csv_rows, names=_names(columns, "load_csv")))

    def _load(self, function: str, path: str, read: Callable[[str, str], list[Value]]) -> Table:
        require_capability("file_read")
        shown = os.path.normpath(os.path.join(self._folder, path))
        file = resolve_path(os.path.join(self._start, self._folder, path))
        try:
            rows = read(file, shown)
        except OSError as error:
            raise LeiaError(f"eval.{function}: {shown}: {error.strerror}") from None
        except LeiaError as error:
            raise LeiaError(f"eval.{function}: {error}") from None
        if not rows:  # A loop over them would check nothing, and pass.
            raise LeiaError(f"eval.{function}: {shown} has no rows")
        return list_of(rows)

    def skip_if(self, *arguments: Value) -> bool:
        reason = _text_if(arguments, "skip_if", "skipped")
        if reason is not None and (row := current_row.get()):
            row.status = "skipped"
            row.diagnostics.append({"kind": "skipped", "severity": "info", "message": reason})
        return reason is not None

    def fail_if(self, *arguments: Value) -> bool:
        message = _text_if(arguments, "fail_if", "eval.fail_if condition failed")
        if message is not None:
            raise LeiaError(message)
        return False

    def usage(self, *_: Value) -> Table:
        used = Table(**self.totals())
        used["tokens"] = used["input_tokens"] + used["output_tokens"]
        if self.rows.has_trace:
            used["trace_ref"], used["money"] = self.trace_ref, used["cost"]
        return used

    def budget(self, limits: Value = None, *_: Value) -> bool:
        _need(isinstance(limits, Table), "budget", "budget table")
        usage = self.usage()
        for key in (*_WHOLE_LIMITS, "cost", "money"):
            limit, used, style = limits[key], usage[key] or 0, ".6g"
            if limit is None:
                continue
            if not is_number(limit) or limit != limit:
                shown = "NaN" if is_number(limit) else f"a {type_name(limit)}"
                raise LeiaError(f"eval.budget: the limit on {key} must be a number, not {shown}")
            if usage["unpriced"] and key not in _WHOLE_LIMITS and limit > 0:
                fault = f"the cost of {usage['unpriced']} request(s) is unknown"
                raise LeiaError(f"eval.budget cannot check {key}: {fault}; {HOW_TO_PRICE}")
            if not used > limit:
                continue
            if key in _WHOLE_LIMITS:
                limit, style = int(max(limit, 0)), "d"
            if limit > 0:
                amounts = f"used {used:{style}} > limit {limit:{style}}"
                raise LeiaError(f"eval.budget exceeded: {key} ({amounts})")
        return True

    def judge(self, options: Value = None, *_: Value) -> tuple[Table | None, Table | None]:
        from leia_runtime.tooling import turn

        _need(isinstance(options, Table), "judge", "llm turn options table")
        for name, default in ("max_tokens", 200), ("budget", Table(tokens=512, turns=1)):
            if options[name] is None:
                options[name] = default
        result, error = turn(options)
        if result is not None:
            usage = result["usage"]
            for name in ("cost", "input_tokens", "output_tokens"):
                self.metric(f"judge_{name}", usage[name])
            self.metric("judge_tokens", usage["input_tokens"] + usage["output_tokens"])
        return result, error


def _need(holds: bool, function: str, what: str) -> None:
    if not holds:
        raise bad_argument(f"eval.{function}", None, f"{what} expected")


def _names(given: Value, function: str) -> list[str]:
    names = to_python(given)
    is_list = type(names) is list and bool(names) and all(type(name) is str for name in names)
    _need(is_list, function, "path, list of names")
    return list(names)


def _text_if(arguments: tuple[Value, ...], function: str, default: str) -> str | None:
    """Reads `(condition, text)`, and gives the text if the condition holds."""
    _need(bool(arguments), function, "condition")
    condition, text = (*arguments, None)[:2]
    return (text if type(text) is str else default) if truthy(condition) else None
