"""`llm.retrieve`: the documents that best match a query."""

import re
from collections.abc import Iterable
from heapq import nsmallest
from itertools import chain, count, repeat
from operator import neg

from ...agents.evidence import is_doc
from ...agents.values import integer_of, options_of, text_of
from ...values.arguments import bad_argument
from ...values.kinds import truthy
from ...values.results import Value
from ...values.table import Table, fields_of, list_of
from ..documents import completed, doc
from .contexts import context_of
from .index import Block, index_of


def _word_scores(blocks: list[Block], query: str) -> Iterable[float]:
    texts = [*chain.from_iterable(block.words for block in blocks)]
    terms = set(re.findall(r"[^\W_]+", query.lower()))
    counts = [map(str.count, texts, repeat(term)) for term in terms]
    return map(sum, zip(repeat(0, len(texts)), *counts, strict=True))


def _match(content: Value, score: float) -> Table:
    fields = fields_of(content if is_doc(content) else doc(content))
    return completed(fields | {"score": score, "citation": None})


def retrieve(source: Value = None, query: Value = None, given: Value = None, *_: Value) -> Table:
    if source is None or query is None:
        raise bad_argument("llm.retrieve", None, "collection, query expected")
    options, wanted, index = options_of(given), text_of(query), index_of(source)
    blocks = index.blocks
    if truthy(embed := options.get("embed")):
        from .meaning import meaning_scores

        passages = [*chain.from_iterable(block.passages for block in blocks)]
        scores: Iterable[float] = meaning_scores(index, passages, wanted, embed)
    else:
        scores = _word_scores(blocks, wanted)
    contents = [*chain.from_iterable(block.contents for block in blocks)]
    ids = chain.from_iterable(block.ids for block in blocks)
    limit = integer_of(options.get("limit"))
    best = nsmallest(limit if limit > 0 else len(contents), zip(map(neg, scores), ids, count()))
    matches = list_of(_match(contents[place], -negated) for negated, _, place in best)
    found = context_of(matches, options, "Context")
    found["query"], found["matches"] = wanted, matches
    return found
