"""What is run for each row, and the running of one row."""

import io
import json
import os
from contextlib import suppress
from contextvars import copy_context
from hashlib import sha256
from typing import Any, NamedTuple

from leia_runtime.application.host import Host
from leia_runtime.lib.package import Modules, module_path
from leia_runtime.lmai import InputError, Main, Usage, options
from leia_runtime.lmai.data import json_text
from leia_runtime.lmai.errors import listed
from leia_runtime.program.program import Program
from leia_runtime.program.run import RunContext, Settings, Using, current_settings
from leia_runtime.report.stack import report, stack_of
from leia_runtime.running.script import OutOfTime
from leia_runtime.values.faults import error_text
from leia_runtime.values.names import exported_name, global_name, parameter_names

from ..diagnostics import did_you_mean
from ..project.compiling import compile_cached
from ..project.ending import run_to_end
from ..project.programs import Script
from ..project.sources import read_source, require_root, spelt_like
from ..source import SourceFile
from . import BatchError
from .metering import Meter
from .results import Record
from .rows import Columns, Row


class Job(NamedTuple):
    """All that a worker needs, so that it need not share this machine's files.

    Each source is (the name that `require` finds it by, its path, its text), the main one first.
    """

    sources: tuple[tuple[str, str, str], ...]
    agent: str | None = None
    timeout: float | None = None
    allow_stub: bool = False

    @property
    def fingerprint(self) -> str:
        texts = [(name, text) for name, _, text in self.sources]
        return sha256(json.dumps([texts, self.agent]).encode()).hexdigest()


def read_sources(path: str) -> tuple[tuple[str, str, str], ...]:
    """A file and those that it requires, as a Job holds them. Raises CompileError."""
    root, found, pending = require_root(path), {}, [("", path)]
    while pending:
        name, file = pending.pop()
        if name not in found and os.path.isfile(file):
            found[name] = source = read_source(file)
            names = map(os.path.normpath, map(module_path, compile_cached(source).requires))
            pending += [(each, spelt_like(path, os.path.join(root, each))) for each in names]
    return tuple((name, source.path, source.text) for name, source in found.items())


class Runner:
    """Runs rows, on any number of threads."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._scripts = {name: Script(SourceFile(path, text)) for name, path, text in job.sources}
        self._script = self._scripts[""]
        self._main: Main | None = None
        if self._script.source.is_lmai:
            exported = self._script.namespace().values()
            self._main = main = next(value for value in exported if isinstance(value, Main))
            self.columns = Columns(main.inputs, main.required, main.constants)
            return
        try:
            parameters = parameter_names(self._agent_in(self._script.new_program()))
        except BatchError:
            raise
        except Exception as error:
            raise BatchError(f"cannot load the agent\n{report(error)}") from None
        self.columns = Columns(parameters, parameters)

    def run(self, row: Row, meter: Meter) -> Record:
        """The row's result, whatever goes wrong in it. If cut short, it has only its usage."""
        record = copy_context().run(self._run, row, meter)
        return {"row": row.number, "usage": record["usage"]} if meter.was_refused else record

    def _run(self, row: Row, meter: Meter) -> Record:
        printed, host = io.StringIO(), Host(observe=meter.observe)
        outcome: Record
        try:
            with Using(Settings(output=printed, gate=meter.admit)), host:
                value, usage = self._evaluate(row)
            outcome = {"value": value}
        except BaseException as error:  # A script's `os.exit` ends its row, not the job.
            outcome = {"error": _error_fields(error, sent=host.usage.errors > 0)}
            usage = getattr(getattr(error, "result", None), "usage", None)
        if not isinstance(usage, Usage):
            usage = Usage(calls=host.usage.turns, tokens=host.usage.tokens)
        return {
            "row": row.number,
            **outcome,
            "output": printed.getvalue(),
            "usage": usage.as_dict(),
        }

    def _evaluate(self, row: Row) -> tuple[Any, Usage | None]:
        """The value, and the usage if the program keeps its own."""
        if row.fault:
            raise InputError(row.fault, [])
        _, _, timeout, allow_stub = self.job
        if self._main is None:
            program = self._script.new_program()
            with Using(current_settings(), RunContext(program)):
                return run_to_end(program, lambda: self._invoke(program, row.inputs), timeout), None
        # The job warns of the stub once, going by the usage.
        with options(timeout=timeout, allow_stub=allow_stub, warn=lambda warning: None):
            result = self._main.call(row.inputs)
        return result.value, result.usage

    def _invoke(self, program: Program, inputs: dict[str, Any]) -> Any:
        if missing := [name for name in self.columns.required if name not in inputs]:
            raise InputError(f"missing input {listed(missing)}", missing)
        value = self._agent_in(program).invoke(*(inputs[name] for name in self.columns.required))
        json_text(value)  # Fail the row if its value cannot be written.
        return value

    def _agent_in(self, program: Program) -> Any:
        """The agent in a program of its own, so that no row sees what another left behind."""
        modules = program.state(Modules)
        on_disk = modules.finder

        def find(path: str) -> Any:
            script = self._scripts.get(os.path.normpath(path))
            return (lambda: script.run(program)) if script else on_disk and on_disk(path)

        modules.finder = find
        namespace, wanted = self._script.namespace(program), self.job.agent or ""
        agents = {global_name(name): each for name, each in namespace.items() if _is_agent(each)}
        if wanted in agents:
            return agents[wanted]
        if wanted and "__getattr__" in namespace:  # A library exports what it returns.
            with suppress(AttributeError, ImportError):
                if _is_agent(exported := namespace["__getattr__"](exported_name(wanted))):
                    return exported
        hint = did_you_mean(wanted, agents) or (
            f"it has {listed(list(agents))}"
            if agents
            else "define it before the first statement that prints or calls a model"
        )
        raise BatchError(f"{self._script.source.path} exports no agent `{wanted}`: {hint}")


def _is_agent(value: Any) -> bool:
    return callable(getattr(type(value), "invoke", None))


def _error_fields(error: BaseException, sent: bool) -> Record:
    """`sent` is whether a request failed. If none did, a provider error means there is none."""
    if isinstance(error, OutOfTime):
        place = {"place": str(error.place)} if error.place else {}
        return {"kind": "deadline", "message": "deadline exceeded (--timeout)", **place}
    message = error_text(error) if isinstance(error, Exception) else f"the script exited: {error}"
    kind = getattr(error, "kind", "runtime")
    fields: Record = {
        "kind": "setup" if kind == "provider" and not sent else kind,
        "message": message,
    }
    if type(status := getattr(error, "details", {}).get("status")) is int:
        fields["status"] = status
    if places := stack_of(error):
        fields["place"] = str(places[0])
    return fields
