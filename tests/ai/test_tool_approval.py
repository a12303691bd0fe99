"""A tool's own `approve`, for every kind of tool."""

import pytest

from leia_runtime import ApprovalPending, Host, ScriptedProvider, define_agent, python_tool

call = ScriptedProvider.call


def source(approve, fields=""):
    return f"""
        pay := tool {{
            name: "pay"
            params: {{amount: "int"}}
            approve: {approve}
            fn: func(amount) {{ print("paid", amount); return "done", nil }}
        }}
        clerk := agent {{ name: "clerk", tools: [pay]{fields} }}
    """


RESUMING = """
    result, err := clerk("Pay.")
    for result.status == "pending" {
        print("held", result.pending.args.amount)
        result, err = llm.resume(clerk, result.token, {ok: true})
    }
    print(result.text)
"""


@pytest.mark.parametrize(
    ("approve", "fields", "held"),
    [
        ("true", "", [5, 500]),
        ("false", "", []),
        ("func(call) { return call.args.amount > 100 }", "", [500]),
        ("true", ", approve_when: func(call) { return false }", [5, 500]),
        ("false", ", approve_when: func(call) { return call.args.amount == 5 }", [5]),
    ],
)
def test_either_rule_holds_a_call(leia, approve, fields, held):
    with Host(provider=ScriptedProvider(call("pay", amount=5), call("pay", amount=500), "Paid.")):
        printed = leia(source(approve, fields) + RESUMING)
    steps = [f"held\t{amount}\n" * (amount in held) + f"paid\t{amount}\n" for amount in (5, 500)]
    assert printed == "".join(steps) + "Paid.\n"


def test_dispatch_holds_the_call_too(leia):
    printed = leia(source("true") + """
        _, err := llm.dispatch({id: "1", tool: "pay", args: {amount: 5}}, [pay])
        print(err.kind)
        print(loop.resume(err.pending.token, {ok: true}, [pay]).status)
    """)
    assert printed == "pending\npaid\t5\ndispatched\n"


def test_a_rule_that_raises_runs_nothing(leia):
    with Host(provider=ScriptedProvider(call("pay", amount=5))):
        asking = '_, err := clerk("Pay.")\nprint(err.kind, err.message)'
        assert leia(source('func(call) { error("no") }') + asking) == "internal\tno\n"


def test_any_other_value_is_refused(leia_error):
    assert "true, false or a function" in leia_error(source('"always"'))
    with pytest.raises(TypeError, match="approve is"):
        python_tool(print, approve="always")


def test_a_delegated_agent_can_need_approval(leia):
    with Host(provider=ScriptedProvider(call("pay", amount=5), "Inner.", "Outer.")):
        printed = leia("""
            pay := agent { name: "pay", params: {amount: "int"} }
            clerk := agent { name: "clerk", tools: [llm.toolof(pay, {approve: true})] }
        """ + RESUMING)
    assert printed == "held\t5\nOuter.\n"


def test_a_python_tool_has_a_rule_that_may_be_async():
    paid = []

    def pay(amount: int) -> None:
        paid.append(amount)

    async def is_large(call):
        return call["args"]["amount"] > 100

    clerk = define_agent(name="clerk").with_options(tools=[python_tool(pay, approve=is_large)])
    with Host(provider=ScriptedProvider(call("pay", amount=5), call("pay", amount=500), "Paid.")):
        with pytest.raises(ApprovalPending) as paused:
            clerk.invoke("Pay.")
        assert paid == [5]
        assert (paused.value.resume(True), paid) == ("Paid.", [5, 500])
