"""A recording grows with what is new in each request, and a small change is a small diff."""

import gc
import json
import random
from difflib import unified_diff

import pytest

from asking import ask, echo, request
from leia_runtime import (
    File,
    Host,
    Message,
    Recorder,
    RecordingError,
    Replay,
    ScriptedProvider,
    Tool,
)
from leia_runtime.boundary import send
from leia_runtime.recording.masking import Secrets

TOOLS = [Tool(f"tool{number}", "Does a thing. " * 5) for number in range(5)]


def converse(path, turns, system="Be brief. " * 50, window=None, aside=None):
    history = []
    with Host(provider=ScriptedProvider(otherwise="ok"), record=path):
        for turn in range(turns):
            history += [Message("user", f"question {turn}"), Message("assistant", f"answer {turn}")]
            messages = [Message("system", system), *history[-window if window else 0 :]]
            send(request("", messages=messages, tools=TOOLS))
            if turn == aside:
                ask("aside")
    return path.read_text()


@pytest.mark.parametrize("window", [None, 40])
def test_a_conversation_takes_linear_space(tmp_path, window):
    small, large = (converse(tmp_path / "r.json", turns, window=window) for turns in (50, 200))
    assert len(large) < 4.2 * len(small)
    assert large.count("Be brief.") == 50 and large.count('"tool0"') == 1


@pytest.mark.parametrize("change, most", [({"system": "Be kind. " * 50}, 2), ({"aside": 20}, 50)])
def test_one_change_renumbers_nothing(tmp_path, change, most):
    old, new = (converse(tmp_path / "r.json", 50, **each).splitlines() for each in ({}, change))
    changes = [line for line in unified_diff(old, new, n=0) if line[:2] in ("+ ", "- ")]
    assert 0 < len(changes) <= most


def test_messages_that_are_made_anew_are_read_once(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(Secrets, "from_request", lambda _, data, masks: read.append(data) or data)
    with Host(provider=ScriptedProvider(otherwise="ok"), record=tmp_path / "r.json"):
        for turns in range(1, 30):
            send(request("", messages=[Message("user", f"{turn}") for turn in range(turns)]))
    assert read.count("1") == 1


def test_messages_that_only_look_alike_are_told_apart(tmp_path):
    results = [Message("tool", value={"n": value}) for value in (1, 1, True, "1", 1)]
    files = [Message("user", parts=[File(b"%%PDF-%d" % number)]) for number in (1, 2)]
    recorder = Recorder()
    with Host(provider=ScriptedProvider(otherwise="ok"), record=recorder):
        for last in results + files:
            send(request("", messages=[Message("user", "Hi."), last]))
    kept = [record.exchange.request.messages[1] for record in recorder.records]
    assert repr([each.value["n"] for each in kept[:5]]) == "[1, 1, True, '1', 1]"
    assert kept[5].parts[0].sha256 != kept[6].parts[0].sha256


def test_a_message_that_is_sent_again_loses_what_has_become_secret():
    recorder, key = Recorder(), "key-1234567890"

    def latest():
        send(request("", messages=[Message("user", "Hi."), Message("user", f"Ada {key}")]))
        return recorder.records[-1].exchange.request.messages[1].text

    with Host(provider=ScriptedProvider(otherwise="ok"), record=recorder):
        assert latest() == latest() == f"Ada {key}"
        recorder.add_key(key)
        assert latest() == "Ada REDACTED"
        with Host(mask=["Ada"]):
            assert latest() == "[masked] REDACTED"


def test_any_histories_are_read_back_as_they_were_sent(tmp_path):
    chance, sent = random.Random(5), [[]]
    for _ in range(300):
        earlier = chance.choice(sent[-4:])
        start, end = (chance.choice([None, None, chance.randrange(9)]) for _ in "se")
        new = [Message("user", "ab"[chance.randrange(2)] * chance.choice([1, 500])) for _ in "ab"]
        sent.append([*new[: chance.randrange(4) // 3], *earlier[start : end and -end], new[1]])
    with Host(provider=echo(), record=tmp_path / "r.json"):
        for messages in sent[1:]:
            send(request("", messages=messages))
    replay, events = Replay(tmp_path / "r.json"), []
    assert [list(each.exchange.request.messages) for each in replay.records] == sent[1:]
    with Host(replay=replay, trace=events.append):
        for messages in sent[1:]:
            send(request("", messages=messages))
    hashes = [event["request_hash"] for event in events if "request_hash" in event]
    assert len(set(hashes)) == len({str(messages) for messages in sent[1:]})


@pytest.mark.parametrize(
    "text, message",
    [
        ('[{"Request": {"Messages": [{"Earlier": 1}]}}]', r"Messages\[0\] refers to messages"),
        (
            '[{"Request": {"Tools": [{}]}},\n{"Request": {"Tools": [{"Earlier": 1, "Take": 2}]}}]',
            ":2: ",
        ),
        ('[{"Version": 3}]', "needs a later leiac"),
    ],
)
def test_a_reference_to_nothing_and_a_later_version_are_refused(tmp_path, text, message):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(RecordingError, match=message):
        Replay(tmp_path / "r.json")


def test_a_streamed_reply_costs_about_its_text(tmp_path):
    text, live, replayed = "word extraordinarily " * 2000, [], []
    with Host(provider=ScriptedProvider(text), record=tmp_path / "r.json"):
        send(request("a", stream=True), on_text=live.append)
    assert (tmp_path / "r.json").stat().st_size < 1.3 * len(text)
    with Host(replay=tmp_path / "r.json"):
        send(request("a", stream=True), on_text=replayed.append)
    assert replayed == live and len(live) == 4000


def test_the_file_is_whole_after_each_exit_of_one_host(tmp_path):
    host = Host(provider=echo(), record=(path := tmp_path / "r.json"))
    texts = [f"{number} " * 5000 for number in range(30)]
    for count, text in enumerate(texts, 1):
        if count == 20:
            path.write_text("replaced by someone else")
        with host:
            ask(text)
        saved = [each["Request"]["Messages"][0]["Text"] for each in json.loads(path.read_text())]
        assert saved == texts[:count]
    del host
    gc.collect()
    assert list(tmp_path.iterdir()) == [path]
