"""What a failing tool tells the model, and what it logs."""

import asyncio
import sqlite3

import pytest

from leia_runtime import (
    LeiaError,
    ModelError,
    ProviderError,
    ScriptedProvider,
    ToolError,
    define_agent,
)
from leiac.source import SourceFile
from projects import leiac, write

call = ScriptedProvider.call
SECRET = "postgres://app:hunter2@db"
FAILED = "the tool failed"


def connect(*_):
    raise RuntimeError(SECRET)


def told(provider):
    return provider.requests[-1].messages[-1].error


def agent_with(function, **options):
    return define_agent(name="a").with_options(tools=[function], **options)


@pytest.mark.parametrize(
    "error", [RuntimeError(SECRET), LeiaError(SECRET), ProviderError("network", SECRET)]
)
@pytest.mark.parametrize("is_async", [False, True])
def test_an_exception_is_logged_and_not_sent(model, caplog, error, is_async):
    def now():
        raise error

    async def later():
        raise error

    tool = later if is_async else now
    provider = model(call(tool.__name__), "Sorry.")
    run = asyncio.run(agent_with(tool).arun("q"))
    assert told(provider) == FAILED
    assert "hunter2" not in repr([provider.requests, provider.events, run.history])
    [record] = caplog.records
    assert (record.name, record.levelname, record.exc_info[1]) == ("leia.tools", "ERROR", error)
    assert f"the tool {tool.__name__} failed" in caplog.text and "raise error" in caplog.text


def test_a_tool_error_is_sent_once_and_not_logged(model, caplog):
    tries = []

    def find():
        tries.append(1)
        raise ToolError("There is no such order.")

    provider = model(call("find"), "Sorry.")
    agent_with(find, max_tool_retries=2).invoke("q")
    assert (told(provider), tries, caplog.records) == ("There is no such order.", [1], [])


def test_an_error_of_another_kind_still_ends_the_run(model):
    def find():
        raise ModelError("fraud", "Call the bank.")

    model(call("find"))
    with pytest.raises(ModelError, match="Call the bank"):
        agent_with(find).invoke("q")


def with_helper(engine, body):
    """An agent whose Leia tool can call the function that Python passes in."""
    source = f"""
        return llm.agent("a", func(helper) {{
            inner := agent {{ name: "inner", validate: helper }}
            t := llm.tool("t", func() {{
                {body}
            }})
            return {{user: "q", tools: [t]}}
        }})
    """
    returned = engine(SourceFile("test.leia", 'print("")' + source))
    return returned[0] if type(returned) is tuple else returned


def refuse(*_):
    raise ToolError("Ask again later.")


@pytest.mark.parametrize(
    ("helper", "message"),
    [(connect, FAILED), (sqlite3.complete_statement, FAILED), (refuse, "Ask again later.")],
)
def test_a_python_function_within_a_leia_tool_is_treated_alike(
    engine, model, caplog, helper, message
):
    provider = model(call("t"), "Sorry.")
    with_helper(engine, "return helper(1)").invoke(helper)
    assert told(provider) == message
    assert [bool(each.exc_info) for each in caplog.records] == [True] * (message == FAILED)


@pytest.mark.parametrize("body", ['return inner("q")', '_, err := inner("q"); error(err)'])
def test_nor_does_a_hook_of_an_inner_agent_reach_the_model(engine, model, caplog, body):
    provider = model(call("t"), "Inner.", "Sorry.")
    with_helper(engine, body).invoke(connect)
    assert told(provider) == FAILED
    assert SECRET in caplog.text


FAULTY = """
find := tool {
    name: "find"
    fn: func() {
        order := json.decode("null")
        return order.total
    }
}
quit := tool { name: "quit", fn: func() { os.exit(3) } }
a := agent { name: "a", tools: [find, quit] }
"""


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_a_leia_fault_is_logged_with_its_line(in_tmp_path, model, caplog, flags):
    provider = model(call("find"), "Sorry.")
    write({"desk.leia": FAULTY + 'a("q")'})
    leiac("run", *flags, "desk.leia")
    assert told(provider) == "attempt to index a nil value"
    assert "the tool find failed: desk.leia:6: error: attempt to index a nil value" in caplog.text
    assert "return order.total" in caplog.text


def test_an_exit_ends_only_the_async_call(built, model, caplog):
    desk = built(desk=FAULTY)("desk")

    def indirect():
        desk.quit.fn()

    async def serve(agent):
        with pytest.raises(LeiaError) as raised:
            await agent.ainvoke("q")
        return raised.value.kind, raised.value.status

    model(call("quit"), call("indirect"))
    assert asyncio.run(serve(desk.a)) == asyncio.run(serve(agent_with(indirect))) == ("exit", 3)
    assert not caplog.records
