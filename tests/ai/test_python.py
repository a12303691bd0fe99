import asyncio
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from conversations import call, costing, cut_off, texts
from leia_runtime import (
    Agent,
    Host,
    LeiaError,
    ModelError,
    ProviderError,
    Result,
    ScriptedProvider,
    define_agent,
)
from leia_runtime.host import deadline
from projects import python

PATIENCE = 20  # Seconds after which a test that would hang fails.


@pytest.fixture
def chat():
    return define_agent(name="chat", params=["question"], instructions="Be brief.")


def test_an_agent_shows_python_its_methods_and_leia_nothing(leia):
    assert [name for name in dir(Agent) if name[0] != "_"] == [
        *("aevents", "after", "ainvoke", "apending", "areopen", "aresume", "arun", "astream"),
        *("bind", "events", "invoke", "pending", "reopen", "resume", "run", "stream"),
        "with_options",
    ]
    printed = leia('a := agent { name: "a" }\nprint(pcall(func() { return a.invoke }))')
    assert printed == "false\tattempt to index a function value\n"


def test_arguments_go_by_position_or_name_as_plain_data(module, model):
    provider = model(otherwise='{"n": 1, "note": null}')
    mail = module("""
        mail := agent { name: "mail", config: func(to, from, lines) {
            return {user: "${to} ${from} ${lines && lines[1].text}", output: {n: 0}}
        } }
    """)["mail"]
    assert mail.invoke("a", lines=[{"text": "c"}], from_="b") == {"n": 1, "note": None}
    mail.invoke(**{"from": "b"})
    assert [texts(request) for request in provider.requests] == [["a b c"], ["nil b nil"]]
    for keywords in ({"to": 1}, {"cc": 1}):
        with pytest.raises(TypeError):
            mail.invoke("a", **keywords)


def test_a_run_totals_its_usage_and_can_be_continued(chat, model):
    provider = model(call("helper", task="t"), costing("Sub", 3), costing("One", 4), "Two")
    helper = define_agent(name="helper", params=["task"])
    run = chat.with_options(tools=[helper]).run("First?")
    assert (run.value, run.text, run.usage.turns, run.usage.tokens) == ("One", "One", 3, 7)
    assert chat.with_options(history=run.history, instructions="New.").invoke("Next?") == "Two"
    assert texts(provider.requests[3]) == ["New.", "First?", "", "", "One", "Next?"]
    assert provider.requests[3].tools == []
    with pytest.raises(TypeError, match="max_token"):
        chat.with_options(max_token=1)


def test_a_flow_gives_its_own_value(module, model):
    model("Hi", cut_off())
    agents = module("""
        a := agent { name: "a", flow: func(q) { return {text: llm.turn({}).text, sizes: [1]} } }
        b := agent { name: "b", flow: func(q) { return llm.turn({}) } }
    """)
    assert agents["a"].invoke("q") == {"text": "Hi", "sizes": [1]}
    with pytest.raises(ModelError, match="length") as caught:
        agents["b"].invoke("q")
    assert caught.value.reply == "Half a"


def test_a_stopped_agents_error_has_the_text_so_far(chat, model):
    model(cut_off())
    with pytest.raises(ModelError) as caught:
        chat.invoke("q")
    assert (caught.value.kind, caught.value.reply) == ("stopped", "Half a")


def test_every_failure_is_of_one_family(module, chat, model):
    model(cut_off(), ProviderError("auth", "bad key"))
    agents = module("""
        plain := agent { name: "plain", config: func(q) { return nil, "refused" } }
        broken := agent { name: "broken", config: func(q) { return {user: q.field.deeper} } }
    """)
    failures = []
    for agent in (chat, chat, chat.with_options(budget={"turns": 0}), *map(agents.get, agents)):
        if isinstance(agent, Agent):
            with pytest.raises(LeiaError) as caught:
                agent.invoke({})
            failures.append(pickle.loads(pickle.dumps(caught.value)))
    assert [(type(each), each.kind, str(each)) for each in failures] == [
        (ModelError, "stopped", "the agent stopped before its answer: length"),
        (ProviderError, "auth", "bad key"),
        (ModelError, "budget", "llm budget exceeded: turns"),
        (LeiaError, "runtime", "refused"),
        (LeiaError, "runtime", "attempt to index a nil value"),
    ]
    assert failures[2].details == {"dimension": "turns"}


def test_streams_keep_the_host_of_their_call(chat):
    with Host(provider=ScriptedProvider("a b c", "d e", ProviderError("auth", "no"))):
        stream, later, failing = chat.stream("q"), chat.astream("q"), chat.stream("q")

    async def read():
        return [piece async for piece in later]

    assert (list(stream), stream.result.value) == (["a ", "b ", "c"], "a b c")
    assert (asyncio.run(read()), later.result.usage.turns) == (["d ", "e"], 1)
    with pytest.raises(ProviderError):
        list(failing)


class Stalling:
    """Gives one piece of text, and then waits to be cancelled."""

    def __init__(self):
        self.ended = threading.Event()

    def turn(self, request, on_text):
        on_text("first")
        try:
            deadline.sleep(PATIENCE * 2)
        finally:
            self.ended.set()


@pytest.mark.parametrize("is_async", [False, True])
def test_leaving_a_stream_cancels_its_request(chat, is_async):
    async def read_one():
        async for piece in chat.astream("q"):
            return piece

    provider = Stalling()
    with Host(provider=provider):
        assert (asyncio.run(read_one()) if is_async else next(chat.stream("q"))) == "first"
    assert provider.ended.wait(PATIENCE)


def test_cancelling_stops_further_tools_and_requests(chat):
    started, release, ended, ran = threading.Event(), threading.Event(), threading.Event(), []

    def slow() -> None:
        ran.append("slow")
        started.set()
        release.wait(PATIENCE)

    async def cancel_midway():
        task = asyncio.create_task(chat.with_options(tools=[slow]).ainvoke("q"))
        await asyncio.to_thread(started.wait, PATIENCE)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        release.set()

    provider = ScriptedProvider([call("slow"), call("slow")], "done")
    with Host(provider=provider, trace=lambda event: event["type"] == "tool_fatal" and ended.set()):
        asyncio.run(cancel_midway())
        assert ended.wait(PATIENCE)
    assert (ran, len(provider.requests)) == (["slow"], 1)


def test_async_calls_all_overlap_and_reuse_their_threads(chat):
    size, threads = 120, set()
    together = threading.Barrier(size, timeout=PATIENCE)

    def reply(request):
        threads.add(threading.current_thread())
        together.wait()
        return request.messages[-1].text

    async def twice():
        for _ in range(2):
            answers = await asyncio.gather(*(chat.ainvoke(str(n)) for n in range(size)))
            assert answers == [str(n) for n in range(size)]

    with Host(provider=ScriptedProvider(otherwise=reply)):
        asyncio.run(twice())
    assert len(threads) == size


def test_programs_and_hosts_never_mix(built):
    entry = """
        import lib "shared"
        model {{ default: "{}" }}
        ask := agent {{ name: "ask", flow: lib.ask }}
    """
    load = built(
        shared="func ask(q) { return llm.run_agent({user: q}) }\nreturn {ask: ask}",
        red=entry.format("red-model"),
        blue=entry.format("blue-model"),
    )
    agents = [load("red").ask, load("blue").ask]
    together = threading.Barrier(100, timeout=PATIENCE)

    def host(n):
        def reply(request):
            together.wait()
            return f"{n} {request.model} {request.messages[0].text}"

        return Host(provider=ScriptedProvider(reply))

    def on_thread(n):
        with host(n):
            return agents[n % 2].invoke(n)

    async def in_task(n):
        with host(n):
            return await agents[n % 2].ainvoke(n)

    async def tasks():
        return await asyncio.gather(*map(in_task, range(50, 100)))

    with ThreadPoolExecutor(50) as pool:
        threaded = pool.map(on_thread, range(50))
        awaited = asyncio.run(tasks())
    expected = [f"{n} {('red', 'blue')[n % 2]}-model {n}" for n in range(100)]
    assert [*threaded, *awaited] == expected


def test_an_ordinary_call_imports_nothing_heavy():
    program = """
import sys
before = set(sys.modules)
from leia_runtime import Host, ScriptedProvider, Table, define_agent, define_tool, llm
tool = define_tool(name="t", fn=lambda *_: 1)
with Host(provider=ScriptedProvider(ScriptedProvider.call("t"), {"n": 1})):
    define_agent(name="a", tools=[tool], output=Table(n=1)).run("q")
print(*set(sys.modules) - before)
"""
    heavy = "dataclasses inspect pathlib logging asyncio ssl hashlib datetime httpx"
    assert set(python("-c", program).stdout.split()).isdisjoint(heavy.split())


def test_a_tool_of_plain_types_imports_no_other_types():
    program = """
import sys
from leia_runtime import python_tool
def find(key: str, near: list[int] | None = None): ...
python_tool(find)
print(*sys.modules)
"""
    heavy = {"dataclasses", "datetime", "decimal", "uuid"}
    assert heavy.isdisjoint(python("-c", program).stdout.split())


def test_an_error_names_the_source_line_of_its_agent(built, model):
    model(ProviderError("auth", "refused"))
    agent = built(desk='limit := 3\n\nclerk := agent { name: "clerk" }')("desk").clerk
    with pytest.raises(ProviderError) as raised:
        agent.invoke("q")
    assert "desk.leia:3" in raised.value.__notes__[0]


def test_a_tool_ends_a_vendored_run_with_the_installed_runtimes_error(built, model):
    def pay() -> str:
        raise ModelError("fraud", "blocked", score=9)

    model(call("pay"), otherwise="carried on")
    agent = built("--vendor", desk='a := agent { name: "a" }')("desk").a
    with pytest.raises(Exception, match="blocked") as raised:
        agent.with_options(tools=[pay]).invoke("q")
    assert (raised.value.kind, raised.value.details) == ("fraud", {"score": 9})


EXITS = """
func leave() { os.exit(3) }
func calling(fn) { return agent { name: "a", tools: [llm.tool("t", fn)] } }
func flowing(fn) { return agent { name: "a", flow: fn } }
cases := {
    tool: calling(leave),
    protected: calling(func() { return pcall(leave) }),
    routine: calling(func() { return coroutine.resume(coroutine.create(leave)) }),
    nested: calling(flowing(leave)),
    flow: flowing(leave),
    config: agent { name: "a", config: leave },
    hook: agent { name: "a", approve_when: leave },
    store: agent { name: "a", approve_when: type, store: {save: leave, load: type, delete: type} },
    listener: flowing(func() { llm.turn({user: "q", on_stream: leave}) }),
}
"""


@pytest.mark.parametrize(
    "place",
    ["tool", "protected", "routine", "nested", "flow", "config", "hook", "store", "listener"],
)
def test_an_exit_ends_the_call_and_not_the_application(module, model, place):
    model(otherwise=Result(text="Calling.", calls=[call("t")]))
    agent = module(f"{EXITS}chosen := cases.{place}\nreturn {{chosen: chosen}}")["chosen"]

    async def read():
        return [piece async for piece in agent.astream("q")]

    for start in (
        *(agent, agent.invoke, agent.run, lambda q: list(agent.stream(q))),
        *(lambda q: asyncio.run(agent.ainvoke(q)), lambda _: asyncio.run(read())),
    ):
        with pytest.raises(LeiaError, match=r"os.exit\(3\)") as raised:
            start("q")
        assert (raised.value.kind, raised.value.status) == ("exit", 3)


def test_an_exit_in_a_tool_ends_a_program(built):
    built(quits='llm.dispatch({tool: "t"}, [llm.tool("t", func() { os.exit(3) })])\nprint("on")')
    assert python("-m", f"{built.package}.quits", status=3).stdout == ""
    assert python("-m", "leiac", "run", "quits.leia", status=3).stdout == ""
