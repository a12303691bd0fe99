"""`leiac serve` under concurrent lmai runs, with a model that takes 200 ms.

The clients and the provider share the machine. The server's CPU and memory are read from /proc.
"""

import json
import os
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from measure import LEIAC, Options, expect, print_table, repeated, workspace
from provider import LATENCY, SORT_TICKET, label_ticket, start_provider, ticket

TIME_LIMIT = 10
# The route, the Leia source, and the status that it must get.
HEAVY = {
    "endless loop": ("run", "for {}", 504),
    "memory hog": ("run", 't := []\nfor { append(t, string.rep("x", 100000) .. #t) }', 422),
    "long compilation": (
        "compile",
        repeated("func fNUMBER(a) { return a.b + NUMBER }\n", 500),
        200,
    ),
}


def post(connection: HTTPConnection, route: str, **body: object) -> tuple[int, dict]:
    connection.request("POST", f"/api/lmx/{route}", json.dumps(body).encode())
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def client(port: int, requests: int, number: int) -> list[float]:
    """The seconds that each request took."""
    times = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for turn in range(requests):
            text, started = ticket(f"{number}.{turn}"), time.monotonic()
            inputs = {"ticket": text}
            status, reply = post(connection, "run", mode="lmai", source=SORT_TICKET, inputs=inputs)
            times.append(time.monotonic() - started)
            expect(status == 200, f"{status}: {reply}")
            got = reply["result"]["value"]["ticket"], reply["result"]["output"]
            expect(got == (text, f"{text}\n"), f"{text!r} got another's reply: {reply}")
    return times


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def load(port: int, pid: int, clients: int, requests: int, remark: str = "") -> list[str]:
    started, cpu = time.monotonic(), cpu_seconds(pid)
    with ThreadPoolExecutor(clients) as pool:
        each = pool.map(partial(client, port, requests), range(clients))
        times = sorted(seconds * 1000 for own in each for seconds in own)
    wall, cpu = time.monotonic() - started, cpu_seconds(pid) - cpu
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    slowest = times[len(times) * 99 // 100]
    figures = len(times) / wall, statistics.median(times), slowest, int(peak[1]) * 1024 / 1e6
    title = f"{len(times):,} runs, {clients} at a time{remark}"
    return [title, f"{wall:.2f}", f"{cpu:.2f}", *(f"{figure:.0f}" for figure in figures)]


def send_heavy(port: int, name: str) -> None:
    route, source, wanted = HEAVY[name]
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        status, reply = post(connection, route, mode="leia", source=source)
    expect(status == wanted, f"the {name} got {status}: {reply}")


def report(options: Options) -> None:
    command = [*LEIAC, "serve", "--port", "0", "--timeout", str(TIME_LIMIT)]
    with (
        start_provider(label_ticket, LATENCY) as provider,
        workspace(provider.environment) as space,
        subprocess.Popen(
            command, cwd=space.folder, env=space.environment, stdout=subprocess.PIPE
        ) as server,
    ):
        try:
            port = int(re.search(rb":(\d+)/", server.stdout.readline())[1])
            each_sends = partial(load, port, server.pid, options.size(200))
            client(port, 1, 0)  # The first run imports httpx.
            rows = [each_sends(1), each_sends(10)]
            with ThreadPoolExecutor() as pool:
                heavy = [pool.submit(send_heavy, port, name) for name in HEAVY]
                rows.append(each_sends(10, ", beside heavy Leia"))
                for request in heavy:
                    request.result()
        finally:
            server.terminate()
    header = ["Load", "Wall s", "Server CPU s", "Runs a second", "Median ms", "p99 ms", "Peak MB"]
    print_table(header, rows)
    growth = float(rows[1][2]) / float(rows[0][2])
    print(f"Ten times the runs took {growth:.1f}x the server's CPU.\n")
