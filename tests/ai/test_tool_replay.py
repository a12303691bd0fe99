"""What a recording holds of Python and extern tools, and who answers under a replay."""

from pathlib import Path

import pytest

from leia_runtime import File, Host, ModelError, ScriptedProvider, ToolError
from projects import leiac

call = ScriptedProvider.call
PNG = b"\x89PNG\r\n\x1a\n" + bytes(16)
DESK = """
find := tool { name: "find", params: {order: "string"}, extern: true }
clerk := agent { name: "clerk", params: {q: "string"}, tools: [find] }
"""
ORDERS = ("17", "scan", "none", "crash")


def find(order: str):
    if order == "none":
        raise ToolError("No such order.")
    if order == "crash":
        raise RuntimeError("hunter2")
    return File(PNG) if order == "scan" else {"note": None, "lines": [], "total": 1.5}


@pytest.fixture
def clerk(built):
    return built(desk=f'{DESK}r, err := clerk("q")\nassert(err == nil, err)\nprint(r.text)')(
        "desk"
    ).clerk


def recorded(agent):
    provider = ScriptedProvider(*(call("find", order=each) for each in ORDERS), "Done.")
    with Host(provider=provider, record="run.json"):
        return agent.run("q").history


def test_an_unbound_tool_answers_from_the_recording(clerk):
    history = recorded(clerk.bind(find=find))
    assert "hunter2" not in Path("run.json").read_text()
    with Host(replay="run.json"):
        assert clerk.run("q").history == history
    for flags in ([], ["--interpret"]):
        assert leiac("run", *flags, "desk.leia", "--replay", "run.json").stdout == "Done.\n"


@pytest.mark.parametrize("replay_tools", [False, True])
@pytest.mark.parametrize("is_extern", [False, True])
def test_a_supplied_function_runs_again_unless_tools_are_replayed(clerk, is_extern, replay_tools):
    seen = []

    def find_and_note(order: str):
        seen.append(order)
        return find(order)

    find_and_note.__name__ = "find"
    agent = (
        clerk.bind(find=find_and_note) if is_extern else clerk.with_options(tools=[find_and_note])
    )
    history = recorded(agent)
    with Host(replay="run.json", replay_tools=replay_tools):
        assert agent.run("q").history == history
    assert seen == [*ORDERS] * (1 if replay_tools else 2)


def test_a_recording_of_models_alone_cannot_answer_for_a_tool(clerk):
    released = Path(__file__).parents[1] / "released/v1/tools.records.json"
    with pytest.raises(ModelError, match="find is not bound"), Host(replay=released):
        clerk.invoke("q")
