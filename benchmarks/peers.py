"""What a client pays for model calls, with leiac and with the libraries that it could replace.

Each contestant is a file peers/use_NAME.py, which peers/time_jobs.py measures in its own process.
"""

import json
import shutil
from functools import partial
from runpy import run_path
from types import SimpleNamespace

from measure import HERE, Options, Workspace, best, print_table, workspace
from model_server import ModelServer, events, failure, raw
from provider import LATENCY, start_provider

task = SimpleNamespace(**run_path(str(HERE / "peers" / "task.py")))

CONTESTANTS = {
    "leiac": "use_leiac",
    "Bare httpx": "use_httpx",
    "BAML": "use_baml",
    "pydantic-ai": "use_pydantic_ai",
    "LangGraph": "use_langgraph",
    "OpenAI Agents SDK": "use_agents_sdk",
}
# Without these, some libraries upload traces or look for a newer version of themselves.
OFFLINE = {
    "BAML_LOG": "off",
    "DO_NOT_TRACK": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
# A cold start imports only the contestant, so it cannot go through time_jobs.py.
COLD_START = """\
import task, {0}
person = {0}.extract(task.LETTER)
if hasattr(person, "__await__"):
    import asyncio
    person = asyncio.run(person)
assert dict(person) == task.PERSON
"""
# The libraries insist on fields that the replies of model_server leave out.
ENVELOPE = {"id": "scripted", "created": 1, "model": task.MODEL}
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def completion(finish: str = "stop", **message: object) -> object:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return raw(ENVELOPE | {"object": "chat.completion", "choices": [choice], "usage": USAGE})


def delta(finish: str | None = None, **fields: object) -> dict:
    choice = {"index": 0, "delta": fields, "finish_reason": finish}
    return ENVELOPE | {"object": "chat.completion.chunk", "choices": [choice]}


PERSON = completion(content=json.dumps(task.PERSON))
STORY = events(
    delta(role="assistant", content=""),
    *(delta(content=piece) for piece in task.PIECES),
    delta("stop"),
    delta() | {"choices": [], "usage": USAGE},
    "[DONE]",
)


def respond(body: dict) -> object:
    said = json.dumps(body["messages"])
    if task.LETTER in said:
        return PERSON
    if task.STORY_PROMPT in said and body.get("stream"):
        return STORY
    if task.QUESTION not in said:
        return failure(400, "this is none of the jobs")
    # The answer comes only when the request holds the result of every lookup.
    key = next((key for key in task.KEYS if task.lookup(key) not in said), None)
    if not body.get("tools"):  # BAML asks for its next step as a structured reply.
        return completion(content=json.dumps({"key": key} if key else {"answer": task.ANSWER}))
    if not key:
        return completion(content=task.ANSWER)
    function = {"name": "lookup", "arguments": json.dumps({"key": key})}
    call = {"id": f"call_{key}", "type": "function", "function": function}
    return completion("tool_calls", content=None, tool_calls=[call])


def compete(module: str, space: Workspace, server: ModelServer, options: Options) -> list[str]:
    python = partial(space.run, options.peer_command("python"))
    server.delay = 0
    warm = json.loads(python("time_jobs.py", module, "in_turn", options.runs(7)).output)
    cold = best(options.runs(5), partial(python, "-c", COLD_START.format(module)))
    server.delay, server.connections = LATENCY, 0
    wall, cpu = json.loads(python("time_jobs.py", module, "fan_out", options.runs(3)).output)
    return [
        *(f"{seconds * 1000:.2f}" for seconds in warm),
        f"{cold.cpu * 1000:.0f}",
        f"{cold.megabytes:.0f}",
        f"{wall:.2f}",
        f"{cpu:.2f}",
        str(server.connections),
    ]


def report(options: Options) -> None:
    with start_provider(respond) as server:
        addresses = {"BENCH_BASE_URL": server.url, "OPENAI_BASE_URL": server.url}
        with workspace(OFFLINE | addresses) as space:
            built = shutil.ignore_patterns("generated", "__pycache__")
            shutil.copytree(HERE / "peers", space.folder, ignore=built, dirs_exist_ok=True)
            space.leiac("build", "jobs.leia", "--vendor")
            space.run(options.peer_command("baml-cli"), "generate")
            rows = [
                [name, *compete(module, space, server, options)]
                for name, module in CONTESTANTS.items()
            ]
    calls = ["Structured call, CPU ms", "Agent run, CPU ms", "Stream, CPU ms"]
    starts = ["Cold start, CPU ms", "Cold start, MB"]
    fan_out = ["Fan-out, wall s", "Fan-out, CPU s", "Connections"]
    print_table(["Client", *calls, *starts, *fan_out], rows)
