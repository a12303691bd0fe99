import hashlib
import json
import random
import stat

import pytest

from asking import ask, echo, record, request
from leia_runtime import (
    Host,
    RecordingError,
    Replay,
    Result,
    ScriptedProvider,
    Tool,
    ToolCall,
    Usage,
)
from leia_runtime.boundary import send
from leia_runtime.recording.writer import write_records

REQUEST = (
    '{"Model":"m","Messages":[{"Role":"user","Text":"é \\u003c","ToolCall":null,"ToolUseID":"",'
    '"Value":null,"Error":""}],"Tools":null,"ForceTool":"","MaxTokens":0,"Temperature":1,'
    '"TopP":null,"ResponseFormat":null,"Stream":false,"Stop":null,"Metadata":null}'
)
RESULT = (
    '{"Status":"final_answer","Text":"yes","Calls":[],"Reason":"stop",'
    '"Usage":{"InputTokens":0,"OutputTokens":0,"Cost":0,"LatencyMS":0}}'
)
SPARSE = """[
  {"request": {"model": "m", "messages": [{"role": "user", "text": "a", "tool_use_id": "x"}],
               "tools": [], "metadata": {}},
   "result": {"text": "fine", "usage": null}, "comment": "by hand"}
]"""


def test_the_written_form_and_its_hashes(tmp_path):
    path, events = tmp_path / "new" / "r.json", []
    with Host(provider=ScriptedProvider("yes"), record=path):
        ask("é <", temperature=1.0)
    whole = json.loads(
        f'[{{"Version":2,"CoversEffects":true,"Request":{REQUEST},"Result":{RESULT},"Error":""}}]'
    )
    expected = json.dumps(whole, indent=2, ensure_ascii=False).replace("<", "\\u003c")
    assert path.read_bytes() == expected.encode() + b"\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    with Host(replay=path, trace=events.append):
        ask("é <", temperature=1.0)
    assert [events[1]["request_hash"], events[1]["response_hash"]] == [
        "sha256:" + hashlib.sha256(text.encode()).hexdigest() for text in (REQUEST, RESULT)
    ]


@pytest.mark.parametrize("text", [SPARSE, "\ufeff" + SPARSE.replace("\n", "\r\n") + "\r\n\r\n"])
def test_a_sparse_file_loads_however_it_was_saved(tmp_path, text):
    (tmp_path / "r.json").write_bytes(text.encode())
    with Host(replay=tmp_path / "r.json"):
        assert send(request("a")) == Result(text="fine", usage=Usage(cost=0.0))


@pytest.mark.parametrize(
    "data, message",
    [
        (b"", "r.json: the file is empty"),
        (b"{}", "r.json:1: a recording is a JSON list"),
        (b"[\n<<<<<<< HEAD\n", "r.json:2:1: the recording is not valid JSON"),
        (b'[{},\n\n {"Request": {"MaxTokens": 1.0}}]', "r.json:3: in record 1, Request.MaxTokens"),
        (b'[{"Result": {"Calls": [{"Args": []}]}}]', r"Result.Calls\[0\].Args must be an object"),
        (b"[3]", "the record must be an object"),
        (b"[NaN]", "unusable number"),
        (b"[" * 100_000, "nested too deeply"),
        ("[]".encode("utf-16"), "not UTF-8"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, message):
    (tmp_path / "r.json").write_bytes(data)
    with pytest.raises(RecordingError, match=message):
        Host(replay=tmp_path / "r.json")


def test_a_path_that_cannot_work_is_refused_before_any_request(tmp_path):
    with pytest.raises(RecordingError, match="Record it first"):
        Host(replay=tmp_path / "absent.json")
    for path in (tmp_path, record(tmp_path / "file") / "r.json"):
        with pytest.raises(RecordingError, match="cannot write the recording"):
            Host(provider=echo(), record=path)


def test_a_damaged_file_is_refused_or_else_survives_rewriting(tmp_path):
    path, chance = tmp_path / "r.json", random.Random(7)
    reply = Result("tool_calls", "a b", [ToolCall("1", "t", {"n": 1.0}, state="s")])
    with Host(provider=ScriptedProvider(reply), record=path):
        ask("a", tools=[Tool("t", "d", ["n"])], stream=True, metadata={"k": "v"}, output_shape=[1])
    good = path.read_text()
    odd = [None, True, 1.5, -1, 10**400, 1e308, "", "\ud800", [], [None], {}, {"a": [{}]}, [[1]]]

    def damaged(data):
        if chance.random() < 0.02:
            return chance.choice(odd)
        if isinstance(data, dict):
            return {key: damaged(item) for key, item in data.items() if chance.random() > 0.05}
        return [damaged(item) for item in data] if isinstance(data, list) else data

    loaded = 0
    for round_ in range(600):
        data = bytearray(json.dumps(damaged(json.loads(good))).encode())
        if round_ % 3 == 0:
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        try:
            records = Replay(path).records
        except RecordingError as error:
            assert str(error).startswith(str(path))
            continue
        loaded += 1
        write_records(path, records)
        again = Replay(path)
        for each in records:
            _, identity = again.take(each.exchange.request)
            identity()
        again.check()
    assert 100 < loaded < 500
