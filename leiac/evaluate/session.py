"""What one running case has noted so far, and the `eval` module through which it does so."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextvars import ContextVar
from threading import Lock
from time import monotonic, time

from leia_runtime import Host, LeiaError, Table, truthy
from leia_runtime.tooling import (
    HOW_TO_PRICE,
    Event,
    Value,
    bad_argument,
    dumps,
    error_text,
    is_function,
    is_number,
    list_of,
    loads,
    parse,
    require_capability,
    resolve_path,
    type_name,
    without_content,
)

from . import Fields
from .discovery import Case
from .outage import is_provider_error
from .schema import now

_FUNCTIONS = ("case", "metric", "load_jsonl", "skip_if", "fail_if", "usage", "budget", "judge")
_COUNTERS = {
    "turn_stream": "stream_events",
    "tool_call": "tool_calls",
    **dict.fromkeys(["turn_error", "react_error", "tool_error", "tool_fatal"], "errors"),
}
_SPENT = ("turns", "input_tokens", "output_tokens", "latency_ms")
# These are left out while they are 0.
_DETAILS = ("cached_tokens", "cache_write_tokens", "reasoning_tokens", "retries", "unpriced")
_WHOLE_LIMITS = ("turns", "tokens", "input_tokens", "output_tokens", "latency_ms")


# Each task has its own, so that subcases which run side by side keep their metrics apart.
_subcase: ContextVar[Fields | None] = ContextVar("subcase", default=None)


def milliseconds_since(start: float) -> int:
    return int((monotonic() - start) * 1000)


class Session:
    """`host` has options for the case's Host. `diagnose` turns an exception into a diagnostic."""

    def __init__(self, case: Case, host: Fields, diagnose: Callable[[Exception], Fields]) -> None:
        self.host = Host(trace=self.hear, trace_content=True, **host)
        self.metrics: list[Fields] = []
        self.subcases: list[Fields] = []
        self.events: list[Event] = []
        self.provider_errors: list[str] = []
        self._counts = dict.fromkeys(_COUNTERS.values(), 0)
        self.trace_ref = f"case:{case.id}"
        self._folder = os.path.dirname(case.source.path)
        self._start = os.getcwd()
        self._diagnose = diagnose
        self._lock = Lock()

    def module(self) -> Table:
        return Table(**{name: getattr(self, name) for name in _FUNCTIONS})

    def totals(self) -> Fields:
        usage = self.host.usage
        names = [*_SPENT, *(name for name in _DETAILS if getattr(usage, name))]
        spent = {name: getattr(usage, name) for name in names}
        return spent | {"cost": usage.known_cost} | self._counts

    def hear(self, event: Event) -> None:
        """The case's trace sink."""
        kind = event["type"]
        with self._lock:
            number = len(self.events) + 1
            stamp = {
                "trace_id": self.trace_ref,
                "event_id": f"{self.trace_ref}:event:{number}",
                "sequence": number,
                "timestamp_ms": int(time() * 1000),
            }
            self.events.append(without_content(event) | stamp)
            if kind in _COUNTERS:
                self._counts[_COUNTERS[kind]] += 1
        if is_provider_error(event):
            self.provider_errors.append(event.get("message", ""))

    def case(self, name: Value = None, function: Value = None, *_: Value) -> tuple[bool, Value]:
        _need(type(name) is str and is_function(function), "case", "id, function")
        subcase: Fields = {"case_id": name, "status": "running", "started_at": now()}
        subcase |= {"metrics": [], "diagnostics": []}
        self.subcases.append(subcase)
        outer, start = _subcase.set(subcase), monotonic()
        try:
            function()
        except Exception as error:
            if subcase["status"] != "skipped":
                subcase["status"] = "failed"
                subcase["diagnostics"].append(self._diagnose(error))
            return False, error_text(error)
        finally:
            subcase["duration_ms"] = milliseconds_since(start)
            _subcase.reset(outer)
        if subcase["status"] != "skipped":
            subcase["status"] = "passed"
        return True, None

    def metric(self, *arguments: Value) -> bool:
        _need(len(arguments) > 1 and type(arguments[0]) is str, "metric", "name, value")
        name, value = arguments[:2]
        kind = "bool" if type(value) is bool else type_name(value)
        if kind not in ("nil", "bool", "number", "string"):
            value = loads(dumps(value))
        elif kind == "number":
            float(value)  # Refuses an integer too large to average.
        subcase = _subcase.get()
        metrics = self.metrics if subcase is None else subcase["metrics"]
        metrics.append({"name": name, "type": kind, "value": value})
        return True

    def load_jsonl(self, path: Value = None, *_: Value) -> Table:
        _need(type(path) is str, "load_jsonl", "path")
        require_capability("file_read")
        shown = os.path.normpath(os.path.join(self._folder, path))
        try:
            with open(resolve_path(os.path.join(self._start, self._folder, path)), "rb") as file:
                lines = file.read().splitlines()
        except OSError as error:
            raise LeiaError(f"eval.load_jsonl: {shown}: {error.strerror}") from None
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                if (text := line.decode("utf-8-sig")).strip():
                    rows.append(parse(text))
            except (LeiaError, UnicodeDecodeError) as error:
                reason = "the file is not UTF-8"
                if isinstance(error, LeiaError):
                    reason = f"{error} (each line must be one whole JSON value)"
                raise LeiaError(f"eval.load_jsonl: {shown}:{number}: {reason}") from None
        if not rows:  # A loop over them would check nothing, and pass.
            raise LeiaError(f"eval.load_jsonl: {shown} has no rows")
        return list_of(rows)

    def skip_if(self, *arguments: Value) -> bool:
        reason = _text_if(arguments, "skip_if", "skipped")
        if reason is not None and (subcase := _subcase.get()) is not None:
            subcase["status"] = "skipped"
            subcase["diagnostics"].append(
                {"kind": "skipped", "severity": "info", "message": reason}
            )
        return reason is not None

    def fail_if(self, *arguments: Value) -> bool:
        message = _text_if(arguments, "fail_if", "eval.fail_if condition failed")
        if message is not None:
            raise LeiaError(message)
        return False

    def usage(self, *_: Value) -> Table:
        used = Table(**self.totals())
        used["tokens"] = used["input_tokens"] + used["output_tokens"]
        if self.events:
            used["trace_ref"], used["money"] = self.trace_ref, used["cost"]
        return used

    def budget(self, limits: Value = None, *_: Value) -> bool:
        _need(isinstance(limits, Table), "budget", "budget table")
        usage = self.usage()
        for key in (*_WHOLE_LIMITS, "cost", "money"):
            limit, used, style = limits[key], usage[key] or 0, ".6g"
            if usage["unpriced"] and key not in _WHOLE_LIMITS and is_number(limit) and limit > 0:
                fault = f"the cost of {usage['unpriced']} request(s) is unknown"
                raise LeiaError(f"eval.budget cannot check {key}: {fault}; {HOW_TO_PRICE}")
            if not is_number(limit) or not used > limit:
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


def _text_if(arguments: tuple[Value, ...], function: str, default: str) -> str | None:
    """Reads `(condition, text)`, and gives the text if the condition holds."""
    _need(bool(arguments), function, "condition")
    condition, text = (*arguments, None)[:2]
    return (text if type(text) is str else default) if truthy(condition) else None
