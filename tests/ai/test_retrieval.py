import sys

import pytest

from conversations import rows, texts
from leia_runtime import from_python, llm


def test_an_empty_collection_renders_no_document(leia, model):
    provider = model("ok")
    printed = leia("""
        nothing := llm.corpus_reset(llm.corpus(["a"]))
        print(llm.context(nothing).text, llm.retrieve(nothing, "a").text, llm.evidence([]).text)
        print(llm.context({owner: "ops"}).text)
        llm.turn({user: "q", context: nothing, evidence: []})
    """)
    assert rows(printed) == ["Context: Context: Evidence:", "Context:", "[doc1]", '{"owner":"ops"}']
    assert texts(provider.requests[0]) == ["q", "Context:"]


def test_chunks_keep_their_source(leia):
    printed = leia("""
        guide := llm.doc({id: "g", source: "guide.md", sections: {use: "Use it.", buy: "Buy it."}})
        steps := {id: "s", sections: [{text: "One."}, {name: "end", text: "Two."}]}
        for _, c := range llm.chunks([guide, steps, "Loose."], {tags: ["t"]}).docs {
            print(c.id, c.chunk_index, c.citation.doc_id, c.citation.snippet, c.metadata.tags[1])
        }
        print(llm.search(llm.chunk(guide), "buy", {limit: 1}).text)
    """)
    assert rows(printed) == [
        *("g#buy 1 g Buy it. t", "g#use 2 g Use it. t", "s#section1 1 s One. t"),
        *("s#end 2 s Two. t", "doc1#chunk1 1 doc1 Loose. t"),
        *("Context:", "[g#buy] section buy", "Source: guide.md", "Artifact: g", "Buy it."),
    ]


def test_a_corpus_is_never_changed_and_a_snippet_is_short(leia):
    printed = leia("""
        one := llm.corpus(["a"], {name: "notes"})
        two := llm.corpus_add(one, llm.doc("x" .. string.rep("é", 100), {id: 7}))
        print(one.count, two.count, two.name, two.kind, llm.corpus(["a"], {reset: true}).count)
        snippet := llm.cite(two.docs[2]).snippet
        print(#snippet, utf8.len(snippet), llm.retrieve(two, 7).matches[1].id)
    """)
    assert rows(printed) == ["1 2 notes local_corpus 0", "182 93 7"]


def test_retrieval_work_grows_in_step_with_the_documents():
    def calls_made(size):
        docs = llm.collection(from_python([{"id": n, "text": f"note {n}"} for n in range(size)]))
        made = []
        sys.setprofile(lambda *_: made.append(None))
        try:
            found = llm.retrieve(docs, "note 17")
        finally:
            sys.setprofile(None)
        assert "17" in found.matches[1].text
        return len(made)

    assert calls_made(500) < 10.5 * calls_made(50)


@pytest.mark.parametrize(
    "change",
    [
        'doc.text = "zebra"',
        'doc.metadata.owner = "zebra"',
        'append(doc.tags, "zebra")',
        'doc.tags[1] = "zebra"',
        'doc.metadata.nested.deep = ["zebra"]',
        'doc.metadata[true] = "zebra"',
        "doc.metadata.count = true",
        "doc.metadata.nested.sizes[1] = true",
        'setmetatable(doc, {__index: {section: "zebra"}})',
        'notes.docs[140] = {id: "d140", text: "zebra"}',
        'append(notes.docs, {id: "d140", title: "zebra"})',
        'table.remove(notes.docs, 1); doc.title = "zebra"',
    ],
)
def test_a_document_that_has_changed_since_the_last_query_is_read_again(leia, change):
    printed = leia(f"""
        made := []
        for n := 1; n <= 200; n++ {{
            metadata := {{count: 1, nested: {{sizes: [1]}}}}
            append(made, {{id: "d" .. n, text: "note", tags: ["t"], metadata: metadata}})
        }}
        notes := llm.collection(made)
        doc := notes.docs[140]
        func best() {{ return llm.retrieve(notes, "zebra true", {{limit: 1}}).matches[1] }}
        print(best().id, best().score)
        {change}
        print(best().id, best().score > 0)
    """)
    assert rows(printed) == ["d1 0", "d140 true"]


def test_plain_tables_and_metatables_are_read_anew_and_the_list_shows_nothing(leia):
    printed = leia("""
        hidden := {}
        notes := [{id: "a", text: "x"}, {id: "b", facts: {}}, {id: "c", text: "x"}]
        func best(query) { return llm.retrieve(notes, query, {limit: 1}).matches[1].id }
        best("x")
        notes[3].chunk_index = 77
        notes[2].facts.animal = "zebra"
        print(best("77"), best("zebra"), json.encode(notes[1]), #table.keys(notes))
        setmetatable(notes[3], {__index: hidden})
        notes[3].__llm_doc = true
        best("x")
        hidden.title = "okapi"
        print(best("okapi"))
    """)
    assert rows(printed) == ['c b {"id":"a","text":"x"} 3', "c"]
