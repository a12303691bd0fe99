"""Embeddings on each protocol that has them."""

import base64
import json
import struct

import pytest

from leia_runtime import Host
from leia_runtime.boundary import send
from leia_runtime.host.protocol import Embedding, Price, ProviderConfig, Request
from leia_runtime.values.errors import ProviderError
from model_server import ModelServer, failure, raw
from vendor_types import faults
from wires import KEY, openai

VECTORS = [[1.0, 0.5], [0.25, -2.0]]
VERTEX = "/v1beta1/publishers/google"
OPENAI = {
    "data": [{"index": 1, "embedding": VECTORS[1]}, {"index": 0, "embedding": VECTORS[0]}],
    "usage": {"prompt_tokens": 4, "total_tokens": 4},
}
GEMINI = {"embeddings": [{"values": v} for v in VECTORS], "usageMetadata": {"promptTokenCount": 4}}
PREDICTED = [{"embeddings": {"values": v, "statistics": {"token_count": 2}}} for v in VECTORS]
REPLIES = {
    "openai": OPENAI,
    "openai_responses": OPENAI,
    "ollama": {"embeddings": VECTORS, "prompt_eval_count": 4},
    "gemini": GEMINI,
}
every_protocol = pytest.mark.parametrize("protocol", REPLIES)


def embed(server, protocol="openai", path="", model="small", **settings):
    config = ProviderConfig("m", protocol, server.origin + path, KEY, model, **settings)
    return send(Request(embedding=Embedding(("a", "b"), "query", 2)), config)


@every_protocol
def test_vectors_come_in_order_with_usage_after_a_retry(server, protocol):
    server.script(failure(503), raw(REPLIES[protocol]))
    settings = {"price": Price(input=1e6), "headers": (("x-team", "a"),), "extra": '{"user": "u"}'}
    result = embed(server, protocol, **settings)
    assert [*map(list, result.vectors)] == VECTORS
    assert (result.usage.input_tokens, result.usage.cost, result.usage.retries) == (4, 4, 1)
    sent = server.requests[1]
    assert KEY in str(sent.headers) and (sent.headers["x-team"], sent.body["user"]) == ("a", "u")


@pytest.mark.parametrize(
    ("protocol", "base", "path"),
    [
        ("openai", "", "/v1/embeddings"),
        ("openai", "/api/v4/chat/completions", "/api/v4/embeddings"),
        ("openai", "/v1/embeddings", "/v1/embeddings"),
        ("openai", "/openai/deployments/d?v=1", "/openai/deployments/d/embeddings?v=1"),
        ("openai_responses", "/v1/responses", "/v1/embeddings"),
        ("ollama", "/api", "/api/embed"),
        ("gemini", "", "/v1beta/models/small:batchEmbedContents"),
    ],
)
def test_addresses(server, protocol, base, path):
    server.script(raw(REPLIES[protocol]))
    embed(server, protocol, base)
    assert server.requests[0].path == path


def test_one_entry_can_both_chat_and_embed(server):
    server.script(raw(OPENAI), openai(["hi"]), raw(OPENAI))
    embed(server)
    send(Request(), ProviderConfig("m", "openai", server.origin, KEY, "small"))
    embed(server)
    paths = [request.path.removeprefix("/v1/") for request in server.requests]
    assert paths == ["embeddings", "chat/completions", "embeddings"]


def test_vectors_in_base64(server):
    packed = [base64.b64encode(struct.pack("<2f", *vector)).decode() for vector in VECTORS]
    server.script(raw({"data": [{"embedding": each} for each in packed]}))
    assert [*map(list, embed(server).vectors)] == VECTORS


def test_a_protocol_without_embeddings_says_which_have_them(server):
    with pytest.raises(ProviderError, match="has no embeddings; the protocols that do are openai"):
        embed(server, "anthropic")
    assert not server.requests


@every_protocol
def test_no_reply_can_put_the_key_in_a_record_trace_or_error(server, protocol, tmp_path):
    odd = {"data": [{"embedding": KEY}], "embeddings": [[KEY], [KEY]], "model": KEY}
    server.script(failure(401, f"Bad key {KEY}"), raw(f"<html>{KEY}"), raw(odd), raw({}))
    kept = []
    with Host(record=tmp_path / "run.json", trace=kept.append, trace_content=True):
        for _ in range(4):
            with pytest.raises(ProviderError) as caught:
                embed(server, protocol)
            kept.append(str(caught.value))
        server.script(raw(REPLIES[protocol] | {"model": KEY}))
        kept.append(embed(server, protocol))
    assert "MARKER" not in str(kept) + (tmp_path / "run.json").read_text()


def test_a_script_that_may_not_choose_an_address_cannot_embed_there(server):
    with Host(script_providers=False), pytest.raises(ProviderError, match="does not allow"):
        embed(server)
    assert not server.connections


def test_a_list_falls_back_to_the_same_model_elsewhere(leia, server):
    entry = '{protocol: "openai", base_url: "%s", provider_model: "small", retries: 0}'
    server.script(raw(OPENAI))
    with ModelServer(failure(503)) as broken:
        models = f"model {{ a: {entry % broken.url}, b: {entry % server.url} }}\n"
        printed = leia(models + 'print(json.encode((llm.embed(["x", "y"], {model: ["a", "b"]}))))')
    assert json.loads(printed) == VECTORS


def test_requests_are_of_the_sdks_types(server):
    from ollama._types import EmbedRequest
    from openai.types import EmbeddingCreateParams

    for protocol, kind in ("openai", EmbeddingCreateParams), ("ollama", EmbedRequest):
        server.script(raw(REPLIES[protocol]))
        embed(server, protocol)
        assert faults(kind, server.bodies[-1]) == [] and server.bodies[-1]["dimensions"] == 2
    assert server.bodies[-1]["truncate"] is False


@pytest.mark.parametrize(
    ("base", "model", "reply"),
    [
        ("", "gemini-embedding-001", GEMINI),
        (VERTEX, "gemini-embedding-001", GEMINI),
        (VERTEX, "text-embedding-005", {"predictions": PREDICTED}),
    ],
)
def test_geminis_requests_are_those_that_its_sdk_sends(server, base, model, reply):
    from google import genai

    server.respond = lambda body: raw(reply)
    result = embed(server, "gemini", base, model)
    assert ([*map(list, result.vectors)], result.usage.input_tokens) == (VECTORS, 4)
    config = {"task_type": "RETRIEVAL_QUERY", "output_dimensionality": 2}
    config |= {"auto_truncate": False} if "predictions" in reply else {}
    options = {"base_url": server.origin, "api_version": "v1beta1" if base else "v1beta"}
    with genai.Client(vertexai=bool(base), api_key="unused", http_options=options) as client:
        contents = [{"role": "user", "parts": [{"text": text}]} for text in "ab"]
        client.models.embed_content(model=model, contents=contents, config=config)
    ours, theirs = server.requests
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
