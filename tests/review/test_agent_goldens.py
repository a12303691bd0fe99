"""The golden file of each exported agent."""

import os
import shutil
from pathlib import Path

import pytest

from projects import contents, leiac, replace, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def goldens(source, status=0):
    """Each agent's golden file by its name, without its first line."""
    write({"pyproject.toml": "[tool.leiac]\n", "x.leia": source})
    assert not leiac("golden", "--update", status=status).stderr or status
    files = Path("golden").glob("x.*agent.txt")
    return {file.name[2:-10]: file.read_text().split("\n", 2)[2] for file in files}


def requests(fields, above=""):
    """What follows the heading of an agent with these fields."""
    text = goldens(f'{above}\na := agent {{name: "a", {fields}}}')["a"]
    return text.partition("\n\n")[2].replace("model: (default)\n", "")


def test_it_has_the_first_request_with_tools_and_shape(model_server):
    source = """
        Label := shape {label: "string"}
        look := tool {name: "look", params: ["id"], description: "Looks.", fn: func() {}}
        sort := agent {
            name: "sorter", description: "Sorts.", params: ["ticket"], instructions: "Sort it."
            tools: [look], output: Label, temperature: 0, budget: {money: 1}
        }
    """
    text = goldens(source)["sort"]
    assert text.startswith(
        "== agent sorter(ticket) ==\ndescription:\n    Sorts.\n\n"
        "== request 1 ==\nmodel: (default)\ntemperature: 0\ntool look(id):\n    Looks.\noutput:\n"
    )
    assert '"label": {' in text and text.endswith("system:\n    Sort it.\nuser:\n    ${ticket}\n")
    assert not model_server.requests


def test_a_shared_prompt_shows_under_each_agent_that_it_reaches():
    uses = 'import "style"\n{0} := agent {{name: "{0}", instructions: style.house}}\n'
    write({"style.leia": 'return {house: "Be kind."}', "sub/y.leia": uses.format("c")})
    write({"leia.mod": ""})
    goldens(uses.format("a") + 'b := agent {name: "b", instructions: "Be brief."}')
    replace("style.leia", "kind", "firm")
    diff = leiac("golden", status=1).stdout
    changed = [line.split()[1] for line in diff.splitlines() if line.startswith("+++")]
    assert changed == ["golden/style.py", "golden/sub/y.c.agent.txt", "golden/x.a.agent.txt"]
    assert diff.count("-    Be kind.\n+    Be firm.\n") == 2


def test_typed_parameters_and_their_fields_are_placeholders():
    text = requests(
        """params: {order: Order, n: "int", tone: llm.enum("dry", "warm"), scans: ["file"]}
        instructions: "${n} ${tone} ${order.due} ${order.lines[1].sku} ${order.paid}"
        user: [order.lines, scans]""",
        'Line := shape {sku: "string", count: "int"}\n'
        'Order := shape {due: "date", lines: [Line], paid: "bool"}',
    )
    assert text == (
        "== request 1 ==\n"
        "system:\n    ${n} ${tone} ${order.due} ${order.lines[1].sku} ${order.paid}\n"
        'user:\n    [{"count":"${order.lines[1].count}","sku":"${order.lines[1].sku}"}]\n'
        "  file ${scans[1]}\n"
    )


def test_a_parameter_that_is_computed_with_is_a_stated_sample_and_each_branch_shows():
    text = requests("""
        params: {words: {type: "int", minimum: 10}, urgent: "bool", note: "string?"}
        max_tokens: words * 2, instructions: urgent && "Hurry." || "Think.", user: note || "None."
    """)
    assert text.split("\n\n") == [
        "== request 1, with words = 11, urgent = true ==\nmax_tokens: 22\n"
        "system:\n    Hurry.\nuser:\n    ${note}",
        "== request 2, with urgent = false, words = 11 ==\nmax_tokens: 22\n"
        "system:\n    Think.\nuser:\n    ${note}",
        "== request 3, with note = nil, words = 11, urgent = true ==\nmax_tokens: 22\n"
        "(message 1 as in request 1)\nuser:\n    None.\n",
    ]


def test_each_alternative_of_a_parameter_shows():
    shapes = 'A := shape {a: "string"}\nB := shape {b: "string"}'
    text = requests("params: {it: llm.one_of(A, B)}", shapes)
    assert '{"a":"${it.a}"}' in text and '{"b":"${it.b}"}' in text


@pytest.mark.parametrize(
    "params, user, heading, sent",
    [
        ("q", "q", "", "${q}"),
        ("q, who", "q:trim() .. who.home.city", "", "${q}${who.home.city}"),
        ("book", '"${book.title}"', "", "${book.title}"),
        ("tags, n", 'table.concat(tags, "") .. (n + 1)', ", with n = 2", "${tags[1]}3"),
    ],
)
def test_a_config_gets_what_it_reads_of_untyped_parameters(params, user, heading, sent):
    text = requests(f"config: func({params}) {{ return {{user: {user}}}, nil }}")
    assert text == f"== request 1{heading} ==\nuser:\n    {sent}\n"


def test_a_flow_runs_as_far_as_its_first_request():
    flow = 'func(q) {\npcall(llm.turn, {user: "Plan ${q}"})\nllm.turn({user: "Later"})\n}'
    text = requests(f'params: ["q"], instructions: "Rules.", flow: {flow}')
    assert text == "== request 1 ==\nsystem:\n    Rules.\nuser:\n    Plan ${q}\n"


def test_a_flows_instructions_show_though_it_first_asks_something_else():
    flow = "func(q) {\nctx, _ := context.withTimeout(30)\n"
    flow += 'llm.react({messages: [llm.system("Sort.")], ctx: ctx})\nllm.turn({user: q})\n}'
    text = requests(f'params: ["q"], instructions: "Rules.", flow: {flow}')
    assert text.index("system:\n    Sort.") < text.index("system:\n    Rules.")


@pytest.mark.parametrize(
    "first, reason",
    [
        ('llm.dispatch({tool: "t", args: {}}, [t])', "it calls a tool first"),
        ("go func() {}()", "it starts tasks, and any may be first"),
        ('error("not today")', "it fails: not today"),
        ('fs.writefile("made", "")', "it fails: filesystem write access disabled"),
        ("sh`touch made`", "it fails: process shell access disabled"),
        ("time.sleep(600)", "it waits first"),
        ("if true { return q, nil }", "it returns without one"),
    ],
)
def test_it_says_why_a_request_cannot_be_worked_out_and_shows_the_fields(first, reason):
    flow = f"func(q) {{\n{first}\nreturn llm.turn({{user: q}})\n}}"
    tool = 't := tool {name: "t", fn: func() { os.exit(3) }}'
    assert requests(f'params: ["q"], instructions: "Rules.", flow: {flow}', tool) == (
        f"== the request cannot be worked out ==\n    {reason}\n\n"
        "== request 1, of its fields without the flow ==\nsystem:\n    Rules.\nuser:\n    ${q}\n"
    )
    assert not Path("made").exists()


def test_it_is_the_same_on_every_machine(monkeypatch):
    facts = "${rand.int(1, 1000000)} ${uuid.v4()} ${os.date('%Y-%m-%d %H')} ${time.now().year} "
    facts += "${os.getenv('HOME')} ${os.getenv('MODEL')} ${os.hostname()} ${fs.cwd()}"
    write({"rules.txt": "Read."})
    config = f'func(q) {{ return {{user: "{facts} " .. fs.readfile("rules.txt")}}, nil }}'
    text = goldens(f'a := agent {{name: "a", config: {config}}}')["a"]
    assert text.endswith(" 2001-02-03 04 2001 nil nil ${os.hostname()} . Read.\n")
    assert "\nRandom values are fixed.\nThe clock reads 2001-02-03 04:05:06 UTC.\n" in text
    shutil.copytree(".", "../elsewhere")
    os.chdir("../elsewhere/golden")
    for name, value in {"MODEL": "m", "LEIA_LLM_MODEL": "m", "TZ": "JST-9"}.items():
        monkeypatch.setenv(name, value)
    leiac("golden")


def test_returned_and_made_agents_have_one_and_private_ones_have_none():
    write({"lib.leia": 'return {helper: agent {name: "helper"}}'})
    source = """
        lib := require("lib")
        func make(name) { return agent {name: name, instructions: name} }
        early := make("early")
        print("acts")
        private := make("private")
        return {early: early, late: make("late"), team: {one: make("one")}, lib: lib}
    """
    assert sorted(goldens(source)) == ["early", "late", "team.one"]
    replace("x.leia", 'late: make("late"), ', "")
    leiac("golden", "x.leia", "--update")
    assert "x.late.agent.txt" not in contents("golden") and "lib.py" in contents("golden")


def test_an_import_that_calls_a_model_is_stopped(model_server):
    source = 'llm.turn({user: "Hi"})\na := agent {name: "a"}\nreturn {a: a}'
    assert goldens(source, status=1)["a"].endswith("as its file loads, it calls a model\n")
    assert not model_server.requests


def test_retrieval_by_meaning_does_not_hide_the_prompt():
    config = """func(q) {
        found := llm.retrieve([llm.doc("Open at 9.")], q, {embed: "small"})
        return {system: "Answer.", user: q, context: found}, nil
    }"""
    text = goldens(f'a := agent {{name: "a", config: {config}}}')["a"]
    assert "Every text is given the same vector." in text and "system:\n    Answer." in text


def test_extern_tools_need_no_function_and_no_mcp_server_starts():
    above = """
        refund := tool {name: "refund", description: "Pays.", params: ["order"], extern: true}
        files := llm.mcp({name: "files", command: ["touch", "started"], only: ["read", "list"]})
        remote := llm.mcp({url: os.getenv("URL")})
    """
    assert requests("tools: [refund, files, remote]", above).splitlines()[1:8] == [
        "tool refund(order):",
        "    Pays.",
        "tool ${MCP server files}():",
        "    Stands for read, list, which only the running server can describe.",
        "  requires: process",
        "tool ${MCP server http}():",
        "    Stands for its tools, which only the running server can describe.",
    ]
    assert not Path("started").exists()
    assert "it calls a tool first" in requests('flow: func() { refund.fn("1") }', above)
