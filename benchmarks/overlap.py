"""Many async calls at once: the event loop's longest stall, and a tight limit on address space."""

import json
import sys
import threading

from measure import Options, expect, print_table, workspace
from model_server import say
from provider import start_provider

SOURCE = """
lookup := tool { name: "lookup", params: {key: "string"}, fn: func(key) { return key, nil } }
echo := agent { name: "echo", params: {text: "string"}, instructions: "Repeat the text." }
helper := agent { name: "helper", params: {text: "string"}, tools: [lookup] }
"""
CALLER = """
import asyncio, json, resource, sys, threading, time

way, count, gigabytes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
if gigabytes:
    resource.setrlimit(resource.RLIMIT_AS, (gigabytes << 30,) * 2)
from generated.agents import echo, helper

async def streamed(text):
    return "".join([piece async for piece in echo.astream(text)])

ask = {"ainvoke": echo.ainvoke, "tools": helper.ainvoke, "astream": streamed}[way]

async def main():
    stalls, threads = [], []

    async def tick():
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.001)
            stalls.append(time.perf_counter() - before - 0.001)
            threads.append(threading.active_count())

    await ask("warm")
    ticking, started = asyncio.create_task(tick()), time.perf_counter()
    await asyncio.sleep(0.01)
    for _ in range(1 if gigabytes else 3):  # The first round starts the threads.
        answers = await asyncio.gather(*(ask(f"q{n}") for n in range(count)))
        assert [answer.split()[0] for answer in answers] == [f"q{n}" for n in range(count)]
    print(json.dumps([max(stalls), max(threads), time.perf_counter() - started]))

asyncio.run(main())
"""
CASES = [
    ("`ainvoke`", "ainvoke", 500, 0, False),
    ("The same, all answered at one moment", "ainvoke", 500, 0, True),
    ("With a tool call, all answered at one moment", "tools", 500, 0, True),
    ("`astream` of 20 pieces, all answered at one moment", "astream", 500, 0, True),
    ("`ainvoke` under `ulimit -v` of 4 GB", "ainvoke", 2_000, 4, False),
]


def report(options: Options) -> None:
    rows = []
    for name, way, usual, gigabytes, together in CASES:
        count = options.size(usual)
        everyone = threading.Barrier(count if together else 1)

        def respond(body: dict, everyone: threading.Barrier = everyone) -> object:
            text = next(each["content"] for each in body["messages"] if each["role"] == "user")
            if text != "warm":
                everyone.wait(60)
            if body.get("tools") and body["messages"][-1]["role"] != "tool":
                return say(calls=[("lookup", {"key": text})])
            return say(chunks=[text, *[" word"] * 19])

        with start_provider(respond, 0.5) as server, workspace(server.environment) as space:
            space.write("agents.leia", SOURCE)
            space.leiac("build", "agents.leia", "-o", "generated")
            cost = space.run(sys.executable, "-c", CALLER, way, count, gigabytes)
        stall, threads, wall = json.loads(cost.output)
        expect(threads > 1, "the calls did not overlap")
        figures = [f"{stall * 1000:.0f}", threads, f"{wall:.1f}", f"{cost.cpu:.2f}"]
        rows.append([name, f"{count:,}", *figures, f"{cost.megabytes:.0f}"])
    print_table(["Calls", "At once", "Stall ms", "Threads", "Wall s", "CPU s", "Peak MB"], rows)
