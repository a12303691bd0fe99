"""Measure one contestant and print JSON: time_jobs.py MODULE {in_turn,fan_out} ROUNDS

A contestant defines `extract`, `agent` and `stream`, each plain or async, and `extract_async`.
"""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from inspect import isawaitable
from types import ModuleType

import task

ROUND_SECONDS = 0.2
LANES, CALLS_EACH = 100, 5


async def attempt(job: Callable, prompt: str, wanted: object) -> None:
    answer = job(prompt)
    if isawaitable(answer):
        answer = await answer
    if (answer if isinstance(wanted, str) else dict(answer)) != wanted:
        raise ValueError(f"wrong answer: {answer!r}")


async def cpu_of_one(job: Callable, prompt: str, wanted: object) -> float:
    calls, started = 0, time.process_time()
    while (spent := time.process_time() - started) < ROUND_SECONDS:
        await attempt(job, prompt, wanted)
        calls += 1
    return spent / calls


async def in_turn(contestant: ModuleType, rounds: int) -> list[float]:
    """The CPU seconds of one structured call, one agent run and one stream."""
    figures = []
    for job in (
        (contestant.extract, task.LETTER, task.PERSON),
        (contestant.agent, task.QUESTION, task.ANSWER),
        (contestant.stream, task.STORY_PROMPT, "".join(task.PIECES)),
    ):
        await attempt(*job)  # What is loaded on first use belongs to the cold start.
        figures.append(min([await cpu_of_one(*job) for _ in range(rounds)]))
    return figures


async def fan_out(contestant: ModuleType, rounds: int) -> list[float]:
    """The wall and CPU seconds of many structured calls at once."""
    job = contestant.extract_async, task.LETTER, task.PERSON

    async def lane() -> None:
        for _ in range(CALLS_EACH):
            await attempt(*job)

    await attempt(*job)
    walls, cpus = [], []
    for _ in range(rounds):
        wall, cpu = time.perf_counter(), time.process_time()
        await asyncio.gather(*(lane() for _ in range(LANES)))
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return [min(walls), min(cpus)]


if __name__ == "__main__":
    module, way, rounds = sys.argv[1:]
    measure = {"in_turn": in_turn, "fan_out": fan_out}[way]
    print(json.dumps(asyncio.run(measure(import_module(module), int(rounds)))))
