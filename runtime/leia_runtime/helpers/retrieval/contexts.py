"""Documents as a message for a model: `llm.context` and `llm.evidence`."""

from ...agents.evidence import rendered
from ...agents.messages import text_message
from ...agents.values import Options, options_of, text_of
from ...values.results import Value
from ...values.table import Table, is_empty, list_of
from ..documents import doc, docs_in


def context_of(source: Value, options: Options, label: str) -> Table:
    docs = docs_in(source)
    if not docs and isinstance(source, Table) and not (is_empty(source) or source["docs"]):
        docs = [doc(source)]
    text = options.get("text")
    text = rendered(text_of(options.get("label")) or label, docs) if text is None else text_of(text)
    message = text_message(text_of(options.get("role")) or "user", text)
    own = {"__llm_context": True, "docs": list_of(docs), "text": text, "message": message}
    return Table(message, **options | own)


def context(source: Value = None, options: Value = None, *_: Value) -> Table:
    return context_of(source, options_of(options), "Context")


def evidence(source: Value = None, options: Value = None, *_: Value) -> Table:
    return context_of(source, options_of(options), "Evidence")
