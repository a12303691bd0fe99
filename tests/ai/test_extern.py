"""Tools that the source declares and Python binds."""

import asyncio
import pickle
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest

from leia_runtime import (
    Agent,
    ApprovalPending,
    Host,
    ModelError,
    Result,
    ScriptedProvider,
    ToolCall,
)
from leiac.source import SourceFile
from projects import leiac, python, write

call = ScriptedProvider.call

LINE = 'Line := shape { sku: "string", price: "decimal" }\n'
REFUND = LINE + """
refund := tool {
    name: "refund"
    params: {order: "string", amount: "decimal", due: "date?", lines: llm.optional([Line])}
    extern: true
}
"""
SUPPORT = 'support := agent { name: "support", params: {message: "string"}, tools: [refund] }\n'
WHO = """
who := tool { name: "who", extern: true }
inner := agent { name: "inner", params: {q: "string"}, instructions: "On ${q}.", tools: [who] }
outer := agent { name: "outer", params: {q: "string"}, tools: [inner] }
"""
UNBOUND = "the extern tool who is not bound: call the agent from Python, as agent.bind(who="


@pytest.fixture
def load(engine):
    """Gives a source's variable, by either engine."""

    def value(source, name):
        returned = engine(SourceFile("test.leia", f'{source}\nprint("")\nreturn {name}'))
        return returned[0] if type(returned) is tuple else returned

    return value


def test_arguments_arrive_by_name_as_their_types(load, model):
    support, line = load(REFUND + SUPPORT, "[support, Line]")
    lines = [{"sku": "a", "price": "0.10"}]
    provider = model(
        call("refund", order="17", amount="0.10", due="2026-03-01", lines=lines),
        call("refund", order="18", amount="5", due=None),
        call("refund", order="19", amount="lots"),
        "Done.",
    )
    seen = []

    def refund(db, lines, due, amount, order):
        seen.append((db, order, amount, due, lines))
        return {"left": amount}

    assert support.bind(refund=partial(refund, db="main")).invoke("Refund.") == "Done."
    assert seen == [
        ("main", "17", Decimal("0.10"), date(2026, 3, 1), [line(sku="a", price=Decimal("0.10"))]),
        ("main", "18", Decimal(5), None, None),
    ]
    results = [each for each in provider.requests[-1].messages if each.role == "tool"]
    assert [each.value for each in results] == [{"left": "0.10"}, {"left": "5"}, None]
    assert results[2].error.startswith("bad arguments for refund")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('params: ["from", "n"]', {"from_": "2026-03-01", "n": 2.0}),
        ('params: shape {from: "date", n: "int"}', {"from_": date(2026, 3, 1), "n": 2}),
        ('schema: shape {from: "date", m: "int?"}', {"from_": date(2026, 3, 1), "m": None}),
        ('schema: llm.schema({from: "string", n: "int"})', {"from_": "2026-03-01", "n": 2}),
        ('schema: {type: "object"}', {"from": "2026-03-01", "n": 2.0}),
        ("extern: true", {}),
    ],
)
def test_every_way_to_declare_parameters(load, model, fields, expected):
    options = fields if "extern" in fields else f"extern: true, {fields}"
    agent = load(
        f't := llm.tool("send-mail", nil, {{{options}}})', 'agent { name: "a", tools: [t] }'
    )
    model(call("send-mail", **{"from": "2026-03-01", "n": 2.0}), "Sent.")
    seen = {}
    agent.bind(send_mail=lambda **given: seen.update(given)).invoke("Go.")
    assert repr(seen) == repr(expected)


@pytest.mark.parametrize(
    "agent",
    [
        "inner",
        "outer",
        'agent { name: "a", tools: [llm.toolof(outer, {name: "b"})] }',
        'agent { name: "a", tools: [who], flow: func() { return llm.react({user: "q"}) } }',
        'agent { name: "a", flow: func() { return llm.turn({user: "q", tools: [who]}) } }',
    ],
)
def test_an_unbound_tool_is_an_error_before_any_request(load, model, agent):
    provider = model()
    with pytest.raises(ModelError) as raised:
        load(WHO, agent).bind(woh=print).invoke("q")
    assert (raised.value.kind, provider.requests) == ("unbound", [])
    assert str(raised.value) == f"{UNBOUND}function).invoke(...). Bound so far: woh"


def test_a_tool_that_only_a_call_reveals_ends_the_whole_run(load, model):
    source = WHO + 'late := llm.agent("late", func(q) { return {user: q, tools: [who]} })'
    provider = model(call("late", q="q"))
    with pytest.raises(ModelError, match="who is not bound"):
        load(source, 'agent { name: "a", tools: [late] }').invoke("q")
    assert len(provider.requests) == 1


def test_a_typed_agent_still_sees_tools_that_change(leia, model):
    provider = model("One.", "Two.")
    leia("""
        current := llm.tool("first", print)
        a := agent { name: "a", params: {q: "string"}, tools: [current] }
        a("q")
        current = llm.tool("second", print)
        a("q")
    """)
    assert [each.tools[0].name for each in provider.requests] == ["first", "second"]


def test_a_binding_that_cannot_work_is_refused(load, model):
    provider, support = model(), load(REFUND + SUPPORT, "support")
    with pytest.raises(ModelError, match="does not fit.*'total'"):
        support.bind(refund=lambda order, total: None).invoke("q")
    with pytest.raises(TypeError, match="needs a function for refund"):
        support.bind(refund="refund")
    with pytest.raises(TypeError, match="under its tool's name"):
        support.bind(print)
    assert not provider.requests


@pytest.mark.parametrize(
    ("fields", "message"),
    [("extern: true, fn: print", "cannot have a fn"), ('extern: "db.find"', "true or false")],
)
def test_a_faulty_declaration_raises(leia_error, fields, message):
    assert message in leia_error(f't := tool {{ name: "t", {fields} }}')


class Relay:
    """A model that calls its first tool, and answers with the result."""

    def turn(self, request, on_text):
        if (last := request.messages[-1]).role == "tool":
            return Result("final_answer", last.value or last.error)
        tool = request.tools[0]
        return Result(
            "tool_calls", calls=[ToolCall("1", tool.name, dict.fromkeys(tool.params, "q"))]
        )


FLOW = """agent { name: "a", flow: func(q) {
    answers := make(chan, 2)
    go func() { answers <- outer(q).text }()
    go func() { name, _ := who.fn(); answers <- name }()
    return (<-answers) .. (<-answers)
} }"""


def test_concurrent_calls_keep_their_own_bindings_through_agents_flows_and_tasks(load):
    agent, users = load(WHO, FLOW), [f"u{number}" for number in range(20)]

    async def serve():
        together = asyncio.Barrier(len(users) * 2)

        async def who(user):
            await together.wait()
            return user

        calls = (agent.bind(who=partial(who, user)).ainvoke("q") for user in users)
        return await asyncio.gather(*calls)

    with Host(provider=Relay()):
        assert asyncio.run(serve()) == [user * 2 for user in users]
        with pytest.raises(ModelError, match="not bound"):
            load(WHO, "outer").invoke("q")


def test_a_later_or_inner_binding_wins_and_python_code_inherits_none(load):
    outer, inner = load(WHO, "[outer, inner]")
    ann = outer.bind(who=lambda: "ann")
    with Host(provider=Relay()):
        assert ann.bind(who=lambda: "bob").invoke("q") == "bob"
        assert ann.with_options(tools=[inner.bind(who=lambda: "cy")]).invoke("q") == "cy"
        assert ann.with_options(max_steps=3).invoke("q") == "ann"
        with pytest.raises(ModelError, match="not bound"):
            outer.bind(who=lambda: inner.invoke("q")).invoke("q")


def who():
    return "ann"


def test_a_pause_keeps_its_bindings_and_waits_for_them(built):
    outer = built(desk=WHO.replace("extern: true", "extern: true, approve: true"))("desk").outer
    with Host(provider=Relay()):
        with pytest.raises(ApprovalPending) as paused:
            outer.bind(who=who).invoke("q")
        with pytest.raises(ModelError, match="not bound"):
            outer.resume(paused.value, True)
        assert pickle.loads(pickle.dumps(paused.value)).resume(True) == "ann"


def test_an_annotation_may_leave_out_the_bindings():
    assert Agent[[str], str].__origin__ is Agent


@pytest.mark.parametrize(
    "command", ["run desk.leia", "run --interpret desk.leia", "evaluate suite.leia"]
)
def test_commands_name_the_unbound_tool(in_tmp_path, model_server, command):
    asking = '_, err := outer("q")\nassert(err == nil, err)\n'
    write({"desk.leia": WHO + asking, "suite.leia": f'{WHO}evaluate "e" {{\n{asking}}}\n'})
    assert UNBOUND in leiac(*command.split(), status=1).output
    assert not model_server.requests


def test_a_batch_stops_at_an_unbound_tool(in_tmp_path, model_server):
    write({"desk.leia": WHO, "rows.csv": "q\na\nb\n"})
    command = "batch desk.leia --agent outer --inputs rows.csv -o results.jsonl"
    assert UNBOUND in leiac(*command.split(), status=1).output
    assert not (model_server.requests or Path("results.jsonl").read_text())


def test_only_a_program_with_an_extern_tool_vendors_them(built):
    extern = Path(built.package, "_runtime/python/extern.py")
    built("--vendor", desk='t := llm.tool("t", print)\na := agent { name: "a", tools: [t] }')
    assert not extern.exists()
    desk = built("--vendor", desk=WHO)("desk")
    with Host(provider=Relay()):
        assert desk.outer.bind(who=who).invoke("q") == "ann"


USE = """\
from datetime import date
from decimal import Decimal
from functools import partial

from {package} import Agent
from {package}.desk import boss
from {package}.words import Line

def plain(order: str, amount: Decimal, due: date | None, lines: list[Line] | None) -> str: return ""
async def later(lines: object, order: str, amount: Decimal, due: date | None) -> None: ...
def with_db(db: int, order: str, amount: Decimal, due: object, lines: object) -> None: ...
def by_float(order: str, amount: float, due: object, lines: object) -> None: ...
def never_none(order: str, amount: Decimal, due: date, lines: object) -> None: ...
def short(order: str) -> None: ...

class Billing:
    def refund(self, order: str, amount: Decimal, due: object, lines: object) -> int: return 1

text: str = boss.bind(refund=plain).bind(refund=later, who=lambda: 1).invoke(task="t")
number: int = boss.bind(refund=Billing().refund).with_options(output=int).bind(who=list).invoke("t")
kept: Agent[[str], str] = boss.with_options(max_steps=2).bind(refund=partial(with_db, 1))
boss.bind(refnud=plain)  # wrong
boss.bind(refund=by_float)  # wrong
boss.bind(refund=never_none)  # wrong
boss.bind(who=short)  # wrong
boss.bind(refund=plain).bind(refund=short)  # wrong
boss.with_options(output=int).bind(refnud=plain)  # wrong
boss.bind(who=list).with_options(max_steps=2).bind(refund=short)  # wrong
boss.bind(refund=plain).invoke(tsk="t")  # wrong
boss.bind(refund=plain).invoke("t") + 1  # wrong
"""


@pytest.mark.parametrize("flags", [(), ("--vendor",)])
def test_mypy_checks_what_is_bound_through_required_files(built, flags):
    refund = REFUND.replace(LINE, "Line := words.Line")
    built(
        *flags,
        words=f"{LINE}return {{Line: Line}}",
        payments=f'import "words"\n{refund}return {{refund: refund}}',
        team='import "payments"\nreturn {clerk: agent { name: "c", tools: [payments.refund] }}',
        desk='import "team"\nwho := tool { name: "who", extern: true }\n'
        'boss := agent { name: "boss", params: {task: "string"}, tools: [team.clerk, who] }',
    )
    use = USE.replace("from leia_runtime", "from {package}") if flags else USE
    write({"use.py": use.format(package=built.package)})
    stubs = map(str, Path(built.package).glob("*.pyi"))
    command = ("-m", "mypy", "--strict", "--follow-imports=silent", "use.py", *stubs)
    report = python(*command, status=1, MYPYPATH=str(Path(__file__).parents[2] / "runtime")).stdout
    faults = {line.split(": ")[0] for line in report.splitlines() if ": error:" in line}
    lines = enumerate(USE.splitlines(), 1)
    assert faults == {f"use.py:{number}" for number, line in lines if "# wrong" in line}, report
