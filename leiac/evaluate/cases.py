"""Running one case as a fresh program, and writing up how it went."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from time import monotonic
from traceback import walk_tb
from typing import Any, NamedTuple

from leia_runtime import Table
from leia_runtime.tooling import (
    MAP_GLOBAL,
    Aliases,
    FailedAssertion,
    Failure,
    Modules,
    Program,
    RunGlobals,
    RunSettings,
    SourceMap,
    failure_of,
    run_module,
)

from ..project.programs import RequiredFiles, Runnable
from ..run.runner import run
from ..source import SourceFile
from ..syntax import tree
from . import Fields
from .discovery import Case
from .modules import CHOOSER, CaseFailure, Module, compile_cases
from .rows.loops import SCHEDULER
from .rows.running import milliseconds_since
from .schema import now
from .session import Plan, Session

_EARLY_RETURN = "the file's top level returned before this case could start"
_ALONE = Plan()


class CaseResult(NamedTuple):
    """`entry` is the case's place in the report."""

    entry: Fields
    findings: list[Fields]
    turns: int = 0
    provider_errors: Sequence[str] = ()
    # Rows, by the identity of a request of theirs that failed, and by the name of their lane.
    askers: Mapping[int | str, Fields] = {}
    params_read: frozenset[str] = frozenset()


def listed(case: Case) -> CaseResult:
    return CaseResult(_entry(case, "listed", "pending"), [])


class Suite:
    """Cases of one file, compiled and ready to run on any thread."""

    def __init__(self, block: tree.Block, cases: Sequence[Case]) -> None:
        self._modules = compile_cases(block, cases)
        self._required = RequiredFiles(cases[0].source.path)

    def run(
        self, case: Case, settings: RunSettings, plan: Plan = _ALONE, **host: Any
    ) -> CaseResult:
        """`host` has options for the case's Host, such as `replay`."""
        started_at, start = now(), monotonic()
        module = self._modules[case]
        if isinstance(module, CaseFailure):
            return _outcome(case, module, {"started_at": started_at})
        attempt = _CaseRun(case, module, self._required.new_program(), plan, host)
        failure, session = attempt.execute(settings), attempt.session
        fields = {"started_at": started_at, "duration_ms": milliseconds_since(start)}
        outcome = _outcome(case, failure, fields | _noted(session))
        turns, errors = session.host.usage.turns, session.provider_errors.copy()
        askers, read = session.rows.askers(), frozenset(session.params_read)
        return outcome._replace(
            turns=turns, provider_errors=errors, askers=askers, params_read=read
        )


class _CaseRun:
    def __init__(
        self, case: Case, module: Module, program: Program, plan: Plan, host: dict[str, Any]
    ) -> None:
        self._case, self._module, self._program = case, module, program
        self.session = Session(case, plan, host, self._diagnose)
        self._loaded = self._program.state(Modules).loaded
        self._loaded["eval"] = self._program.state(RunGlobals)["eval"] = self.session.module()
        self._loaded[CHOOSER] = self._begin_body
        self._loaded[SCHEDULER] = Table(
            start=self.session.start_row,
            wait=self.session.wait_for_rows,
            finish=self.session.finish_rows,
        )
        self._reached_body = False
        if (model := plan.params.get("model", "default")) != "default":
            aliases = program.state(Aliases)
            aliases.entries, aliases.fixed = {"default": model}, {"default": model}

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        source = self._case.source

        def source_map() -> SourceMap:
            return SourceMap(source.path, self._module.lines, "\n".join(source.shown_lines))

        return {"__name__": f"generated.{self._case.stem}", MAP_GLOBAL: source_map}

    def _begin_body(self) -> int:
        self._loaded[CHOOSER] = self._loaded[SCHEDULER] = None
        self._reached_body = True
        return self._case.number

    def _main(self) -> Any:
        try:
            return run_module(self._module.code, self._namespace, self._program)
        except Exception:
            self._program.call(self.session.finish_rows)  # Those of a loop that raised.
            raise

    def execute(self, settings: RunSettings) -> CaseFailure | None:
        settings = settings._replace(script=self._case.source.path)
        if failure := run(Runnable(self._program, self._main), settings, self.session.host).failure:
            return self._locate(failure)
        return None if self._reached_body else CaseFailure(_EARLY_RETURN, "")

    def _diagnose(self, error: Exception) -> Fields:
        return _diagnostic(self._case, self._locate(failure_of(error)))

    def _locate(self, failure: Failure) -> CaseFailure:
        """Adds the statement of the case's own file that was running."""
        error = failure.error
        own = [n for frame, n in walk_tb(error.__traceback__) if frame.f_globals is self._namespace]
        offsets = reversed(self._module.offsets[: own[-1] if own else 0])
        offset = next((each for each in offsets if each >= 0), None)
        rendered = str(failure) if failure.place else ""
        return CaseFailure(failure.message, rendered, offset, isinstance(error, FailedAssertion))


def _noted(session: Session) -> Fields:
    """Copies, since a task that was left running may still add to the session."""
    rows = session.rows
    noted: Fields = {"metrics": session.metrics.copy(), "subcases": rows.entries()}
    noted["steps"] = [step.copy() for step in rows.outside.steps.copy()]
    if rows.has_trace:
        events = rows.events.copy()
        noted["llm"] = {"trace_ref": session.trace_ref, **session.totals(), "events": events}
    return noted


def _outcome(case: Case, failure: CaseFailure | None, fields: Fields) -> CaseResult:
    if failure is not None:
        entry = _entry(case, "failed", "unknown") | fields
        if (blamed := _failed_assertion(case, failure)) is not None:
            entry["assertions"][blamed]["status"] = "failed"
        diagnostic = _diagnostic(case, failure) | {"range": entry["range"]}
        entry["diagnostics"] = [diagnostic]
        return CaseResult(entry, [case.finding("case_runtime_error", diagnostic["message"])])
    if any(each["status"] == "failed" for each in fields["subcases"]):
        problem = case.finding("eval_subcase_failure", "one or more eval.case subcases failed")
        return CaseResult(_entry(case, "failed", "passed") | fields, [problem])
    return CaseResult(_entry(case, "passed", "passed") | fields, [])


def _entry(case: Case, status: str, of_assertions: str) -> Fields:
    places = [_range(case.source, each.call.start) for each in case.assertions()]
    return {
        "case_id": case.id,
        "name": case.name,
        "source_path": case.source.path,
        "range": _range(case.source, case.block.start),
        "status": status,
        "assertions": [
            {"id": f"assert:{_position(at)}", "status": of_assertions, "range": at} for at in places
        ],
    }


def _range(source: SourceFile, offset: int) -> Fields:
    return {"start_line": source.line_of(offset), "start_column": source.column_of(offset)}


def _position(place: Fields) -> str:
    return f"{place['start_line']}:{place['start_column']}"


def _diagnostic(case: Case, failure: CaseFailure) -> Fields:
    message = failure.message
    if failure.offset is not None:
        message = f"{_position(_range(case.source, failure.offset))}: {message}"
    return {
        "kind": "runtime_error",
        "severity": "error",
        "message": message,
        "rendered": failure.rendered,
    }


def _failed_assertion(case: Case, failure: CaseFailure) -> int | None:
    assertions, offset = case.assertions(), -1 if failure.offset is None else failure.offset
    around = [at for at, each in enumerate(assertions) if each.statement <= offset < each.call.end]
    if around:
        return max(around, key=lambda at: assertions[at].statement)
    return 0 if len(assertions) == 1 or (assertions and failure.is_assertion) else None
