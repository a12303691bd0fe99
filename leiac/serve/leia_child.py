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

from leia_runtime.application.host import Host
from leia_runtime.exports import MODULES
from leia_runtime.host.capabilities import HOST_MODULES
from leia_runtime.host.deadline import time_left
from leia_runtime.host.protocol import OnText, Request, Result
from leia_runtime.lib.package import RunGlobals
from leia_runtime.program.program import Program, current_program
from leia_runtime.program.run import RunContext, Settings, Using
from leia_runtime.recording.typed import read
from leia_runtime.report.stack import describe_stack, live_stack, stack_of
from leia_runtime.running.script import RECURSION_LIMIT
from leia_runtime.tasks.threads import start_thread
from leia_runtime.values.convert import from_python
from leia_runtime.values.errors import ModelError
from leia_runtime.values.faults import error_text
from leia_runtime.values.jsontext import dumps
from leia_runtime.values.results import first

from ..diagnostics import CompileError
from ..interpret import interpret
from ..source import SourceFile
from .confine import confine, resident_megabytes
from .faults import problems_of
from .messages import Ask, Failure, Job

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

    def turn(self, request: Request, on_text: OnText) -> Result:
        number = next(self._numbers)
        answers = self._answers[number] = SimpleQueue()
        try:
            self.send("ask", Ask(number, request, _declared_name(request), time_left()))
            while (answer := answers.get())[0] == "text":
                on_text(answer[1])
        finally:
            del self._answers[number]
        if answer[0] == "error":
            raise ModelError(answer[1], answer[2], **answer[3])
        return cast(Result, read(Result, answer[1]))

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
    from leia_runtime.agents.requests import Aliases

    entry = current_program().state(Aliases).entries.get(request.alias)
    return request.alias if getattr(entry, "protocol", "") else None


def _run(job: Job, server: _Server) -> NoReturn:
    program = Program()
    host = Host(
        sandbox=True,
        modules=MODULES.keys() - HOST_MODULES,
        provider=server,
        trace=server.trace if job.traced else None,
    )
    try:
        with Using(Settings(output=cast(TextIO, server)), RunContext(program)), host:
            program.state(RunGlobals)["arg"] = from_python(job.inputs)
            server.end("done", first(interpret(SourceFile(job.path, job.text), program)))
    except CompileError as error:
        server.end("not_compiled", problems_of(error.diagnostics))
    except Exception as error:
        places = stack_of(error)
        kind = "memory" if isinstance(error, MemoryError) else "runtime"
        line, stack = places[0].line if places else 0, "\n".join(describe_stack(places))
        server.end("failed", Failure(kind, error_text(error)[:10_000], line, stack))


def _supervise(job: Job, server: _Server, thread: Thread) -> None:
    """No `pcall` can catch what is decided here."""
    while thread.is_alive():
        thread.join(_TICK_SECONDS)
        server.flush()
        is_late = time() >= job.ends
        if is_late or resident_megabytes() > job.memory_megabytes:
            frame = sys._current_frames().get(thread.ident or 0)
            line = next((place.line for place in live_stack(frame)), 0)
            server.end("failed", Failure("timeout" if is_late else "memory", "", line))


def main() -> NoReturn:
    job: Job = read(Job, json.loads(sys.stdin.buffer.readline()))
    confine(job.memory_megabytes, job.ends - time())
    server = _Server()
    sys.stderr = cast(TextIO, _Warnings(server.send))
    sys.setrecursionlimit(RECURSION_LIMIT)
    thread = start_thread(_run, job, server)
    Thread(target=server.listen, daemon=True).start()
    try:
        _supervise(job, server, thread)
    except MemoryError:
        server.end("failed", Failure("memory", ""))
    os._exit(1)
