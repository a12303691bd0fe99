"""Asking any provider for vectors, in batches that every vendor takes."""

from array import array
from collections.abc import Iterator, Sequence
from math import isfinite

from ...host.protocol import Provider, Request, Result
from ...tasks.awaiting import completed
from ...values.encoding import byte_length
from ...values.errors import ProviderError
from ..wire import HttpProvider
from .wires import embedder_of

# The limits are the same for all providers, so that a recording does not depend on who answered.
# Gemini takes 100 texts, and Vertex 20,000 tokens.
BATCH_SIZE = 100
_BATCH_BYTES = 60_000


def batches(texts: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    start = total = 0
    for place, length in enumerate(map(byte_length, texts)):
        if place > start and (place - start >= size or total + length > _BATCH_BYTES):
            yield tuple(texts[start:place])
            start, total = place, 0
        total += length
    if texts:
        yield tuple(texts[start:])


def ask_for_vectors(provider: Provider, request: Request) -> Result:
    if isinstance(provider, HttpProvider):
        result = embedder_of(provider).turn(request, lambda _: None)
    elif embed := getattr(provider, "embed", None):
        result = completed(embed(request))
    else:
        name = getattr(provider, "name", type(provider).__name__)
        raise ProviderError("request", f"the provider {name} has no method embed(request)")
    if getattr(result, "_fields", None) != Result._fields:
        raise TypeError(f"a provider must return a Result, not {type(result).__name__}")
    return result._replace(vectors=checked_vectors(request, result))


def checked_vectors(request: Request, result: Result) -> list["array[float]"]:
    """As 32-bit floats, which is what models give and what a recording holds."""
    assert request.embedding
    count, dimensions = len(request.embedding.texts), request.embedding.dimensions
    try:
        vectors = [array("f", iter(vector)) for vector in result.vectors]
    except (TypeError, OverflowError):
        fault = "a vector that is not a list of numbers"
    else:
        lengths = {*map(len, vectors)}
        if len(vectors) != count:
            fault = f"{len(vectors)} vector(s) for {count} text(s)"
        elif len(lengths) > 1 or 0 in lengths:
            fault = "vectors that are empty, or of different lengths"
        elif dimensions and lengths != {dimensions}:
            fault = f"vectors of {min(lengths)} dimensions, not {dimensions}"
        elif not all(map(isfinite, map(sum, vectors))):
            fault = "a vector with a number that is not finite"
        else:
            return vectors
    error = ProviderError("provider", f"the embedding model gave {fault}")
    error.usage = result.usage
    raise error
