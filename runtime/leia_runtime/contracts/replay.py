"""Records that a script writes for itself, and the index and fixture that answer from them."""

from ..agents.fixtures import turn_hash, value_hash
from ..agents.values import failure, updated
from ..values.results import Value
from ..values.table import Table, list_of
from .fields import (
    FIXTURE_REPLAY,
    OFFLINE,
    clone,
    fill,
    first_table,
    first_text,
    flags,
    helper,
    pick,
    settings,
    tables,
)
from .matching import STRICT_ORDER, Matcher, matching_rules

_TURN = {"operation": "llm.turn", "capability": "generic.ai.turn"}


def _is_turn(request: Value) -> bool:
    return isinstance(first_table(request).messages, Table)


def _record(source: Table) -> Table:
    record = clone(
        source,
        **settings(source, mode=FIXTURE_REPLAY, **_TURN),
        **flags(f"{OFFLINE} live_model created_from_provider", source),
    )
    fill(record, replay_key=first_text(source.record_id, source.fixture_key, "record:1"))
    if record.request_hash is None:
        request = record.request
        record["request_hash"] = turn_hash(request) if _is_turn(request) else value_hash(request)
    if record.response_hash is None:
        record["response_hash"] = value_hash(record.response)
    return fill(record, replay=_turn_option(record))


def _turn_option(record: Table) -> Table:
    """The `replay` option with which a turn answers from this record."""
    return Table(
        **settings(record, mode=FIXTURE_REPLAY),
        **flags(f"{OFFLINE} created_from_provider", record),
        **pick("replay_key request_hash response_hash response", record),
    )


@helper("record table")
def replay_record(source: Table) -> tuple[Table, None]:
    return _record(source), None


@helper("records table")
def replay_index(records: Table, options: Table) -> tuple[Table | None, Table | None]:
    if error := _strategy_error(options) or _item_error("replay_index", records):
        return None, error
    return _index(records, options), None


@helper("records or fixture table")
def replay_fixture(source: Table, options: Table) -> tuple[Table | None, Table | None]:
    given = first_table(source.records, source)
    if error := _item_error("replay_fixture", given) or _strategy_error(options, source):
        return None, error
    records = list_of(map(_record, tables(given)))
    index = _index(records, options, source)
    fixture = Table(
        __llm_replay_fixture=True,
        **settings(source, mode=FIXTURE_REPLAY),
        **flags(f"{OFFLINE} live_model", source, options),
        **pick("fixture_id strategy loaded_records identity_fields match summary replay", index),
        records=records,
        index=index,
    )
    return fixture, None


def _strategy_error(*sources: Table) -> Table | None:
    if settings(*sources, strategy=STRICT_ORDER)["strategy"] == STRICT_ORDER:
        return None
    return failure("validation", f"llm.replay_index only supports {STRICT_ORDER} strategy")


def _item_error(function: str, records: Table) -> Table | None:
    for position, record in enumerate(records, 1):
        if not isinstance(record, Table):
            return failure("validation", f"llm.{function} record #{position} must be a table")
    return None


def _index(records: Table, *sources: Table) -> Table:
    rules = matching_rules(*sources)
    fixture_id = settings(*sources, fixture_id="fixture")["fixture_id"]
    matcher = Matcher([*map(clone, records)], fixture_id, rules)

    @helper("request table", "replay_key string", name="replay_index.replay")
    def replay(request: Table, key: str | None) -> tuple[Table | None, Table | None]:
        replay_key = first_text(key, request.replay_key, request.record_id)
        identity = updated(request, **settings(request, **_TURN), replay_key=replay_key)
        if "request_hash" in matcher.identity_fields and not first_text(request.request_hash):
            if identity.operation != _TURN["operation"]:
                identity["request_hash"] = value_hash(request)
            elif _is_turn(request):
                identity["request_hash"] = turn_hash(request)
            else:
                return None, failure("validation", "llm.turn requires messages")
        record, error = matcher.take(identity)
        return record and first_table(record.replay, _turn_option(record)), error

    return Table(
        __llm_replay_index=True,
        **matcher.description(),
        identity_fields=rules["identity_fields"],
        match=helper("request table", name="replay_index.match")(matcher.match),
        summary=helper()(matcher.summary),
        replay=replay,
    )
