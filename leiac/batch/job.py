"""What is run for each row, and the running of one row."""

import json
import os
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple

from leia_runtime import Host
from leia_runtime.lmai import InputError, Main, Usage
from leia_runtime.tooling import (
    Failure,
    Program,
    RunSettings,
    Totals,
    definition_of,
    exported_name,
    global_name,
    json_text,
    listed,
    module_path,
    plain,
)

from ..compiled import Compiled
from ..diagnostics import did_you_mean
from ..project.compiling import compile_cached
from ..project.programs import LoadedScript, RequiredFiles, Runnable
from ..project.requiring import revise
from ..project.sources import read_source, require_root, spelt_like
from ..run.runner import run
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
    file_columns: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        texts = [(name, text) for name, _, text in self.sources]
        return sha256(json.dumps([texts, self.agent, *self.file_columns]).encode()).hexdigest()


def read_sources(path: str) -> tuple[tuple[str, str, str], ...]:
    """A file and those that it requires, as a Job holds them. Raises CompileError."""
    root, found, pending = require_root(path), {}, [("", path)]
    while pending:
        name, file = pending.pop()
        if name not in found and os.path.isfile(file):
            found[name] = source = read_source(file)
            names = _required_by(compile_cached(source))
            pending += [(each, spelt_like(path, os.path.join(root, each))) for each in names]
    return tuple((name, source.path, source.text) for name, source in found.items())


def _required_by(compiled: Compiled) -> list[str]:
    return [os.path.normpath(module_path(name)) for name in compiled.requires]


def _foreign_actors(sources: dict[str, SourceFile]) -> frozenset[str]:
    """What `leiac build` would tell the main file, so that its import stops at the same place."""
    compiled = {name: compile_cached(source) for name, source in sources.items()}
    told: dict[str, frozenset[str]] = {}

    def again(name: str, foreign: frozenset[str]) -> Compiled:
        told[name] = foreign
        return compile_cached(sources[name], foreign=foreign)

    revise({name: set(_required_by(each)) for name, each in compiled.items()}, compiled, again)
    return told.get("", frozenset())


class RowRunner:
    """Runs rows, on any number of threads."""

    def __init__(self, job: Job) -> None:
        self.job = job
        sources = {name: SourceFile(path, text) for name, path, text in job.sources}
        self._script = LoadedScript(sources[""], foreign=_foreign_actors(sources))
        self._required = RequiredFiles(sources[""].path, given=sources)
        self._main: Main | None = None
        if self._script.source.is_lmai:
            exported = self._script.namespace().values()
            self._main = main = next(value for value in exported if isinstance(value, Main))
            self.columns = Columns(main.inputs, main.required, tuple(main.constants))
            return
        program = self._required.new_program()
        loading = Runnable(program, partial(self._agent_in, program))
        agent, failure, _ = run(loading, RunSettings(timeout=job.timeout))
        if failure and isinstance(failure.error, BatchError):
            raise failure.error
        if (definition := definition_of(agent)) is None:
            raise BatchError(f"cannot load the agent\n{failure}")
        names, schema = definition.params, definition.schema
        self.columns = Columns(names, schema["required"] if schema else names, schema=schema)

    def run(self, row: Row, meter: Meter) -> Record:
        """The row's result, whatever goes wrong in it. If cut short, it has only its usage."""
        program, host = self._required.new_program(), Host(observe=meter.observe)
        script = Runnable(program, partial(self._call, program, row), self._main is not None)
        settings = RunSettings(
            timeout=self.job.timeout,
            allow_stub=self.job.allow_stub,
            warn=lambda warning: None,  # The job warns of the stub once, going by the usage.
            gate=meter.admit,
        )
        value, failure, output = run(script, settings, host)
        usage = _usage_of(host.usage)
        if self._main and (result := vars(failure.error).get("result") if failure else value):
            value, usage = result.value, result.usage
        if meter.was_refused:
            return {"row": row.number, "usage": usage.as_dict()}
        ending = {"error": _error_fields(failure, host)} if failure else {"value": value}
        return {"row": row.number, **ending, "output": output, "usage": usage.as_dict()}

    def _call(self, program: Program, row: Row) -> Any:
        """An lmai script's Result, or an agent's value."""
        inputs = row.inputs
        if row.fault:
            raise InputError(row.fault, [])
        if self._main:
            return self._main.call(inputs)
        if missing := [name for name in self.columns.required if name not in inputs]:
            raise InputError(f"missing input {listed(missing)}", missing)
        value = plain(self._agent_in(program).invoke(*map(inputs.get, self.columns.used)))
        json_text(value)  # Fail the row if its value cannot be written.
        return value

    def _agent_in(self, program: Program) -> Any:
        """The agent in a program of its own, so that no row sees what another left behind."""
        namespace, wanted = self._script.namespace(program), self.job.agent or ""
        agents = {
            global_name(name): each for name, each in namespace.items() if definition_of(each)
        }
        if wanted in agents:
            return agents[wanted]
        if wanted and "__getattr__" in namespace:  # A library exports what it returns.
            with suppress(AttributeError, ImportError):
                if definition_of(exported := namespace["__getattr__"](exported_name(wanted))):
                    return exported
        hint = did_you_mean(wanted, agents) or (
            f"it has {listed(list(agents))}"
            if agents
            else "define it before the first statement that prints or calls a model"
        )
        raise BatchError(f"{self._script.source.path} exports no agent `{wanted}`: {hint}")


def _usage_of(totals: Totals) -> Usage:
    """An agent's usage, in the form that an lmai script's has."""
    return Usage(
        calls=totals.turns,
        tokens=totals.tokens,
        cost=totals.cost,
        cached_tokens=totals.cached_tokens,
        reasoning_tokens=totals.reasoning_tokens,
        latency_ms=totals.latency_ms,
        request_retries=totals.retries,
        models=totals.models,
    )


def _pause_fields(snapshot: Record, pause: Record) -> Record:
    """What an approver needs. With no store, this is the only copy of the paid work."""
    fields = {name: pause[name] for name in ("token", "tool", "arguments")}
    return fields if snapshot.get("stored") else fields | {"pause": json.dumps(snapshot)}


def _error_fields(failure: Failure, host: Host) -> Record:
    # A provider's error, where no request failed, means that there is no provider.
    is_setup = failure.kind == "provider" and not host.usage.errors
    fields: Record = {"kind": "setup" if is_setup else failure.kind, "message": failure.message}
    if type(status := getattr(failure.error, "details", {}).get("status")) is int:
        fields["status"] = status
    if (to_json := getattr(failure.error, "to_json", None)) and failure.kind == "pending":
        fields |= _pause_fields(json.loads(to_json()), vars(failure.error))
    notes = {"place": failure.place, "hint": failure.hint}
    return fields | {name: str(note) for name, note in notes.items() if note}
