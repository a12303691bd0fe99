"""The top level runs once for many rows, and each row starts from what it left."""

from pathlib import Path

import pytest

from emitted import python_of
from leiac.batch.copies import Copy
from model_server import call, raw, say


@pytest.fixture
def loads(monkeypatch):
    loads, load = [], Copy.load
    monkeypatch.setattr(Copy, "load", lambda *given: (loads.append(1), load(*given)))
    return loads


def run_flow(batch, top, body):
    flow = f'a := agent {{ name: "a", params: ["text"], flow: func(text) {{\n{body}\n}} }}'
    batch.write("a.leia", f"{top}\n{flow}")
    batch.rows(3)
    done = batch.run("--agent", "a", "--concurrency", "1")
    assert done.exit_code == 0, done.stderr
    return done


@pytest.mark.parametrize(
    ("top", "seen", "change"),
    [
        ("n := 0", "n", "n += 1"),
        ("t := {n: 1}", "math.type(t.n)", "t.n = 1.0"),
        ("t := {deep: [{list: [1]}]}", "json.encode(t)", "append(t.deep[1].list, text)"),
        ("t := {a: 1, b: 2}", "next(t)", "t[next(t)] = nil; t.a = 1"),
        ("t := {}", "t[true]", "t[true] = text"),
        ("t := {[0.5]: 1}", "t[0.5]", "t[0.5] = text"),
        ("t := {}", "t.x", "setmetatable(t, {__index: {x: 1}})"),
        ("t := setmetatable({}, {__index: {x: 1}})", "t.x", "getmetatable(t).__index.x = 2"),
        ("t := setmetatable({}, {__index: {x: 1}})", "t.x", "setmetatable(t, nil)"),
        ('t := json.decode("[1, null]")', "json.encode(t)", "t[3] = 3"),
        ("func make_() { n := 0; return func() { n += 1; return n } }\nf := make_()", "f()", ""),
        ('lib := require("lib")', "lib.bump()", ""),
        ("", 'require("lib").bump()', ""),
        ("log.setLevel(0)", "#log.history()", "log.info(text)"),
        ("lock := sync.mutex()", "1", "lock.lock()"),
        ("string.mine = 1", "string.mine", "string.mine = 2"),
        ("", "string.mine", "string.mine = 2"),
        ("", 'llm.turn({user: "x"}).usage != nil', 'llm.register_models({default: "changed"})'),
    ],
)
def test_no_row_sees_what_another_changed(batch, loads, top, seen, change):
    Path("lib.leia").write_text("n := 0\nreturn {bump: func() { n += 1; return n }}")
    done = run_flow(batch, top, f"seen := tostring({seen})\n{change}\nreturn seen, nil")
    assert (len(set(batch.values)), len(loads)) == (1, 1), done.stderr
    assert "changed" not in [body["model"] for body in batch.server.bodies]


CLASSES = """func counter() { n := 0; return func() { n += 1; return n } }
C := {n: 0, zero: func() { return 0 }}
C.__index = C
C.get = func(self) { return 1 }
D := setmetatable({n: 5}, C)
D.__index = D
C.all = []
C.count = counter()
c := setmetatable({own: 0}, C)
d := setmetatable({}, D)
"""


@pytest.mark.parametrize(
    ("seen", "change"),
    [
        ("c.own", "c.own += 1"),
        ("c.n", "c.n += 1"),
        ("c.n", "C.n += 1"),
        ("D.more", "D.more = 1"),
        ("c:get()", "C.get = func(self) { return 2 }"),
        ("#c.all", "table.insert(C.all, 1)"),
        ("C.count()", ""),
        ("c.n", "setmetatable(c, D)"),
    ],
)
def test_no_row_sees_what_another_changed_in_a_class(batch, loads, seen, change):
    step = f"func() {{ seen := {seen}\n{change}\nreturn seen, c.own, d.n }}"
    Path("lib.leia").write_text(library := f"{CLASSES}return {{step: {step}}}")
    assert "class _C:" in python_of(library)
    run_flow(batch, 'lib := require("lib")', "return tostring((lib.step())), nil")
    assert (len(set(batch.values)), len(loads)) == (1, 1)


def test_an_agent_with_tools_and_shapes_is_loaded_once(batch, loads):
    source = """
        Label := shape { label: "string" }
        model { default: {provider_model: "small"} }
        words := regexp.compile("[a-z]+")
        look := tool { name: "look", params: {n: "int?"}, fn: func(n) { return words != nil, nil } }
        a := agent { name: "a", params: {text: "string"}, user: text, tools: [look], output: Label }
    """
    batch.write("a.leia", source)
    batch.rows(2)
    batch.server.script(*[call("look"), say('{"label": "x"}')] * 2)
    done = batch.run("--agent", "a", "--concurrency", "1")
    assert (batch.values, len(loads)) == ([{"label": "x"}] * 2, 1), done.stderr


@pytest.mark.parametrize(
    ("top", "seen", "distinct"),
    [
        ("id := uuid.v4()", "id", 3),
        ("n := rand.int(1, 1000000000)", "n", 3),
        ("rand.seed(7)", "rand.int(1, 1000000000)", 1),
        ("started := time.now()", "1", 1),
    ],
)
def test_a_top_level_that_chance_decides_runs_for_each_row(batch, top, seen, distinct):
    done = run_flow(batch, top, f"return tostring({seen}), nil")
    assert len(set(batch.values)) == distinct
    assert "the top level runs again for each row" in done.stderr


def test_a_task_that_a_row_leaves_reaches_no_other(batch):
    body = "go func() { for { t.n += 1; time.sleep(0.001) } }()\nreturn first, nil"
    run_flow(batch, "t := {n: 0}", f"first := tostring(t.n)\n{body}")
    assert batch.values == ["0"] * 3


def test_what_the_top_level_prints_is_in_each_rows_output(batch):
    Path("lib.leia").write_text('print("loaded")\nreturn {}')
    run_flow(batch, 'lib := require("lib")', "print(text)\nreturn text, nil")
    assert [each["output"] for each in batch.records] == [f"loaded\nr{n}\n" for n in (1, 2, 3)]


def test_documents_are_embedded_once_for_all_rows(batch):
    def respond(body):
        data = [{"index": n, "embedding": [1, len(text)]} for n, text in enumerate(body["input"])]
        return raw({"data": data})

    batch.server.respond = respond
    body = 'llm.retrieve(docs, text, {embed: "vectors"})\nreturn text, nil'
    run_flow(batch, 'docs := llm.collection(["one", "three"])', body)
    sent = [body["input"] for body in batch.server.bodies]
    assert sent == [["one", "three"], ["r1"], ["r2"], ["r3"]]
