"""Which documents were retrieved or cited, as references that leave out their text."""

from ..values.kinds import truthy
from ..values.table import List, Table, list_of
from .events import outcome_event
from .fields import (
    RUN_IDS,
    Fields,
    clone,
    distinct,
    first_table,
    first_text,
    flags,
    head,
    helper,
    merge,
    numbered,
    pick,
)
from .redaction import redaction

_REFERENCE = "id doc_id chunk_id title source artifact_id section score"
_CONTEXT = f"query label operation component tool_call_id {RUN_IDS}"
_REPORT = "report_id section artifact_id replay_session_id"
_COMMON = f"kind version source_kind ok empty status result_status top_id {_CONTEXT}"


def _references(source: Table) -> List:
    return list_of(
        Table(rank=rank, **pick(_REFERENCE, item), citation=_citation(item))
        for rank, item in numbered(first_table(source.matches, source.docs, source))
    )


def _citation(item: Table) -> Table:
    if isinstance(item.citation, Table):
        return Table(**pick(_REFERENCE, first_table(item.citation)))
    return Table(**pick(_REFERENCE, item, Table(doc_id=item.id, chunk_id=item.id)))


def _outcome(source: Table, options: Table, references: List, status: str) -> Fields:
    found = len(references) > 0
    return {
        "ok": True,
        "empty": not found,
        "status": status if found else "empty",
        "result_status": "ok" if found else "empty",
        **pick(_CONTEXT, options, source),
    }


def _top(references: List, name: str, fields: str) -> Fields:
    best = references[1]
    return {} if best is None else {f"top_{name}": clone(best), **pick(fields, best, prefix="top_")}


def _source_kinds(source: Table) -> tuple[bool, bool, str]:
    """Whether this is a retrieval, whether it is a context, and what else it says it is."""
    other = "collection" if truthy(source["__llm_collection"]) else first_text(source.kind)
    return isinstance(source.matches, Table), truthy(source["__llm_context"]), other


@helper("memory table")
def memory_outcome(source: Table, options: Table) -> Table:
    references = _references(source)
    retrieved, is_context, other = _source_kinds(source)
    return Table(
        kind="memory_outcome",
        version="memory_outcome.v1",
        source_kind="retrieval" if retrieved else "context" if is_context else other or "memory",
        **_outcome(source, options, references, "matched"),
        match_refs=references,
        match_count=len(references),
        **_top(references, "match", "id score"),
    )


@helper("evidence table")
def evidence_outcome(source: Table, options: Table) -> Table:
    references = _references(source)
    retrieved, is_context, other = _source_kinds(source)
    usual = redaction("evidence_outcome_ref_only", "text snippet prompt completion")
    return Table(
        **head("evidence_outcome"),
        **flags("provider_free"),
        source_kind="evidence" if is_context else "retrieval" if retrieved else other or "evidence",
        **_outcome(source, options, references, "cited"),
        **pick(_REPORT, options, source),
        evidence_refs=references,
        evidence_count=len(references),
        citation_count=len(references),
        source_count=len(distinct(each.source for each in references)),
        artifact_count=len(distinct(each.artifact_id for each in references)),
        **_top(references, "evidence", "id source artifact_id"),
        redaction=merge(usual, options.redaction),
    )


memory_outcome_event = outcome_event(
    "memory_outcome",
    "matched",
    f"{_COMMON} match_refs match_count top_match top_score",
    "query top_id",
    keeps_redaction=True,
)
evidence_outcome_event = outcome_event(
    "evidence_outcome",
    "cited",
    f"{_COMMON} {_REPORT} schema_version provider_free evidence_refs evidence_count "
    "citation_count source_count artifact_count top_evidence top_source top_artifact_id",
    "report_id query top_id",
    keeps_redaction=True,
)
