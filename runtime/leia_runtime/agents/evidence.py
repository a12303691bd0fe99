"""The `context` and `evidence` fields: how documents are put before a model."""

from ..values.convert import check_depth
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, fields_of, is_empty
from .messages import messages_in, text_message
from .values import Options, first_given, json_of, tables_in, text_of

# Each field of a document that is shown, with the text before it.
_RENDERED_PARTS = (
    *(("title", " "), ("section", " section "), ("source", "\nSource: ")),
    *(("artifact_id", "\nArtifact: "), ("text", "\n")),
)


def is_doc(value: Value) -> bool:
    return isinstance(value, Table) and truthy(value["__llm_doc"])


def doc_fields(content: Value, options: Options) -> Options:
    """The fields of a document that is made from a text or a table."""
    fields = (fields_of(content) if isinstance(content, Table) else {"text": content}) | options
    fields["text"] = text_of(fields["text"]) if "text" in fields else json_of(content)
    fields["artifact_id"] = first_given(fields.get("artifact_id"), fields.get("id"))
    return fields


def holder_of(value: Value, depth: int = 0) -> Table:
    """The list of a collection's documents. A lone document or text gets a list of its own."""
    if not isinstance(value, Table) or is_doc(value):
        return Table(value)
    if isinstance(value["docs"], Table):
        check_depth(depth)
        return holder_of(value["docs"], depth + 1)
    return value


def contents_of(value: Value) -> list[Value]:
    """The documents in a value, or the texts and tables that stand for them."""
    return [item for item in holder_of(value) if item is not None]


def rendered(label: str, contents: list[Value]) -> str:
    parts = [f"{label}:"]
    for place, content in enumerate(contents, 1):
        doc = content if is_doc(content) else Table(**doc_fields(content, {}))
        parts.append(f"\n[{text_of(doc['id']) or f'doc{place}'}]")
        parts += [lead + text for name, lead in _RENDERED_PARTS if (text := text_of(doc[name]))]
    return "".join(parts)


def messages_for(field: Value) -> list[Table]:
    """The messages that a request's `context` or `evidence` field stands for."""
    if not isinstance(field, Table):
        return [] if field is None else [text_message("user", field)]
    if isinstance(field["message"], Table):
        return [field["message"]]
    if type(field["role"]) is str and type(field["text"]) is str:
        return [field]
    if is_doc(field) or truthy(field["__llm_collection"]) or isinstance(field["docs"], Table):
        return [text_message("user", rendered("Context", contents_of(field)))]
    if tables_in(field):
        return messages_in(field)
    return [] if is_empty(field) else [text_message("user", field)]
