"""Hosts on other threads, async providers, and more async calls than there is room for."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from leia_runtime import (
    Deadline,
    File,
    Host,
    ModelError,
    ProviderError,
    Result,
    ScriptedProvider,
    define_agent,
)
from model_server import say
from scans import PDF

agent = define_agent(name="agent")
WAYS = {
    "invoke": lambda agent, text: agent.invoke(text),
    "run": lambda agent, text: agent.run(text).value,
    "stream": lambda agent, text: "".join(agent.stream(text)),
    "events": lambda agent, text: "".join(event.text for event in agent.events(text)),
    "ainvoke": lambda agent, text: asyncio.run(agent.ainvoke(text)),
}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def shouting():
    return ScriptedProvider(otherwise=lambda request: request.messages[-1].text.upper())


@each_way
@pytest.mark.parametrize("doing", ["replaying", "recording", "scripting replies"])
def test_a_thread_that_escapes_its_host_is_refused(way, doing, model_server, tmp_path):
    with Host(record=(path := tmp_path / "r.json")):
        pass
    settings = {
        "replaying": {"replay": path},
        "recording": {"record": path},
        "scripting replies": {"provider": shouting()},
    }
    with Host(**settings[doing]), ThreadPoolExecutor(1) as pool:
        assert f"another is {doing}" in str(pool.submit(way, agent, "a").exception())
    assert model_server.requests == []


@each_way
def test_an_agent_carries_its_host_and_those_around_it(way, tmp_path):
    def ask_all(host):
        carried = agent.with_options(host=host).with_options(temperature=0)
        with ThreadPoolExecutor(3) as pool:
            return list(pool.map(lambda text: way(carried, text), "abcdef"))

    with Host(provider=shouting()), Host(record=tmp_path / "r.json") as host:
        assert ask_all(host) == list("ABCDEF")
    assert host.usage.turns == 6
    with Host(replay=tmp_path / "r.json") as host:
        assert ask_all(host) == list("ABCDEF")


def test_a_host_that_only_an_agent_enters_lasts_over_its_calls(tmp_path):
    path = tmp_path / "r.json"
    for host in (lambda: Host(provider=shouting(), record=path), lambda: Host(replay=path)):
        carried = agent.with_options(host=host())
        assert [carried.invoke("a"), carried.invoke("b")] == ["A", "B"]


def test_the_host_option_takes_only_a_host():
    with pytest.raises(TypeError, match="host takes a Host"):
        agent.with_options(host=Deadline())


class Spelling:
    def __init__(self):
        self.loops = set()

    async def turn(self, request, on_text):
        self.loops.add(asyncio.get_running_loop())
        for letter in request.messages[-1].text:
            on_text(letter)
            await asyncio.sleep(0)
        return Result(text=request.messages[-1].text)


@each_way
def test_a_provider_may_be_async(way):
    with Host(provider=Spelling()):
        assert way(agent, "word") == "word"


def test_blocking_calls_keep_to_one_event_loop():
    with Host(provider=(provider := Spelling())):
        agent.invoke("a"), agent.invoke("b")
    assert len(provider.loops) == 1


def test_an_async_provider_may_outrun_a_reader_on_its_own_loop():
    async def read():
        pieces = [piece async for piece in agent.astream("x" * 500)]
        return pieces, asyncio.get_running_loop()

    with Host(provider=(provider := Spelling())):
        pieces, loop = asyncio.run(read())
    assert (pieces, provider.loops) == (["x"] * 500, {loop})


def test_calls_that_end_together_each_get_their_own_outcome():
    together = threading.Barrier(30, timeout=60)

    async def ask_all():
        calls = [asyncio.ensure_future(agent.ainvoke(str(number))) for number in range(29)]
        await asyncio.sleep(0)
        together.wait()  # Holds the loop up, so that their outcomes wait for it.
        return await asyncio.gather(*calls, return_exceptions=True)

    class Together:
        def turn(self, request, on_text):
            together.wait()
            if int(number := request.messages[-1].text) % 2:
                return Result(text=number)
            raise ProviderError("request", number)

    with Host(provider=Together()):
        outcomes = asyncio.run(ask_all())
    assert [str(each) for each in outcomes] == [str(number) for number in range(29)]
    assert [isinstance(each, ProviderError) for each in outcomes] == [n % 2 == 0 for n in range(29)]


def test_a_deadline_cancels_an_async_provider():
    cancelled = threading.Event()

    class Silent:
        async def turn(self, request, on_text):
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

    with Host(provider=Silent()), Deadline(0.2), pytest.raises(ModelError, match="deadline"):
        agent.invoke("a")
    assert cancelled.is_set()


def test_a_provider_that_knows_nothing_of_files_is_sent_none():
    with Host(provider=Spelling()), pytest.raises(ProviderError, match="takes_files = True"):
        agent.invoke(File(PDF))


CROWD = """
import asyncio, resource
from leia_runtime import define_agent

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
agent = define_agent(name="agent")

async def inner() -> str:
    return await agent.ainvoke("inner")

async def main():
    texts = [str(number) for number in range(100)]
    assert await asyncio.gather(*map(agent.ainvoke, texts)) == texts
    supervisor = agent.with_options(tools=[inner])
    assert await asyncio.gather(*map(supervisor.ainvoke, texts)) == texts

asyncio.run(main())
# Each stream has a thread until its reader comes back to it.
with Host(provider=Chatty()):
    assert len(list(zip(*(agent.stream("a") for _ in range(40))))) == 200
"""
CHATTY = """
from leia_runtime import Host, Result

class Chatty:
    def turn(self, request, on_text):
        for _ in range(200):
            on_text("x")
        return Result(text="x" * 200)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sets a limit on open files")
def test_calls_past_a_limit_of_the_process_wait_their_turn(model_server):
    def respond(body):
        if body.get("tools") and len(body["messages"]) == 1:
            return say(calls=[("inner", {})])
        return body["messages"][0]["content"]

    model_server.respond, model_server.delay = respond, 0.02
    subprocess.run([sys.executable, "-c", CHATTY + CROWD], check=True, timeout=120)
