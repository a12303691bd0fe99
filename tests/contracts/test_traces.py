import time

OFFLINE = {
    "provider_free": True,
    "live_network": False,
    "live_model": False,
    "credentials_required": False,
    "real_dependency_imports": False,
}
ORIGIN = {
    "mode": "fixture_replay",
    "provider_free": True,
    "deterministic": True,
    "created_from_provider": False,
}


def test_an_empty_event_gets_every_default(value_of):
    before = time.time_ns() // 1_000_000
    event = value_of("llm.trace_event({})")
    assert before <= event.pop("timestamp_ms") <= time.time() * 1000
    assert event == {
        **OFFLINE,
        "schema_version": 1,
        "trace_id": "trace",
        "sequence": 1,
        "event_id": "trace:event:1",
        "event_type": "event",
        "type": "event",
        "status": "ok",
        "payload": {},
        "correlation": {"trace_id": "trace", "event_id": "trace:event:1"},
        "replay": ORIGIN,
        "redaction": {
            "policy": "no_raw_payload",
            "secret_values_present": False,
            "raw_prompt_stored": False,
            "raw_completion_stored": False,
        },
    }


def test_an_event_takes_only_values_of_the_right_type(value_of):
    event = value_of("""llm.trace_event({
        trace_id: 7, sequence: 2.5, status: "", live_model: 0, provider_free: false, payload: "x",
        turn_id: "outer", approval_id: "a", correlation: {turn_id: "inner"},
        redaction: {policy: "mine"}, record_id: "r", replay_mode: "live",
    })""")
    assert (event["event_id"], event["status"], event["payload"]) == ("trace:event:1", "ok", {})
    assert event["live_model"] is True and "turn_id" not in event
    assert (event["correlation"]["turn_id"], event["correlation"]["approval_id"]) == ("inner", "a")
    assert event["redaction"] == {"policy": "mine"}
    assert event["replay"] == ORIGIN | {"mode": "live", "provider_free": False, "record_id": "r"}


def test_an_envelope_numbers_only_the_events_that_have_no_number(value_of):
    events = value_of(
        'llm.trace_envelope([{}, "skipped", {}, llm.trace_event({})], {trace_id: "t"})'
    )
    names = [event["event_id"] for event in events["events"]]
    assert names == ["t:event:1", "t:event:3", "trace:event:1"]


def test_a_summary_counts_gaps_and_clocks_that_go_back(value_of):
    assert (
        value_of("""llm.trace_summary([
        {event_id: "first", type: "a", sequence: 0, timestamp_ms: 50, correlation: {}},
        {event_type: "b", sequence: 5, timestamp_ms: 0, replay: {replay_key: "k"}},
        {type: "a", timestamp_ms: 40, status: "error", live_network: true},
        "skipped",
        {sequence: 4, timestamp_ms: 45, replay: {replay_key: "k"}},
    ])""")
        == {
            **OFFLINE,
            "trace_id": "",
            "events": 5,
            "event_types": ["a", "b"],
            "replay_keys": ["k"],
            "status_counts": {"ok": 3, "error": 1},
            "first_event_id": "first",
            "missing_correlation": 3,
            "sequence_gaps": 1,
            "non_monotonic_timestamps": 1,
        }
    )


def test_every_rule_of_trace_assert_in_order(faults_of):
    found = faults_of(
        """llm.trace_assert({provider_free: false, live_model: true, events: [
            {type: "a", redaction: {secret_values_present: true, raw_completion_stored: true}},
            {type: "b", event_id: "two", correlation: {turn_id: "t"}, payload: {n: false}},
        ]}, {
            require_provider_free: true, deny_live_model: true, deny_live_network: true,
            required_event_types: ["b", "c"], require_correlation_fields: ["turn_id"],
            require_status_counts: {ok: 3, error: 0},
            limit_status_counts: {ok: 1}, max_status_counts: {ok: 9},
            require_payload_fields: ["n"], required_payload_fields_by_event_type: {b: ["m"]},
            deny_secret_values: true, deny_raw_prompt_stored: true, deny_raw_completion_stored: 1,
        })""",
        "message",
    )
    assert [line.removeprefix("generic.ai.trace.") for line in found] == [
        "provider_not_free: trace provider_free must be true",
        "live_model: trace live_model must be false",
        'missing_event_type: trace missing event_type "c"',
        'missing_correlation: event:1 missing correlation field "turn_id"',
        'status_count_below_min: trace status "ok" count 2 below required 3',
        'status_count_above_limit: trace status "ok" count 2 above limit 1',
        'missing_payload_field: event:1 event_type "a" missing payload field "n"',
        'missing_payload_field: two event_type "b" missing payload field "m"',
        *(
            f'{name}: event:1 event_type "a" redaction.{name} must be false'
            for name in ("secret_values_present", "raw_completion_stored")
        ),
    ]


def test_one_live_event_fails_an_offline_envelope(faults_of):
    trace = """llm.trace_envelope([{}, {live_network: true, provider_free: false},
        {live_network: true, live_model: true, credentials_required: true}])"""
    rules = """{require_provider_free: true, deny_live_network: true, deny_live_model: true,
        deny_credentials_required: true}"""
    assert [
        kind.rpartition(".")[2] for kind in faults_of(f"llm.trace_assert({trace}, {rules})")
    ] == [
        "provider_not_free",
        "live_network",
        "live_model",
        "credentials_required",
    ]
    assert faults_of(f"llm.trace_assert({trace})") == []
    assert faults_of(f"llm.trace_assert([{{}}], {rules})") == []


def test_a_rule_needs_no_brackets(faults_of):
    found = faults_of('llm.trace_assert([{}], {required_event_types: "turn_end"})')
    assert found == ["generic.ai.trace.missing_event_type"]


def test_an_event_correlates_by_options_then_outcome_then_fallback(emitted):
    assert emitted("""
        outcome := llm.tool_outcome({tool: "t"}, 1, {correlation_id: "own"})
        emit(llm.tool_outcome_event(outcome, {correlation_id: "given"}).correlation.correlation_id)
        emit(llm.tool_outcome_event(outcome).correlation.correlation_id)
        emit(llm.tool_outcome_event(llm.tool_outcome({tool: "t"})).correlation.correlation_id)
        emit(llm.tool_outcome_event(outcome, {redaction: {policy: "mine"}}).redaction)
    """) == ["given", "own", "t", {"policy": "mine"}]


def test_an_event_holds_its_outcome_but_for_what_is_private_or_added(emitted):
    values = emitted("""
        ids := {operation: "o", component: "c", turn_id: "t", tool_call_id: "c1", query: "q",
            label: "l", report_id: "r", section: "s", artifact_id: "a", replay_key: "k",
            replay_session_id: "p", session_id: "d", state_version: 1, trace_id: "x"}
        docs := [{id: "d", source: "s", artifact_id: "a", score: 2}]
        func both(outcome, to_event) {
            emit(outcome)
            outcome.added = "by hand"
            emit(to_event(outcome).payload)
        }
        both(llm.tool_outcome({tool: "t", args: {a: 1}}, 1, ids), llm.tool_outcome_event)
        both(llm.tool_outcome({tool: "t"}, {kind: "k", message: "m"}), llm.tool_outcome_event)
        both(llm.memory_outcome(docs, ids), llm.memory_outcome_event)
        both(llm.evidence_outcome(docs, ids), llm.evidence_outcome_event)
        both(llm.state_checkpoint({memory_refs: docs}, ids), llm.agent_state_checkpoint_event)
    """)
    for outcome, payload in zip(values[::2], values[1::2], strict=True):
        private = ("redaction", "error_message", "checkpoint")
        assert payload == {name: value for name, value in outcome.items() if name not in private}


def test_an_approval_event_from_a_trace_written_by_hand(value_of):
    event = value_of("""llm.approval_trace_event({
        request: {request_id: "r", id: "i", operation: "pay", tool: "t", turn_id: "turn"},
        decision: {status: "deferred", reason: "later", approval_id: "d"},
        approval: {ok: true, reason: "unused"}, policy: {package: "p"}, live_model: true,
        fixture_key: "f", replay: {record_id: "rec", fixture_key: "unused"}, agent_run_id: "unused",
    }, {request_hash: "h", status: "held"})""")
    assert (event["status"], event["live_model"]) == ("held", True)
    assert event["replay"] == ORIGIN | {"fixture_key": "f", "record_id": "rec", "request_hash": "h"}
    assert event["correlation"] == {
        "trace_id": "trace",
        "event_id": "trace:event:1",
        "tool_call_id": "r",
        "correlation_id": "r",
        "turn_id": "turn",
        "approval_id": "d",
        "replay_session_id": "f",
    }
    assert event["payload"] == {
        "kind": "approval_replay_trace",
        "version": "approval_replay.v1",
        "decision": "deferred",
        "decision_status": "deferred",
        "reason": "later",
        "id": "i",
        "request_id": "r",
        "tool": "t",
        "operation": "pay",
        "policy_id": "p",
        "source_fixture_key": "f",
    }
