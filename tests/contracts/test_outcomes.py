from hashlib import sha256

import pytest


def test_a_tool_message_gives_its_own_result_or_error(emitted):
    good, bad, called = emitted("""
        emit(llm.tool_outcome(msg.tool_result("c1", "text"), nil, {tool: "find"}))
        emit(llm.tool_outcome(msg.tool_error("c2", "no such row"), "ignored"))
        emit(llm.tool_outcome(msg.assistant_call({id: "c3", tool: "t", args: {z: 1, a: 2}}), noop))
    """)
    assert (good["tool"], good["result_type"], good["result_ref"]) == (
        "find",
        "string",
        "c1:result",
    )
    assert (bad["ok"], bad["error_kind"], bad["error_message"]) == (False, "tool", "no such row")
    assert (called["tool_call_id"], called["result_type"]) == ("c3", "function")
    assert called["arg_names"] == ["z", "a"]


def test_only_the_options_can_deny_an_invocation(emitted):
    by_call, by_options = emitted("""
        emit(llm.tool_invocation_trace({name: "t", approval_required: true, capability: "c"}, 1))
        emit(llm.tool_invocation_trace({}, 1, {approval_decision: "deny", ok: true,
            metadata: {rows: 3}, output_valid: false}))
    """)
    assert by_call["approval"] == {"required": True, "decision": "deny", "reason": ""}
    assert (by_call["result"]["ok"], by_call["capability_ids"]) == (True, ["c"])
    assert by_options["result"] == {
        "ok": False,
        "status": "denied",
        "content": "",
        "metadata": {
            "result_present": True,
            "result_type": "int",
            "raw_result_stored": False,
            "rows": 3,
        },
    }
    assert by_options["capability_ids"] == []
    assert by_options["schema_validation"]["output_valid"] is False


def test_references_are_ranked_by_position(value_of):
    outcome = value_of("""llm.evidence_outcome({kind: "notes", docs: [
        "skipped", {id: "a", doc_id: "d", text: "t"}, {citation: {title: "T", snippet: "s"}},
    ]}, {redaction: {policy: "mine"}})""")
    assert outcome["evidence_refs"] == [
        {
            "rank": 2,
            "id": "a",
            "doc_id": "d",
            "citation": {"id": "a", "doc_id": "d", "chunk_id": "a"},
        },
        {"rank": 3, "citation": {"title": "T"}},
    ]
    assert (outcome["source_kind"], outcome["top_id"], outcome["source_count"]) == ("notes", "a", 0)
    assert (outcome["redaction"]["policy"], outcome["redaction"]["enabled"]) == ("mine", True)


def test_a_real_budget_error_blocks(emitted, model_server):
    (outcome,) = emitted("""
        _, err := llm.turn({user: "hi", budget: {turns: 0}})
        emit(llm.budget_outcome(err))
    """)
    assert (outcome["status"], outcome["dimension"], outcome["ok"]) == ("exceeded", "turns", False)


def test_a_policy_outcome_looks_through_an_agent(emitted):
    denied, skipped = emitted("""
        fetch := llm.tool("fetch", noop, {requires: ["network.get"]})
        scout := llm.agent("scout", func(task) {
            emit("never")
        })
        browser := agent { name: "browser", params: ["task"], tools: [fetch] }
        emit(llm.policy_outcome([browser], {allow: []}))
        emit(llm.policy_outcome([scout], nil, {clean_skip: true}))
    """)
    assert (denied["status"], denied["capabilities"]) == ("denied", ["network.get"])
    assert (skipped["status"], skipped["policy_default"]) == ("clean_skip", "deny_high_risk")


def test_checkpoint_keys_follow_the_recipe(value_of):
    point = value_of("""llm.agent_state_checkpoint({session_id: "é", memory_refs: [
        "skipped", {id: "m", summary: "s", raw_value_stored: false},
    ], redaction: {policy: "ignored", owner: "kept"}}, {turn_id: "t"})""")
    material = (
        "|agent_run_id=|session_id=é|state_version=|turn_id=t|trace_id=|workflow_run_id="
        "|workflow_step_id=|input_refs=|output_refs="
        "|memory_refs=ref_id:;id:m;kind:;digest:;summary:s;raw_value_stored:;"
    )
    for purpose in ("checkpoint", "cache"):
        digest = sha256((purpose + material).encode()).hexdigest()
        assert (
            point[f"{purpose}_key"] == point["checkpoint"][f"{purpose}_key"] == f"sha256:{digest}"
        )
    assert point["redaction"]["policy"] == "agent_state_checkpoint_ref_only"
    assert point["redaction"]["owner"] == "kept"


@pytest.mark.parametrize("state", ["{state_version: N}", "{turn_id: N}", "{input_refs: [{id: N}]}"])
def test_a_number_changes_a_checkpoint_key(emitted, state):
    calls = (f"llm.state_checkpoint({state.replace('N', n)})" for n in ("1", "2", '"2"'))
    one, two, as_text = emitted("\n".join(f"emit({call}.checkpoint_key)" for call in calls))
    assert one != two == as_text


def test_a_model_envelope_without_request_or_response_tables(value_of):
    envelope = value_of("""llm.model_io_envelope({
        messages: [llm.user("q")], tools: [{tool: "t"}, 3], content: {parts: 2}, status: "unread",
        tool_calls: [{function: "f"}, {function: {name: "nested"}}], typed_as: "own",
        usage: {prompt_tokens: 1, completion_tokens: 2.5}, redaction: {enabled: false},
    }, {typed_as: "Row", tool_refs: ["r"], redaction_policy: "mine"})""")
    assert envelope["request"]["tools"] == {"count": 1, "names": ["t"]}
    assert envelope["response"] == {
        "text_present": True,
        "raw_completion_stored": False,
        "tool_calls": {"count": 2, "names": ["f"]},
    }
    assert envelope["usage"] == {"prompt_tokens": 1, "completion_tokens": 2.5}
    assert (envelope["schema"], envelope["refs"]) == ({"typed_as": "Row"}, {"tool_refs": ["r"]})
    assert (envelope["redaction"]["policy"], envelope["redaction"]["enabled"]) == ("mine", False)


def test_an_artifact_record_keeps_metadata_alone(value_of):
    record = value_of("""llm.replay_artifact_record({
        artifact: {id: "a", bytes: 4, path: "a.pdf", content: "%PDF"}, terms: {usage: "tests"},
        request: {capability: "unread", headers: "dropped", auth: "key", body: "kept"},
        response: {status: 200, content: {page: 1}},
    }, {replay_key: "k", live_network: true})""")
    assert record["artifact"] == {"id": "a", "bytes": 4, "path": "a.pdf"}
    request = {"capability": "unread", "auth": "<redacted>", "body": "kept", "method": "GET"}
    assert record["request"] == request
    assert record["response"] == {"status": 200, "body_present": True}
    assert record["terms"] == {"usage": "tests"}
    assert record["summary"] == {
        "kind": "replay_artifact_record",
        "replay_key": "k",
        "operation": "artifact.replay",
        "capability": "generic.ai.artifact.replay",
        "provider_free": True,
        "live_network": True,
        "real_dependency_imports": False,
        "method": "GET",
        "status": 200,
        "artifact_id": "a",
        "artifact_bytes": 4,
    }


def test_a_manifest_schema_holds_its_parts_schemas(value_of):
    schemas = value_of("llm.report_artifact_contract()")["schemas"]
    manifest, section = schemas["artifact_manifest"]["properties"], schemas["report_section"]
    assert manifest["source_annotations"]["items"] == schemas["source_annotation"]
    assert manifest["artifacts"]["items"]["required"] == ["id", "kind", "path", "status"]
    assert set(section["properties"]) - set(section["required"]) == {"disclosure_ref"}
    assert section["properties"]["required"] == {"type": "boolean"}
    assert section["properties"]["chart_refs"] == {"type": "array", "items": {"type": "string"}}
