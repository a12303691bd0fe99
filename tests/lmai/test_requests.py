from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest

from leia_runtime.application.host import Host
from leia_runtime.lmai import ScriptError, Usage, options
from leia_runtime.report.stack import stack_of
from leia_runtime.values.errors import ModelError
from model_server import MODEL, failure, hang, say

SHAPED = 'SHAPE size = {"n": 1}\nASK "How many?" -> r AS size\nRETURN r'


def texts(body):
    return [(message["role"], message["content"]) for message in body["messages"]]


def test_each_ask_sends_the_settings_and_no_history(lmai, server):
    server.script(" one\n", "two")
    text = """
        MODEL openai:tiny:1b
        TEMPERATURE 0
        MAXTOKENS 9
        SYSTEM "Last: {{r}}"
        SET r = nothing
        ASK "first" -> r
        ASK "second" -> r
        RETURN r
    """
    usage = Usage(2, 30, ("openai",), cost=None, latency_ms=ANY, models=("tiny:1b",))
    assert lmai(text) == ("two", "", usage)
    first, second = server.bodies
    assert (first["model"], first["temperature"], first["max_tokens"]) == ("tiny:1b", 0, 9)
    assert texts(first) == [("system", "Last: nothing"), ("user", "first")]
    assert texts(second) == [("system", "Last: one"), ("user", "second")]


def test_omitted_settings_are_not_sent(lmai, server):
    server.script("hello")
    assert lmai('ASK "hi" -> r').usage.providers == ("host",)
    assert server.bodies[0]["model"] == MODEL
    assert not {"temperature", "max_tokens"} & server.bodies[0].keys()


def test_a_shaped_ask_retries_once_more_strictly(lmai, server):
    server.script("Four.", '```json\n{"n": "4", "other": 4}\n```')
    result = lmai(SHAPED)
    assert result.value == {"n": "4", "other": 4}
    assert (result.usage.calls, result.usage.retries) == (2, 1)
    [(_, first)], [(_, second)] = map(texts, server.bodies)
    assert first.startswith("How many?\n") and '{"n":1}' in first
    assert second.startswith(first) and len(second) > len(first)


def test_a_shape_is_enforced_but_said_once_and_not_recorded(lmai, server, tmp_path):
    server.script('{"items": [{"n": 4}]}')
    text = SHAPED.replace('{"n": 1}', '[{"n": 1}]')
    with Host(record=(path := tmp_path / "record.json")):
        assert lmai(text).value == [{"n": 4}]
    [body] = server.bodies
    schema = body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["items"]["items"]["required"] == ["n"]
    assert [role for role, _ in texts(body)] == ["user"]
    assert "OutputShape" not in path.read_text() and "json_schema" not in path.read_text()
    with Host(replay=path):
        assert lmai(text).value == [{"n": 4}]


@pytest.mark.parametrize(
    ("shape", "reply", "value"),
    [
        ('{"n": 1}', "So:\n{n: 4, // four\n}", {"n": 4}),
        ('{"n": 1}', 'Is it {"n": 3}?</think>{"n": 4}', {"n": 4}),
        ('{"n": 1}', 'Not {"m": 3} but {"n": 4}', {"n": 4}),
        ("{}", '{"any": 1}', {"any": 1}),
        ('["a"]', 'By table [2]: ["x", null]', ["x", None]),
        ("[1]", "[2.5]", [2.5]),
        ("[1]", "[]", []),
    ],
)
def test_the_one_document_that_fits_is_the_answer(lmai, server, shape, reply, value):
    server.script(reply)
    assert lmai(f'SHAPE s = {shape}\nASK "q" -> r AS s\nRETURN r').value == value


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ('{"error": "no"}', "has none of the shape's keys"),
        ('{"n": 1} or {"n": 2}', "contains more than one answer"),
        ('{"n": 1}, "m": 2}', "closes too early"),
        ('{"n": 1, "n": 2}', "twice"),
        ("[1]", "holds no JSON object"),
    ],
)
def test_a_doubtful_reply_is_not_guessed_at(lmai, server, reply, fault):
    server.script(reply, reply)
    with pytest.raises(ScriptError, match=fault) as caught:
        lmai(SHAPED)
    assert (caught.value.kind, caught.value.reply) == ("shape", reply)


@pytest.mark.parametrize("finish", ["length", "content_filter"])
def test_a_plain_reply_that_was_stopped_fails_at_once(lmai, server, finish):
    server.script(say("Half a", finish=finish), "Whole")
    with pytest.raises(ScriptError) as caught:
        lmai('ASK "q" -> r')
    assert (caught.value.kind, caught.value.details) == ("stopped", {"reply": "Half a"})
    assert len(server.bodies) == 1


def test_a_second_bad_reply_fails_with_its_start(lmai, server):
    server.script("no", "x" * 199 + "yz")
    with pytest.raises(ScriptError, match=r"no JSON object: x{199}y(?!z)") as caught:
        lmai(SHAPED)
    assert caught.value.result.usage.tokens == 30


def test_a_reply_at_the_token_limit_is_no_document(lmai, server):
    server.script(*[say('{"n": 1} or rather', finish="length")] * 2)
    with pytest.raises(ScriptError, match="cut off"):
        lmai(SHAPED)


def test_retries_count_towards_the_twenty_requests(lmai, server):
    server.respond = lambda body: "prose"
    with pytest.raises(ScriptError, match="20 requests") as caught:
        lmai('ASK "q" -> r\n' * 19 + SHAPED)
    assert (caught.value.kind, len(server.requests)) == ("budget", 20)
    assert stack_of(caught.value)[0].line == 21


def test_the_time_limit_cuts_a_request_short(lmai, server):
    server.script(hang)
    with options(timeout=0.2), pytest.raises(ScriptError, match="timed out") as caught:
        lmai('PRINT "before"\nASK "q" -> r')
    assert (caught.value.kind, caught.value.result.output) == ("deadline", "before\n")


def test_a_provider_error_names_the_ask(lmai, server):
    server.script(failure(401, "bad key"))
    with pytest.raises(ModelError, match="bad key") as caught:
        lmai('\nASK "q" -> r')
    assert (caught.value.kind, str(stack_of(caught.value)[0])) == ("auth", "test.lmai:2")


def test_a_missing_key_has_status_402(lmai, server):
    with Host(keys=lambda name: None), pytest.raises(ModelError) as caught:
        lmai('MODEL openai\nASK "q" -> r')
    assert (caught.value.details["status"], server.requests) == (402, [])


def test_the_stub_is_flagged_and_warns_once_live_and_replayed(lmai, capsys, tmp_path):
    text = f'MODEL stub\nASK "hi" -> a\n{SHAPED}'
    for mode in ("record", "replay"):
        with Host(**{mode: tmp_path / "stub.json"}):
            result = lmai(text)
        assert result == ({"n": 1}, "", Usage(calls=2, providers=("stub",), stub=True))
        assert capsys.readouterr().err.count("the ECHO STUB answered") == 1


@pytest.mark.parametrize("model", ["auto", "openai", "openai:tiny"])
def test_a_replay_gives_what_was_recorded(lmai, server, tmp_path, model):
    server.script("prose", '{"n": 2}')
    text = f"MODEL {model}\n{SHAPED}"
    with Host(record=tmp_path / "calls.json"):
        recorded = lmai(text)
    with Host(replay=tmp_path / "calls.json"):
        assert lmai(text) == recorded
    assert len(server.requests) == 2


def test_threads_do_not_mix_their_runs(lmai, server):
    server.respond = lambda body: body["messages"][0]["content"]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: lmai('ASK "{{n}}" -> r\nPRINT r', n=n), range(16)))
    assert [(r.output, r.usage.calls) for r in results] == [(f"{n}\n", 1) for n in range(16)]
