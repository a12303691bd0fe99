"""A marker in prompts, arguments, results and credentials reaches no reference-only table."""

import random

import pytest

from leia_runtime import from_python, llm
from leia_runtime.values.jsontext import dumps
from leia_runtime.values.results import first

MARKER = "s3cr3t-marker"
SECRET_HEADERS = (
    *("Authorization", "Proxy-Authorization", "Cookie", "Set-Cookie", "X-Api-Key", "apikey"),
    *("x-goog-api-key", "X-Amz-Security-Token", "Client-Secret", "X-Db-Password"),
)


class Planter:
    """Random data, all of which holds the marker."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def some(self, make):
        return [make() for _ in range(self.random.randint(1, 3))]

    def one(self, *choices):
        return self.random.choice(choices)

    def text(self):
        return self.one("", "é ", "a: ", "\n") + MARKER + self.one("", " tail", "x" * 300)

    def value(self, depth=0):
        shape = self.random.randrange(3 if depth < 3 else 1)
        parts = self.some(lambda: self.value(depth + 1)) if shape else [self.text()]
        names = ("text", "id", "status", "title", "name")
        return (parts[0], parts, {self.one(*names): part for part in parts})[shape]

    def strays(self, table):
        """The table, with raw fields beside its own."""
        names = ("raw_prompt", "prompt", "completion", "api_key", "credentials", "notes", "input")
        return {name: self.value() for name in self.random.sample(names, 2)} | table

    def headers(self):
        spell = self.one(str, str.upper, str.lower, lambda name: name.replace("-", "_"))
        named = {spell(name): self.text() for name in self.random.sample(SECRET_HEADERS, 3)}
        return self.one(
            named,
            {name: [value] for name, value in named.items()},
            [f"{name}: {value}" for name, value in named.items()],
            [[name, value] for name, value in named.items()],
            [{"name": name, "value": value} for name, value in named.items()],
            self.text(),
        )

    def credentials(self):
        field = self.one("token", "secret_ref", "password", "username", "oauth")
        auth = self.one(self.text(), [self.text()], {"scheme": "bearer", field: self.value()})
        return {"headers": self.headers(), "auth": auth}

    def call(self):
        return self.strays({"id": "c1", "tool": "lookup", "args": {"query": self.value()}})

    def error(self):
        return {"kind": "validation", "message": self.text(), "detail": self.value()}

    def messages(self):
        return self.some(
            lambda: self.one(
                {"role": "user", "text": self.text()},
                {"role": "assistant", "tool_call": self.call()},
                {"role": "tool", "tool_use_id": "c1", "value": self.value()},
            )
        )


def call(name, *arguments):
    return first(llm[name](*map(from_python, arguments)))


def tool_projections(plant):
    result, failed = plant.value(), {"role": "tool", "tool_use_id": "c1", "error": plant.text()}
    for source in (plant.call(), {"role": "tool", "value": result, "tool_call": plant.call()}):
        outcome = call("tool_outcome", source, plant.one(None, result), plant.strays({}))
        yield outcome
        yield call("tool_outcome_event", outcome)
    yield call("tool_outcome_event", call("tool_outcome", plant.call(), plant.error()))
    yield call("tool_outcome_event", call("tool_outcome", failed))
    yield call("tool_invocation_trace", plant.call(), plant.one(result, plant.error()))
    tool = plant.strays({"name": "t", "requires": ["network.get"]})
    yield call("tool_registry", [tool])
    yield (outcome := call("policy_outcome", [tool]))
    yield call("policy_outcome_event", outcome)


def document_projections(plant):
    docs = plant.some(lambda: call("doc", plant.text(), plant.strays({"id": "d"})))
    collection = call("collection", docs)
    sources = (
        *(docs, collection, [{"id": "plain", "text": plant.text(), "snippet": plant.text()}]),
        *(call("retrieve", collection, "tail"), call("evidence", docs), call("chunks", docs)),
    )
    for name in ("memory_outcome", "evidence_outcome"):
        yield (outcome := call(name, plant.one(*sources)))
        yield call(f"{name}_event", outcome)


def state_projections(plant):
    state = plant.strays({"session_id": "s", "messages": plant.messages(), "token": plant.text()})
    yield (point := call("agent_state_checkpoint", state))
    yield call("agent_state_checkpoint_event", point)
    yield (spent := call("budget_outcome", plant.strays({"kind": "budget", "message": "spent"})))
    yield call("budget_outcome_event", spent)
    approval = {"ok": plant.one(True, False), "args": plant.value()}
    paused = {"token": plant.text(), "pending": plant.call(), "approval": approval}
    result = {"status": "done", "value": plant.value(), "history": plant.messages()}
    yield call("approval_trace_event", call("approval_trace", paused | {"result": result}))
    yield call("trace_event", plant.strays({"text": plant.text(), "args": plant.value()}))


def exchange_projections(plant):
    request = {"messages": plant.messages(), "user": plant.text(), **plant.credentials()}
    text = plant.one("text", "content", "raw_text", "raw_completion")
    response = {text: plant.value(), "tool_calls": [{"name": "t", "arguments": plant.value()}]}
    nested = {"request": plant.strays(request), "response": plant.strays(response)}
    yield call("model_io_envelope", plant.strays(plant.one(nested, request | response)))
    body = {plant.one("body", "content", "raw_body"): plant.value(), "headers": plant.headers()}
    exchange = {"request": plant.credentials(), "response": body}
    yield call("replay_http_record", exchange)
    yield call("replay_artifact_record", exchange | {"artifact": {"content": plant.text()}})
    fixture = call("replay_fixture", [nested], {"identity_fields": ["operation", "user"]})
    for asked in ({"operation": "llm.turn", "user": plant.text()}, {"operation": "llm.turn"}, {}):
        yield call("replay_trace_event", fixture.match(from_python(plant.strays(asked))))


@pytest.mark.parametrize(
    "projections",
    [tool_projections, document_projections, state_projections, exchange_projections],
)
def test_no_projection_holds_the_marker(projections):
    for seed in range(100):
        made = list(projections(Planter(seed)))
        envelope = call("trace_envelope", [table for table in made if table.event_type])
        for table in (*made, envelope, call("trace_assert", envelope)):
            assert MARKER not in dumps(table), f"seed {seed}"


def test_what_is_kept_by_design_shows_that_the_marker_can_be_seen():
    plant = Planter(0)
    for table in (
        call("tool_outcome", plant.call(), plant.error()),
        call("approval_trace", {"pending": plant.call()}),
        call("replay_record", {"request": {"messages": plant.messages()}}),
        call("replay_http_record", {"request": {"body": plant.text()}}),
        call("replay_http_record", {"request": {"headers": {"Accept": plant.text()}}}),
    ):
        assert MARKER in dumps(table)
