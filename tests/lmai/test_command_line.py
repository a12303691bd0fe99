import json
import subprocess
import sys

import pytest

from model_server import DETAILS, hang

SOURCE = """\
# inputs: who=Ada, mood=calm
PRINT "asking"
ASK "Greet {{who}}, who is {{mood}}." -> greeting
RETURN greeting
"""
ROUTES = {
    "run": ["leiac", "run", "greet.lmai"],
    "interpret": ["leiac", "run", "--interpret", "greet.lmai"],
    "build": ["generated.greet"],
}


@pytest.fixture(params=ROUTES)
def greet(request, tmp_path, server):
    def python(*words):
        command = [sys.executable, "-m", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    (tmp_path / "greet.lmai").write_text(SOURCE)
    if request.param == "build":
        assert python("leiac", "build", "greet.lmai", "-o", "generated").returncode == 0
    return lambda *flags: python(*ROUTES[request.param], *flags)


def test_inputs_json_record_and_replay(greet, server):
    server.script("Hello, Zoë")
    flags = ["--demo", "--input", "who=Zoë", "--input", "modo=glad"]
    live = greet(*flags, "--json", "--record", "calls.json")
    assert server.bodies[0]["messages"][0]["content"] == "Greet Zoë, who is calm."
    usage = {"calls": 1, "tokens": 15, "providers": ["host"], "stub": False, "retries": 0} | DETAILS
    assert json.loads(live.stdout) == {"value": "Hello, Zoë", "output": "asking\n", "usage": usage}
    assert "never reads `modo`" in live.stderr
    replayed = greet(*flags, "--replay", "calls.json")
    assert (replayed.returncode, replayed.stdout, len(server.requests)) == (0, "asking\n", 1)


def test_failures_name_the_line(greet, server):
    missing = greet("--input", "who=Ada")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert missing.stderr.startswith("greet.lmai:3: error: missing input `mood`")
    assert missing.stderr.endswith("hint: add --input mood=…\n")
    server.script(hang)
    late = greet("--demo", "--timeout", "0.3")
    assert (late.returncode, late.stdout) == (1, "asking\n")
    assert late.stderr.startswith("greet.lmai:3: error: ") and "--timeout" in late.stderr
