import asyncio
import importlib
import json
import threading
import time

import pytest

import model_server as server
from conversations import call
from leia_runtime import (
    ApprovalPending,
    Deadline,
    Host,
    ModelError,
    Partial,
    Pending,
    ProviderError,
    Result,
    Text,
    ToolCall,
    ToolResult,
    define_agent,
)

PATIENCE = 20  # Seconds after which a test that would hang fails.

chat = define_agent(name="chat", params=["question"])


def look(order: str) -> dict:
    return {"order": order, "sent": True}


def read_async(stream):
    async def read():
        return [event async for event in stream]

    return asyncio.run(read())


def shown(events):
    """The text of each turn, as the manual says to keep it."""
    turns = {}
    for event in events:
        match event:
            case Text(text, turn, first):
                turns[turn] = text if first else turns[turn] + text
    return turns


@pytest.mark.parametrize("is_async", [False, True])
def test_events_tell_of_turns_and_tools_and_turn_into_json(model, is_async):
    asked = ToolCall("c1", "look", {"order": "7"}, state="signature")
    model(Result("tool_calls", "Checking.", [asked]), "It left.")
    agent = chat.with_options(tools=[look])
    stream = agent.aevents("q") if is_async else agent.events("q")
    events = read_async(stream) if is_async else list(stream)
    assert events[1] == asked._replace(state="")
    assert [json.loads(event.to_json()) for event in events] == [
        {"type": "text", "text": "Checking.", "turn": 1, "first": True},
        {"type": "tool_call", "id": "c1", "tool": "look", "args": {"order": "7"}},
        {"type": "tool_result", "id": "c1", "tool": "look", "value": look("7"), "error": None},
        {"type": "text", "text": "It ", "turn": 2, "first": True},
        {"type": "text", "text": "left.", "turn": 2, "first": False},
    ]
    assert (stream.result.value, stream.result.pending) == ("It left.", None)


def test_a_tools_exception_stays_out_of_the_events(model):
    def leak() -> str:
        raise RuntimeError("postgres://app:PASSWORD@db")

    model([call("leak"), call("look")], "Sorry.")
    events = list(chat.with_options(tools=[leak, look]).events("q"))
    assert [each.error for each in events if type(each) is ToolResult] == ["internal", "validation"]
    assert "PASSWORD" not in repr(events)


def test_a_pause_is_the_last_event_and_no_answer(model):
    model([call("look", order="1"), call("look", order="2")], call("look", order="2"), "Done.")
    agent = chat.with_options(tools=[look], approve_when=lambda call: call["args"]["order"] == "2")
    stream = agent.events("q")
    *before, last = stream
    assert [type(event) for event in (*before, last)] == [ToolCall, ToolResult, Pending]
    assert json.loads(last.to_json()) == {
        **{"type": "pending", "token": last.pause.token},
        **{"tool": "look", "args": {"order": "2"}},
    }
    assert [each["value"] for each in stream.result.history if "value" in each] == [look("1")]
    assert (stream.result.pending, stream.result.usage.turns) == (last.pause, 1)
    with pytest.raises(ApprovalPending):
        stream.result.value  # noqa: B018
    with pytest.raises(ApprovalPending):
        list(agent.stream("q"))
    denied = read_async(agent.after(last.pause, False).aevents())
    assert (denied[0].args, denied[1].error, shown(denied)) == (last.args, "denied", {1: "Done."})


def test_a_repair_starts_its_turn_afresh(model):
    model(call("look", order="1"), '{"n": "one"}', '{"n": 1}')
    events = list(chat.with_options(tools=[look], output={"n": 0}, output_retries=1).events("q"))
    assert shown(events) == {2: '{"n": 1}'}
    assert [each.value for each in events if type(each) is Partial] == [{"n": "one"}, {"n": 1}]


def test_a_fallback_never_adds_to_another_models_text(module):
    class Models:
        def turn(self, request, on_text):
            if request.model != "silent":
                on_text(request.model)
            if request.model != "sound":
                raise ProviderError("provider", "down")
            return Result(text="sound")

    with Host(provider=Models()):
        assert shown(chat.with_options(model=["silent", "sound"]).events("q")) == {1: "sound"}
        broken = chat.with_options(model=["halfway", "sound"]).events("q")
    assert next(broken).text == "halfway"
    with pytest.raises(ProviderError):
        next(broken)


def test_a_flow_gives_its_own_events_and_not_a_delegates(module, model):
    source = """
        helper := agent { name: "helper", params: ["task"], flow: func(t) { return llm.turn({}) } }
        desk := agent { name: "desk", flow: func(q) {
            llm.dispatch(llm.turn({}).calls[1], [helper])
            llm.run_agent({user: q, tools: [helper]})
            return llm.turn({output: {n: 0}})
        } }
    """
    replies = [call("helper", task="t"), "Private"] * 2 + ["Loop", '{"n":1}']
    model(*replies, *replies)
    desk = module(source)["desk"]
    events = list(desk.events("q"))
    assert [type(each) for each in events] == [*[ToolCall, ToolResult] * 2, Text, Text, Partial]
    assert shown(events) == {3: "Loop", 4: '{"n":1}'}
    assert list(desk.stream("q")) == ['{"n":1}']


def test_partial_output_is_without_the_wrapper_that_a_server_needs(model_server):
    model_server.script(server.say(chunks=['{"items": ["a', 'b", ', '"c"]}']))
    values = [e.value for e in chat.with_options(output=["x"]).events("q") if type(e) is Partial]
    schema = model_server.bodies[0]["response_format"]["json_schema"]["schema"]
    assert ([*schema["properties"]], values) == (["items"], [["a"], ["ab"], ["ab", "c"]])


def test_a_vendored_agents_events_match_the_installed_classes(built, model):
    model(call("look", order="1"), '{"n":1}')
    agent = built("--vendor", desk='a := agent { name: "a", output: {n: 0} }')("desk").a
    kinds = [type(event) for event in agent.with_options(tools=[look]).events("q")]
    own = importlib.import_module(built.package)
    assert kinds == [ToolCall, ToolResult, Text, Partial]
    assert (kinds, own.Pending) == ([own.ToolCall, own.ToolResult, own.Text, own.Partial], Pending)


class Endless:
    def __init__(self):
        self.sent, self.ended = 0, threading.Event()

    def turn(self, request, on_text):
        try:
            while True:
                on_text("x")
                self.sent += 1
        finally:
            self.ended.set()


@pytest.mark.parametrize("way", ["close", "drop", "aclose", "cancel", "drop after the loop"])
def test_a_slow_reader_holds_the_run_and_leaving_frees_it(way):
    async def read(stream):
        await anext(stream)
        await asyncio.sleep(0.05)
        assert provider.sent < 100
        if way == "aclose":
            await stream.aclose()
        elif way == "cancel":
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.01):
                    async for _ in stream:
                        pass

    with Host(provider=(provider := Endless())):
        stream = chat.events("q") if way in ("close", "drop") else chat.aevents("q")
    if way in ("close", "drop"):
        next(stream)
        time.sleep(0.05)
        assert provider.sent < 100
    else:
        asyncio.run(read(stream))
    if way == "close":
        stream.close()
    elif way.startswith("drop"):
        del stream
    assert provider.ended.wait(PATIENCE)


def test_the_readers_time_is_not_the_models(model_server, monkeypatch):
    monkeypatch.setenv("LEIA_LLM_TIMEOUT", "1")
    model_server.script(server.say("warm"), server.say(chunks=["x" * 200] * 1000))
    chat.invoke("q")
    stream = chat.with_options(budget={"time": 1}).stream("q")
    first = next(stream)
    time.sleep(1.1)
    assert first + "".join(stream) == "x" * 200_000


def test_the_callers_deadline_ends_a_run_that_its_reader_holds():
    with Host(provider=(provider := Endless())), Deadline(0.3):
        stream = chat.events("q")
    with pytest.raises(ModelError, match="deadline"):
        next(stream)
        assert provider.ended.wait(PATIENCE)
        list(stream)
