"""How a changed request is told in text, and text that must stay readable there."""

import random

from evaluating import ASK, report, report_on
from leia_runtime.recording.ledger import Ledger
from leiac.evaluate.drift.words import pieces
from projects import leiac, replace, write

SUITE = """
model {default: "fast", fast: {provider_model: os.getenv("FAST")}}
func named(name) { return tool { name: name, params: ["key"], fn: func(key) { return 1, nil } } }
clerk := agent {
    name: "clerk", params: ["question"], tools: [named("a"), named("b")], output: {units: 1}
    instructions: "Be brief. " .. string.rep("Count well. ", 500) .. "Be kind."
}
evaluate "rows" {
    for i := 1; i <= 10; i++ {
        eval.case(i, func() {
            _, err := clerk("Question " .. i)
            assert(err == nil, err)
        })
    }
}
"""


def test_every_changed_field_is_told_and_each_edit_once(model_server, monkeypatch):
    model_server.respond = lambda body: '{"units": 4}'
    monkeypatch.setenv("FAST", "fast-1")
    report_on(SUITE, "--record", "t.json")
    edits = {"brief": "short", "kind": "fair", '[named("a")': '[named("new"), named("a")'}
    for old, new in (edits | {"units: 1": "units: true", "Question": "Query"}).items():
        replace("main.leia", old, new)
    monkeypatch.delenv("FAST")
    text = leiac("evaluate", "--replay", "t.json", "--format", "text", status=1).stdout
    for edit in "[-brief-]{+short+}", "[-kind-]{+fair+}", "[-Question-]{+Query+}", "[-1-]{+true+}":
        assert text.count(edit) == 1
    assert text.count("Count well") < 20 and text.count(", in 10 request(s): rows / 1,") == 4

    # This is the replay's own message, which `leiac run` and pytest show too.
    message = report("--replay", "t.json", status=1)["findings"][1]["message"]
    fields = [
        line.split(" differs")[0].split()[-1] for line in message.split("\n") if "differs" in line
    ]
    assert fields == ["Messages[0].Text", "Messages[1].Text", "Tools[0]", "OutputShape.units"]
    assert "Be short." in message and "Be fair." in message and "- (nothing)" in message


def test_a_changed_default_model_is_told(echo_server):
    source = 'model {default: {provider_model: "small"}}\nevaluate "a" { llm.turn({user: "x"}) }'
    report_on(source, "--record", "t.json")
    replace("main.leia", "small", "large")
    text = leiac("evaluate", "--replay", "t.json", "--format", "text", status=1).stdout
    assert "model, in 1 request(s): a\n    [-small-]{+large+}" in text


def test_only_a_difference_that_cannot_be_seen_is_escaped(echo_server):
    words = "5\xa0km 👩\u200d💻 می\u200cخواهم 日本\u3000語"
    source = f'evaluate "{words}" {{ ask("{words} one two"); error("{words}") }}'
    report_on(ASK + source, "--record", "t.json", status=1)
    for name in "text", "junit":
        text = leiac("evaluate", "--replay", "t.json", "--format", name, status=1).stdout
        assert f'error("{words}")' in text and "\\" not in text
    replace("main.leia", "one two", "one three")
    assert (
        f'+ "{words} one three"' in report("--replay", "t.json", status=1)["findings"][1]["message"]
    )
    replace("main.leia", "one three", "one\xa0two")
    assert "one\\xa0two" in report("--replay", "t.json", status=1)["findings"][1]["message"]


def test_the_pieces_make_up_both_texts():
    chance = random.Random(1)
    for _ in range(300):
        old, new = ("".join(chance.choices(["a ", "b.\n", "語", "cd "], k=12)) for _ in range(2))
        found = pieces(old, new)
        for side, text in enumerate((old, new)):
            joined = "".join(piece[side] for piece in found)
            assert joined.replace("\\x20", " ").replace("\\n", "\n") == text


def test_a_refresh_indexes_a_shared_file_once(echo_server, monkeypatch):
    source = ASK + "".join(f'evaluate "c{n}" {{ ask("q{n}") }}\n' for n in range(5))
    report_on(source, "--record", "t.json")
    write({"t.cases/001-c0.records.json": "[]"})  # The folder no longer agrees with the file.
    replace("main.leia", "q3", "new")
    indexed, index = [], Ledger.index
    monkeypatch.setattr(Ledger, "index", lambda *given: indexed.append(index(*given)))
    assert report("--refresh", "t.json")["llm"]["replayed_turns"] == 4
    assert len(indexed) == 1 and len(echo_server.requests) == 6
    assert report("--replay", "t.json")["status"] == "ok"
