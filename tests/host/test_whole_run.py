"""A program that uses every kind of effect replays by each route, with all its services gone."""

import os
import shutil
import sys
from pathlib import Path

from model_server import ModelServer, calls, raw
from projects import leiac, python, write

SOURCE = """
key := os.getenv("DEPOT_KEY")
command := [os.getenv("PYTHON") || "python", "server.py", "new"]
shop := llm.mcp({command: command, name: "shop", only: ["add"]})
refund := tool {name: "refund", description: "Refunds.", params: {order: "string"}, extern: true}
track := tool {
    name: "track"
    description: "Tracks a parcel."
    params: {}
    fn: func() {
        address := os.getenv("DEPOT_URL") .. "/parcels/" .. uuid.v4()
        reply := net.get(address, {headers: {Authorization: "Bearer " .. key}})
        label := sh`touch printed; echo $$`.stdout
        print(reply.body, label, time.now().nsec, rand.int())
        return reply.body .. label, nil
    }
}
support := agent {
    name: "support"
    params: {message: "string"}
    user: "${message} It is ${os.date()}, ticket ${uuid.v4()}."
    tools: [shop, refund, track]
}
print(support("Where is it?").text)
"""
# Only Python can bind an extern tool, so it makes the recording.
RECORD = """
from generated import Host
from generated.desk import support

with Host(record="run.json"):
    print(support.bind(refund=lambda order: f"refunded {order}").invoke("Where is it?"))
"""
ROUTES = [
    ("-m", "leiac", "run", "desk.leia"),
    ("-m", "leiac", "run", "--interpret", "desk.leia"),
    ("-m", "generated.desk"),
]


def test_every_effect_replays_by_every_route(in_tmp_path, model_server):
    write({"desk.leia": SOURCE})
    shutil.copy(Path(__file__).parents[1] / "mcp_server.py", "server.py")
    leiac("build", "desk.leia", "-o", "generated")
    asked = calls(("add", {"a": 20, "b": 22}), ("refund", {"order": "A7"}), ("track", {}))
    model_server.script(asked, "On its way.")
    with ModelServer(raw("in Leeds")) as depot:
        variables = {
            "DEPOT_URL": depot.origin,
            "DEPOT_KEY": "open-sesame",
            "PYTHON": sys.executable,
        }
        recorded = python("-c", RECORD, **variables).stdout
    assert recorded.startswith("in Leeds") and recorded.endswith("On its way.\n")
    results = [message["content"] for message in model_server.bodies[1]["messages"][-3:]]
    assert "42" in results[0] and "refunded A7" in results[1]
    assert not any(value in Path("run.json").read_text() for value in variables.values())

    os.remove("server.py")
    os.remove("printed")
    for route in ROUTES:
        assert python(*route, "--replay", "run.json").stdout == recorded
    assert len(model_server.requests) == 2 and not os.path.exists("printed")
