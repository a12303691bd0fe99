"""The matcher behind a replay index, which takes its records strictly in order."""

from ..agents.values import failure
from ..helpers.values import deep_copy
from ..locks import mutex
from ..values.kinds import raw_equal
from ..values.results import Value
from ..values.table import Table, list_of
from ..values.text import plain_text
from .events import event_of, replay_origin
from .fields import (
    Fields,
    assign,
    first_table,
    first_text,
    helper,
    pick,
    settings,
    texts,
    words,
)

STRICT_ORDER = "strict_ordered"
MISMATCH = "generic.ai.replay.mismatch"
EXHAUSTED = "generic.ai.replay.exhausted"
UNCONSUMED = "generic.ai.replay.unconsumed_record"

_DIFFERENCE = "replay identity mismatch on "
_SUMMARY = (
    "fixture_id strategy loaded_records requests matched mismatches exhausted unconsumed "
    "next_index finding_kinds matched_record_ids"
)


def matching_rules(*sources: Table) -> Fields:
    """Which fields identify a request, and when the cursor moves on."""
    given = (list_of(texts(first_table(source.identity_fields))) for source in sources)
    usual = words("operation capability replay_key request_hash")
    return {
        "identity_fields": next(filter(len, given), usual),
        **settings(*sources, consume_on_match=True, consume_on_mismatch=False),
    }


class Matcher:
    def __init__(self, records: list[Table], fixture_id: str, rules: Fields) -> None:
        self.identity_fields: list[str] = list(rules["identity_fields"])
        self._records, self._rules = records, rules
        self._fixture_id = fixture_id
        self._cursor = self._matched = 0
        self._failures: list[str] = []
        self._matched_ids: list[str] = []
        self._lock = mutex()

    def description(self) -> Fields:
        return {
            "fixture_id": self._fixture_id,
            "strategy": STRICT_ORDER,
            "loaded_records": len(self._records),
        }

    def summary(self) -> Table:
        with self._lock:
            return self._summary()

    def match(self, request: Table) -> Table:
        request = deep_copy(request)
        with self._lock:
            result = self._step(request)
            return assign(result, request=request, summary=self._summary())

    def take(self, request: Table) -> tuple[Table | None, Table | None]:
        """The matching record, or an error. Only an error carries the summary, which is long."""
        with self._lock:
            result = self._step(request)
            if result.ok:
                return result.record, None
            message = result.message or "llm.replay_fixture replay exhausted"
            details = pick("status finding_kind", result)
            return None, failure("validation", message, **details, summary=self._summary())

    def _step(self, request: Table) -> Table:
        position = self._cursor
        if position == len(self._records):
            self._failures.append(EXHAUSTED)
            return Table(ok=False, status="exhausted", next_index=position, finding_kind=EXHAUSTED)
        record = self._records[position]
        result = Table(ok=True, status="matched", next_index=position, record=deep_copy(record))
        if message := self._difference(request, record):
            self._failures.append(MISMATCH)
            self._cursor += self._rules["consume_on_mismatch"]
            return assign(
                result, ok=False, status="mismatch", finding_kind=MISMATCH, message=message
            )
        self._matched += 1
        self._matched_ids += texts([record.record_id])
        self._cursor += self._rules["consume_on_match"]
        return result

    def _difference(self, request: Table, record: Table) -> str:
        for name in self.identity_fields:
            got, wanted = request[name], record[name]
            as_text = str in (type(got), type(wanted))
            if not (first_text(got) == first_text(wanted) if as_text else raw_equal(got, wanted)):
                return f"{_DIFFERENCE}{name}: got {_shown(got)} want {_shown(wanted)}"
        return ""

    def _summary(self) -> Table:
        unconsumed = len(self._records) - self._cursor
        return Table(
            **self.description(),
            requests=self._matched + len(self._failures),
            matched=self._matched,
            mismatches=self._failures.count(MISMATCH),
            exhausted=self._failures.count(EXHAUSTED),
            next_index=self._cursor,
            unconsumed=unconsumed,
            matched_record_ids=list_of(self._matched_ids),
            finding_kinds=list_of(self._failures + [UNCONSUMED] * unconsumed),
        )


def _shown(value: Value) -> str:
    return "<nil>" if value is None else plain_text(value)


@helper("replay match table")
def replay_trace_event(match: Table, options: Table) -> Table:
    status = first_text(match.status, "mismatch")
    record, summary = first_table(match.record), first_table(match.summary)
    recorded = first_table(record.replay), record
    replay = Table(
        **replay_origin(options),
        **pick("record_id fixture_key", record),
        **pick("response_hash", *recorded),
        **pick("replay_key request_hash", *recorded, first_table(match.request)),
    )
    payload = Table(
        status=status,
        **pick("ok next_index finding_kind", match),
        **pick("record_id", record),
        summary=Table(**pick(_SUMMARY, summary)) if isinstance(match.summary, Table) else None,
        message=None if match.message is None else _without_values(first_text(match.message)),
    )
    ids = dict.fromkeys(["turn_id", "correlation_id"], replay.replay_key)
    return event_of(
        options,
        f"replay_record_{status if status in ('matched', 'exhausted') else 'mismatch'}",
        ids | {"replay_session_id": summary.fixture_id},
        status=status,
        replay=replay,
        payload=payload,
    )


def _without_values(message: str) -> str:
    start = message.partition(":")[0]
    return start if start.startswith(_DIFFERENCE) and start != _DIFFERENCE else "replay trace event"
