"""`llm.embed` at the boundary, and retrieval by meaning."""

import json
import threading
from contextvars import copy_context

import pytest

from conversations import rows
from leia_runtime import (
    Budget,
    Host,
    ReplayError,
    Result,
    ScriptedProvider,
    Usage,
    from_python,
    llm,
)
from leia_runtime.recording.records import Record, record_fields
from leia_runtime.values.errors import RecordingError
from projects import contents, leiac, write

TOPICS = (("cat", "kitten"), ("rate", "bank"), ("rain", "wet"))
NOTES = """
notes := llm.collection([
    {id: "money", text: "The bank raised its rate."},
    {id: "pets", title: "Cats", text: "One sleeps."},
    {id: "blank", text: " "},
    {id: "both", text: "A wet cat."},
])
func best(query) { return llm.retrieve(notes, query, {embed: "small", limit: 2}).matches }
"""


def by_topic(request):
    """A model with one dimension for each topic."""
    texts = request.embedding.texts
    vectors = [[3 * sum(map(text.lower().count, words)) for words in TOPICS] for text in texts]
    return Result(vectors=vectors, usage=Usage(input_tokens=len(texts), cost=0.25))


def asked(provider):
    return [list(request.embedding.texts) for request in provider.requests]


def test_texts_and_documents_become_vectors(leia, model):
    provider = model([[1, 0.5], [0.25, -2]], [[4, 0]])
    printed = leia("""
        model { small: "embedder-3" }
        vectors, err := llm.embed(["a", llm.doc("b")], {model: "small", dimensions: 2})
        print(json.encode(vectors), err, #llm.embed("c", {purpose: "query"}), #llm.embed([]))
    """)
    assert rows(printed) == ["[[1,0.5],[0.25,-2]] nil 1 0"]
    first, second = provider.requests
    assert (first.model, first.embedding) == ("embedder-3", (("a", "b"), "", 2))
    assert second.embedding == (("c",), "query", 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('["a", " "]', "text 2, which is empty"),
        ('["a"], {dimensions: 1.5}', "dimensions must be a whole number"),
        ('["a"], {batch_size: 0}', "batch_size must be a whole number"),
        ('["a"], {purpose: "other"}', "purpose must be"),
        ('["a"], {model: ["one", "another"]}', "another and one cannot be compared"),
    ],
)
def test_bad_input_is_refused_before_any_request(leia, model, arguments, message):
    provider = model()
    printed = leia(f"vectors, err := llm.embed({arguments})\nprint(vectors, err.kind, err.message)")
    assert printed.startswith("nil\tvalidation") and message in printed and not provider.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ([[1]], "1 vector(s) for 2 text(s)"),
        ("a reply in words", "0 vector(s) for 2 text(s)"),
        ([[1], [1, 2]], "of different lengths"),
        ([[], []], "empty"),
        ([[1], ["x"]], "not a list of numbers"),
        ([[1], [float("nan")]], "not finite"),
    ],
)
def test_vectors_that_cannot_be_right_are_an_error(model, reply, message):
    model(reply)
    vectors, error = llm.embed(from_python(["a", "b"]))
    assert vectors is None and error.kind == "provider" and message in error.message


def test_a_provider_of_replies_alone_is_not_asked():
    class Talker:
        def turn(self, request, on_text):
            raise AssertionError

    with Host(provider=Talker()):
        assert "Talker has no method embed" in llm.embed("a")[1].message


def test_batches_keep_within_a_count_and_a_size(model):
    provider = model(otherwise=lambda request: [[len(text)] for text in request.embedding.texts])
    texts = [*("x" * size for size in range(1, 151)), "é" * 29_000, "x" * 70_000, "x"]
    vectors, _ = llm.embed(from_python(texts))
    assert [vector[1] for vector in vectors] == [*map(len, texts)]
    llm.embed(from_python(texts[:3]), from_python({"batch_size": 2}))
    assert [*map(len, asked(provider))] == [100, 50, 1, 1, 1, 2, 1]


@pytest.mark.parametrize("limit", [{"turns": 2}, {"tokens": 2}, {"money": 0.5}])
def test_each_batch_is_counted_traced_and_held_to_the_budget(model, limit):
    provider = model(otherwise=by_topic)
    with Host() as host, Budget(**limit):
        _, error = llm.embed(from_python(["a", "b", "c"]), from_python({"batch_size": 1}))
    assert error.kind == "budget"
    assert (host.usage.turns, host.usage.tokens, host.usage.cost) == (2, 2, 0.5)
    start, end = provider.events[:2]
    assert (start["type"], start["text_count"], end["usage"]["cost"]) == ("turn_start", 1, 0.25)
    assert provider.events[-1]["error_kind"] == "budget"


def test_a_sandbox_has_no_embeddings_unless_it_has_models(leia):
    with Host(sandbox=True, provider=(provider := ScriptedProvider([[1]]))):
        assert leia('print(pcall(func() { return llm.embed(["a"]) }))').startswith("false")
    assert not provider.requests


def test_a_recording_is_compact_and_exact_and_shows_drift(leia, tmp_path):
    path, source = tmp_path / "run.json", 'print(json.encode((llm.embed(["a cat", "%s"]))))'
    with Host(provider=ScriptedProvider([[0.1] * 300, [1 / 3] * 300]), record=path):
        printed = leia(source % "rain")
    [record] = json.loads(path.read_text())
    assert record["Request"]["Embedding"] == {"Texts": ["a cat", "rain"]}
    assert [*map(len, record["Result"]["PackedVectors"])] == [1600, 1600]
    with Host(replay=path):
        assert leia(source % "rain") == printed
    with pytest.raises(ReplayError, match=r"Embedding.Texts\[1\] differs"), Host(replay=path):
        llm.embed(from_python(["a cat", "snow"]))


def test_a_record_written_by_hand_can_list_its_numbers(tmp_path):
    path, request = tmp_path / "run.json", {"Embedding": {"Texts": ["a"]}}
    path.write_text(json.dumps([{"Request": request, "Result": {"Vectors": [[1, 0.5]]}}]))
    with Host(replay=path):
        assert list(llm.embed("a")[0][1]) == [1, 0.5]
    path.write_text(json.dumps([{"Request": request, "Result": {"PackedVectors": ["AAA="]}}]))
    with pytest.raises(RecordingError, match="run.json:1: in record 0, Result.PackedVectors"):
        Host(replay=path)


def test_the_record_of_a_reply_says_nothing_of_embeddings():
    with Host(provider=ScriptedProvider("hi"), observe=(seen := []).append):
        llm.turn(from_python({"user": "hello"}))
    written = json.dumps(record_fields(Record(seen[0])))
    assert "Embedding" not in written and "Vectors" not in written


def test_retrieval_ranks_by_meaning_and_embeds_each_document_once(leia, model):
    provider = model(otherwise=by_topic)
    printed = leia(NOTES + """
        for _, match := range best("kitten") { print(match.id, match.score) }
        print(best("bank")[1].id)
        notes.docs[1].text = "Rain."
        notes = llm.corpus_add(notes, [{id: "new", text: "A rate."}])
        print(best("wet")[1].id, best("bank")[1].id, llm.retrieve([], "a", {embed: "small"}).text)
    """)
    assert rows(printed) == ["pets 1.0", "both 0.707107", "money", "money new Context:"]
    assert asked(provider) == [
        ["The bank raised its rate.", "Cats\nOne sleeps.", "A wet cat."],
        *(["kitten"], ["bank"], ["Rain.", "A rate."], ["wet"], ["bank"]),
    ]
    assert [request.embedding.purpose for request in provider.requests[:2]] == ["document", "query"]


def test_a_corpus_keeps_its_vectors_as_it_grows(leia, model, monkeypatch):
    monkeypatch.setattr("leia_runtime.helpers.retrieval.meaning._MOST_RECENT", 0)
    provider = model(otherwise=by_topic)
    leia("""
        notes := llm.corpus([])
        for _, text := range ["cat", "rate", "rain"] {
            notes = llm.corpus_add(notes, text)
            llm.retrieve(notes, "wet", {embed: "small"})
        }
    """)
    assert asked(provider)[::2] == [["cat"], ["rate"], ["rain"]]


def test_a_list_that_is_made_for_each_query_is_embedded_once_by_each_model(leia, model):
    provider = model(otherwise=by_topic)
    leia("""
        for _, name := range ["small", "small", "large", {model: "large", dimensions: 3}] {
            llm.retrieve(["cat", "cat", "rain"], "wet", {embed: name})
        }
    """)
    documents = ["cat", "rain"]
    assert asked(provider) == [documents, ["wet"], ["wet"], documents, ["wet"], documents, ["wet"]]


def test_a_failed_retrieval_raises_and_keeps_what_it_paid_for(leia, model):
    provider = model(by_topic, ConnectionError("down"), otherwise=by_topic)
    printed = leia("""
        func find() { return llm.retrieve(["cat", "rain"], "wet", {embed: {batch_size: 1}}) }
        ok, err := pcall(find)
        print(ok, err.kind, find().matches[1].text)
    """)
    assert rows(printed) == ["false network rain"]
    assert asked(provider) == [["cat"], ["rain"], ["rain"], ["wet"]]


def test_each_recording_has_its_own_documents_vectors(module, tmp_path):
    best = module(NOTES + "return {best: best}")["best"]
    with Host(provider=ScriptedProvider(otherwise=by_topic)):
        for name in "first", "second":
            with Host(record=tmp_path / name):
                best("kitten")
    for name in "second", "first":
        with Host(replay=tmp_path / name):
            assert best("kitten")[1].id == "pets"


def test_threads_that_ask_at_once_embed_the_documents_once(module, model):
    provider = model(otherwise=by_topic, delay=0.02)
    best = module(NOTES + "return {best: best}")["best"]
    threads = [threading.Thread(target=copy_context().run, args=(best, "cat")) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(map(len, asked(provider))) == [1, 1, 1, 1, 3]


def test_check_and_golden_know_of_embeddings(in_tmp_path):
    source = 'v, err := llm.embed(["a cat"], {purpose: "query", dimension: 3})\nprint(v, err)'
    write({"x.leia": source, "pyproject.toml": "[tool.leiac]\n"})
    assert "`dimensions`" in leiac("check", "x.leia").output
    with Host(provider=ScriptedProvider([[1]]), record="x.records.json"):
        llm.embed("a cat", from_python({"purpose": "query"}))
    leiac("golden", "--update")
    assert b'purpose: "query"\nembed:\n    a cat\n' in b"".join(contents("golden").values())
