"""Collections that grow. Each addition gives a new one, and leaves the old as it was."""

from weakref import WeakKeyDictionary

from ...agents.evidence import holder_of
from ...agents.values import Options, options_of
from ...values.arguments import need_table
from ...values.kinds import truthy
from ...values.results import Value
from ...values.table import Table, fields_of, items_of
from ..documents import collection_of, docs_in
from .index import pass_index_on

# What each list held when `corpus_add` made it. While it holds the same, all are documents.
_added: WeakKeyDictionary[Table, list[Table]] = WeakKeyDictionary()


def _corpus(docs: list[Table], fields: Options) -> Table:
    return collection_of(
        docs, {"__llm_corpus": True, "kind": "local_corpus", "reset": False} | fields
    )


def corpus(source: Value = None, options: Value = None, *_: Value) -> Table:
    fields = options_of(options)
    if truthy(fields.get("reset")):
        return _corpus([], fields | {"reset": True})
    return _corpus(docs_in(source), fields)


def corpus_add(existing: Value = None, more: Value = None, *_: Value) -> Table:
    fields = fields_of(need_table(existing, "llm.corpus_add", 1))
    holder = holder_of(existing)
    docs = _added.pop(holder, None)
    if docs is None or docs != items_of(holder):
        docs = docs_in(existing)
    docs += docs_in(more)
    grown = _corpus(docs, fields)
    _added[grown["docs"]] = docs
    pass_index_on(holder, grown["docs"])
    return grown


def corpus_reset(existing: Value = None, *_: Value) -> Table:
    return _corpus([], options_of(existing) | {"reset": True})
