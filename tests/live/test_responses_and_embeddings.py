"""The Responses protocol and embeddings against real servers. Each recording is replayed."""

import json
import os

import pytest

from leia_runtime import Host

pytestmark = pytest.mark.live

MODELS = """
model {
    default: "live"
    live: {
        protocol: os.getenv("LIVE_PROTOCOL")
        base_url: os.getenv("LIVE_URL")
        api_key: os.getenv("LIVE_KEY")
        provider_model: os.getenv("LIVE_MODEL")
    }
}
func must(result, err) {
    if err != nil { error(err.message) }
    return result
}
"""

RESPONSES = """
cities, pieces := [], []
get_weather := tool {
    name: "get_weather"
    params: ["city"]
    description: "Get the weather in a city."
    fn: func(city) {
        append(cities, city)
        return "sunny, 21 degrees", nil
    }
}
question, weather := "What is the capital of France?", "What is the weather in Paris?"
print(json.encode({
    streamed: must(llm.turn({
        messages: [llm.user("Hello."), llm.assistant("Hello."), llm.user(question)],
        temperature: 0,
        on_stream: func(event) { append(pieces, event.token) },
    })),
    cut: must(llm.turn({user: "Tell a long story.", temperature: 0, max_tokens: 16})),
    tool: must(llm.run_agent({user: weather, tools: [get_weather], temperature: 0})).text,
    streamed_tool: must(
        llm.run_agent({user: weather, tools: [get_weather], temperature: 0, stream: true})
    ).text,
    shaped: must(llm.run_agent({
        user: question, output: {capital: "a city"}, output_retries: 1, temperature: 0,
    })).value,
    cities: cities,
    pieces: pieces,
}))
"""

EMBEDDINGS = """
notes := llm.collection([
    {id: "money", text: "Interest rates rose last quarter."},
    {id: "pets", text: "A kitten is resting on a rug."},
    {id: "travel", text: "The train to Oslo leaves at noon."},
])
print(json.encode({
    vectors: must(llm.embed(["one", "two", "three"], {batch_size: 2})),
    cat: llm.retrieve(notes, "The cat sits on the mat.", {embed: "live"}).matches,
    bank: llm.retrieve(notes, "banking news", {embed: "live", limit: 1}).matches,
}))
"""


@pytest.fixture
def run(leia, monkeypatch, tmp_path):
    """Runs a source live, and then from its recording with no address. Gives what it printed."""

    def recorded_and_replayed(source, protocol, url, key, model):
        url, key, model = (os.environ.get(name, "") for name in (url, key, model))
        if not (url and model):
            pytest.skip("no address or model is set")
        settings = {"PROTOCOL": protocol, "URL": url, "KEY": key, "MODEL": model}
        for name, value in settings.items():
            monkeypatch.setenv(f"LIVE_{name}", value)
        with Host(record=(path := tmp_path / "run.records.json")) as host:
            live = leia(MODELS + source)
        monkeypatch.setenv("LIVE_URL", "no address")
        with Host(replay=path):
            assert leia(MODELS + source) == live
        assert host.usage.input_tokens > 0 and not (key and key in path.read_text())
        return json.loads(live), host.usage

    return recorded_and_replayed


@pytest.mark.parametrize(
    ("url", "key"), [("LEIA_LLM_BASE_URL", "LEIA_LLM_API_KEY"), ("OLLAMA_HOST", "OLLAMA_API_KEY")]
)
def test_responses(run, url, key):
    found, _ = run(RESPONSES, "openai_responses", url, key, "LEIA_LLM_MODEL")
    assert "Paris" in found["streamed"]["text"] == "".join(found["pieces"])
    assert len(found["pieces"]) > 1 and found["streamed"]["usage"]["output_tokens"] > 0
    assert (found["cut"]["status"], found["cut"]["reason"]) == ("stop", "max_output_tokens")
    assert len(found["cities"]) == 2 and all("Paris" in city for city in found["cities"])
    assert found["tool"].strip() and found["streamed_tool"].strip()
    assert isinstance(found["shaped"]["capital"], str)


@pytest.mark.parametrize("protocol", ["ollama", "openai"])
def test_embeddings(run, protocol):
    found, usage = run(EMBEDDINGS, protocol, "EMBED_BASE_URL", "EMBED_API_KEY", "EMBED_MODEL")
    assert len({tuple(vector) for vector in found["vectors"]}) == 3
    best, second, _ = found["cat"]
    assert best["id"] == "pets" and best["score"] > second["score"] + 0.2
    assert [match["id"] for match in found["bank"]] == ["money"]
    assert usage.turns == 5  # two batches, the documents once, and two queries
