"""The process in which one submitted Leia program is interpreted. It has no key and no provider."""

import json
import os
import sys
from collections.abc import Callable
from itertools import count
from queue import SimpleQueue
from threading import RLock, Thread
from time import time
from typing import Any, NoReturn, TextIO, cast

from leia_runtime import Host, ModelError, Request, Result, first, from_python, time_left
from leia_runtime.tooling import (
    HOST_MODULES,
    MODULES,
    OnText,
    Program,
    RunGlobals,
    Runner,
    RunSettings,
    current_program,
    describe_stack,
    dumps,
    live_stack,
    read,
)

from ..diagnostics import CompileError
from ..interpret import interpret
from ..source import SourceFile
from .confine import confine, resident_megabytes
from .faults import problems_of
from .messages import Ask, ChildFailure, Job, without_files

_TICK_SECONDS = 0.02
_LARGEST_BATCH = 65_536
_MOST_EVENTS = 2_000


class _Server:
    """The other end of the pipes. It is this process's output stream, and its provider."""

    def __init__(self) -> None:
        self._sending = RLock()
        self._unsent: list[str] = []
        self._unsent_size = 0
        self._numbers, self._events = count(), count()
        self._answers: dict[int, SimpleQueue[Any]] = {}

    def send(self, *message: Any) -> None:
        line = f"{dumps(message, sort_keys=False)}\n".encode()
        with self._sending:
            self.flush()
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()

    def end(self, *message: Any) -> NoReturn:
        with self._sending:
            self.send(*message)
            os._exit(0)

    def write(self, text: str) -> None:
        """Output goes in batches, so that a loop that prints costs the server little."""
        with self._sending:
            for start in range(0, len(text), _LARGEST_BATCH):
                self._unsent.append(text[start : start + _LARGEST_BATCH])
                self._unsent_size += len(self._unsent[-1])
                if self._unsent_size >= _LARGEST_BATCH:
                    self.flush()

    def flush(self) -> None:
        with self._sending:
            text, self._unsent, self._unsent_size = "".join(self._unsent), [], 0
            if text:
                self.send("output", text)

    def trace(self, event: dict[str, Any]) -> None:
        if next(self._events) < _MOST_EVENTS:
            self.send("trace", event)

    takes_files = True

    def turn(self, request: Request, on_text: OnText) -> Result:
        number = next(self._numbers)
        answers = self._answers[number] = SimpleQueue()
        try:
            request, files = without_files(request)
            self.send("ask", Ask(number, request, _declared_name(request), time_left(), files))
            while (answer := answers.get())[0] == "text":
                on_text(answer[1])
        finally:
            del self._answers[number]
        if answer[0] == "error":
            raise ModelError(answer[1], answer[2], **answer[3])
        return cast(Result, read(Result, answer[1]))

    def embed(self, request: Request) -> Result:
        return self.turn(request, lambda _: None)

    def listen(self) -> NoReturn:
        try:
            for line in sys.stdin.buffer:
                number, *answer = json.loads(line)
                if answers := self._answers.get(number):
                    answers.put(answer)
        finally:
            os._exit(1)  # The server has gone.


class _Warnings:
    """In place of stderr, where the runtime reports a task that failed."""

    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send

    def write(self, text: str) -> None:
        self._send("warning", text.strip()[:2_000])

    def flush(self) -> None:
        pass


def _declared_name(request: Request) -> str | None:
    from leia_runtime.tooling import Aliases

    entry = current_program().state(Aliases).entries.get(request.alias)
    return request.alias if getattr(entry, "protocol", "") else None


class _ConfinedRunner(Runner):
    """The process ends with the run, so nothing has to be stopped or put back."""

    def __init__(self, job: Job, server: _Server) -> None:
        super().__init__(Program(), RunSettings(output=cast(TextIO, server)))
        self._job, self._server = job, server

    def interpret(self) -> NoReturn:
        job, program = self._job, self.context.program
        program.state(RunGlobals)["arg"] = from_python(job.inputs)
        results = self.complete(lambda: interpret(SourceFile(job.path, job.text), program))
        self._server.end("done", first(results))

    def wait_for(self, thread: Thread) -> None:
        """No `pcall` can catch what is decided here."""
        job, server = self._job, self._server
        Thread(target=server.listen, daemon=True).start()
        while thread.is_alive():
            thread.join(_TICK_SECONDS)
            server.flush()
            is_late = time() >= job.ends
            if is_late or resident_megabytes() > job.memory_megabytes:
                frame = sys._current_frames().get(thread.ident or 0)
                line = next((place.line for place in live_stack(frame)), 0)
                server.end("failed", ChildFailure("timeout" if is_late else "memory", "", line))


def main() -> NoReturn:
    job: Job = read(Job, json.loads(sys.stdin.buffer.readline()))
    confine(job.memory_megabytes, job.ends - time())
    server = _Server()
    sys.stderr = cast(TextIO, _Warnings(server.send))
    runner = _ConfinedRunner(job, server)
    modules, trace = MODULES.keys() - HOST_MODULES, server.trace if job.traced else None
    try:
        runner.begin(Host(sandbox=True, modules=modules, provider=server, trace=trace))
        runner.call_deeply(runner.interpret)
    except CompileError as error:
        server.end("not_compiled", problems_of(error.diagnostics))
    except Exception as error:
        failure = runner.explain(error)
        kind = "memory" if isinstance(error, MemoryError) else "runtime"
        line, stack = failure.place.line if failure.place else 0, describe_stack(failure.stack)
        message = failure.message[:10_000]
        server.end("failed", ChildFailure(kind, message, line, "\n".join(stack), failure.hint))
    os._exit(1)
