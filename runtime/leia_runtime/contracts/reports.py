"""The schemas of a report's parts, which a renderer or an outside check can validate it by."""

from ..shapes.keywords import Schema
from ..shapes.schemas import normalised
from ..values.convert import from_python
from ..values.table import List, Table
from .fields import first_text, helper, settings, words


def _spec(names: str, **others: Schema | list[Schema]) -> Schema:
    """Each name is a string, unless it ends in `?` (optional), `[]` (a list) or `:TYPE`."""
    spec: Schema = {}
    for word in names.split():
        name, _, kind = word.rstrip("?[]").partition(":")
        spec[name] = {"?": "string?", "]": ["string"]}.get(word[-1], kind or "string")
    return spec | others


def _specs() -> dict[str, Schema]:
    file = _spec("id kind path status")
    annotation = _spec(
        "id title kind locator as_of stale_after stale:boolean license? retrieved_at? "
        "evidence_hash?"
    )
    return {
        "report_section": _spec(
            "id title order:integer required:boolean content chart_refs[] source_refs[] "
            "ai_disclosure:boolean disclosure_ref?"
        ),
        "chart_spec": _spec(
            "id title section_id kind renderer source_refs[] x series[]", artifact=file
        ),
        "source_annotation": annotation,
        "artifact_manifest": _spec(
            "contract report_id generated_at report_sections[] chart_specs[]",
            artifacts=[file],
            source_annotations=[annotation],
        )
        | _spec("warnings[] ai_disclosure"),
    }


@helper()
def report_artifact_contract(options: Table) -> Table:
    version = first_text(options.version, "FR-GAP-012")
    return Table(
        **settings(options, name="report_artifact_contract"),
        version=version,
        offline_verifiable=True,
        renderer_required=False,
        required_markers=words(
            "report_sections chart_specs artifact_manifest source_annotations stale_data_warning "
            "ai_disclosure"
        ),
        manifest_template=Table(
            contract=version,
            renderer="planned_not_rendered",
            offline_verifiable=True,
            warnings=List(),
        ),
        schemas=from_python({name: normalised(spec) for name, spec in _specs().items()}),
    )
