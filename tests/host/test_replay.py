import json
import threading
from contextlib import suppress

import pytest

from asking import ask, echo, record, request
from leia_runtime import (
    Host,
    Message,
    ModelError,
    ProviderError,
    Recorder,
    Replay,
    ReplayError,
    Result,
    ScriptedProvider,
    Tool,
    ToolCall,
    Usage,
    go,
)
from leia_runtime.boundary import send
from leia_runtime.program.program import Program
from leia_runtime.recording.writer import write_records


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.records.json"


def replayed(path, recorded, sent):
    """The mismatch's message, or None if the two requests match."""
    with Host(provider=ScriptedProvider("ok"), record=path):
        send(recorded)
    replay = Replay(path)
    with Host(replay=replay), suppress(ModelError):
        send(sent)
    return replay.faults[0].message if replay.faults else None


def with_value(value):
    return request("", messages=[Message("tool", value=value)])


@pytest.mark.parametrize(
    "recorded, sent, field",
    [
        (request("a"), request("b"), "Messages[0].Text"),
        (request("a"), request("a", model="other"), "Model"),
        (request("a"), request("a", temperature=0), "Temperature"),
        (request("a"), request("a", stream=True), "Stream"),
        (request("a"), request("a", tools=[Tool("t")]), "Tools[0]"),
        (request("a", metadata={"k": "1"}), request("a", metadata={"k": "2"}), "Metadata.k"),
        (
            request("a", output_shape={"n": 1}),
            request("a", output_shape={"n": ""}),
            "OutputShape.n",
        ),
        (request("a", output_shape={"n": 1}), request("a"), "OutputShape"),
        (request("a", alias="fast"), request("a", model="big", alias="big"), "Model"),
        (request("a", alias="fast"), request("a", model="m2", alias="fast"), "Model"),
        (with_value([1]), with_value([True]), "Messages[0].Value[0]"),
        (with_value(1), with_value("1"), "Messages[0].Value"),
    ],
)
def test_a_mismatch_names_the_first_field_that_differs(path, recorded, sent, field):
    expected = f"llm replay request mismatch at turn 0: {field} differs"
    assert replayed(path, recorded, sent).startswith(expected)


@pytest.mark.parametrize(
    "recorded, sent",
    [
        (request("a", temperature=1), request("a", temperature=1.0)),
        (request("a", alias="fast"), request("a", model="fast", alias="fast")),
        (request("a", alias="fast"), request("a", model="", alias="fast")),
        (request("a"), request("a", output_shape={"n": 1})),
        (with_value({"b": [], "a": 2.0}), with_value({"a": 2, "b": {}})),
        *[(each, each) for each in [request("\udcff é\u2028<"), with_value([1e20, 1e300, 2**70])]],
        (with_value(float("nan")), with_value(float("nan"))),
    ],
)
def test_requests_that_a_file_cannot_tell_apart_match(path, recorded, sent):
    assert replayed(path, recorded, sent) is None


def test_a_changed_prompt_is_shown_as_a_diff(path):
    message = replayed(path, request("one\ntwo\nthree"), request("one\ntwo \nthree"))
    assert message.split("\n")[1:] == [
        "  @@ line 2",
        "    one",
        "  - two",
        "  + two\\x20",
        "    three",
    ]


def test_a_long_line_is_shown_where_it_changed(path):
    message = replayed(path, request("x" * 9999 + "old"), request("x" * 9999 + "new"))
    assert "xold" in message and "xnew" in message and len(message) < 600


@pytest.mark.parametrize(
    "texts, message",
    [
        ("ax", "mismatch at turn 1"),
        ("ba", "mismatch at turn 0(?s:.*)order has changed"),
        ("abc", "exhausted at turn 2"),
        ("a", r"left 1 unconsumed turn\(s\)"),
    ],
)
def test_leaving_the_host_raises_what_the_program_swallowed(path, texts, message):
    advice = r"(?s:.*)record again: Host\(record="
    with pytest.raises(ReplayError, match=message + advice), Host(replay=record(path, "a", "b")):
        for text in texts:
            with suppress(ModelError):
                ask(text)


def test_a_programs_own_failure_is_not_hidden_by_the_replays(path):
    with pytest.raises(KeyError) as caught, Host(replay=record(path, "a", "b")):
        with suppress(ModelError):
            ask("x")
        raise KeyError
    assert "mismatch at turn 0" in caught.value.__notes__[0]


def test_a_replay_gives_back_exactly_what_the_run_got(path):
    call = ToolCall("1", "t", {"z": 2.0, "a": [], "n": None}, "bad JSON", '{"signature":"s"}')
    replies = [
        Result("tool_calls", "two pieces", [call], "tool_use", Usage(1, 2, 0.25, 3)),
        ProviderError("rate_limit", "slow down", status=429),
    ]

    def run():
        pieces = []
        result = send(request("a", stream=True), on_text=pieces.append)
        with pytest.raises(ProviderError) as caught:
            ask("b")
        return repr((pieces, result, vars(caught.value)))

    with Host(provider=ScriptedProvider(*replies), record=path):
        live = run()
    with Host(replay=path):
        assert run() == live
    assert all(part in live for part in ["['two ', 'pieces']", "2.0", "rate_limit", "429"])


def in_tasks(jobs, order):
    """Start a task for each job, and let them run one at a time in the given order."""
    gates, done, results = [threading.Event() for _ in jobs], threading.Semaphore(0), {}

    def run(number):
        gates[number].wait()
        try:
            results[number] = [ask(text) for text in jobs[number]]
        except ModelError as error:
            results[number] = str(error)
        done.release()

    for number in range(len(jobs)):
        go(run, number)
    for number in order:
        gates[number].set()
        done.acquire()
    return results


def test_tasks_replay_in_any_order_and_each_gets_its_own_replies(path):
    def run(order):
        return Program().call(in_tasks, [["same", "a"], ["same", "b"], ["same"]], order)

    with Host(provider=ScriptedProvider(*"12345"), record=path):
        live = run([2, 0, 1])
    assert [entry["Task"] for entry in json.loads(path.read_text())] == list("11223")
    with Host(replay=path):
        assert run([1, 2, 0]) == live


def test_tasks_share_a_recording_that_names_none_but_each_keeps_its_order(path):
    record(path, "a1", "b1", "main", "a2", "b2")
    with Host(replay=path):
        assert in_tasks([["a1", "a2"], ["b1", "b2"]], [1, 0]) == {0: ["A1", "A2"], 1: ["B1", "B2"]}
        assert ask("main") == "MAIN"
    with pytest.raises(ReplayError, match="mismatch at turn 0"), Host(replay=path):
        in_tasks([["a2", "a1"]], [0])


def test_a_lenient_replay_shows_every_changed_request(path):
    replay, seen = Replay(record(path, "a", "b", "c"), lenient=True), []
    with Host(replay=replay, observe=seen.append):
        assert [ask("x"), ask("b"), ask("y")] == ["A", "B", "C"]
    assert [exchange.request.messages[0].text for exchange in seen] == ["x", "b", "y"]
    assert [(fault.turn, fault.expected.messages[0].text) for fault in replay.faults] == [
        (0, "a"),
        (2, "c"),
    ]


def test_hosts_share_a_recorder_and_a_replay(path):
    recorder = Recorder()
    for text in "ab":
        with Host(provider=echo(), record=recorder):
            ask(text)
    write_records(path, recorder.records)
    assert "Task" not in path.read_text()
    replay = Replay(path)
    for cursor, text in enumerate("ab", 1):
        with Host(replay=replay) as host:
            ask(text)
        assert (replay.cursor, host.usage.turns) == (cursor, 1)
    replay.check()


@pytest.mark.parametrize("reply", ["fine", ProviderError("auth", "bad key")])
def test_a_run_that_crashed_or_got_no_reply_is_saved_beside_a_good_file(path, capsys, reply):
    good = record(path, "a").read_bytes()
    with suppress(KeyError), Host(provider=ScriptedProvider(reply), record=path):
        with suppress(ModelError):
            ask("b")
        if reply == "fine":
            raise KeyError
    assert path.read_bytes() == good
    assert '"b"' in path.with_name("run.records.partial.json").read_text()
    assert "run.records.partial.json" in capsys.readouterr().err


def test_a_run_with_no_call_leaves_a_good_file_alone(path, capsys):
    assert json.loads(record(path).read_text()) == [{"Version": 2, "CoversEffects": True}]
    good = record(path, "a").read_bytes()
    assert record(path).read_bytes() == good
    assert "no model call" in capsys.readouterr().err
    assert list(path.parent.iterdir()) == [path]
