"""One row's requests: through the job's gate, past rate limits, and the check after a failure."""

from collections.abc import Callable, Iterable
from itertools import count
from time import monotonic
from typing import Literal, TypeAlias

from leia_runtime import Deadline, Exchange, ModelError, Request, Result
from leia_runtime.tooling import Message, RunSettings, Using, postpone, sleep

from .pacing import Allowance, health_of

Ask: TypeAlias = Callable[[Request], Result]
# What a check found after a row's request failed. "recovered" is down at first, and then up.
Diagnosis: TypeAlias = Literal["up", "recovered", "down", "unchecked"]

# Longer than a minute, which is what most rate limits are counted over.
PATIENCE_SECONDS = 90.0
FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 15.0
# A request that is refused so often while others are answered may itself be over the limit.
_MOST_LONE_REFUSALS = 6
_CHECKS = 3
_CHECK_SECONDS = 60.0
# A bad request or a timeout is most often the row's own, so one alone is not checked.
_FAILURES_BEFORE_A_CHECK = 3
_TRANSIENT = ("network", "rate_limit")
# JSON mode is refused unless the prompt names it.
CHECK_PROMPT = "This is a connection check. Answer as briefly as you can, in JSON if you must."


class BudgetSpent(BaseException):
    """Ends the row. A script that could catch it might pass off half an answer as its result."""


class Meter:
    """`at_gate` is the function of that name, or a call of it on another machine."""

    def __init__(self, allowance: Allowance, at_gate: Callable[..., float]) -> None:
        self._allowance, self._at_gate, self._health = allowance, at_gate, health_of(allowance)
        self.was_refused = self.called_tools = False
        self.requests: list[Request] = []
        # The tokens of checks, which are no part of the row's usage.
        self.check_tokens = 0
        self._failed: tuple[Request, Ask, ModelError] | None = None

    def admit(self) -> None:
        if self._allowance.rate:
            _wait(self._at_gate(self._allowance, "take_slot"))
        if not self._charge(0):
            self.was_refused = True
            raise BudgetSpent

    def observe(self, exchange: Exchange) -> None:
        self._charge(_tokens_of(exchange.result))

    def around(self, request: Request, ask: Ask) -> Result:
        self.requests.append(request._replace(messages=()))
        try:
            result = self._ask_patiently(request, ask)
        except ModelError as error:
            self._failed = request, ask, error
            raise
        self._failed = None
        self.called_tools |= bool(result.calls)
        self._health.answered()
        return result

    def diagnose(self, timeout: float | None, inputs: Iterable[object]) -> Diagnosis:
        """Whether the model that failed this row answers a request with none of its text."""
        if self._failed is None:
            return "unchecked"
        (request, ask, error), health = self._failed, self._health
        self._failed, status = None, error.details.get("status")
        is_doubtful = error.kind in _TRANSIENT or status in (403, 404)
        if error.kind == "auth" and not is_doubtful:
            return "down"
        if status in (400, 403, 404) and request.model and request.model in inputs:
            return "up"  # The row chose the model, so a check would be refused like it.
        if not is_doubtful and health.failed() < _FAILURES_BEFORE_A_CHECK:
            return "unchecked"
        check = _check_like(request, is_bare=health.has_answered)
        for attempt in range(_CHECKS if error.kind in _TRANSIENT else 1):
            if health.is_given_up:
                break
            sleep(attempt * FIRST_PAUSE_SECONDS)
            if self._passes(check, ask, error.kind, timeout or _CHECK_SECONDS):
                health.answered()
                return "recovered" if attempt else "up"
        health.is_given_up = True
        return "down"

    def _ask_patiently(self, request: Request, ask: Ask) -> Result:
        """Wait out a rate limit. None of that time counts as the row's own."""
        health, lone_refusals = self._health, 0
        answers, waiting_since = health.answers, monotonic()
        for refusals in count():
            while not health.is_given_up and (seconds := health.claim_turn()):
                _wait(seconds)
            sent = monotonic()
            try:
                result = ask(request)
                break
            except ModelError as error:
                if error.kind != "rate_limit":
                    raise
                health.slow_down()
                if health.answers != answers:
                    answers, waiting_since = health.answers, monotonic()
                    lone_refusals += 1
                usual = min(FIRST_PAUSE_SECONDS * 2 ** min(refusals, 8), _LONGEST_PAUSE_SECONDS)
                resumes = monotonic() + max(usual, error.retry_after or 0)
                is_hopeless = resumes - waiting_since > PATIENCE_SECONDS
                if is_hopeless or lone_refusals >= _MOST_LONE_REFUSALS:
                    raise
                postpone(monotonic() - sent)
                while not health.is_given_up and (left := resumes - monotonic()) > 0:
                    _wait(min(left, 0.25))
                if health.is_given_up:
                    raise
        return result._replace(usage=result.usage._replace(retries=result.usage.retries + refusals))

    def _passes(self, check: Request, ask: Ask, kind: str, seconds: float) -> bool:
        """A refusal of another kind than the row's still shows that the provider is up."""
        try:
            with Using(RunSettings(gate=self.admit)), Deadline(seconds):
                tokens = _tokens_of(ask(check))
        except ModelError as error:
            return error.kind not in (kind, *_TRANSIENT, "auth", "deadline")
        self.check_tokens += tokens
        self._charge(tokens)
        return True

    def _charge(self, tokens: int) -> bool:
        is_unlimited = self._allowance.tokens is None
        return is_unlimited or bool(self._at_gate(self._allowance, "charge", tokens))


def _check_like(request: Request, is_bare: bool) -> Request:
    """Until a job has had a reply its settings may be at fault, so the check keeps them."""
    if request.embedding:
        return request._replace(embedding=request.embedding._replace(texts=[CHECK_PROMPT]))
    if is_bare:
        request = Request(request.model, alias=request.alias, default_model=request.default_model)
    return request._replace(messages=[Message("user", CHECK_PROMPT)], stream=False)


def _tokens_of(result: Result) -> int:
    return result.usage.input_tokens + result.usage.output_tokens


def _wait(seconds: float) -> None:
    postpone(seconds)  # Waiting its turn is not the row's own time.
    sleep(seconds)
