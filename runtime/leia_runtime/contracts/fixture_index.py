"""A catalogue of a package's fixtures. Its paths are text, and are never opened."""

from ..agents.values import first_given
from ..helpers.values import deep_copy
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, list_of
from .fields import (
    FIXTURE_REPLAY,
    OFFLINE,
    assign,
    clone,
    fill,
    first_table,
    first_text,
    flags,
    head,
    helper,
    named_text,
    pick,
    settings,
    tables,
    values_of,
    words,
)
from .findings import (
    Faults,
    blocking_gate,
    exact_faults,
    findings,
    provider_faults,
    reference_faults,
    requirement_faults,
)
from .matching import EXHAUSTED, MISMATCH, STRICT_ORDER, UNCONSUMED, matching_rules

_CHECKED_FLAGS = f"{OFFLINE} real_dependency_imports"
_METADATA_FLAGS = f"{_CHECKED_FLAGS} credentials_required"
_ENTRY_FLAGS = f"{_METADATA_FLAGS} live_model provider_credentials_required"
_INDEX_FLAGS = f"{_ENTRY_FLAGS} domain_specific secret_values_present live_model_calls"
_IDENTITY = "fixture_id strategy fixture_count"


@helper("fixture index table")
def fixture_index(source: Table, options: Table) -> Table:
    index = clone(
        source,
        **head("fixture_index", source, options, marker="fixture_index"),
        fixture_id=first_text(source.fixture_id, source.id, options.fixture_id, "fixture-index"),
        **flags(_INDEX_FLAGS, source, options),
        **settings(source, options, mode=FIXTURE_REPLAY, strategy=STRICT_ORDER),
        matching=_matching(first_table(source.matching), options),
        deterministic_summary_order=words(f"{_IDENTITY} {_CHECKED_FLAGS}"),
    )
    entries = enumerate(tables(list_of(values_of(source.fixtures))), 1)
    index["fixtures"] = list_of(_entry(entry, number, index, options) for number, entry in entries)
    index["fixture_count"] = len(index.fixtures)
    summary = f"{_IDENTITY} {_METADATA_FLAGS} domain_specific live_model"
    index["summary"] = Table(**pick(summary, index))
    return fill(index, id=index.fixture_id)


def _matching(given: Table, options: Table) -> Table:
    kinds = settings(
        given,
        mismatch_finding_kind=MISMATCH,
        unconsumed_finding_kind=UNCONSUMED,
        exhausted_finding_kind=EXHAUSTED,
    )
    return clone(given, **flags("scan_ahead", given), **matching_rules(given, options), **kinds)


def _entry(given: Table, number: int, index: Table, options: Table) -> Table:
    name = named_text("id fixture_key key", given) or f"fixture:{number}"
    metadata = first_table(given.metadata)
    entry = clone(
        given, id=name, **settings(given, fixture_key=name), **flags(_ENTRY_FLAGS, given, index)
    )
    return assign(
        entry,
        schema=deep_copy(first_given(given.schema, given.schema_path, given.schemas)),
        metadata=clone(
            metadata,
            **settings(metadata, options, replay_ready=True),
            **flags(_METADATA_FLAGS, metadata, entry),
            **flags("live_model_calls", metadata, index),
        ),
    )


@helper("fixture index table")
def validate_fixture_index(index: Table, options: Table) -> Table:
    entries = values_of(index.fixtures)
    found = findings(_index_faults(index, options))
    for position, entry in enumerate(entries, 1):
        name = named_text("fixture_key key id", first_table(entry))
        faults = _entry_faults(entry, name, options)
        found += findings(faults, fixture=name or f"fixture:{position}")
    return blocking_gate(
        "fixture_index_validation",
        found,
        **pick("fixture_id", index),
        fixture_count=len(entries),
        **flags(_CHECKED_FLAGS, index),
    )


def _offline_faults(subject: str, table: Table, options: Table) -> Faults:
    if options.require_provider_free is not False:
        yield from provider_faults(subject, table)
    if options.require_offline is not False:
        yield from requirement_faults(subject, table, "live_network real_dependency_imports")


def _index_faults(index: Table, options: Table) -> Faults:
    yield from _offline_faults("fixture index", index, options)
    needs_key = truthy(index.credentials_required) or truthy(index.provider_credentials_required)
    if needs_key and options.require_offline is not False:
        yield "credentials_required", "fixture index must not require credentials"
    if truthy(options.require_fixtures) and not values_of(index.fixtures):
        yield "fixtures", "fixture index must contain fixtures"


def _entry_faults(item: Value, name: str, options: Table) -> Faults:
    if not isinstance(item, Table):
        yield "fixture", "fixture must be a table"
        return
    entry = first_table(item)
    if not name:
        yield "fixture_key", "fixture must include id or fixture_key"
    if truthy(options.require_path) and entry.path is None:
        yield "path", "fixture must include a path"
    for kind in ("path", "schema", "schema_path", "schemas"):
        yield from _path_faults(kind, entry[kind])
    yield from _offline_faults("fixture", entry, options)
    metadata = first_table(entry.metadata)
    if truthy(options.require_replay_ready) and not truthy(metadata.replay_ready):
        yield "replay_ready", "fixture metadata must be replay-ready"
    wanted = flags(_CHECKED_FLAGS) | {"replay_ready": True}
    yield from exact_faults("fixture metadata", metadata, wanted)


def _path_faults(kind: str, value: Value) -> Faults:
    if type(value) is str:
        yield from reference_faults("fixture", kind, value)
    elif isinstance(value, Table):
        for item in value:
            if type(item) is str:
                yield from reference_faults("fixture", kind, item)
            else:
                yield kind, "fixture reference list entries must be strings"
    elif value is not None:
        yield kind, "fixture reference must be a string or string list"
