"""The memory, threads and descriptors of examples/support_app over many conversations."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from measure import Options, expect, print_table, workspace
from model_server import calls
from provider import start_provider
from support_service import Service, clerk, copy_example, started, text_of

AT_ONCE = 8
READINGS = 5


def respond(body: dict) -> object:
    if body["messages"][-1]["content"] != "Refund it.":
        return clerk(body)
    order = {"order": "A-1001"}
    return calls(("track_parcel", order), ("refund", order | {"amount": "5"}))


def converse(service: Service, user: str) -> None:
    """An MCP call, a pause, an approved refund, and one more message."""
    *_, pause = service.chat(user, "Refund it.")
    decided = service.events(f"/approvals/{pause['token']}", user, ok=True)
    expect("refunded 5 EUR" in text_of(decided), f"{user} got no refund: {decided}")
    expect(text_of(service.chat(user, "Thanks.")) == "Glad to help.", f"{user} got no answer")


def report(options: Options) -> None:
    rows, step = [], options.size(20_000) // READINGS
    with (
        start_provider(respond) as model,
        workspace() as space,
        started(copy_example(space.folder), model.environment) as service,
        ThreadPoolExecutor(AT_ONCE) as pool,
    ):
        process, began = psutil.Process(service.process.pid), time.perf_counter()
        for first in range(0, step * READINGS, step):
            list(pool.map(lambda user: converse(service, f"u{user}"), range(first, first + step)))
            held = [process.memory_info().rss // 10**6, process.num_threads(), process.num_fds()]
            cpu, wall = sum(process.cpu_times()[:2]), time.perf_counter() - began
            rows.append([f"{first + step:,}", *held, f"{cpu:.0f}", f"{wall:.0f}"])
    print_table(["Conversations", "MB", "Threads", "Descriptors", "CPU s", "Wall s"], rows)
