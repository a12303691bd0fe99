"""Follows the tutorial from top to bottom, with scripted replies.

A block that names a file is saved as that file, or if it is a diff, applied to it. An `sh` block is
run, unless it is marked `setup`, and must succeed, unless it is marked `fails`. An `output` or
`diff` block after it is what it prints, in whole or in part.
"""

import os
import subprocess
import sys
from pathlib import Path

from manual import ROOT, blocks_of
from model_server import ModelServer, call, say
from projects import python, replace, write

USE_THE_APP = """
import sys
sys.modules["leiac"] = sys.modules["leia_runtime"] = None
import asyncio, httpx
from app import app

async def main():
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app")
    paused = await client.post("/ask", json={"request": "Waive Ada's fine."})
    print(paused.status_code, paused.json()["arguments"])
    for _ in range(2):
        decided = await client.post("/decide", json={"token": paused.json()["token"], "ok": True})
        print(decided.status_code, decided.json())

asyncio.run(main())
"""


def answer(body):
    if "tools" not in body:
        return say('{"rule": "hours", "text": "At 9."}')
    last = body["messages"][-1]
    return say("Waived.") if last["role"] == "tool" else call("waive_fine", member="Ada")


def follow(block):
    """Take one step, and give what it printed."""
    if block.language != "sh":
        if block.language == "diff":
            replace(block.marks[-1], *(line[1:] for line in block.code.splitlines()))
        else:
            write({block.marks[-1]: block.code})
        return ""
    done = subprocess.run(["sh", "-ec", f"{block.code}pwd >&2"], capture_output=True, text=True)
    assert done.returncode == ("fails" in block.marks), block.code + done.stdout + done.stderr
    if not done.returncode:
        os.chdir(done.stderr.splitlines()[-1])
    return done.stdout


def test_every_step_works(in_tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # Other installed plugins would only slow down each start of pytest.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "leiac.pytest_plugin")
    with ModelServer(respond=answer) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        printed = ""
        for block in blocks_of(ROOT / "docs/tutorial.md"):
            if block.language == "output":
                assert printed == block.code
            elif block.language == "diff" and not block.marks:
                assert block.code in printed
            elif "setup" not in block.marks:
                printed = follow(block)
        assert python("-c", USE_THE_APP).stdout.splitlines() == [
            "202 {'member': 'Ada'}",
            "200 {'answer': 'Waived.'}",
            "400 {'error': 'validation'}",
        ]
