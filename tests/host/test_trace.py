import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode, get_current_span

from asking import ask, echo, request
from leia_runtime import (
    Budget,
    Host,
    ModelError,
    OpenTelemetrySink,
    ProviderError,
    Result,
    ScriptedProvider,
    Usage,
)
from leia_runtime.boundary import send
from model_server import call, raw
from projects import leiac

AGENT = """
lookup := tool {name: "lookup", params: ["key"], fn: func(key) {
    reply, err := llm.turn({model: "inner", user: "secret " .. key})
    return reply.text, nil
}}
helper := agent {name: "helper", model: "outer", params: ["q"], tools: [lookup]}
result, err := helper("secret question")
print(err.kind)
"""


def agent_replies():
    return ScriptedProvider(
        ScriptedProvider.call("lookup", key="secret"),
        Result(text="secret value", usage=Usage(3, 4)),
        ProviderError("auth", "secret was refused"),
    )


def test_a_trace_file_has_every_event_and_no_content(leia, tmp_path):
    with Host(provider=agent_replies(), trace=tmp_path / "t.jsonl"):
        assert leia(AGENT) == "auth\n"
    text = (tmp_path / "t.jsonl").read_text()
    events = [json.loads(line) for line in text.splitlines()]
    assert [event["type"] for event in events] == [
        *("turn_start", "turn_end", "tool_call", "turn_start", "turn_end", "tool_result"),
        *("turn_start", "turn_error"),
    ]
    assert [event["sequence"] for event in events] == list(range(1, 9))
    assert (events[-1]["step"], events[-1]["error_kind"]) == (1, "auth")
    assert "secret" not in text


def test_only_the_host_that_asks_gets_content():
    plain, full = [], []
    with Host(provider=echo(), trace=plain.append), Host(trace=full.append, trace_content=True):
        ask("hi", stream=True)
    assert plain[1] == {"type": "turn_stream", "step": 0, "model": "m"}
    assert full[1] == plain[1] | {"token": "HI", "message": "HI"}


def test_a_refused_turn_is_traced_unless_a_loop_will_do_that():
    events = []
    with Host(provider=echo(), trace=events.append), Budget(turns=0):
        for step in (None, 0):
            with suppress(ModelError):
                send(request("a"), step=step)
    assert events == [{"type": "turn_error", "step": 0, "model": "m", "error_kind": "budget"}]


def test_a_failing_sink_changes_nothing_until_the_host_is_left():
    replies = []
    with pytest.raises(KeyError), Host(provider=echo(), trace=lambda event: event["absent"]):
        replies.append(ask("a"))
    assert replies == ["A"]


def telemetry():
    exporter, tracers = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    tracers.add_span_processor(SimpleSpanProcessor(exporter))
    return exporter, tracers


def test_open_telemetry_spans(leia):
    exporter, tracers = telemetry()
    with (
        tracers.get_tracer("application").start_as_current_span("request"),
        Host(provider=agent_replies(), trace=OpenTelemetrySink(tracers)),
    ):
        leia(AGENT)
    first, inner, tool, failed, agent, whole = spans = exporter.get_finished_spans()
    assert [(span.name, span.kind, span.parent) for span in spans[:5]] == [
        ("chat outer", SpanKind.CLIENT, agent.context),
        ("chat inner", SpanKind.CLIENT, tool.context),
        ("execute_tool lookup", SpanKind.INTERNAL, agent.context),
        ("chat outer", SpanKind.CLIENT, agent.context),
        ("invoke_agent helper", SpanKind.INTERNAL, whole.context),
    ]
    assert {name: value for name, value in inner.attributes.items() if "gen_ai" in name} == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "scripted",
        "gen_ai.request.model": "inner",
        "gen_ai.usage.input_tokens": 3,
        "gen_ai.usage.output_tokens": 4,
    }
    assert tool.attributes["gen_ai.tool.call.id"] == "call_1_1"
    assert (first.status.status_code, failed.status.status_code) == (
        StatusCode.UNSET,
        StatusCode.ERROR,
    )
    assert failed.attributes["error.type"] == agent.attributes["error.type"] == "auth"
    assert agent.attributes["gen_ai.agent.name"] == "helper"
    assert "secret" not in "".join(span.to_json() for span in spans)


def test_an_embedding_has_a_span_of_its_own_kind(leia):
    exporter, tracers = telemetry()
    with Host(provider=ScriptedProvider([[1]]), trace=OpenTelemetrySink(tracers)):
        leia('llm.embed(["a"], {model: "small"})')
    [span] = exporter.get_finished_spans()
    assert span.name == "embeddings small"
    assert span.attributes["gen_ai.operation.name"] == "embeddings"


def test_spans_have_the_conventions_attributes(leia, model_server):
    usage = {"prompt_tokens": 9, "completion_tokens": 5}
    usage["prompt_tokens_details"] = {"cached_tokens": 4, "cache_write_tokens": 2}
    usage["completion_tokens_details"] = {"reasoning_tokens": 3}
    choice = {"message": {"content": '{"n": 1}'}, "finish_reason": "stop"}
    model_server.script(
        call("act"), raw({"id": "r1", "model": "m-1", "choices": [choice], "usage": usage})
    )
    exporter, tracers = telemetry()
    with Host(trace=OpenTelemetrySink(tracers)):
        leia("""
        act := tool {name: "act", description: "Acts.", fn: func() { return 1, nil }}
        helper := agent {
            name: "helper", model: "m", params: ["q"], tools: [act], output: {n: 1}
            temperature: 0, top_p: 0.5, max_tokens: 7, stream: true
        }
        helper("hi")""")
    _, tool, chat, agent = exporter.get_finished_spans()
    assert agent.attributes["gen_ai.provider.name"] == "openai"
    assert tool.attributes["gen_ai.tool.description"] == "Acts."
    assert {name: at for name, at in chat.attributes.items() if "leia" not in name} == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.output.type": "json",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0,
        "gen_ai.request.top_p": 0.5,
        "gen_ai.request.max_tokens": 7,
        "gen_ai.request.stream": True,
        "gen_ai.response.id": "r1",
        "gen_ai.response.model": "m-1",
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 9,
        "gen_ai.usage.output_tokens": 5,
        "gen_ai.usage.cache_read.input_tokens": 4,
        "gen_ai.usage.cache_creation.input_tokens": 2,
        "gen_ai.usage.reasoning.output_tokens": 3,
        "server.address": "127.0.0.1",
        "server.port": model_server.port,
    }


def test_a_span_is_current_while_it_lasts():
    (one, first), (other, second) = telemetry(), telemetry()
    tracer = first.get_tracer("application")

    class Instrumented:
        def turn(self, request, on_text):
            with tracer.start_as_current_span("POST"):
                return Result(text="hi")

    with tracer.start_as_current_span("request") as whole:
        with Host(provider=Instrumented(), trace=OpenTelemetrySink(first)):
            ask("a")
            with Host(trace=OpenTelemetrySink(second)):
                ask("b")
        assert get_current_span() is whole
    post, chat, _, later, _ = one.get_finished_spans()
    assert post.parent == chat.context
    assert [span.parent for span in (chat, later, *other.get_finished_spans())] == [
        whole.context
    ] * 3


def test_many_hosts_on_many_threads_append_to_one_file(tmp_path):
    path = tmp_path / "t.jsonl"

    def serve(number):
        with Host(provider=echo(), trace=path, trace_content=True):
            ask(str(number) * 5000, stream=True, model=str(number))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, range(100)))
    events = [json.loads(line) for line in path.read_text().splitlines()]
    for number in range(100):
        own = [event["type"] for event in events if event["model"] == str(number)]
        assert own == ["turn_start", "turn_stream", "turn_end"]


def test_the_trace_flag_starts_a_fresh_file(in_tmp_path, model_server):
    Path("ask.leia").write_text('llm.turn({user: "hi"})')
    model_server.script("one", "two")
    for _ in range(2):
        leiac("run", "ask.leia", "--trace", "t.jsonl")
    lines = Path("t.jsonl").read_text().splitlines()
    assert [json.loads(line)["sequence"] for line in lines] == [1, 2]
