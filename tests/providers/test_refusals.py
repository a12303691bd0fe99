"""A field that a model refuses costs one request, and changes no other model's."""

import pytest

from model_server import ModelServer, failure, say
from wires import anthropic, ask, refused

NO_STOP = failure(400, "Unsupported parameter: 'stop' is not supported with this model.")


def test_a_refusal_is_remembered_for_that_server_and_model(server, capsys):
    server.respond = lambda body: "ok"
    server.script(failure(400, "Unsupported: temperature"), failure(400, "No 'max_tokens' here"))
    for _ in range(5):
        ask(server, temperature=0.2, max_tokens=9)
    assert len(server.requests) == 7 and server.bodies[-1] == server.bodies[2]
    assert capsys.readouterr().err.count("warning") == 1
    ask(server, temperature=0.2, model="other")
    ask(server, temperature=0.2, reasoning="none")
    with ModelServer("ok") as other:
        ask(other, temperature=0.2)
    assert all("temperature" in body for body in (*server.bodies[-2:], *other.bodies))


def test_a_change_that_did_not_help_is_forgotten(server):
    server.script(failure(400, "temperature?"), failure(400, "No."), "ok")
    refused(server, temperature=0.2)
    ask(server, temperature=0.2)
    assert "temperature" in server.bodies[2]


def test_temperature_beats_top_p(server):
    server.script(
        failure(400, "`temperature` and `top_p` cannot both be specified for this model.")
    )
    server.respond = lambda body: anthropic(["ok"])
    for fields in [{"temperature": 0, "top_p": 0.9}] * 2 + [{"top_p": 0.9}]:
        ask(server, "anthropic", **fields)
    sent = [(body.get("temperature"), body.get("top_p")) for body in server.bodies]
    assert sent == [(0, 0.9), (0, None), (0, None), (None, 0.9)]


def test_refused_stop_sequences_are_applied_to_the_reply(server, pieces):
    server.script(NO_STOP, say(chunks=["1, 2, E", "N 3 E", "ND 4;"], calls=[("a", {})]), "5 EN")
    assert ask(server, pieces=pieces, stop=[";", "END"])[:3] == ("final_answer", "1, 2, EN 3 ", ())
    assert ask(server, pieces=pieces, stop=["END"]).text == "5 EN"
    assert ["stop" in body for body in server.bodies] == [True, False, False]
    assert pieces is None or "".join(pieces) == "1, 2, EN 3 5 EN"


@pytest.mark.parametrize(
    "complaint",
    ["Invalid 'stop': array too long.", "Please stop.", "temperature must be between 0 and 1"],
)
def test_a_bad_value_is_no_refusal_of_its_field(server, complaint):
    server.script(failure(400, complaint))
    assert complaint in str(refused(server, stop=["a"], temperature=1.5))


@pytest.mark.parametrize(
    ("complaint", "limits"),
    [
        ("max_tokens: 20000 > 8192, which is the maximum allowed number", [8192, 8192]),
        ("The maximum tokens you requested exceeds the model limit of 10000", [10000, 10000]),
        ("This model's maximum context length is 8192 tokens.", [4096, 4096]),
        ("input length and `max_tokens` exceed context limit: 190000 + 20000", [4096, 20000]),
    ],
)
def test_anthropics_default_limit_gives_way_to_the_models(server, complaint, limits):
    server.script(failure(400, complaint), anthropic(["a"]), anthropic(["b"]))
    assert [ask(server, "anthropic").text for _ in range(2)] == ["a", "b"]
    assert [body["max_tokens"] for body in server.bodies] == [20000, *limits]
    server.script(failure(400, complaint))
    assert refused(server, "anthropic", max_tokens=20000).kind == "request"
