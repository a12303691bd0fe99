"""One run of a script: its requests, its limits, and what it prints."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from time import monotonic
from types import TracebackType
from typing import Any, TypeAlias

from ..boundary import send
from ..host import protocol
from ..host.deadline import Deadline
from ..program.output import complain
from ..program.run import current_run, current_settings
from ..values.errors import ModelError
from ..values.file import Part, replace_files, without_blanks
from ..values.names import leia_name
from .data import MISSING, Json, json_text, plain, refuse_file, slot_parts, slot_text
from .errors import InputError, ScriptError, listed
from .result import STUB_WARNING, Result, Usage
from .route import Route

# What `fill` gives.
Prompt: TypeAlias = str | list[Part]

MAX_REQUESTS = 20
DEFAULT_SECONDS = 60.0

_ONLY_JSON = "Respond with ONLY the JSON document — no commentary, no code fences."
_STRICTER = (
    "Your last reply could not be read as JSON. Write one short, complete JSON {kind}, "
    "beginning with {opening} and ending with {closing}, and nothing else."
)


class Script:
    """The limits apply inside `with`. An error that leaves it gets `result`, the run so far.

    What the script prints is kept, and also written at once to the settings' `output`, if any.
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        temperature: float | None = None,
        max_tokens: int | None = None,
        system: str = "",
    ) -> None:
        self._settings = settings = current_settings()
        self._route = Route(model, settings.allow_stub)
        self._temperature, self._max_tokens, self._system = temperature, max_tokens, system
        self._printed: list[str] = []
        self._usage = Usage()
        self._started = monotonic()
        self._deadline = Deadline(DEFAULT_SECONDS if settings.timeout is None else settings.timeout)

    def __enter__(self) -> Script:
        self._deadline.__enter__()
        return self

    def __exit__(
        self, kind: type | None, raised: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._deadline.__exit__()
        if isinstance(raised, ModelError):
            from ..report.failure import note_source

            vars(raised)["result"] = self.result()
            if current_run() is None:  # The command line shows the place itself.
                note_source(raised)

    def require(self, /, **inputs: Any) -> None:
        """Refuse inputs that are missing, or are not JSON data, before any request is paid for."""
        if missing := [leia_name(name) for name, value in inputs.items() if value is MISSING]:
            noun = "inputs" if missing[1:] else "input"
            raise InputError(f"missing {noun} {listed(missing)}", missing)
        for name, value in inputs.items():
            try:
                slot_parts(value)
            except (TypeError, ValueError, RecursionError) as error:
                names = [leia_name(name)]
                raise InputError(f"cannot use the input {listed(names)}: {error}", names) from None

    def ask(self, prompt: Prompt, *, shape: Json = None, system: Prompt | None = None) -> Any:
        """The reply's text or, given an example as `shape`, the document in it."""
        system = self._system if system is None else system
        if shape is None:
            reply = self._send(prompt, system)
            if fault := _interruption(reply):
                raise _failure("stopped", f"the reply {fault}", reply.text)
            return reply.text.strip()
        from ..shapes.checking import NotJson
        from ..shapes.replies import NO_TABLE, read_reply

        is_list = isinstance(shape, Sequence)
        prompt = with_shape(prompt, shape)
        kind, (opening, closing) = ("list", "[]") if is_list else ("object", "{}")
        stricter = _STRICTER.format(kind=kind, opening=opening, closing=closing)
        for attempt, text in enumerate([prompt, _followed_by(prompt, stricter)]):
            reply = self._send(text, system, attempt, plain(shape))
            if not (fault := _interruption(reply)):
                document, faults = read_reply(reply.text, partial(_misfits, example=plain(shape)))
                if not faults:
                    return document
                has_none = faults[0] is NO_TABLE or isinstance(faults[0], NotJson)
                fault = f"holds no JSON {kind}" if has_none else faults[0]
        raise _failure("shape", f"after one retry, the reply {fault}", reply.text)

    def print(self, value: Any) -> None:
        line = "\n" if value is MISSING else f"{slot_text(value)}\n"
        self._printed.append(line)
        if (stream := self._settings.output) is not None:
            stream.write(line)

    def print_usage(self) -> None:
        self.print(str(self._usage))

    def result(self, value: Any = None) -> Result:
        replace_files(value, refuse_file)
        return Result(None if value is MISSING else value, "".join(self._printed), self._usage)

    def _send(
        self, prompt: Prompt, system: Prompt, attempt: int = 0, shape: Json = None
    ) -> protocol.Result:
        usage = self._usage
        if usage.calls >= MAX_REQUESTS:
            message = f"a script may make {MAX_REQUESTS} requests, retries included"
            raise ScriptError("budget", f"ASK budget exceeded: {message}", limit=MAX_REQUESTS)
        messages = [protocol.Message("system", slot_text(system))] if system else []
        request = protocol.Request(
            model=self._route.model,
            messages=[*messages, _question(prompt)],
            max_tokens=self._max_tokens or 0,
            temperature=self._temperature,
            output_shape=shape,
            shape_in_prompt=shape is not None,
        )
        try:
            reply = send(request, self._route.provider, attempt=attempt)
        except ModelError as error:
            self._usage = usage.spending(error.usage or protocol.NO_USAGE)
            if error.kind != "deadline":
                raise
            message = f"timed out after {monotonic() - self._started:.1f} s: deadline exceeded"
            raise ScriptError("deadline", f"{message} (--timeout sets the limit)") from None
        provider = self._route.who_gave(reply)
        if provider == "stub" and not usage.stub:
            (self._settings.warn or complain)(STUB_WARNING)
        self._usage = usage.with_reply(reply.usage, provider)._replace(
            retries=usage.retries + attempt
        )
        return reply


def with_shape(prompt: Prompt, shape: Any) -> Prompt:
    wanted = f"Give your answer in this JSON shape:\n{json_text(shape)}\n\n{_ONLY_JSON}"
    return _followed_by(prompt, wanted)


def _followed_by(prompt: Prompt, paragraph: str) -> Prompt:
    if isinstance(prompt, str):
        return f"{prompt}\n\n{paragraph}"
    return [*prompt[:-1], f"{prompt[-1]}\n\n{paragraph}"]  # The last part is always text.


def _question(prompt: Prompt) -> protocol.Message:
    if isinstance(prompt, str):
        return protocol.Message("user", slot_text(prompt))
    parts = [slot_text(part) if isinstance(part, str) else part for part in prompt]
    return protocol.Message("user", parts=without_blanks(parts))


def _misfits(document: Any, example: Any) -> list[str]:
    """Far less is asked than of a Leia answer: only enough to tell the answer from other JSON."""
    if type(document) is not type(example):
        return [f"holds no JSON {'list' if type(example) is list else 'object'}"]
    if type(example) is dict:
        fits = not example or not example.keys().isdisjoint(document)
        return [] if fits else ["has none of the shape's keys"]
    wanted = _kinds_in(example)
    fits = not (wanted and document) or not wanted.isdisjoint(_kinds_in(document))
    return [] if fits else ["has items of another kind than the shape's"]


def _kinds_in(items: list[Any]) -> set[type]:
    return {float if type(item) is int else type(item) for item in items if item is not None}


def _interruption(reply: protocol.Result) -> str | None:
    if reply.status == "final_answer":
        return None
    reason = _start_of(reply.reason or reply.status)
    return f"was cut off or refused ({reason}; MAXTOKENS sets the token limit)"


def _failure(kind: str, message: str, reply: str) -> ScriptError:
    return ScriptError(kind, f"{message}: {_start_of(reply)}", reply=reply)


def _start_of(reply: str) -> str:
    """The first 200 characters, with none that could drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in reply[:200]) or "(empty)"
