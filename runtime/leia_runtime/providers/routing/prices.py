"""The cost of a reply whose provider states none."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any
from urllib.parse import urlsplit

from ...host.active import current_host
from ...host.protocol import Price, ProviderConfig, Usage
from .addresses import is_local
from .settings import price_in, read_variable

_ANY_MODEL = "*"
_BEDROCK_HOSTS = (".api.aws", ".amazonaws.com")


def given_price(config: ProviderConfig | None, model: str) -> Price | None:
    """The entry's `price`, or else that of LEIA_LLM_PRICE."""
    # A script that the Host does not trust could otherwise price its way past the Host's budget.
    if config and config.price and current_host().script_providers:
        return config.price
    if not (text := os.environ.get("LEIA_LLM_PRICE")):
        return None
    prices, has_own_provider = _listed_in(text), config and config.protocol
    return prices.get(model) or (None if has_own_provider else prices.get(_ANY_MODEL))


@lru_cache(maxsize=16)
def _listed_in(variable: str) -> dict[str, Price]:
    return read_variable("LEIA_LLM_PRICE", variable, _prices_in)


def _prices_in(given: Any) -> dict[str, Price]:
    """One price, or a price for each model by its name."""
    if type(given) is dict and all(type(each) is dict for each in given.values()):
        return {model: price_in(each) for model, each in given.items()}
    return {_ANY_MODEL: price_in(given)}


def cost_of(usage: Usage, model: str, price: Price | None, url: str) -> float | None:
    if not (usage.input_tokens or usage.output_tokens):
        # The server did not count, so only a free model's cost is known.
        return 0.0 if price and not any(price) else None
    if price is None:
        return _listed_cost(usage, model, url)
    if usage.output_tokens and price.output is None and any(price):
        return None
    parts = (
        (max(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0), price.input),
        (usage.cached_tokens, price.cached),
        (usage.cache_write_tokens, price.cache_write),
        (usage.output_tokens, price.output),
    )
    rates = [(tokens, price.input if rate is None else rate) for tokens, rate in parts]
    return sum(tokens * rate for tokens, rate in rates) / 1e6


def _listed_cost(usage: Usage, model: str, url: str) -> float | None:
    look_up = _price_list(url)
    try:
        return None if look_up is None else float(look_up(usage, model).total_price)
    except (LookupError, ValueError):  # It lists no such service or model, or the counts conflict.
        return None


@lru_cache(maxsize=256)
def _price_list(url: str) -> Callable[[Usage, str], Any] | None:
    """What the `prices` extra has for a service. A model's name alone says nothing of its price."""
    host = urlsplit(url).hostname or ""
    if is_local(host):
        return None
    try:
        import genai_prices
    except ImportError:
        return None
    if host.startswith("bedrock-") and host.endswith(_BEDROCK_HOSTS):
        calculate = partial(genai_prices.calc_price, provider_id="aws")
    else:
        calculate = partial(genai_prices.calc_price, provider_api_url=url)

    def look_up(usage: Usage, model: str) -> Any:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        return calculate(counts, model)

    return look_up
