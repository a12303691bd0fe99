"""`leiac serve` under concurrent lmai runs, against a loopback provider with a fixed latency.

    python benchmarks/serve.py [--clients 200] [--latency 0.2]

Each client sends one request, then ten in a row, then ten more while Leia programs loop, take
memory and compile. The clients and the provider share the machine. Memory is read from /proc.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from model_server import ModelServer

SCRIPT = """\
SHAPE verdict = {"ticket": "text", "label": "billing"}
ASK "{{ticket}}" -> answer AS verdict
PRINT answer.ticket
RETURN answer
"""
TIME_LIMIT = 10
# The route, the Leia source, and the status that it must get.
HEAVY = {
    "endless loop": ("run", "for {}", 504),
    "memory hog": ("run", 't := []\nfor { append(t, string.rep("x", 100000) .. #t) }', 422),
    "long compilation": (
        "compile",
        "".join(f"func f{n}(a) {{ return a.b + {n} }}\n" for n in range(500)),
        200,
    ),
}


def answer(body: dict) -> str:
    asked = body["messages"][-1]["content"].partition("\n")[0]
    return json.dumps({"ticket": asked, "label": "billing"})


def post(connection: HTTPConnection, route: str, **body: object) -> tuple[int, dict]:
    connection.request("POST", f"/api/lmx/{route}", json.dumps(body).encode())
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def client(port: int, requests: int, number: int) -> list[float]:
    """The seconds that each request took. Any error, or another's reply, ends the benchmark."""
    times = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for turn in range(requests):
            ticket, started = f"Ticket {number}.{turn}: I was charged twice.", time.monotonic()
            inputs = {"ticket": ticket}
            status, reply = post(connection, "run", mode="lmai", source=SCRIPT, inputs=inputs)
            times.append(time.monotonic() - started)
            if status != 200:
                sys.exit(f"{status}: {reply}")
            result = reply["result"]
            if (result["value"]["ticket"], result["output"]) != (ticket, f"{ticket}\n"):
                sys.exit(f"{ticket!r} got another's reply: {reply}")
    return times


def measure(title: str, port: int, pid: int, clients: int, requests: int) -> None:
    started = time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        each = pool.map(partial(client, port, requests), range(clients))
        times = sorted(seconds * 1000 for own in each for seconds in own)
    seconds = time.monotonic() - started
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    print(
        f"{title}: {len(times):,} runs in {seconds:.2f} s ({len(times) / seconds:.0f}/s), "
        f"median {statistics.median(times):.0f} ms, p99 {times[len(times) * 99 // 100]:.0f} ms, "
        f"server at most {int(peak[1]) / 1000:.0f} MB"
    )


def send_heavy(port: int, name: str) -> str:
    route, source, expected = HEAVY[name]
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        status, reply = post(connection, route, mode="leia", source=source)
    if status != expected:
        sys.exit(f"the {name} got {status}: {reply}")
    return f"{name}: {status} {reply.get('error', {}).get('message', '')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--latency", type=float, default=0.2)
    options = parser.parse_args()
    command = [sys.executable, "-m", "leiac", "serve", "--port", "0", "--timeout", str(TIME_LIMIT)]
    with ModelServer(respond=answer, delay=options.latency) as provider:
        provider.requests = deque(maxlen=0)
        environment = os.environ | provider.environment
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            try:
                port = int(re.search(rb":(\d+)/", server.stdout.readline())[1])
                load = partial(measure, port=port, pid=server.pid, clients=options.clients)
                client(port, 1, 0)  # The first run imports httpx.
                load("one each", requests=1)
                load("ten each", requests=10)
                with ThreadPoolExecutor() as pool:
                    heavy = pool.map(partial(send_heavy, port), HEAVY)
                    load("ten each, beside heavy Leia", requests=10)
                    print(*heavy, sep="\n")
            finally:
                server.terminate()
    print("no error, and each run had its own reply")


if __name__ == "__main__":
    main()
