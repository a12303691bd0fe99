"""examples/support_app as its users start it, and a model that plays its part."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from model_server import call, calls, say

EXAMPLE = Path(__file__).parent.parent / "examples" / "support_app"


def copy_example(folder):
    left_out = shutil.ignore_patterns("generated", "support.db*", ".*_cache")
    return Path(shutil.copytree(EXAMPLE, folder / "support_app", ignore=left_out))


def clerk(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return say(chunks=["Result: ", last["content"]])
    if "refund" in last["content"]:
        return call("refund", order="A-1001", amount="12.50")
    if "parcel" in last["content"]:
        return calls(("list_orders", {}), ("track_parcel", {"order": "A-1001"}))
    return say(chunks=["Glad ", "to help."])


class Service:
    def __init__(self, process, client):
        self.process, self.client = process, client

    def post(self, path, user, **body):
        return self.client.post(path, json=body, headers={"X-User": user})

    def events(self, path, user, **body):
        lines = self.post(path, user, **body).raise_for_status().text.split("\n\n")[:-1]
        return [json.loads(line.removeprefix("data: ")) for line in lines]

    def chat(self, user, message):
        return self.events("/chat", user, message=message)


def text_of(events):
    return "".join(event["text"] for event in events if event["type"] == "text")


@contextmanager
def started(folder, variables):
    """The listening socket is made here, so a request waits until the service is up."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        process = subprocess.Popen(
            [folder / "start", "--fd", str(listener.fileno()), "--log-level", "warning"],
            pass_fds=[listener.fileno()],
            env=os.environ | {"PATH": path} | variables,
        )
    try:
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
            yield Service(process, client)
    finally:
        process.kill()
        process.wait()
