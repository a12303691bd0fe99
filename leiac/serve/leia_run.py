"""The server's side of a Leia run: it starts the child, and makes its model requests for it."""

from contextvars import copy_context
from functools import partial
from threading import Lock, Thread
from time import time

from leia_runtime import Deadline, Exchange, ModelError, Provider, ProviderConfig, time_left
from leia_runtime.tooling import Fallback, Malformed, OnCancel, Route, read, send

from .children import Child, parse_message
from .faults import Fault, Problem, not_compiled, out_of_time, over_limit
from .messages import Ask, ChildFailure, Job, Replayed, sendable, with_files
from .runs import ServedRun, Settings, model_fault, status_for
from .submission import Submission


class LeiaRun(ServedRun):
    needs = ("runs", "Leia processes")

    def __init__(self, submission: Submission, settings: Settings) -> None:
        super().__init__(submission, settings)
        self._route = Route("auto", settings.allow_stub)
        self._routing = Lock()
        self._requests = 0
        # The kinds of failure that the provider has had in this run.
        self._provider_kinds: set[str] = set()
        # That of the latest request to fail there, until the program makes another.
        self._last_failure: str | None = None

    def perform(self) -> None:
        child = Child("leia_child")
        try:
            with OnCancel(child.kill), self.host(traced=False):
                self._converse(child)
        except Malformed:
            raise Fault(422, "crashed", "the program's process ended abnormally") from None
        finally:
            child.close()
            self.deadline.cancel()  # A task's request ends with the program.

    def who_gave(self, exchange: Exchange) -> str:
        return self._route.who_gave(exchange.result)

    def _converse(self, child: Child) -> None:
        source, ends, traced = self.source, time() + (time_left() or 0), bool(self.listener)
        limits = ends, self.limits.memory_megabytes
        child.send(
            *Job(source.path, source.text, self.inputs, *limits, traced, self.files, self.recording)
        )
        while True:
            line = child.read_line(self.limits.text_characters + 1)
            self.spend_text(len(line))
            match parse_message(line):
                case ["output", str(text)]:
                    self.write(text)
                case ["warning", str(text)]:
                    self.warn(text)
                case ["trace", dict(event)]:
                    self.trace(event)
                case ["ask", ask]:
                    self._start_asking(child, read(Ask, ask))
                case ["replayed", replayed]:
                    self.observe(read(Replayed, replayed).exchange())
                case ["done", value]:
                    self.value = value
                    return
                case ["not_compiled", [_, *_] as problems]:
                    raise not_compiled(read(list[Problem], problems))
                case ["failed", failure]:
                    raise self._fault_for(read(ChildFailure, failure))
                case _:
                    raise Malformed

    def _start_asking(self, child: Child, ask: Ask) -> None:
        """Each request has a thread, as the program's tasks may ask at once."""
        self._requests += 1
        self._last_failure = None
        if self._requests > self.limits.requests:
            raise over_limit("budget", f"{self.limits.requests} model requests")
        ask = ask._replace(request=with_files(ask.request, ask.files))
        arguments = (self.attempt, self._answer, child, ask)
        Thread(target=copy_context().run, args=arguments, daemon=True).start()

    def _provider(self) -> Provider:
        """A Route is for one thread at a time."""
        with self._routing:
            return self._route.provider()

    def _answer(self, child: Child, ask: Ask) -> None:
        tell = partial(child.send, ask.number)
        fallback: Fallback = self._provider
        if ask.declared is not None:  # The Host refuses this.
            fallback = ProviderConfig(ask.declared, protocol="declared")
        try:
            with Deadline(ask.seconds):
                result = send(ask.request, fallback, on_text=partial(tell, "text"))
            tell("result", sendable(result))
        except ModelError as error:
            if self.deadline.cancelled:  # The run is over, and has its outcome.
                return
            if self.is_late():
                raise out_of_time(self.seconds) from None
            if status_for(error) == 402:
                raise model_fault(error) from None
            if status_for(error) == 502:
                self._provider_kinds.add(error.kind)
                self._last_failure = error.kind
            tell("error", error.kind, str(error), error.details)

    def _fault_for(self, failure: ChildFailure) -> Fault:
        kind, message, line, stack, hint, error_kind = failure
        if kind == "timeout":
            return out_of_time(self.seconds, line)
        if kind == "memory":
            return over_limit("memory", f"{self.limits.memory_megabytes} MB of memory", line)
        if kind == "replay":
            return Fault(422, "replay", message, line=line)
        if error_kind == "runtime" and self._last_failure:  # As after `error(err.message)`.
            error_kind = self._last_failure
        # A script can raise a table of any kind, which alone says nothing of the provider.
        status, kind = (502, error_kind) if error_kind in self._provider_kinds else (422, "runtime")
        return Fault(status, kind, message, line=line, stack=stack, hint=hint)
