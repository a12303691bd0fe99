"""Checking a model's `price`, `retries`, `timeout`, `headers` and `extra`.

Each reader raises ValueError. No message shows a value, since it may be a key.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ...host.protocol import Price
from ...values.errors import ProviderError
from ...values.jsontext import dumps, loads

Setting = TypeVar("Setting")

_HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "connection")


def number_in(given: Any, least: float) -> float:
    """Text is taken too, as it comes from the environment."""
    with suppress(ValueError, OverflowError):
        if type(given) in (int, float, str) and least <= float(given) <= 1e6:
            return float(given)
    raise ValueError(f"must be a number from {least} to 1000000")


def price_in(given: Any) -> Price:
    if type(given) is dict and {"input"} <= given.keys() <= {*Price._fields}:
        with suppress(ValueError):
            return Price(**{name: number_in(rate, 0) for name, rate in given.items()})
    raise ValueError(
        "must give the price of a million tokens as `input`, with any of `output`, `cached` and"
        " `cache_write`, each a number from 0"
    )


def headers_in(given: Any) -> tuple[tuple[str, str], ...]:
    """A header with no value is left out, as when its variable is not set."""
    if type(given) is not dict:
        raise ValueError("must map each header's name to its value")
    headers = []
    for name, value in given.items():
        if not re.fullmatch(_HEADER_NAME, name, re.ASCII):
            raise ValueError("has a name that no header can have")
        if name.lower() in _FRAMING_HEADERS:
            raise ValueError(f"cannot set {name}")
        text = "" if value is None else str(value).strip()
        if type(value) in (dict, list, bool) or not re.fullmatch("[ -~]*", text):
            raise ValueError(f"must give {name} as text, with no control or non-ASCII character")
        if text:
            headers.append((name, text))
    return tuple(headers)


def extra_in(given: Any) -> str:
    if type(given) is not dict:
        raise ValueError("must map each field's name to its value")
    if "stream" in given:
        raise ValueError("cannot set stream, which belongs to the request")
    return dumps(given, sort_keys=False) if given else ""


def with_extra(body: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """A new body, in which objects are merged, and a null removes its field."""
    merged = dict(body)
    for name, value in extra.items():
        if value is None:
            merged.pop(name, None)
        elif type(value) is dict and type(merged.get(name)) is dict:
            merged[name] = with_extra(merged[name], value)
        else:
            merged[name] = value
    return merged


READERS: dict[str, Callable[[Any], Any]] = {
    "price": price_in,
    "retries": lambda given: int(number_in(given, 0)),
    "timeout": lambda given: number_in(given, 0.001),
    "headers": headers_in,
    "extra": extra_in,
}


def read_variable(name: str, text: str, read: Callable[[Any], Setting]) -> Setting:
    """A setting that an environment variable gives as JSON. Raises ProviderError."""
    fault = "must be JSON"
    with suppress(ValueError):
        data = loads(text)
        try:
            return read(data)
        except ValueError as error:
            fault = str(error)
    raise ProviderError("provider", f"{name} {fault}")
