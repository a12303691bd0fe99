"""Ranking documents by the words of a query, and putting documents before a model."""

import re

from ..agents.evidence import rendered
from ..agents.messages import text_message
from ..agents.values import Options, integer_of, json_of, options_of, text_of
from ..values.arguments import bad_argument
from ..values.results import Value
from ..values.table import Table, fields_of, is_empty, list_of
from .documents import completed, doc, docs_in

_SEARCHED_TEXTS = ("id", "title", "source", "artifact_id", "doc_id", "chunk_id", "section", "text")
_SEARCHED_DATA = ("tags", "metadata", "citation")


def _context(source: Value, options: Options, label: str) -> Table:
    docs = docs_in(source)
    if not docs and isinstance(source, Table) and not (is_empty(source) or source["docs"]):
        docs = [doc(source)]
    text = options.get("text")
    text = rendered(text_of(options.get("label")) or label, docs) if text is None else text_of(text)
    message = text_message(text_of(options.get("role")) or "user", text)
    own = {"__llm_context": True, "docs": list_of(docs), "text": text, "message": message}
    return Table(message, **options | own)


def context(source: Value = None, options: Value = None, *_: Value) -> Table:
    return _context(source, options_of(options), "Context")


def evidence(source: Value = None, options: Value = None, *_: Value) -> Table:
    return _context(source, options_of(options), "Evidence")


def _score(each: Table, terms: set[str]) -> int:
    texts = [text_of(each[name]) for name in _SEARCHED_TEXTS]
    for name in _SEARCHED_DATA:
        texts.append(value if type(value := each[name]) is str else json_of(value))
    return sum(map("\n".join(texts).lower().count, terms))


def retrieve(source: Value = None, query: Value = None, given: Value = None, *_: Value) -> Table:
    if source is None or query is None:
        raise bad_argument("llm.retrieve", None, "collection, query expected")
    options, wanted = options_of(given), text_of(query)
    terms = set(re.findall(r"[^\W_]+", wanted.lower()))
    ranked = [(_score(each, terms), each) for each in docs_in(source)]
    ranked.sort(key=lambda scored: (-scored[0], text_of(scored[1]["id"])))
    limit = integer_of(options.get("limit"))
    matches = list_of(
        completed(fields_of(each) | {"score": score, "citation": None})
        for score, each in (ranked[:limit] if limit > 0 else ranked)
    )
    found = _context(matches, options, "Context")
    found["query"], found["matches"] = wanted, matches
    return found
