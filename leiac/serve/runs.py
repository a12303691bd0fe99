"""One run of a submitted program: its Host, what it prints and uses, and the reply."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from threading import Lock
from typing import Any, NamedTuple

from leia_runtime import Exchange, Host, ModelError, Provider, ProviderError, Replay, Request
from leia_runtime.lmai import Usage
from leia_runtime.tooling import STUB_WARNING, Record, record_fields

from .examples import Recording
from .faults import Fault, KeyRequired, internal, over_limit
from .limits import Limits
from .project import ProjectFiles
from .submission import Submission
from .work import Work, log

Event = dict[str, Any]

MAX_WARNINGS = 20


class Settings(NamedTuple):
    limits: Limits
    provider: Provider | None = None
    allow_stub: bool = False
    allow_commands: bool = False


@dataclass
class _Sink:
    """A Host's `trace`, which also gets each request as it is sent."""

    observe_event: Callable[[Event], None] | None
    observe_request: Callable[[Request, str], None]

    def __call__(self, event: Event) -> None:
        if self.observe_event:
            self.observe_event(event)


class ServedRun(Work):
    """Before it starts, `keys`, `files`, `recording` and `listener` may be set."""

    def __init__(self, submission: Submission, settings: Settings) -> None:
        super().__init__(settings.limits.seconds)
        self.source, self.inputs = submission.source, submission.inputs
        self.settings, self.limits = settings, settings.limits
        self.keys: Callable[[str], str | None] | None = None
        self.files: ProjectFiles | None = None
        self.recording: Recording | None = None
        self.listener: Callable[[Event], object] | None = None
        self.value: Any = None
        self.usage = Usage()
        self._printed: list[str] = []
        self._warnings: list[str] = []
        self._room_to_print = self.limits.output_characters
        self._room_for_text = self.limits.text_characters
        self._counting = Lock()
        self._numbers = count(1)
        # The number of each request in flight, by its identity.
        self._in_flight: dict[int, int] = {}

    def reply(self) -> tuple[int, dict[str, Any]]:
        """The status and the body. A run that failed still has its output and usage so far."""
        fault = self.fault
        body: dict[str, Any] = {"error": fault.error} if fault else {}
        body["result"] = {
            "value": None if fault else self.value,
            "output": "".join(self._printed),
            "usage": self.usage.as_dict(),
        }
        body |= {"warnings": self._warnings.copy(), "replayed": self.recording is not None}
        return fault.status if fault else 200, body

    def host(self, *, traced: bool, replay: Replay | None = None) -> Host:
        """The Host under which the server makes this run's model requests."""
        sink = _Sink(self.trace if traced else None, self._announce)
        return Host(
            provider=self.settings.provider,
            keys=self._key_for if self.keys else None,
            script_providers=False,
            capabilities={"process": self.settings.allow_commands},
            replay=replay,
            observe=self.observe,
            trace=sink if self.listener else None,
        )

    def who_gave(self, exchange: Exchange) -> str:
        return "stub" if exchange.result.reason == "stub" else "host"

    def write(self, text: str) -> None:
        kept = text[: self._room_to_print]
        self._room_to_print -= len(kept)
        self._printed.append(kept)
        self._tell("output", text=kept)
        if len(kept) < len(text):
            raise over_limit("output", f"{self.limits.output_characters:,} characters of output")

    def spend_text(self, characters: int) -> None:
        self._room_for_text -= characters
        if self._room_for_text < 0:
            raise over_limit("text", f"{self.limits.text_characters:,} characters of text")

    def warn(self, warning: str) -> None:
        # No number of a script's own warnings may crowd out that of the stub.
        has_room = len(self._warnings) < MAX_WARNINGS or warning == STUB_WARNING
        if has_room and warning not in self._warnings:
            self._warnings.append(warning)
            self._tell("warning", text=warning)

    def trace(self, event: Event) -> None:
        self._tell("trace", event=event)

    def _tell(self, kind: str, **fields: Any) -> None:
        if self.listener:
            self.listener({"type": kind, **fields})

    def _key_for(self, provider: str) -> str | None:
        """The runtime would show the caller the message of any exception."""
        assert self.keys
        try:
            return None if self.deadline.cancelled else self.keys(provider)
        except KeyRequired:
            raise
        except Exception:
            if not self.deadline.cancelled:  # The end of a run cancels an async resolver.
                log.exception("the key resolver failed")
                self.stop(internal())
            return None

    def _announce(self, request: Request, model: str) -> None:
        number = self._in_flight[id(request)] = next(self._numbers)
        fields = record_fields(Record(Exchange(request)))["Request"]
        self._tell("sending", number=number, model=model, request=fields)

    def observe(self, exchange: Exchange) -> None:
        if exchange.error is None:
            self._count(exchange)
        else:
            with self._counting:
                self.usage = self.usage.spending(exchange.result.usage)
        if self.listener:
            record = record_fields(Record(exchange._replace(pieces=())))
            number = self._in_flight.pop(id(exchange.request), None) or next(self._numbers)
            self._tell("request", number=number, record=record, usage=self.usage.as_dict())

    def _count(self, exchange: Exchange) -> None:
        provider = self.who_gave(exchange)
        with self._counting:
            self.usage = self.usage.with_reply(exchange.result.usage, provider)
            if provider == "stub":
                self.warn(STUB_WARNING)


def status_for(error: ModelError) -> int:
    """A provider's own 402 is about the operator's account, so only ours is passed on."""
    if error.details.get("status") == 402 and not error.sent:
        return 402
    return 502 if isinstance(error, ProviderError) else 422


def model_fault(error: ModelError, line: int = 0) -> Fault:
    return Fault(status_for(error), error.kind, str(error), line=line, hint=error.hint)
