"""Scoring documents by how near their vectors are to a query's, and keeping those vectors."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Hashable
from math import dist, hypot
from weakref import WeakValueDictionary

from ...agents.values import invalid, options_of
from ...host import deadline
from ...host.active import current_host
from ...locks import mutex
from ...program.program import current_program
from ...values.errors import ProviderError
from ...values.results import Value
from ...values.table import Table
from .embedding import Embedder, embedder_for
from .index import Index

_MOST_CACHES = 8
_MOST_RECENT = 10_000
_POLL_SECONDS = 0.05


class _Cache:
    """One model's vectors, by their texts. Each stays for as long as something else holds it."""

    def __init__(self, owners: object) -> None:
        self.vectors: WeakValueDictionary[str, array[float]] = WeakValueDictionary()
        self.filling = mutex()
        self._owners = owners  # Their ids are in this cache's key.


class VectorCaches:
    """A program's caches, with the one that was used last at the end."""

    def __init__(self) -> None:
        self._caches: dict[Hashable, _Cache] = {}
        self._lock = mutex()
        # For documents whose list is made anew for each query.
        self.recent: deque[array[float]] = deque(maxlen=_MOST_RECENT)

    def cache_for(self, embedder: Embedder) -> _Cache:
        """Another provider's vectors would not compare, and a recording must have its own."""
        host = current_host()
        owners = host.provider, host.factory
        key: tuple[object, ...] = (
            embedder.routes,
            embedder.dimensions,
            host.session,
            *map(id, owners),
        )
        with self._lock:
            cache = self._caches[key] = self._caches.pop(key, _Cache(owners))
            if len(self._caches) > _MOST_CACHES:
                del self._caches[next(iter(self._caches))]
        return cache


def _unit(vector: array[float]) -> array[float]:
    """Of length 1. A vector of zeros has no direction, and becomes empty."""
    length = hypot(*vector)
    return array("f", [number / length for number in vector] if length else [])


def _vectors_of(texts: list[str], embedder: Embedder, index: Index) -> list[array[float] | None]:
    caches = current_program().state(VectorCaches)
    cache = caches.cache_for(embedder)
    # One task at a time, so that those which ask at once do not each embed the documents.
    while not cache.filling.acquire(timeout=_POLL_SECONDS):
        deadline.check()
    try:
        known = {text: cache.vectors.get(text) for text in texts if text}
        index.vectors[embedder] = known
        missing = [text for text, vector in known.items() if vector is None]
        for text, vector in zip(missing, embedder.vectors(missing, "document"), strict=True):
            known[text] = cache.vectors[text] = unit = _unit(vector)
            caches.recent.append(unit)
    finally:
        cache.filling.release()
    return [*map(known.get, texts)]


def meaning_scores(index: Index, texts: list[str], query: str, given: Value) -> list[float]:
    """The cosine of each text's vector and the query's. `given` is the `embed` option."""
    if not (type(given) is str or isinstance(given, Table)):
        raise invalid("embed names an embedding model, or is a table of llm.embed's options")
    if not query.strip():
        raise invalid("llm.retrieve cannot embed an empty query")
    embedder = embedder_for({"model": given} if len(given) else options_of(given))
    vectors = _vectors_of(texts, embedder, index)
    if not any(vectors):
        return [0.0] * len(texts)
    [asked] = embedder.vectors([query], "query")
    if any(vector and len(vector) != len(asked) for vector in vectors):
        raise ProviderError("provider", "the embedding model gave vectors of different lengths")
    wanted = tuple(_unit(asked))
    # For unit vectors this is the dot product, which Python 3.11 has no quick way to take.
    return [round(1 - dist(v, wanted) ** 2 / 2, 6) if v and wanted else 0.0 for v in vectors]
