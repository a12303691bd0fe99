import pytest

from conversations import rows, texts
from leia_runtime import llm
from leia_runtime.helpers.modules import LAZY
from leia_runtime.program.library import load_member


def test_every_member_loads_and_aliases_are_one_function():
    assert all(load_member(place) is not None for each in LAZY.values() for place in each.values())
    assert llm.toolof is llm.agent_as_tool is llm.handoff is llm.delegate
    assert llm.tool_info is llm.toolInfo is llm.tool_descriptor is llm.toolDescriptor


def test_any_value_gives_text_where_text_is_wanted(leia, model):
    provider = model(otherwise="ok")
    leia("""
        echo := agent { name: "echo", instructions: prompt { role: "system", text: "Rules." } }
        echo(42)
        echo({text: "Hi", lang: "fr"})
        echo(prompt`A ${1 + 1}`)
        first := echo(false)
        echo(first)
        llm.turn({messages: [llm.user(1.5), {role: "user", text: [1]}],
            metadata: {n: 7}, stop: [1]})
    """)
    sent = [texts(request)[-1] for request in provider.requests]
    assert sent == ["42", '{"lang":"fr","text":"Hi"}', "A 2", "false", "ok", "[1]"]
    last = provider.requests[-1]
    assert (texts(last)[0], last.metadata, last.stop) == ("1.5", {"n": "7"}, ["1"])


def test_missing_text_is_refused_before_any_request(leia, model):
    provider = model()
    printed = leia("""
        row := {}
        _, err := llm.turn({messages: [llm.user(row.question)]})
        print(err.kind, err.message)
        _, err = llm.run_agent({messages: [{role: "system", content: "Wrong field."}]})
        print(err.kind, err.message)
    """)
    assert rows(printed) == [
        "validation a user message has no text",
        "validation a system message has no text",
    ]
    assert provider.requests == []


def test_filters_compare_by_value(leia):
    printed = leia("""
        h := [{role: "user", step: 1}, {role: "user", step: 2}, {role: "user", step: true}]
        _, at := history.find(h, {step: 2})
        _, one := history.last(h, {step: 1})
        print(at, one, #history.find_all(h, {step: "2"}), history.find("no list"))
    """)
    assert rows(printed) == ["2 1 0 nil -1"]


def test_a_summary_is_cut_between_characters(leia):
    printed = leia("""
        h := [msg.user("ééé"), msg.tool_result("c", {n: 1}), msg.tool_error("c", "bad"), {}]
        print(chat.summarize(h).text)
        print(chat.summarize(h, {max_chars: 12}).text, chat.summarize(h, {max_chars: 2}).text)
    """)
    assert rows(printed) == ["user: ééé", 'tool: {"n":1}', "tool: bad", "user: é... us"]


@pytest.mark.parametrize(
    "use",
    [
        "llm.user(t)",
        'llm.turn({messages: [msg.tool_result("c", t)]})',
        'llm.run_agent({user: "Hi", output: t})',
        "llm.schema(t)",
        "llm.validate_output(t, {a: 1})",
        "llm.doc(t)",
        "llm.collection(t)",
        "chat.token_count(t)",
        "llm.config.redact(t)",
        'llm.tool_info(llm.tool("t", print, {schema: t}))',
        "loop.snapshot([t], {})",
    ],
)
def test_a_table_that_holds_itself_is_an_ordinary_error(leia_error, use):
    assert "holds itself" in leia_error(f"t := {{}}\nt.value = t\nt.docs = t\n{use}")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("msg.user()", "bad argument #1 to 'msg.user'"),
        ("llm.toolResult(1)", "bad argument to 'llm.tool_result'"),
        ("chat.window([], -1)", "#2 to 'chat.window' (non-negative max_tokens expected)"),
        ('llm.tool("t")', "'llm.tool' (name, function expected)"),
        ('llm.agent("a", print, 1)', "#3 to 'llm.agent' (flow function expected)"),
        ("llm.handoff(1)", "#1 to 'llm.toolof' (agent function expected)"),
        ("llm.policy(nil)", "#1 to 'llm.policy' (table expected)"),
        ("loop.resume(1, {})", "'loop.resume' (token, approval expected)"),
        ("x := tool { fn: print }", "tool dialect requires string field name"),
        ('x := agent { name: "a", config: 1 }', "field config must be a function"),
    ],
)
def test_a_wrong_argument_names_the_function(leia_error, source, message):
    assert message in leia_error(source)
