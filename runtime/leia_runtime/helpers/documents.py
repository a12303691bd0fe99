"""Documents, their citations and chunks, and collections of them."""

from ..agents.evidence import contents_of, doc_fields, is_doc
from ..agents.values import Options, first_given, options_of, text_of
from ..values.arguments import bad_argument
from ..values.encoding import byte_length
from ..values.results import Value
from ..values.table import Table, fields_of, list_of, record_of
from .values import cut

_METADATA_FIELDS = (
    *("id", "doc_id", "chunk_id", "title", "source", "artifact_id", "section", "chunk_index"),
    "tags",
)
_CITATION_FIELDS = ("id", "title", "source", "artifact_id", "section", "score")
_SNIPPET_BYTES = 180


def given(value: Value, function: str) -> Value:
    if value is None:
        raise bad_argument(function, 1, "value expected")
    return value


def doc(content: Value = None, options: Value = None, *_: Value) -> Table:
    fields = doc_fields(given(content, "llm.doc"), options_of(options))
    return completed({"__llm_doc": True} | fields)


def completed(fields: Options) -> Table:
    """A document of these fields. A nil `artifact_id`, `metadata` or `citation` is derived."""
    get = fields.get
    fields["artifact_id"] = first_given(get("artifact_id"), get("id"))
    if get("metadata") is None:
        fields["metadata"] = record_of(_picked(fields, _METADATA_FIELDS))
    if get("citation") is None:
        fields["citation"] = _citation(fields)
    return Table(**fields) if None in fields.values() else record_of(fields)


def _picked(fields: Options, names: tuple[str, ...]) -> Options:
    return {name: fields[name] for name in names if name in fields and fields[name] is not None}


def _citation(fields: Options) -> Table:
    get = fields.get
    snippet = text_of(get("text")).strip()
    if byte_length(snippet[: _SNIPPET_BYTES + 1]) > _SNIPPET_BYTES:
        snippet = cut(snippet, _SNIPPET_BYTES).strip() + "..."
    cited = _picked(fields, _CITATION_FIELDS)
    for name in ("doc_id", "chunk_id"):
        if (identity := first_given(get(name), get("id"))) is not None:
            cited[name] = identity
    if snippet:
        cited["snippet"] = snippet
    return record_of(cited)


def citation(source: Value = None, *_: Value) -> Table:
    is_table = isinstance(given(source, "llm.citation"), Table)
    return _citation(fields_of(source if is_table else doc(source)))


def docs_in(value: Value) -> list[Table]:
    return [item if is_doc(item) else doc(item) for item in contents_of(value)]


def collection_of(docs: list[Table], fields: Options) -> Table:
    counted = {"docs": list_of(docs), "count": len(docs)}
    return Table(**{"__llm_collection": True} | fields | counted)


def collection(source: Value = None, *_: Value) -> Table:
    return collection_of(docs_in(given(source, "llm.collection")), {})


def chunks(source: Value = None, options: Value = None, *_: Value) -> Table:
    made, extra = [], options_of(options)
    for whole in docs_in(given(source, "llm.chunks")):
        for index, (section, text) in enumerate(_sections(whole), 1):
            parent = text_of(whole["id"]) or f"doc{index}"
            name = f"{parent}#{section or f'chunk{index}'}"
            own = {"text": text, "chunk_index": index, "doc_id": parent, "id": name}
            own |= {"chunk_id": name, "metadata": None, "citation": None}
            named = {"section": section} if section else {}
            made.append(completed(fields_of(whole) | extra | own | named))
    return collection_of(made, {"kind": "chunks"})


def _sections(whole: Table) -> list[tuple[str, str]]:
    sections, found = whole["sections"], []
    for place, item in enumerate(sections if isinstance(sections, Table) else (), 1):
        fields = options_of(item)
        name = text_of(fields.get("name")) or f"section{place}"
        found.append((name, text_of(fields.get("text", item))))
    found += sorted((name, text_of(text)) for name, text in options_of(sections).items())
    return found or [("", text_of(whole["text"]))]
