import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from leiac.batch.metering import CHECK_PROMPT
from leiac.cli import main
from model_server import ModelServer, call, say


class Batch:
    """A folder with a script that has the model repeat each row's `text` in capitals."""

    def __init__(self, server):
        self.server = server
        self.program, self.inputs = "shout.lmai", "rows.jsonl"
        self.output = Path("out.jsonl")
        Path(self.program).write_text('ASK "{{text}}" -> reply\nRETURN reply\n')
        server.respond = self.shout

    @staticmethod
    def shout(body):
        return body["messages"][-1]["content"].upper()

    def write(self, name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        setattr(self, "program" if name.endswith((".leia", ".lmai")) else "inputs", name)

    def rows(self, count):
        self.write("rows.jsonl", "".join(f'{{"text": "r{n}"}}\n' for n in range(1, count + 1)))
        return [f"R{n}" for n in range(1, count + 1)]

    def words(self, *flags):
        return ["batch", self.program, "--inputs", self.inputs, "-o", str(self.output), *flags]

    def run(self, *flags):
        return CliRunner().invoke(main, self.words(*flags), catch_exceptions=False)

    def start(self, *flags):
        command = [sys.executable, "-m", "leiac", *self.words(*flags)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)

    @property
    def records(self):
        written = self.output.read_bytes() if self.output.exists() else b""
        return [json.loads(line) for line in written.split(b"\n")[:-1]]

    @property
    def values(self):
        return [record.get("value") for record in self.records]

    @property
    def asked(self):
        """The rows' own requests, without the job's checks of the provider."""
        texts = [body["messages"][-1]["content"] for body in self.server.bodies]
        return [text for text in texts if text != CHECK_PROMPT]


@pytest.fixture
def batch(tmp_path, monkeypatch, isolated_environment):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("leiac.batch.metering.FIRST_PAUSE_SECONDS", 0.005)
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield Batch(server)


AGENT = """
notes := require("lib.notes")
calls := 0
count := tool {
    name: "count"
    params: []
    fn: func() { calls += 1; print("call", calls); return notes.word, nil }
}
sorter := agent {
    name: "sorter"
    params: ["text"]
    instructions: "Sort it."
    tools: [count]
    output: {label: "a"}
}
"""


@pytest.fixture
def agent(batch):
    def respond(body):
        last = body["messages"][-1]
        return say('{"label": "ok"}') if last["role"] == "tool" else call("count")

    Path("lib").mkdir()
    Path("lib/notes.leia").write_text('return {word: "one"}')
    batch.write("sorter.leia", AGENT)
    batch.server.respond = respond
    batch.rows(3)
