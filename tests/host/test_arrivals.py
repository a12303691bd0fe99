"""A program that takes results in their order of arrival gets the recorded order in a replay."""

import asyncio
import time

import pytest

from leia_runtime import Host, ReplayError, ScriptedProvider, define_agent
from leia_runtime.recording.arrivals import _Hold

JOIN = """
results := make(chan)
for i := 1; i <= 6; i++ {
    go func(n) {
        time.sleep((n % 3) * 0.01)
        reply := llm.turn({model: "m", messages: [{role: "user", text: tostring(n)}]})
        results <- reply.text
    }(i)
}
joined := ""
for i := 1; i <= TAKEN; i++ { joined = joined .. <-results }
llm.turn({model: "m", messages: [{role: "user", text: joined}]})
print(joined)
"""


def slowly(request):
    text = request.messages[-1].text
    time.sleep({"1": 0.03, "3": 0.3, "6": 0.02}.get(text, 0))
    return text


@pytest.mark.parametrize("taken", ["6", "2"])
def test_tasks_that_join_over_a_channel(leia, tmp_path, taken):
    source = JOIN.replace("TAKEN", taken)
    with Host(provider=ScriptedProvider(otherwise=slowly), record=tmp_path / "r.json"):
        live = leia(source)
    for _ in range(5):
        with Host(replay=tmp_path / "r.json"):
            assert leia(source) == live


def test_tasks_that_drifted_do_not_wait_for_each_other(leia, tmp_path):
    with Host(provider=ScriptedProvider(otherwise=slowly), record=tmp_path / "r.json"):
        leia(JOIN.replace("TAKEN", "6"))
    with (
        pytest.raises(ReplayError, match="mismatch"),
        Host(replay=tmp_path / "r.json"),
    ):
        leia(JOIN.replace("i <= 6", "i <= 4").replace("TAKEN", "4"))


def test_awaited_calls_complete_in_the_recorded_order(tmp_path):
    agent = define_agent(name="a")

    async def run():
        return [await each for each in asyncio.as_completed([*map(agent.ainvoke, "1624")])]

    with Host(provider=ScriptedProvider(otherwise=slowly), record=tmp_path / "r.json"):
        live = asyncio.run(run())
    for _ in range(5):
        with Host(replay=tmp_path / "r.json"):
            assert asyncio.run(run()) == live


def test_a_task_that_a_loaded_machine_slows_keeps_its_turn():
    def outlasts_its_limit(processor_seconds):
        used = time.process_time() - processor_seconds
        return bool(_Hold(0.25, due=1, began=used, seen=used).renewed(now=2))

    assert [*map(outlasts_its_limit, [0, 0.05, 0.25])] == [False, True, False]
