"""Completing the usage of a reply, or of a failure that was billed."""

from collections.abc import Callable
from time import perf_counter

from ...host.protocol import Provider, ProviderConfig, Request, Usage
from .prices import cost_of, given_price


def start_meter(
    provider: Provider, config: ProviderConfig | None, request: Request
) -> Callable[..., Usage]:
    """Call before a request, so that a bad price is refused before anything is paid for.

    The function that it gives fills in the model, latency and cost that the provider left out.
    """
    own = getattr(provider, "model", "")
    model = request.model or (own if type(own) is str else "") or request.default_model
    price, started = given_price(config, model), perf_counter()

    def completed(usage: Usage, failed: bool = False) -> Usage:
        is_simulated = getattr(provider, "is_simulated", False)
        if (failed or is_simulated) and not (usage.input_tokens or usage.output_tokens):
            return usage._replace(cost=usage.cost or 0.0)
        cost, answered = usage.cost, usage.model or model
        if cost is None:
            url = getattr(provider, "service_url", config.base_url if config else "")
            cost = cost_of(usage, answered, price, url)
        if is_simulated:
            return usage._replace(cost=cost)
        latency = usage.latency_ms or int((perf_counter() - started) * 1000)
        return usage._replace(cost=cost, latency_ms=latency, model=answered)

    return completed
