"""The running of one row, in this process or on a worker of a cluster."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from io import StringIO
from typing import Any, NamedTuple

from leia_runtime import Host, ModelError
from leia_runtime.lmai import InputError, Main, Usage
from leia_runtime.tooling import (
    Aliases,
    Failure,
    Modules,
    Program,
    Route,
    RunSettings,
    Totals,
    VectorCaches,
    definition_of,
    exported_name,
    global_name,
    json_text,
    listed,
    note_access,
    plain,
)

from ..diagnostics import did_you_mean
from ..project.programs import LoadedScript, RequiredFiles, Runnable
from ..project.sources import require_root, spelt_like
from ..run.runner import run
from ..source import SourceFile
from . import BatchError
from .copies import Copy
from .facts import MODELS, SETUP_FILES, Accesses, Facts, look_up
from .job import Job, foreign_actors, model_of
from .metering import BudgetSpent, Diagnosis, Meter
from .records import Record
from .rows import Columns, Row

_DEFAULT_MODEL = "LEIA_LLM_MODEL"


class Finished(NamedTuple):
    """A row's record, which has only its usage if it was cut short, and what else the job needs."""

    record: Record
    facts: Facts = {}
    diagnosis: Diagnosis = "unchecked"
    check_tokens: int = 0
    called_tools: bool = False


class RowRunner:
    """Runs rows, on any number of threads. `obstacle` is why the top level runs for each."""

    def __init__(self, job: Job) -> None:
        self.job, self.obstacle = job, ""
        self._sources = sources = {name: SourceFile(path, text) for name, path, text in job.sources}
        self._script = LoadedScript(sources[""], foreign=foreign_actors(sources))
        self._required = RequiredFiles(sources[""].path, given=sources)
        self._main: Main | None = None
        self._vectors = VectorCaches()
        self._idle: list[Copy] = []
        self._written: set[str] = set()
        self._setup_facts: Facts = {}
        if self._script.source.is_lmai:
            exported = self._script.namespace().values()
            self._main = main = next(value for value in exported if isinstance(value, Main))
            self.columns = Columns(main.inputs, main.required, tuple(main.constants))
            return
        copy, accesses, output = self._take_copy(), Accesses(self._written), StringIO()
        loading = Runnable(copy.program, partial(self._load, copy, accesses, output))
        settings = RunSettings(timeout=job.timeout, output=output, on_access=accesses.note)
        _, failure, _ = run(loading, settings)
        if failure and isinstance(failure.error, BatchError):
            raise failure.error
        if failure or (definition := definition_of(copy.agent)) is None:
            raise BatchError(f"cannot load the agent\n{failure}")
        names, schema = definition.params, definition.schema
        self.columns = Columns(names, schema["required"] if schema else names, schema=schema)
        self.obstacle, self._setup_facts = copy.obstacle, copy.facts
        self._put_back(copy)

    def look_up(self, facts: list[str]) -> Facts:
        """The values that these facts have here. No model is asked."""
        own = {MODELS: self._script_model} if self._main and MODELS in facts else self._setup_facts
        return {fact: own[fact] if fact in own else look_up(fact) for fact in facts}

    def run(self, row: Row, meter: Meter) -> Finished:
        """The row's result, whatever goes wrong in it."""
        for is_last_try in (False, True):
            record, facts = self._attempt(row, meter)
            diagnosis: Diagnosis = "unchecked"
            with suppress(BudgetSpent):
                if "error" in record:
                    diagnosis = meter.diagnose(self.job.timeout, row.inputs.values())
            # A row that met a short outage is innocent, and can run again if nothing was paid for.
            if is_last_try or diagnosis != "recovered" or record["usage"]["tokens"]:
                break
        if meter.was_refused:
            record = {"row": row.number, "usage": record["usage"]}
        return Finished(record, facts, diagnosis, meter.check_tokens, meter.called_tools)

    def _attempt(self, row: Row, meter: Meter) -> tuple[Record, Facts]:
        copy, host = self._take_copy(), Host(observe=meter.observe)
        accesses, output = Accesses(self._written), StringIO()
        output.write(copy.printed)
        settings = RunSettings(
            timeout=self.job.timeout,
            allow_stub=self.job.allow_stub,
            output=output,
            warn=lambda warning: None,  # The job warns of the stub once, going by the usage.
            gate=meter.admit,
            around_request=meter.around,
            on_access=accesses.note,
        )
        call = partial(self._call, copy, row, partial(self._load, copy, accesses, output))
        script = Runnable(copy.program, call, self._main is not None)
        value, failure, _ = run(script, settings, host)
        usage = _usage_of(host.usage)
        if self._main and (result := vars(failure.error).get("result") if failure else value):
            value, usage = result.value, result.usage
        ending = {"error": _error_fields(failure, host)} if failure else {"value": value}
        if failure and failure.kind in ("input", "validation") and not meter.requests:
            ending["error"]["line"] = row.line
        asked, facts = self._models_asked(meter, accesses)
        model = next(reversed(usage.models or asked), None) or None
        record = {"row": row.number, **ending, "output": output.getvalue(), "model": model}
        facts = copy.facts | facts
        # A run that was cut off may have left threads that are still unwinding.
        if copy.is_released and not (failure and failure.kind in ("deadline", "cancelled")):
            self._put_back(copy)
        return record | {"usage": usage.as_dict()}, facts

    def _call(self, copy: Copy, row: Row, load: Callable[[], None]) -> Any:
        """An lmai script's Result, or an agent's value."""
        with copy.in_use():
            inputs = row.inputs
            if fault := row.fault or row.doubt:
                raise InputError(fault, [])
            if self._main:  # A null is no input, or a prompt would hold the word.
                return self._main.call({k: v for k, v in inputs.items() if v is not None})
            if missing := [name for name in self.columns.required if name not in inputs]:
                raise InputError(f"missing input {listed(missing)}", missing)
            if copy.agent is None:
                load()
            value = plain(copy.agent.invoke(*map(inputs.get, self.columns.used)))
            json_text(value)  # Fail the row if its value cannot be written.
            return value

    def _models_asked(self, meter: Meter, accesses: Accesses) -> tuple[list[str], Facts]:
        """The models of a row's requests, and the facts of its run."""
        default: str | None = ""
        facts: Facts = {}
        if not all(request.model or request.default_model for request in meter.requests):
            if self._main:
                default = self._script_model
                facts = {MODELS: default} if default else {}
            else:
                default = os.environ.get(_DEFAULT_MODEL)
                accesses.note("variable", _DEFAULT_MODEL)
        asked = [each.model or each.default_model or default or "" for each in meter.requests]
        return asked, facts | accesses.facts(asked)

    @cached_property
    def _script_model(self) -> str | None:
        """The model that answers an lmai script whose MODEL names only a provider."""
        try:
            provider: Any = Route(model_of(self._script.source), self.job.allow_stub).provider()
            return str(getattr(provider, "model", "") or getattr(provider, "any_model", str)())
        except ModelError:
            return None

    def _take_copy(self) -> Copy:
        """A loaded copy, unless the program has written a file that the copy had read."""
        with suppress(IndexError):
            while True:
                copy = self._idle.pop()
                if not self._written or self._written.isdisjoint(copy.facts):
                    return copy
        return Copy(self._required.new_program(), self._vectors)

    def _put_back(self, copy: Copy) -> None:
        if copy.renew():
            self._idle.append(copy)

    def _load(self, copy: Copy, accesses: Accesses, output: StringIO) -> None:
        modules = copy.program.state(Modules)
        modules.finder = partial(self._find, modules.finder)
        copy.load(self._agent_in, output, RowRunner, RequiredFiles, LoadedScript)
        models = _declared_models(copy)
        copy.facts = accesses.facts(models.values())
        copy.facts[MODELS] = ", ".join(f"{name}={model}" for name, model in models.items())
        copy.facts[SETUP_FILES] = accesses.list_of_files()

    def _find(self, finder: Any, path: str) -> Any:
        """A file that is required by a computed name is not among the job's sources."""
        if os.path.normpath(path) not in self._sources:
            main = self._script.source.path
            note_access("read", spelt_like(main, os.path.join(require_root(main), path)))
        return finder(path)

    def _agent_in(self, program: Program) -> Any:
        """Run the file as an import would, and find the job's agent."""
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


def _declared_models(copy: Copy) -> dict[str, str]:
    """Where each alias leads, and the agent's own `model` if that is known before a call."""
    entries: dict[str, Any] = dict(copy.program.state(Aliases).entries)
    if (definition := definition_of(copy.agent)) and type(definition.config) is dict:
        entries[f"agent {definition.name}"] = definition.config.get("model")
    models = {name: getattr(entry, "provider_model", entry) for name, entry in entries.items()}
    return {
        name: model if type(model) is str else "|".join(map(str, model))
        for name, model in sorted(models.items())
        if model
    }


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
