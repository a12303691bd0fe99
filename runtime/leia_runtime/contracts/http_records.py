"""Records of an HTTP exchange or a download, without credentials or the response's body."""

from ..values.encoding import byte_length
from ..values.table import Table
from .fields import (
    FIXTURE_REPLAY,
    OFFLINE,
    assign,
    clone,
    first_table,
    first_text,
    flags,
    head,
    helper,
    merge,
    pick,
    settings,
)
from .redaction import hidden_credentials, hidden_headers, redaction

_FLAGS = (
    f"{OFFLINE} live_model real_dependency_imports credentials_required "
    "provider_credentials_required secret_values_present"
)
_SUMMARY = f"kind replay_key operation capability {OFFLINE} real_dependency_imports"
_ARTIFACT_SUMMARY = "id media_type filename bytes sha256 replay_uri"
_ARTIFACT = f"{_ARTIFACT_SUMMARY} kind digest uri path source status"


@helper("HTTP replay record table")
def replay_http_record(source: Table, options: Table) -> tuple[Table, None]:
    sources = first_table(source.request), source, options
    capability = settings(*sources, capability="generic.ai.http.replay")
    return _record("http", "http.request", source, options, **capability), None


@helper("artifact replay record table")
def replay_artifact_record(source: Table, options: Table) -> tuple[Table, None]:
    capability = settings(source, options, capability="generic.ai.artifact.replay")
    record = _record("artifact", "artifact.replay", source, options, **capability)
    record["artifact"] = Table(**pick(_ARTIFACT, first_table(source.artifact)))
    assign(record.summary, **pick(_ARTIFACT_SUMMARY, record.artifact, prefix="artifact_"))
    return record, None


def _record(name: str, operation: str, source: Table, options: Table, capability: str) -> Table:
    request = first_table(source.request)
    usual = redaction(
        "replay_envelope_metadata_only", "body", options, headers_redacted=True, auth_redacted=True
    )
    record = clone(
        source,
        **head(f"replay_{name}_record", source, options, marker=f"replay_{name}_record"),
        **settings(source, mode=FIXTURE_REPLAY, operation=operation),
        **flags(_FLAGS, source, options),
        replay_key=first_text(
            source.replay_key, source.fixture_key, options.replay_key, f"{name}:1"
        ),
        capability=capability,
        request=clone(request, **hidden_credentials(request), **settings(request, method="GET")),
        response=_response(first_table(source.response)),
        redaction=merge(usual, source.redaction),
    )
    record["summary"] = Table(
        **pick(_SUMMARY, record),
        **pick("method url", record.request),
        **pick("status", record.response),
    )
    return record


def _response(given: Table) -> Table:
    response = clone(given, headers=hidden_headers(given.headers))
    for name in ("raw_body", "content", "body"):
        if (body := given[name]) is not None:
            assign(response, **{name: None}, body_present=True)
            if type(body) is str:
                response["body_bytes"] = byte_length(body)
    return response
