"""The validators on tables written by hand, which can break rules that built ones cannot."""

UNSAFE = (
    "fixture reference must be relative metadata, not an absolute path, parent traversal, or URL"
)


def test_a_registry(faults_of):
    assert faults_of("llm.validate_tool_registry({provider_free: true, tools: []})") == []
    assert faults_of("llm.validate_tool_registry({})") == ["provider_free", "descriptors"]
    found = faults_of(
        """llm.validate_tool_registry({provider_free: true, provider_credentials_required: true,
            descriptors: [7, {live_network: true, capability_ids: []}]})""",
        "field",
        "message",
    )
    assert found == [
        "provider_credentials_required: provider_credentials_required: "
        "tool registry must not require provider credentials",
        "descriptor: descriptors: tool descriptor must be a table",
        "tool_name: tool_name: tool descriptor must have a tool name",
        "capability_ids: capability_ids: tool descriptor must declare capability ids",
        "input_schema: input_schema: tool descriptor must expose input schema",
        "output_schema: output_schema: tool descriptor must expose output schema",
        "provider_wire_format: provider_wire_format: "
        "tool descriptor must not require provider wire format",
        "live_network: live_network: tool descriptor must not require live network",
    ]


def test_a_planning_graph(faults_of):
    found = faults_of(
        """llm.validate_planning_graph({provider_free: true,
            nodes: [3, {}, llm.plan_node("a"), llm.plan_node("b"), {id: "a"}],
            edges: [3, ["a", "b"], {from: "a", to: "z"}, {from: "a", to: "b"},
                {from: "b", to: "a", edge_type: "data"}]})""",
        "field",
    )
    assert found == [
        "plan_node: plan_nodes",
        "id: id",
        "duplicate_node: id",
        "node_type: node_type",
        "retry_policy: retry_policy",
        "trace_evidence: trace_evidence",
        "edge: edges",
        "edge_endpoint: edges",
        "unknown_node: edges",
        "acyclic: edges",
        "edge_type: edge_type",
    ]


def test_a_graph_completes_its_nodes_and_a_trace_its_events(emitted):
    graph, trace = emitted("""
        graph := llm.planning_graph(
            [{name: "a", note: "kept"}, 0, {depends_on: ["a"], branches: "dropped"}],
            [{from: "a"}], {graph_id: "g", capability_refs: "c"})
        emit(graph)
        emit(llm.planning_trace(graph, [0, {evidence_kind: "plan.retry.attempt", attempt: 2,
            live_model: true}], {final_status: "failed"}))
    """)
    first, second = graph["nodes"]
    assert (first["id"], first["note"], second["id"], second["branches"]) == (
        "a",
        "kept",
        "node_3",
        [],
    )
    assert graph["edges"] == [{"from": "a", "to": "node_3", "edge_type": "control"}]
    assert (graph["id"], graph["capability_refs"], trace["contract_id"]) == ("g", ["c"], "g")
    assert trace["events"] == [
        {
            "trace_id": "planning-trace",
            "event_id": "event-2",
            "evidence_kind": "plan.retry.attempt",
            "sequence": 2,
            "status": "completed",
            "attempt": 2,
            "provider_free": True,
            "live_model": False,
        }
    ]
    assert trace["summary"] == {
        "plan_node_count": 2,
        "edge_count": 1,
        "final_status": "failed",
        "retry_attempt_count": 1,
        "branch_count": 0,
        "merge_count": 0,
    }


def test_a_fixture_index(faults_of):
    assert faults_of("llm.validate_fixture_index({}, {require_fixtures: true})") == [
        "provider_free",
        "fixtures",
    ]
    found = faults_of(
        r"""llm.validate_fixture_index({live_network: true, fixtures: {
            a: 1,
            b: {schema: ["", 2, "..\\x"], schemas: 5},
            c: {key: "k", path: "a..b/c", metadata: {replay_ready: false, provider_free: "yes"}},
        }}, {require_provider_free: false, require_offline: false, require_path: true,
            require_replay_ready: true})""",
        "fixture",
        "message",
    )
    assert found == [
        "fixture: fixture:1: fixture must be a table",
        "fixture_key: fixture:2: fixture must include id or fixture_key",
        "path: fixture:2: fixture must include a path",
        "schema: fixture:2: fixture reference must be non-empty",
        "schema: fixture:2: fixture reference list entries must be strings",
        f"schema: fixture:2: {UNSAFE}",
        "schemas: fixture:2: fixture reference must be a string or string list",
        "replay_ready: fixture:2: fixture metadata must be replay-ready",
        "replay_ready: k: fixture metadata must be replay-ready",
        "provider_free: k: fixture metadata provider_free must be true",
        "replay_ready: k: fixture metadata replay_ready must be true",
    ]


def test_a_fixture_inherits_the_flags_of_its_index(value_of):
    index = value_of("""llm.fixture_index({live_network: true, matching: {scan_ahead: true},
        fixtures: {a: {}, b: {fixture_key: "k", live_network: false}}},
        {live_model_calls: true, replay_ready: false, identity_fields: ["replay_key"]})""")
    assert [(each["id"], each["metadata"]["live_network"]) for each in index["fixtures"]] == [
        ("fixture:1", True),
        ("k", False),
    ]
    metadata, matching = index["fixtures"][1]["metadata"], index["matching"]
    assert (metadata["live_model_calls"], metadata["replay_ready"]) == (True, False)
    assert (matching["scan_ahead"], matching["identity_fields"]) == (True, ["replay_key"])


def test_a_package_contract(faults_of):
    assert faults_of("llm.validate_package_contract({}, {require_entrypoints: true})") == [
        "provider_free",
        "default_policy",
        "entrypoints",
    ]
    found = faults_of(
        """llm.validate_package_contract({provider_free: true, real_dependency_imports: true,
            credentials_required: true, default_policy: {live_network: 0},
            credentials: {provider_credentials_required: true, secret_refs: {a: "b"}},
            schemas: {all: {inner: ["ok.json", "s3://x", 4]}}, fixtures: ["/x"]})""",
        "message",
    )
    assert found == [
        "real_dependency_import_default: package contract must default real dependency imports off",
        "provider_credentials_required: "
        "package contract must not require provider credentials by default",
        "default_policy.mode: default policy mode must be fixture_replay",
        "default_policy.live_network: default policy live_network must be false",
        "credentials.provider_credentials_required: "
        "credentials must not require provider credentials by default",
        "credentials.secret_refs: provider-free package contract must not require credential refs",
        f"schemas.all: {UNSAFE}",
        "schemas.all: package reference must be a string or string table",
        f"fixtures: {UNSAFE}",
    ]


def test_a_package_wins_over_its_options(value_of):
    contract = value_of("""llm.package_contract(
        {live_network_default: false, default_policy: {mode: "own"}},
        {live_network: true, live_model: true, package_id: "p", credentials: {optional: ["K"]},
            default_policy: {mode: "other", live_network: true}})""")
    assert (contract["live_network"], contract["live_model_default"]) == (False, True)
    assert (contract["id"], contract["package_name"]) == ("p", "p")
    policy, credentials = contract["default_policy"], contract["credentials"]
    assert (policy["mode"], policy["live_network"]) == ("own", True)
    assert (credentials["optional"], credentials["required"]) == (["K"], [])
