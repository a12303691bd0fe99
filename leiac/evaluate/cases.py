"""Running one case as a fresh program, and writing up how it went."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import copy_context
from functools import cached_property, partial
from time import monotonic
from traceback import walk_tb
from typing import Any, NamedTuple

from leia_runtime.application.host import Host
from leia_runtime.lib.package import Modules, RunGlobals
from leia_runtime.program.generated import run_module
from leia_runtime.program.run import RunContext, Using, current_settings
from leia_runtime.report.sourcemap import MAP_GLOBAL, SourceMap
from leia_runtime.report.stack import describe_stack, hint_lines, stack_of
from leia_runtime.values.faults import error_text

from ..project.ending import run_to_end
from ..project.programs import Script
from ..source import SourceFile
from ..syntax import tree
from . import Fields
from .discovery import Case
from .modules import CHOOSER, Failure, Module, compile_cases
from .schema import now
from .session import Session, milliseconds_since

_EARLY_RETURN = "the file's top level returned before this case could start"
_UNFINISHED = {
    "kind": "runtime_error",
    "severity": "error",
    "message": "the case ended while this subcase was running",
}


class Outcome(NamedTuple):
    """`entry` is the case's place in the report."""

    entry: Fields
    findings: list[Fields]
    turns: int = 0
    provider_errors: Sequence[str] = ()


def listed(case: Case) -> Outcome:
    return Outcome(_entry(case, "listed", "pending"), [])


class Suite:
    """Cases of one file, compiled and ready to run on any thread."""

    def __init__(self, block: tree.Block, cases: Sequence[Case]) -> None:
        self._modules = compile_cases(block, cases)
        # An empty script beside the file gives each program a `require` with the same root.
        self._neighbour = Script(SourceFile(f"{cases[0].source.path}.cases", ""))

    def run(self, case: Case, timeout: float | None = None, **host: Any) -> Outcome:
        """`host` has options for the case's Host, such as `replay`."""
        started_at, start = now(), monotonic()
        module = self._modules[case]
        if isinstance(module, Failure):
            return _outcome(case, module, {"started_at": started_at})
        run = _Run(case, module, self._neighbour)
        failure = copy_context().run(run.execute, timeout, host)
        fields = {"started_at": started_at, "duration_ms": milliseconds_since(start)}
        outcome = _outcome(case, failure, fields | _noted(run.session))
        turns, errors = run.session.totals["turns"], run.session.provider_errors.copy()
        return outcome._replace(turns=turns, provider_errors=errors)


class _Run:
    def __init__(self, case: Case, module: Module, neighbour: Script) -> None:
        self._case, self._module = case, module
        self.session = Session(case, lambda error: _diagnostic(case, self._explain(error)))
        self._program = neighbour.new_program()
        self._loaded = self._program.state(Modules).loaded
        self._loaded["eval"] = self._program.state(RunGlobals)["eval"] = self.session.module()
        self._loaded[CHOOSER] = self._begin_body
        self._reached_body = False

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        source = self._case.source

        def source_map() -> SourceMap:
            return SourceMap(source.path, self._module.lines, "\n".join(source.shown_lines))

        return {"__name__": f"generated.{self._case.stem}", MAP_GLOBAL: source_map}

    def _begin_body(self) -> int:
        self._loaded[CHOOSER], self._reached_body = None, True
        return self._case.number

    def execute(self, timeout: float | None, host: dict[str, Any]) -> Failure | None:
        settings = current_settings()._replace(script=self._case.source.path)
        try:
            with (
                Using(settings, RunContext(self._program)),
                Host(trace=self.session.hear, trace_content=True, **host),
            ):
                run = partial(run_module, self._module.code, self._namespace, self._program)
                run_to_end(self._program, run, timeout)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return self._explain(error)
        return None if self._reached_body else Failure(_EARLY_RETURN, "")

    def _explain(self, error: BaseException) -> Failure:
        places = stack_of(error)
        if isinstance(error, Exception):
            message = error_text(error)
        elif isinstance(error, SystemExit):
            message = f"the case called os.exit({error.code})"
        else:
            message = "deadline exceeded (--timeout)"
            places = list(filter(None, [getattr(error, "place", None)]))
        own = [n for frame, n in walk_tb(error.__traceback__) if frame.f_globals is self._namespace]
        offsets = reversed(self._module.offsets[: own[-1] if own else 0])
        offset = next((each for each in offsets if each >= 0), None)
        rendered = [f"{places[0]}: error: {message}", *describe_stack(places)] if places else []
        rendered += hint_lines(error) if places else []
        return Failure(message, "\n".join(rendered), offset)


def _noted(session: Session) -> Fields:
    """Copies, since a task that was left running may still add to the session."""
    subcases = [
        (
            each | {"status": "failed", "diagnostics": [_UNFINISHED]}
            if each["status"] == "running"
            else each.copy()
        )
        for each in session.subcases.copy()
    ]
    noted: Fields = {"metrics": session.metrics.copy(), "subcases": subcases}
    if events := session.events.copy():
        noted["llm"] = {"trace_ref": session.trace_ref, **session.totals, "events": events}
    return noted


def _outcome(case: Case, failure: Failure | None, fields: Fields) -> Outcome:
    if failure is not None:
        entry = _entry(case, "failed", "unknown") | fields
        if (blamed := _failed_assertion(case, failure)) is not None:
            entry["assertions"][blamed]["status"] = "failed"
        diagnostic = _diagnostic(case, failure) | {"range": entry["range"]}
        entry["diagnostics"] = [diagnostic]
        return Outcome(entry, [case.finding("case_runtime_error", diagnostic["message"])])
    if any(each["status"] == "failed" for each in fields["subcases"]):
        problem = case.finding("eval_subcase_failure", "one or more eval.case subcases failed")
        return Outcome(_entry(case, "failed", "passed") | fields, [problem])
    return Outcome(_entry(case, "passed", "passed") | fields, [])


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


def _diagnostic(case: Case, failure: Failure) -> Fields:
    message = failure.message
    if failure.offset is not None:
        message = f"{_position(_range(case.source, failure.offset))}: {message}"
    return {
        "kind": "runtime_error",
        "severity": "error",
        "message": message,
        "rendered": failure.rendered,
    }


def _failed_assertion(case: Case, failure: Failure) -> int | None:
    assertions, offset = case.assertions(), -1 if failure.offset is None else failure.offset
    around = [at for at, each in enumerate(assertions) if each.statement <= offset < each.call.end]
    if around:
        return max(around, key=lambda at: assertions[at].statement)
    return 0 if len(assertions) == 1 or (assertions and "assert" in failure.message) else None
