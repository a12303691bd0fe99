"""`llm.embed`: texts as vectors."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...agents.requests import routes_of
from ...agents.values import Options, invalid, options_of, text_of
from ...boundary import send
from ...host.protocol import Embedding, Request, Route
from ...host.trace import emit
from ...providers.embedding.asking import BATCH_SIZE, batches, checked_vectors
from ...values.arguments import bad_argument
from ...values.errors import ModelError
from ...values.faults import error_value
from ...values.results import Value
from ...values.table import Table, fields_of, items_with_nulls, list_of


class Embedder(NamedTuple):
    routes: tuple[Route, ...]
    dimensions: int
    batch_size: int

    def vectors(self, texts: Sequence[str], purpose: str) -> Iterator[array[float]]:
        """Each batch is one request, which is sent when its first vector is wanted."""
        model, alias, default_model, config = self.routes[0]
        unsent = Request(model, alias=alias, default_model=default_model)
        fallback = list(self.routes) if len(self.routes) > 1 else config
        for batch in batches(texts, self.batch_size):
            request = unsent._replace(embedding=Embedding(batch, purpose, self.dimensions))
            # A replay's answer has met no provider, and so no check.
            yield from checked_vectors(request, send(request, fallback))


def embedder_for(options: Options) -> Embedder:
    routes = tuple(routes_of(options.get("model")))
    if len(models := sorted({route.model for route in routes})) > 1:
        raise invalid(
            f"the vectors of {models[0]} and {models[1]} cannot be compared, so a list of embedding"
            " models must name the same provider_model throughout"
        )
    return Embedder(
        routes, _count(options, "dimensions", 0), _count(options, "batch_size", BATCH_SIZE)
    )


def _count(options: Options, name: str, default: int) -> int:
    given = options.get(name)
    if given is not None and not (type(given) in (int, float) and given >= 1 and given % 1 == 0):
        raise invalid(f"{name} must be a whole number from 1")
    return int(given or default)


def _texts_in(given: Value) -> list[str]:
    if isinstance(given, Table) and isinstance(given["docs"], Table):
        given = given["docs"]
    is_list = isinstance(given, Table) and not fields_of(given)
    texts = [*map(text_of, items_with_nulls(given) if is_list else [given])]
    for place, text in enumerate(texts, 1):
        if not text.strip():
            raise invalid(f"llm.embed cannot embed text {place}, which is empty")
    return texts


def embed(texts: Value = None, given: Value = None, *_: Value) -> tuple[Table | None, Table | None]:
    if texts is None:
        raise bad_argument("llm.embed", 1, "list of texts expected")
    if not (given is None or isinstance(given, Table)):
        raise bad_argument("llm.embed", 2, "table expected, such as {model: ALIAS}")
    options = options_of(given)
    try:
        if (purpose := options.get("purpose", "")) not in ("", "document", "query"):
            raise invalid('purpose must be "document" or "query"')
        return list_of(map(list_of, embedder_for(options).vectors(_texts_in(texts), purpose))), None
    except ModelError as error:
        if error.kind == "validation":  # The boundary traces the others.
            emit("turn_error", error_kind=error.kind, message=str(error))
        return None, error_value(error)
