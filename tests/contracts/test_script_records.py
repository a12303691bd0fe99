from hashlib import sha256

import pytest

USER = '{"role":"user","text":"q"}'
OBJECT = '{"properties":{"p":{"type":"string"}},"required":["p"],"type":"object"}'

# What a request has besides one user message, and what follows that message in the hashed JSON.
TURNS = {
    "max_tokens: 0, stop: [], metadata: {}, tools: [], stream: true": "",
    'metadata: {b: "2", a: "<"}, stop: ["x"], response_format: {type: "t", a: []}, top_p: 0.0, '
    'temperature: 0.0000001, max_tokens: 9, force_tool: llm.tool("t", noop)': (
        ',"force_tool":"t","max_tokens":9,"temperature":1e-7,"top_p":0,'
        '"response_format":{"a":{},"type":"t"},"stop":["x"],"metadata":{"a":"\\u003c","b":"2"}'
    ),
    'tools: [llm.tool("t", noop, {params: ["p"], requires: ["r"], description: "d"})]': (
        ',"tools":[{"name":"t","description":"d","params":["p"],"requires":["r"]}]'
    ),
    'tools: [llm.tool("t", noop, {params: ["p"], result: {n: 1}})]': (
        f',"tools":[{{"name":"t","params":["p"],"schema":{OBJECT}}}]'
    ),
    'tools: [llm.tool("t", noop, {output: {n: 1}})]': ',"tools":[{"name":"t","schema":{"n":1}}]',
    'tools: [llm.tool("t", noop, {output: {n: 1}, schema: {z: 1, a: 2}})]': (
        ',"tools":[{"name":"t","schema":{"a":2,"z":1}}]'
    ),
    'tools: [llm.toolof(agent { name: "a", params: ["p"], output: {n: 1} })]': (
        ',"tools":[{"name":"a","params":["p"]}]'
    ),
}


def digest(text):
    return sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(("fields", "hashed"), TURNS.items(), ids=range(len(TURNS)))
def test_a_record_and_a_turn_take_the_same_hash_by_the_recipe(emitted, fields, hashed):
    assert emitted(f"""
        request := {{messages: [llm.user("q")], {fields}}}
        record, _ := llm.replay_record({{request: request, response: "a"}})
        request.replay = record.replay
        result, err := llm.turn(request)
        emit([record.request_hash, result.replay.request_hash])
    """) == [[digest(f'{{"messages":[{USER}]{hashed}}}')] * 2]


def test_a_record_hashes_its_request_as_it_stands(emitted):
    messages = (
        '{"role":"assistant","tool_call":{"args":{},"id":"c","tool":"t"}},'
        '{"role":"tool","tool_use_id":"c","value":false},{"role":"user"}'
    )
    assert emitted("""
        model { fast: "vendor-1" }
        record, _ := llm.replay_record({request: {model: "fast", output: {a: 1}, context: "c",
            messages: [msg.assistant_call({id: "c", tool: "t"}), msg.tool_result("c", false),
                "skipped", {role: "user"}]}, response: {b: [], a: 1e21}})
        emit([record.request_hash, record.response_hash])
    """) == [[digest(f'{{"model":"fast","messages":[{messages}]}}'), digest('{"a":1e+21,"b":{}}')]]


def test_an_index_matches_in_order_and_reports_each_step(emitted):
    miss, hit, spent, event = emitted("""
        records := [{record_id: "a", key: "1"}, {record_id: "b", key: 2, replay_key: "k"}]
        index, _ := llm.replay_index(records, {identity_fields: ["key"], consume_on_mismatch: true})
        records[2].key = "changed later"
        miss := index.match({})
        emit(miss)
        hit := index.match({key: 2.0})
        emit(hit)
        emit(index.match({key: 3}))
        emit([llm.replay_trace_event(miss, {status: "ignored"}), llm.replay_trace_event(hit)])
    """)
    assert miss["message"] == "replay identity mismatch on key: got <nil> want 1"
    assert (hit["status"], hit["next_index"], hit["summary"]["next_index"]) == ("matched", 1, 2)
    assert (spent["status"], spent["request"], "record" in spent) == (
        "exhausted",
        {"key": 3},
        False,
    )
    assert spent["summary"] == {
        "fixture_id": "fixture",
        "strategy": "strict_ordered",
        "loaded_records": 2,
        "requests": 3,
        "matched": 1,
        "mismatches": 1,
        "exhausted": 1,
        "next_index": 2,
        "unconsumed": 0,
        "matched_record_ids": ["b"],
        "finding_kinds": ["generic.ai.replay.mismatch", "generic.ai.replay.exhausted"],
    }
    assert [(each["event_type"], each["status"]) for each in event] == [
        ("replay_record_mismatch", "mismatch"),
        ("replay_record_matched", "matched"),
    ]
    assert event[0]["payload"]["message"] == "replay identity mismatch on key"
    assert event[1]["payload"]["summary"] == hit["summary"]
    correlation = event[1]["correlation"]
    assert (correlation["turn_id"], correlation["replay_session_id"]) == ("k", "fixture")


def test_a_fixture_replays_other_operations_and_may_keep_its_record(emitted):
    assert emitted("""
        request := {operation: "search", query: "q"}
        fixture, _ := llm.replay_fixture({fixture_id: "own", consume_on_match: false, records: [
            {operation: "search", replay_key: "k", request: request, response: [1]},
        ]}, {fixture_id: "given"})
        for i := 1; i <= 2; i++ {
            replay, _ := fixture.replay(request, "k")
            emit(replay.response)
        }
        _, err := fixture.replay({user: "no messages"})
        emit([err.message, fixture.fixture_id, fixture.index.summary().requests])
    """) == [[1], [1], ["llm.turn requires messages", "given", 2]]


def test_what_an_index_refuses(emitted):
    errors = emitted("""
        emit(select(2, llm.replay_index([{}, "x"])))
        emit(select(2, llm.replay_fixture([{}, {}, 3])))
        emit(select(2, llm.replay_fixture({strategy: "any"})))
    """)
    assert errors == [
        {"kind": "validation", "message": message}
        for message in (
            "llm.replay_index record #2 must be a table",
            "llm.replay_fixture record #3 must be a table",
            "llm.replay_index only supports strict_ordered strategy",
        )
    ]


def test_tasks_that_share_an_index_each_get_another_record(emitted):
    assert emitted("""
        records := []
        for i := 1; i <= 200; i++ { append(records, {n: i}) }
        index, _ := llm.replay_index(records)
        taken := make(chan, 200)
        for task := 1; task <= 4; task++ {
            go func() {
                for i := 1; i <= 50; i++ { taken <- index.match({}).record.n }
            }()
        }
        total := 0
        for i := 1; i <= 200; i++ { total += <-taken }
        emit(total)
    """) == [sum(range(201))]
