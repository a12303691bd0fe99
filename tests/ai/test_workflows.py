import pytest

from conversations import cut_off, rows, texts


def test_a_stopped_agent_fails_its_step_and_its_section(leia, model):
    provider = model(cut_off(), cut_off())
    printed = leia("""
        r, err := llm.workflow([
            func(ctx) { return {status: "stopped", text: "a server's own status"} },
            func(ctx) { return llm.run_agent({user: "q"}) },
            func(ctx) { print("carried on") },
        ]).run("in")
        print(r.status, #r.steps, err.kind, err.reason)
        r, err = llm.sections({user: "q", sections: [{name: "a"}, {name: "b"}]})
        print(r, err.kind)
    """)
    assert (rows(printed), len(provider.requests)) == (["error 2 stopped length", "nil stopped"], 2)


def test_a_section_sends_each_piece_of_evidence_once(leia, model):
    provider = model(otherwise="ok")
    leia("""
        llm.sections({user: "Topic", evidence: "Shared", sections: [
            {name: "a", prompt: "Write a", evidence: llm.evidence("Own")},
            {name: "b", prompt: "Write b", messages: [llm.user("Mine")]},
        ]})
    """)
    assert [texts(request) for request in provider.requests] == [
        ["Topic", "Shared", "Evidence:\n[doc1]\nOwn", "Write a"],
        ["Mine", "Shared", "Write b"],
    ]


def test_a_graph_runs_in_order_with_fixtures(leia):
    printed = leia("""
        graph := llm.workflow_graph({
            workflow_id: "w",
            stages: [
                llm.stage("plan", error, {fixture_key: "canned", capability: "c"}),
                llm.stage("act", func(ctx) { return ctx.input.n + 1 }, {depends_on: "plan"}),
            ],
            edges: [["plan", "act"]],
            fixtures: {canned: {value: {n: 1}}, plan: "not this"},
        })
        r := graph.run()
        node := r.trace.children[1]
        print(r.value, r.workflow_id, r.graph.stages[2].depends_on[1], graph.graph.edges[1].to)
        print(node.metadata.capability, node.metadata.mocked, node.parent.status)
        r, err := graph.run(nil, {mock: [{err: "down"}]})
        print(r.status, err, graph.mock({plan: "a", act: "b"}).run().entrypoint)
    """)
    assert rows(printed) == ["2 w plan act", "c true ok", "error down workflow.run"]


@pytest.mark.parametrize(
    ("config", "fault"),
    [
        ("{}", "requires a stages table"),
        ("{stages: [a, a]}", 'duplicate stage "a"'),
        ("{stages: [b, a]}", 'stage "b" depends on unknown or later stage "a"'),
        ('{stages: [a, b], edges: [["b", "a"]]}', 'edge "b" -> "a" is not topologically ordered'),
        ('{stages: [a], edges: [["a", "z"]]}', 'edge references unknown stage "a" -> "z"'),
        ('{stages: [a], edges: [{to: "a"}]}', "edge #1 requires from and to stages"),
    ],
)
def test_a_faulty_graph_is_refused(leia_error, config, fault):
    stages = 'a := llm.stage("a", print)\nb := llm.stage("b", print, {depends_on: ["a"]})\n'
    assert leia_error(f"{stages}llm.workflow_graph({config})") == f"llm.workflow_graph {fault}"
