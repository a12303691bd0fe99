"""How the files beside this one were made, by leiac 0.1.0. They are never made again."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from model_server import NO_RETRY, ModelServer, call, calls, failure, say

HERE = Path(__file__).parent

PAUSES = """
from pathlib import Path
from generated import ApprovalPending, FileStore
from generated.desk import clerk, manager, thrifty

stored = clerk.with_options(store=FileStore("store"))
for name, agent in dict(plain=clerk, nested=manager, budget=thrifty, stored=stored).items():
    try:
        agent.invoke("Pay the bills.")
    except ApprovalPending as pending:
        if agent is not stored:
            Path(f"{name}.pause.json").write_text(pending.to_json())
"""


def respond(body):
    last = body["messages"][-1]
    tools = [tool["function"]["name"] for tool in body.get("tools", [])]
    if last["role"] == "tool" or "Label:" in last["content"]:
        return say('{"label": "billing", "urgent": true}')
    return {
        "I was charged twice.": call("find_owner", label="billing", weight=2.0),
        "Stream a greeting.": say(chunks=["Hello, ", "wörld"]),
        "Fail.": failure(429, "slow down", NO_RETRY),
        "r3": failure(401, "the key has expired"),
        "Pay the bills.": (
            call("clerk", task="Pay the bills.")
            if "clerk" in tools
            else calls(("pay", {"sum": 5}), ("pay", {"sum": 50}), ("pay", {"sum": 7}))
        ),
    }.get(last["content"], last["content"].upper())


with tempfile.TemporaryDirectory() as folder, ModelServer(respond=respond, delay=0.05) as server:
    shutil.copytree(HERE / "sources", folder, dirs_exist_ok=True)

    def python(*words, status=0):
        command = [sys.executable, *words]
        environment = server.environment | {"PYTHONPATH": sys.argv[1]}
        assert subprocess.run(command, cwd=folder, env=environment).returncode == status

    def leiac(line, status=0):
        python("-m", "leiac", *line.split(), status=status)

    leiac("run support.leia --record support.records.json")
    leiac("run classify.lmai --input ticket=Overcharged --record classify.records.json")
    leiac("build desk.leia")
    python("application.py", "record", "application.records.json")
    python("tools.py", "record", "tools.records.json")
    python("-c", PAUSES)
    leiac("evaluate suite.leia --record suite.records.json --output baseline.json")
    leiac("batch shout.lmai --inputs rows.csv -o results.jsonl --concurrency 1", status=1)

    shutil.copytree(Path(folder, "store"), HERE / "store")
    for made in [*Path(folder).glob("*.json"), *Path(folder).glob("results.jsonl*")]:
        shutil.copy(made, HERE)
