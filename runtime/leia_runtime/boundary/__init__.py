"""The one function through which every model request goes, from either language."""

from __future__ import annotations

from functools import partial
from time import perf_counter
from typing import Any, cast

from ..host import deadline
from ..host.active import current_host
from ..host.addresses import check_addresses
from ..host.budgets import Budget, charge, spend_turn
from ..host.capabilities import require_module
from ..host.journaling import journaling
from ..host.protocol import (
    NO_USAGE,
    Exchange,
    Kept,
    OnText,
    Provider,
    ProviderConfig,
    Request,
    Result,
    Usage,
    usage_fields,
)
from ..host.trace import emit
from ..program.run import current_settings
from ..tasks.awaiting import completed
from ..values.errors import ModelError, ProviderError
from ..values.faults import error_text
from ..values.file import facts_of
from .choosing import Fallback as Fallback
from .choosing import ask_model, choose_provider
from .outcomes import as_model_error, checked, rebuilt


def send(
    request: Request,
    fallback: Fallback = None,
    *,
    on_text: OnText | None = None,
    step: int | None = None,
    attempt: int = 0,
    budget: Budget | None = None,
) -> Result:
    """Answer a request under the current deadline, budgets and Host, or raise ModelError.

    `on_text` gets the pieces of a reply if `request.stream` is set; if it raises, the turn fails.
    `budget` is the call's own, which need not be active. `step` is the turn of an agent loop.

    Every `turn_*` event but `turn_replay*` is emitted here, with one exception: given a `step`,
    an error whose `sent` is false (budget, cancellation, no provider) is the loop's to trace.
    """
    if budget is not None:
        with budget:
            return send(request, fallback, on_text=on_text, step=step, attempt=attempt)
    check_addresses(request)
    if steps := journaling.get():
        return steps.request(
            request, lambda: _send(_Turn(request, on_text, step, attempt), fallback)
        )
    return _send(_Turn(request, on_text, step, attempt), fallback)


def _send(turn: _Turn, fallback: Fallback) -> Result:
    host, step = turn.host, turn.step
    if host.modules is not None and not callable(fallback):
        require_module("llm")  # A `turn` or `agent` block gets here without naming it.
    try:
        if host.session and host.session.has_answers:
            spend_turn()  # First, so that a refused request uses up no record.
            kept = host.session.kept(turn.request)
            provider = None if kept else choose_provider(host, fallback)
        else:
            kept, provider = None, choose_provider(host, fallback)
            spend_turn()
    except Exception as raised:
        error = as_model_error(raised, fallback)
        if step is None:
            turn.trace("turn_error", error_kind=error.kind, message=str(error))
        raise error from error.__cause__

    if host.sinks:
        turn.trace_start(provider)
    try:
        if provider is None:
            result = turn.replay(cast(Kept, kept))
        elif host.session:
            for key in _keys_in(fallback):
                host.session.add_key(key)
            with host.session.sending():
                result = turn.ask(provider, fallback)
        else:
            result = turn.ask(provider, fallback)
    except Exception as raised:
        failure = as_model_error(turn.text_failure or raised, fallback)
        error = deadline.interruption() or failure
        turn.fail(error, failure.usage or NO_USAGE)
        raise error from failure.__cause__
    turn.succeed(result)
    return result


class _Turn:
    """One request in progress. It reports to the budgets, totals, recorders and traces."""

    def __init__(self, request: Request, on_text: OnText | None, step: int | None, attempt: int):
        self.host, self.request, self.on_text = current_host(), request, on_text
        self.step, self.attempt, self.started = step, attempt, perf_counter()
        self.pieces: list[str] = []
        self.text_failure: Exception | None = None

    def ask(self, provider: Provider, fallback: Fallback) -> Result:
        if around := current_settings().around_request:
            result: Result = around(self.request, partial(self.answer, provider, fallback))
        else:
            result = self.answer(provider, fallback, self.request)
        if self.text_failure:
            raise self.text_failure
        if not self.pieces:
            self.deliver(result.text)
        return result

    def answer(self, provider: Provider, fallback: Fallback, request: Request) -> Result:
        if isinstance(fallback, list):
            return cast(Result, completed(provider.turn(request, self.deliver)))
        config = None if callable(fallback) else fallback
        return ask_model(provider, config, request, self.deliver)

    def replay(self, kept: Kept) -> Result:
        recorded, identity = kept()
        for piece in recorded.pieces or [recorded.result.text]:
            self.deliver(piece)
        if recorded.error:
            error = rebuilt(**recorded.error)
            error.usage = recorded.result.usage
            raise error
        result = checked(recorded.result)
        if self.host.sinks:
            self.trace_reply("replay_record_matched", "matched", result, **identity())
        return result

    def deliver(self, piece: str) -> None:
        if not piece or not self.request.stream:
            return
        deadline.check()
        self.pieces.append(piece)
        if self.host.sinks:
            self.trace("turn_stream", token=piece, message=piece)
        if self.on_text is not None:
            try:
                self.on_text(piece)
            except Exception as error:
                self.text_failure = ProviderError("provider", error_text(error))
                raise self.text_failure from error

    def succeed(self, result: Result) -> None:
        charge(result.usage)
        for count in self.host.counters:
            count(result.usage, False)
        if self.host.session or self.host.observers:
            self.publish(Exchange(self.request, result, self.pieces))
        if self.host.sinks:
            ending = {"reason": result.reason, "response_id": result.id}
            self.trace_reply("turn_end", result.status, result, **ending)

    def fail(self, error: ModelError, billed: Usage) -> None:
        error.sent, error.usage = True, billed
        charge(billed)
        for count in self.host.counters:
            count(billed, True)
        fields = {"kind": error.kind, "message": str(error), **error.details}
        self.publish(Exchange(self.request, Result("", usage=billed), self.pieces, fields))
        usage = None if billed == NO_USAGE else usage_fields(billed)
        self.trace("turn_error", error_kind=error.kind, message=str(error), usage=usage)

    def publish(self, exchange: Exchange) -> None:
        if self.host.session:
            self.host.session.add(exchange, self.started)
        for observe in self.host.observers:
            observe(exchange)

    def counts(self) -> dict[str, int]:
        if embedding := self.request.embedding:
            return {"text_count": len(embedding.texts)}
        return {"message_count": len(self.request.messages), "tool_count": len(self.request.tools)}

    def trace_start(self, provider: Provider | None) -> None:
        name, own = getattr(provider, "name", None), getattr(provider, "model", None)
        own = own if type(own) is str and not self.request.model else None
        parts = (part for message in self.request.messages for part in message.parts)
        request, address = self.request, getattr(provider, "address", None)
        for observe in self.host.request_observers:
            observe(request, request.model or own or "")
        self.trace(
            "turn_start",
            provider=name,
            provider_model=own,
            files=[facts_of(part) for part in parts if not isinstance(part, str)] or None,
            server_address=getattr(address, "hostname", None),
            server_port=getattr(provider, "port", None) if address else None,
            temperature=request.temperature,
            top_p=request.top_p,
            max_tokens=request.max_tokens or None,
            stream=request.stream or None,
            output_type=_output_type(request),
            **self.counts(),
        )

    def trace_reply(self, type: str, status: str, result: Result, **fields: Any) -> None:
        usage = usage_fields(result.usage)
        self.trace(type, status=status, usage=usage, **self.counts(), **fields)

    def trace(self, type: str, **fields: Any) -> None:
        emit(type, model=self.request.model, step=self.step, attempt=self.attempt or None, **fields)


def _keys_in(fallback: Fallback) -> list[str]:
    configs = [route.config for route in fallback] if isinstance(fallback, list) else [fallback]
    return [config.api_key for config in configs if isinstance(config, ProviderConfig)]


def _output_type(request: Request) -> str | None:
    if type(wanted := request.response_format) is dict:
        return "text" if wanted.get("type") == "text" else "json"
    return None if request.output_shape is None else "json"
