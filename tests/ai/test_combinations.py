"""Pauses, flows, events, budgets and cancellation, taken together."""

import asyncio
import sys

import pytest

from conversations import call, texts
from leia_runtime import (
    ApprovalPending,
    Budget,
    FileStore,
    Host,
    LeiaError,
    ModelError,
    ProviderError,
    ScriptedProvider,
    define_agent,
)

DOWN = ProviderError("network", "down")
SHOP = """
pay := tool { name: "pay", params: {sum: "integer"}, extern: true, approve: true }
look := tool { name: "look", params: {n: "integer"}, extern: true }
clerk := agent { name: "clerk", instructions: "Serve.", tools: [pay, look], parallel_tools: true }
router := agent { name: "router", flow: func(message) { return clerk(message) } }
boss := agent { name: "boss", tools: [llm.agent_as_tool(clerk, {params: ["q"]})] }
desk := agent {
    name: "desk"
    flow: func(token) {
        result, err := llm.resume(clerk, token, {ok: true})
        if err != nil || result.status == "pending" { return result, err }
        return llm.dispatch({id: "1", tool: "pay", args: {sum: 99}}, [pay])
    }
}
"""


@pytest.fixture
def done():
    return []


@pytest.fixture
def shop(module, done):
    """Gives an agent by its name, with tools that note their calls in `done`."""
    agents = module(SHOP)

    def note(**arguments):
        done.extend(arguments.values())
        return "ok"

    return lambda name: agents[name].bind(pay=note, look=note)


def raised(kind, function, *arguments):
    with pytest.raises(kind) as caught:
        function(*arguments)
    return caught.value


def kinds(events):
    return [type(event).__name__ for event in events]


def test_a_flow_gives_the_events_of_an_agent_that_it_calls(shop, model):
    model([call("look", n=1), call("pay", sum=2)], "Paid.", "Hello.")
    *before, pending = shop("router").events("Pay.")
    assert kinds(before) == ["ToolCall", "ToolResult"]
    after = [*shop("router").after(pending.pause, True).events()]
    assert (kinds(after), after[0].tool) == (["ToolCall", "ToolResult", "Text"], "pay")
    assert [*shop("router").stream("Hi.")] == []


@pytest.mark.parametrize("step", ['judged("Go.")', 'llm.dispatch({tool: "look"}, [look])'])
def test_what_a_hook_asks_gives_no_event(module, model, step):
    flow = module(f"""
        judge := agent {{ name: "judge" }}
        func is_risky(call) {{ return !judge("?") }}
        look := llm.tool("look", func() {{ return 1 }}, {{approve: is_risky}})
        judged := agent {{ name: "judged", tools: [look] }}
        outer := agent {{ name: "outer", flow: func() {{ return {step} }} }}
    """)["outer"]
    provider = model(*[call("look")] * ("judged" in step), "Private.", "Done.")
    assert "Private." not in repr([*flow.events()])
    assert ["?"] in map(texts, provider.requests)


def test_a_flow_that_gives_an_agents_result_keeps_the_earlier_turns(shop, model):
    model("One.", "Two.")
    history = shop("router").run("First.").history
    history = shop("router").with_options(history=history).run("Second.").history
    assert [each["text"] for each in history] == ["Serve.", "First.", "One.", "Second.", "Two."]


@pytest.mark.parametrize("name", ["clerk", "router"])
def test_a_resumption_that_is_cancelled_in_its_tool_can_go_on(shop, model, tmp_path, done, name):
    provider = model(call("pay", sum=2), "Checking.")

    async def converse():
        started, ended = asyncio.Event(), asyncio.Event()

        async def pay(sum):
            done.append(sum)
            started.set()
            await asyncio.Event().wait()

        agent = shop(name).bind(pay=pay).with_options(store=FileStore(tmp_path))
        *_, pending = [event async for event in agent.aevents("Pay.")]

        async def save(_):
            ended.set()

        resuming = agent.with_options(on_history=save).aresume(pending.token, True)
        task = asyncio.create_task(resuming)
        await started.wait()
        task.cancel()
        await ended.wait()
        return await agent.aresume(pending.token, True)

    assert (asyncio.run(converse()), done) == ("Checking.", [2])
    assert "may or may not" in provider.requests[-1].messages[-1].error


def test_calls_that_a_journal_answers_cost_the_caller_nothing(shop, model, done):
    model([call("look", n=1), call("look", n=2), call("pay", sum=3)], "Paid.")
    pause = raised(ApprovalPending, shop("router").invoke, "Pay.")
    with Budget(calls=1):
        assert (pause.resume(True), sorted(done)) == ("Paid.", [1, 2, 3])


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_flow_can_pause_after_it_has_spent_a_token(shop, model, done, tmp_path, is_stored):
    model(call("pay", sum=1), call("pay", sum=2), "Paid.")
    first = shop("clerk").with_options(store=FileStore(tmp_path) if is_stored else None)
    token = first("Pay.")[0]["token"]
    pause = raised(ApprovalPending, shop("desk").invoke, token)
    pause = raised(ApprovalPending, pause.resume, True)
    assert (pause.resume(True), done) == ("ok", [1, 2, 99])
    assert "not found" in str(raised(ModelError, shop("desk").invoke, token))


def test_a_flow_whose_resumption_failed_can_be_retried(shop, model, done):
    model(call("pay", sum=1), DOWN, "Paid.")
    token = shop("clerk")("Pay.")[0]["token"]
    history = raised(ProviderError, shop("desk").invoke, token).history
    pause = raised(ApprovalPending, shop("desk").with_options(history=history).invoke, token)
    assert (pause.resume(True), done) == ("ok", [1, 99])


def test_expired_pauses_leave_memory(shop):
    agent = shop("router").with_options(pause_ttl=0)
    with Host(provider=ScriptedProvider(otherwise=lambda _: call("pay", sum=1))):
        tokens = [raised(ApprovalPending, agent.invoke, "Pay.").token for _ in range(3)]
    assert "not found" in str(raised(ModelError, agent.pending, tokens[0]))


def test_a_providers_exception_stays_out_of_a_supervisors_request(shop, tmp_path, caplog):
    secret = RuntimeError("postgres://app:hunter2@db")
    provider = ScriptedProvider(call("clerk", q="Hi."), secret, "Sorry.")
    with Host(provider=provider, record=tmp_path / "records.json"):
        history = shop("boss").run("Hi.").history
    assert provider.requests[-1].messages[-1].error == "the tool failed"
    assert caplog.records[0].exc_info[1] is secret
    with Host(replay=tmp_path / "records.json"):
        assert shop("boss").run("Hi.").history == history


def test_sys_exit_does_not_stop_an_event_loop(shop, model):
    model(call("look", n=1), call("look", n=1))
    agent = shop("clerk").bind(look=lambda n: sys.exit(3))
    error = raised(LeiaError, asyncio.run, agent.ainvoke("Look."))
    assert (error.kind, error.status, type(error.__cause__)) == ("exit", 3, SystemExit)
    assert "may or may not" in error.history[-1]["error"]
    assert raised(SystemExit, agent.invoke, "Look.").code == 3


def test_a_pause_inside_a_python_tool_is_a_clear_error(shop, model):
    model(call("look", n=1), call("pay", sum=1))
    agent = shop("clerk").bind(look=lambda n: shop("clerk").invoke("Pay."))
    error = raised(ModelError, agent.invoke, "Look.")
    assert "paused inside the Python tool look" in str(error)
    assert (error.__cause__.tool, error.history[-2]["tool_call"]["tool"]) == ("pay", "look")


def test_a_misspelt_name_cannot_leave_an_earlier_function_bound(shop):
    with pytest.raises(TypeError, match="no extern tool lok: did you mean look"):
        shop("clerk").bind(lok=print)
    shop("clerk").bind(declared_later=print)


def yields(*_):
    yield


async def yields_later(*_):
    yield


@pytest.mark.parametrize("function", [yields, yields_later])
@pytest.mark.parametrize("option", ["store", "validate", "approve_when", "on_history"])
def test_a_generator_is_no_hook_or_store(shop, model, option, function):
    model(call("pay", sum=1) if option == "store" else call("look", n=1), "Done.")
    if option == "store":
        function = type("Store", (), dict.fromkeys(["save", "load", "delete"], function))()
    error = raised(LeiaError, shop("clerk").with_options(**{option: function}).invoke, "Go.")
    assert "is a generator" in str(error) and error.history[1]["text"] == "Go."


def test_a_history_limit_counts_data_and_holds_for_a_repair(model):
    history = []
    for number in range(50):
        asked = {"id": str(number), "tool": "find", "args": {"query": "word " * 20}}
        history += [
            {"role": "user", "text": "Find."},
            {"role": "assistant", "tool_call": asked},
            {"role": "tool", "tool_use_id": str(number), "value": {"rows": ["word " * 80]}},
            {"role": "assistant", "text": "Found."},
        ]
    for limit in range(100, 300, 3):
        provider = model("Not JSON.", {"n": 1})
        options = {"history": history, "max_history_tokens": limit, "output": {"n": 1}}
        define_agent(name="finder").with_options(output_retries=1, **options).invoke("Now?")
        first, repair = provider.requests
        assert len(first.messages) <= 10 and texts(repair)[:-1] == texts(first)
        assert first.messages[0].tool_call is None and first.messages[0].role != "tool"


def test_a_server_can_be_imported_from_a_file_that_has_a_main(built):
    source = """
        shipping := llm.mcp({command: ["shipping-server"]})
        support := agent { name: "support", tools: [shipping] }
        print(shipping.name)
    """
    assert built(support=source)("support").__all__ == ["main", "shipping", "support"]
