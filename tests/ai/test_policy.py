from conversations import rows
from leia_runtime import Host

FETCH = 'fetch := llm.tool("fetch", print, {requires: ["net.http"]})\n'


def test_checks_look_through_agents(leia, model):
    provider = model()
    printed = leia(FETCH + """
        reader := agent { name: "reader", config: func(url) {
            llm.turn({user: "A check must not send this."})
            return {user: "Read " .. url, tools: [fetch]}
        } }
        team := [reader]
        boss := agent { name: "boss", tools: team }
        append(team, boss)
        for _, tools := range [boss, [boss], [llm.toolof(boss, {requires: ["none"]})]] {
            _, denied := llm.check_policy(tools)
            _, missing := llm.check_tools(tools, [])
            print(denied.capability, missing.tool, table.concat(llm.tool_caps(tools), ","))
        }
    """)
    assert rows(printed) == [*["net.http fetch net.http"] * 2, "net.http fetch none,net.http"]
    assert provider.requests == []


def test_an_agent_whose_tools_cannot_be_seen_is_refused_until_it_declares_them(leia):
    printed = leia("""
        odd := agent { name: "odd", config: func(order) { return {user: order.id} } }
        ok, err := llm.check_policy([odd])
        print(ok, err.kind, llm.check_policy([llm.toolof(odd, {requires: ["orders.read"]})]))
    """)
    assert rows(printed) == ["nil policy true nil"]


def test_a_policy_with_no_deny_list_takes_the_default(leia):
    printed = leia(FETCH + """
        print((llm.check_policy(fetch, {})), (llm.check_policy(fetch, {allow: ["net.http"]})))
        print((llm.check_policy(llm.tool("t", print, {requires: "publish"}))))
    """)
    assert rows(printed) == ["nil true", "nil"]


def test_contracts_are_validated_in_order(leia):
    printed = leia("""
        func check(changes) {
            options := {params: ["p"], requires: ["r"], result: {}, error: {}, replay_key: "k"}
            for name, value := range changes { options[name] = value }
            ok, err := llm.validate_tools([llm.tool("t", print, options)])
            print(ok || err.message)
        }
        check({effect: "effectful"})
        check({requires: [], live_network: true})
        check({live_network: true, effect: "other"})
        _, err := llm.validate_tools([1])
        print(err.index, err.message)
    """)
    assert rows(printed) == [
        "true",
        "tool contract missing capabilities: t",
        "tool contract live_network must be false: t",
        "1 tool inventory contains non-tool entry",
    ]


def test_config_resolves_and_hides_secrets(leia, monkeypatch):
    monkeypatch.setenv("SET_KEY", "marker")
    monkeypatch.delenv("UNSET_KEY", raising=False)
    printed = leia("""
        c := llm.config
        db := {Password: 1, hosts: [2]}
        settings := c.table({key: c.secret("SET_KEY"), tokens: ["a"], db: db})
        print(c.display(settings), c.resolve(settings).key, settings.tokens[1])
        _, err := c.resolve({key: c.secret("UNSET_KEY")})
        print(err.message, err.field, c.env("UNSET_KEY", {default: 5}))
    """)
    assert rows(printed) == [
        "{db: {Password: <redacted>, hosts: {2}}, key: <redacted:SET_KEY>, tokens: {<redacted>}}"
        " marker a",
        "missing required config key 'key' from env 'UNSET_KEY' key 5 nil",
    ]
    with Host(capabilities={"env_read": False}):
        printed = leia('_, err := llm.config.env("SET_KEY")\nprint(err.message)')
    assert printed == "environment read access disabled\n"
