"""Each protocol's request for vectors, and its reply."""

from base64 import b64decode
from collections.abc import Sequence
from functools import lru_cache
from struct import iter_unpack
from typing import Any

from ...host.protocol import Embedding, Request, Result, Usage
from ...values.errors import ProviderError
from ..conversation import Json, settings
from ..replies import Reply, stated_cost, token_count
from ..routing.addresses import is_vertex
from ..wire import HttpProvider

_TASK_TYPES = {"document": "RETRIEVAL_DOCUMENT", "query": "RETRIEVAL_QUERY"}


class _VectorReply(Reply):
    wire = "embeddings"
    vectors: Sequence[Any] = ()

    def result(self) -> Result:
        return Result(usage=self.billed(), vectors=self.vectors)


class _Embedder(HttpProvider):
    """A chat provider's twin, with the same address, key, settings and retries."""

    def __init__(self, chat: HttpProvider) -> None:
        vars(self).update(vars(chat), name=_VectorReply.wire, _endpoints={})
        self.chat = chat

    def headers(self, key: str) -> dict[str, str]:
        return self.chat.headers(key)

    def body(self, request: Request, model: str, line: str = "") -> Json:
        assert request.embedding
        return self.body_for(request.embedding, model)

    def body_for(self, wanted: Embedding, model: str) -> Json:
        return settings(model=model, input=[*wanted.texts], dimensions=wanted.dimensions or None)


class _OpenAIReply(_VectorReply):
    def read_whole(self, data: Json) -> str:
        usage = data.get("usage")
        tokens = token_count(usage, "prompt_tokens") or token_count(usage, "total_tokens")
        self.usage = Usage(tokens, cost=stated_cost(usage))
        self.identify(data.get("model"))
        # Gemini leaves out an index of 0.
        entries = sorted(data["data"], key=lambda entry: entry.get("index") or 0)
        self.vectors = [_unpacked(entry["embedding"]) for entry in entries]
        return ""


def _unpacked(vector: Any) -> Any:
    """Some servers send base64 of 32-bit floats unasked."""
    if type(vector) is not str:
        return vector
    if len(data := b64decode(vector, validate=True)) % 4:
        raise ValueError("not whole floats")
    return [number for (number,) in iter_unpack("<f", data)]


class _OpenAIEmbedder(_Embedder):
    label = "openai-compatible embeddings"
    reply_class = _OpenAIReply

    def path(self, base: str, model: str, stream: bool) -> str:
        usual = self.chat.path(base.removesuffix("/embeddings"), model, stream)
        return usual.removesuffix("/chat/completions").removesuffix("/responses") + "/embeddings"


class _OllamaReply(_VectorReply):
    def read_whole(self, data: Json) -> str:
        self.usage = Usage(token_count(data, "prompt_eval_count"))
        self.identify(data.get("model"))
        self.vectors = data["embeddings"]
        return ""


class _OllamaEmbedder(_Embedder):
    label = "ollama embeddings"
    reply_class = _OllamaReply

    def path(self, base: str, model: str, stream: bool) -> str:
        return (
            self.chat.path(base.removesuffix("/embed"), model, stream).removesuffix("chat")
            + "embed"
        )

    def body_for(self, wanted: Embedding, model: str) -> Json:
        # Otherwise a text that is too long is cut without a word.
        return super().body_for(wanted, model) | {"truncate": False}


class _GeminiReply(_VectorReply):
    def read_whole(self, data: Json) -> str:
        found = data.get("embeddings") or [each["embeddings"] for each in data["predictions"]]
        counts = [token_count(each.get("statistics"), "token_count") for each in found]
        self.usage = Usage(
            token_count(data.get("usageMetadata"), "promptTokenCount") or sum(counts)
        )
        self.vectors = [each["values"] for each in found]
        return ""


class _GeminiEmbedder(_Embedder):
    label = "gemini embeddings"
    reply_class = _GeminiReply

    def _predicts(self, model: str) -> bool:
        """Vertex serves its older embedding models by another method."""
        return is_vertex(self.address) and "gemini" not in model

    def path(self, base: str, model: str, stream: bool) -> str:
        method = "predict" if self._predicts(model) else "batchEmbedContents"
        return self.chat.path(base, model, stream).removesuffix("generateContent") + method

    def body_for(self, wanted: Embedding, model: str) -> Json:
        task = _TASK_TYPES.get(wanted.purpose)
        size = settings(outputDimensionality=wanted.dimensions or None)
        if self._predicts(model):
            instances = [settings(content=text, task_type=task) for text in wanted.texts]
            return {"instances": instances, "parameters": size | {"autoTruncate": False}}
        each = settings(taskType=task) | size
        if is_vertex(self.address):
            each = settings(embedContentConfig=each)
        else:
            each["model"] = f"models/{model.removeprefix('models/')}"
        contents = [{"role": "user", "parts": [{"text": text}]} for text in wanted.texts]
        return {"requests": [{"content": content, **each} for content in contents]}


_EMBEDDERS: dict[str, type[_Embedder]] = {
    "openai": _OpenAIEmbedder,
    "openai_responses": _OpenAIEmbedder,
    "ollama": _OllamaEmbedder,
    "gemini": _GeminiEmbedder,
}


@lru_cache(maxsize=256)
def embedder_of(chat: HttpProvider) -> HttpProvider:
    """A provider whose `turn` answers a request's `embedding`."""
    if (kind := _EMBEDDERS.get(chat.reply_class.wire)) is None:
        fault = f"the {chat.label} has no embeddings; the protocols that do are"
        raise ProviderError("request", f"{fault} {', '.join(_EMBEDDERS)}")
    return kind(chat)
