import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

import pytest

from asking import ask, echo, request
from leia_runtime import (
    Budget,
    Deadline,
    Host,
    ModelError,
    ProviderConfig,
    ProviderError,
    Result,
    ScriptedProvider,
    Usage,
)
from leia_runtime.boundary import send
from leia_runtime.host.budgets import spend_call

DECLARED = ProviderConfig("fast", "openai", api_key="marker-key-123")


def failure(*arguments, **options):
    with pytest.raises(ModelError) as caught:
        send(request("hi"), *arguments, **options)
    return caught.value


def test_with_no_provider_the_request_is_not_sent():
    error = failure()
    assert (error.kind, str(error), error.sent) == (
        "provider",
        "llm provider not configured",
        False,
    )


def test_the_hosts_provider_wins_and_no_other_is_looked_for():
    with Host(provider=echo(), factory=pytest.fail):
        assert send(request("a"), DECLARED).text == "A"
        assert send(request("b"), pytest.fail).text == "B"


def test_the_factory_gets_the_scripts_entry():
    with Host(factory=lambda config: ScriptedProvider(config.name)):
        assert send(request("a"), DECLARED).text == "fast"
    with Host(factory=lambda config: None):
        assert str(failure(DECLARED)) == "llm provider factory returned nil"


@pytest.mark.parametrize(
    "setting", [{"script_providers": False}, {"capabilities": {"network": False}}]
)
def test_a_host_can_refuse_a_scripts_provider(setting):
    with Host(factory=pytest.fail, **setting), Host(script_providers=True):
        assert "does not allow" in str(failure(DECLARED))


@pytest.mark.parametrize(
    "raised, kind, message",
    [
        (KeyError("choices"), "provider", "KeyError: 'choices'"),
        (TimeoutError("slow"), "network", "TimeoutError: slow"),
        (ProviderError("auth", "bad marker-key-123"), "auth", "bad [redacted]"),
    ],
)
def test_whatever_a_provider_raises_is_a_provider_error(raised, kind, message):
    with Host(factory=lambda config: ScriptedProvider(raised)) as host:
        error = failure(DECLARED)
    assert (type(error), error.kind, str(error), error.sent) == (ProviderError, kind, message, True)
    assert "marker" not in str(error.__cause__)
    assert (host.usage.turns, host.usage.errors) == (0, 1)


def test_a_provider_that_returns_something_else_is_told_so():
    class Wrong:
        def turn(self, request, on_text):
            return "text"

    with Host(provider=Wrong()):
        assert "must return a Result, not str" in str(failure())


def test_a_provider_that_cannot_stream_gives_one_piece():
    class Whole:
        def turn(self, request, on_text):
            return Result(text="all at once")

    pieces = []
    with Host(provider=Whole()):
        send(request("a", stream=True), on_text=pieces.append)
        send(request("a"), on_text=pieces.append)
    assert pieces == ["all at once"]


def test_a_failing_stream_callback_fails_the_turn_even_if_the_provider_carries_on():
    class Stubborn:
        def turn(self, request, on_text):
            with suppress(Exception):
                on_text("x")
            return Result(text="x")

    with Host(provider=Stubborn()), pytest.raises(ProviderError, match="^KeyError: 'x'$"):
        send(request("a", stream=True), on_text={}.__getitem__)


def test_the_reply_that_overshoots_a_budget_is_the_last():
    reply = Result(text="ok", usage=Usage(7, 5, 0.5))
    with Host(provider=ScriptedProvider(otherwise=reply)) as host:
        with Budget(tokens=10):
            assert ask("a") == "ok"
            assert failure().details == {"dimension": "tokens", "limit": 10, "used": 12}
        with Budget(money=0.5, turns=-1):
            ask("a")
            assert failure().details == {"dimension": "money"}
    assert (host.usage.turns, host.usage.tokens, host.usage.cost) == (2, 24, 1.0)


def test_a_refused_turn_counts_against_no_budget():
    with Host(provider=echo()), Budget(turns=1) as outer:
        assert str(failure(budget=Budget(turns=0))) == "llm budget exceeded: turns"
        assert send(request("a"), budget=outer).text == "A"
    assert outer.used["turns"] == 1


def test_a_budget_shared_by_threads_is_never_overspent():
    provider, calls = echo(), []

    def work():
        for _ in range(20):
            with suppress(ModelError):
                ask("a")
            with suppress(ModelError):
                calls.append(spend_call())

    with Host(provider=provider), Budget(turns=100, calls=33), ThreadPoolExecutor(16) as pool:
        for job in [pool.submit(copy_context().run, work) for _ in range(16)]:
            job.result()
    assert (len(provider.requests), len(calls)) == (100, 33)


def test_time_cuts_a_request_short():
    with Host(provider=echo(delay=600)):
        error = failure(budget=Budget(time=0.05))
    assert (error.kind, str(error)) == ("deadline", "deadline exceeded")


def test_cancelling_ends_the_request_in_flight_and_refuses_the_next():
    provider = echo(delay=600)
    with Host(provider=provider), Deadline() as deadline:
        threading.Timer(0.05, deadline.cancel, ["user left"]).start()
        assert [(e.kind, str(e)) for e in (failure(), failure())] == [
            ("cancelled", "user left")
        ] * 2
    assert len(provider.requests) <= 1


def test_a_cause_is_dropped_for_holding_the_key_and_not_for_its_wording():
    harmless = ValueError("the field is [redacted]")
    with Host(factory=lambda config: ScriptedProvider(harmless)):
        assert failure(DECLARED).__cause__ is harmless

    def cancel_and_fail(request):
        deadline.cancel()
        raise ValueError("bad marker-key-123")

    with Host(factory=lambda config: ScriptedProvider(cancel_and_fail)), Deadline() as deadline:
        error = failure(DECLARED)
    assert (error.kind, error.__cause__, error.__suppress_context__) == ("cancelled", None, True)
