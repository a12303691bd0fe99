"""One model request and its reply as counts and sizes, without their text."""

from ..agents.tools import declared_tools
from ..agents.values import first_given
from ..values.encoding import byte_length
from ..values.table import Table, list_of
from .fields import (
    OFFLINE,
    RUN_IDS,
    fill,
    first_table,
    first_text,
    flags,
    head,
    helper,
    merge,
    named_text,
    pick,
    settings,
    tables,
    texts,
)
from .redaction import hidden_credentials, not_stored, redaction

_ROUTING = (
    "model model_alias provider route replay_key fixture_key trace_id replay_session_id "
    f"component {RUN_IDS}"
)
_SAMPLING = "request_id mode temperature top_p max_tokens seed response_format tool_choice"
_ENDING = "response_id finish_reason stop_reason status result_status error_kind retryable"
_USAGE = (
    "prompt_tokens completion_tokens total_tokens input_tokens output_tokens cached_tokens "
    "latency_ms cost cost_usd"
)
_SCHEMAS = "schema output_schema response_schema typed_as"
_REFERENCES = "input_refs output_refs evidence_refs artifact_refs memory_refs tool_refs"


@helper("model I/O table")
def model_io_envelope(source: Table, options: Table) -> Table:
    response = first_table(source.response)
    usual = redaction(
        "model_io_metadata_only",
        "prompt messages completion",
        options,
        headers_redacted=True,
        auth_redacted=True,
    )
    envelope = Table(
        **head("model_io_envelope", source, options, marker="model_io_envelope"),
        **settings(source, options, operation="model.turn", capability="generic.ai.model_io"),
        **flags(f"{OFFLINE} live_model provider_credentials_required", source, options),
        **flags("secret_values_present"),
        **pick(_ROUTING, options, source),
        request=_request(source),
        response=_response(source),
        usage=_usage(first_table(response.usage), first_table(source.usage)),
        schema=Table(**pick(_SCHEMAS, options, source, response)),
        refs=Table(**pick(_REFERENCES, options, source)),
        redaction=merge(usual, source.redaction),
    )
    fill(envelope, replay_key=envelope.fixture_key)
    envelope["summary"] = _summary(envelope)
    return envelope


def _request(source: Table) -> Table:
    request, content = first_table(source.request), first_table(source.request, source)
    roles = [first_text(message.role, "unknown") for message in tables(content.messages)]
    return Table(
        **pick(_SAMPLING, request),
        **hidden_credentials(request),
        **not_stored("prompt messages"),
        messages=Table(count=len(roles), roles=list_of(roles), **not_stored("content")),
        tools=_tally(declared_tools(content.tools), "name tool"),
    )


def _response(source: Table) -> Table:
    content = first_table(source.response, source)
    text = first_given(content.text, content.content, content.raw_text, content.raw_completion)
    return Table(
        **pick(_ENDING, first_table(source.response)),
        text_present=text is not None,
        text_bytes=byte_length(text) if type(text) is str else None,
        **not_stored("completion"),
        tool_calls=_tally(tables(content.tool_calls), "name function"),
    )


def _tally(items: list[Table], name_fields: str) -> Table:
    names = texts(named_text(name_fields, first_table(item)) for item in items)
    return Table(count=len(items), names=list_of(names))


def _usage(*sources: Table) -> Table:
    usage = Table(**pick(_USAGE, *sources))
    if type(usage.prompt_tokens) is int and type(usage.completion_tokens) is int:
        fill(usage, total_tokens=usage.prompt_tokens + usage.completion_tokens)
    return usage


def _summary(envelope: Table) -> Table:
    own = f"kind operation capability model model_alias provider replay_key {OFFLINE} live_model"
    return Table(
        **pick(own, envelope),
        message_count=envelope.request.messages.count,
        tool_count=envelope.request.tools.count,
        **pick("finish_reason status result_status text_present", envelope.response),
        **pick("prompt_tokens completion_tokens total_tokens latency_ms cost_usd", envelope.usage),
    )
