"""The process in which one submitted Leia program is interpreted. It has no key and no provider."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from queue import SimpleQueue
from threading import RLock, Thread
from time import time
from typing import Any, NoReturn, TextIO, cast

from leia_runtime import (
    Exchange,
    Host,
    LeiaError,
    ModelError,
    RecordingError,
    Replay,
    Request,
    Result,
    first,
    from_python,
    time_left,
)
from leia_runtime.tooling import (
    HOST_MODULES,
    MODULES,
    Modules,
    OnText,
    Place,
    Program,
    Results,
    RunGlobals,
    Runner,
    RunSettings,
    current_program,
    describe_stack,
    dumps,
    live_stack,
    read,
    thread_frames,
)

from ..diagnostics import CompileError
from ..interpret import interpret
from ..source import SourceFile
from .confine import confine, resident_megabytes
from .faults import problems_of
from .messages import Ask, ChildFailure, Job, Replayed, without_files

_TICK_SECONDS = 0.02
_LARGEST_BATCH = 65_536
_MOST_EVENTS = 2_000
_LONGEST_MESSAGE = 10_000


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

    def replayed(self, exchange: Exchange) -> None:
        self.send("replayed", Replayed.of(exchange))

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
        self._replay: Replay | None = None

    def host(self) -> Host:
        """A replay runs only the server's own files, unedited, so it may name more modules.

        They reach nothing: every variable is unset, and the recording answers for each effect.
        """
        job, server = self._job, self._server
        modules, allowed = MODULES.keys() - HOST_MODULES, ["modules"] if job.files else []
        self._replay = replay = job.recording.replay() if job.recording else None
        if replay and replay.path:
            modules |= {"os", "log"}
            allowed += ["env_read"]
            if replay.records.covers_effects:
                modules |= {"net", "http", "process"}
                allowed += ["network", "process", "shell"]
        return Host(
            sandbox=True,
            modules=modules,
            capabilities=dict.fromkeys(allowed, True),
            environment=(),
            provider=server,
            replay=replay,
            observe=server.replayed if replay else None,
            trace=server.trace if job.traced else None,
        )

    def interpret(self) -> NoReturn:
        job, program = self._job, self.context.program
        program.state(RunGlobals)["arg"] = from_python(job.inputs)
        program.state(Modules).finder = self._find
        self.succeed(first(self.complete(partial(self._run, SourceFile(job.path, job.text)))))

    def succeed(self, value: Any) -> NoReturn:
        self._end_if_drifted(finished=True)
        self._server.end("done", value)

    def fail(self, error: BaseException) -> NoReturn:
        failure = self.explain(error)
        if failure.kind == "exit" and not failure.status:
            self.succeed(None)
        line, stack = self._line_in(failure.stack), "\n".join(describe_stack(failure.stack))
        self._end_if_drifted(finished=False)
        kind = "memory" if isinstance(error, MemoryError) else "runtime"
        kind = "replay" if isinstance(error, RecordingError) else kind
        message = failure.message[:_LONGEST_MESSAGE]
        ending = ChildFailure(kind, message, line, stack, failure.hint, failure.kind)
        self._server.end("failed", ending)

    def _end_if_drifted(self, finished: bool) -> None:
        if self._replay and (drift := self._replay.failure(finished)):
            self._server.end("failed", ChildFailure("replay", str(drift)[:_LONGEST_MESSAGE]))

    def _run(self, source: SourceFile) -> Results:
        return interpret(source, self.context.program)

    def _find(self, module_file: str) -> Callable[[], Results] | None:
        files = self._job.files
        if not (source := files and files.read(files.path_of(module_file, self._job.path))):
            return None

        def run() -> Results:
            try:
                return self._run(source)
            except CompileError as error:
                raise LeiaError(f"cannot load {module_file}\n{error}") from None

        return run

    def _line_in(self, stack: Iterable[Place]) -> int:
        """That of the submitted file, though the innermost calls may be in one that it requires."""
        return next((place.line for place in stack if place.path == self._job.path), 0)

    def wait_for(self, thread: Thread) -> None:
        """No `pcall` can catch what is decided here."""
        job, server = self._job, self._server
        Thread(target=server.listen, daemon=True).start()
        while thread.is_alive():
            thread.join(_TICK_SECONDS)
            server.flush()
            is_late = time() >= job.ends
            if is_late or resident_megabytes() > job.memory_megabytes:
                frame = thread_frames().get(thread.ident or 0)
                line = self._line_in(live_stack(frame))
                server.end("failed", ChildFailure("timeout" if is_late else "memory", "", line))


def main() -> NoReturn:
    job: Job = read(Job, json.loads(sys.stdin.buffer.readline()))
    confine(job.memory_megabytes, job.ends - time())
    server = _Server()
    sys.stderr = cast(TextIO, _Warnings(server.send))
    runner = _ConfinedRunner(job, server)
    try:
        runner.begin(runner.host())
        runner.call_deeply(runner.interpret)
    except CompileError as error:
        server.end("not_compiled", problems_of(error.diagnostics))
    except (Exception, SystemExit) as error:
        runner.fail(error)
    os._exit(1)
