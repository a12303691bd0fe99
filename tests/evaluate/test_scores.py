"""Rows against a baseline, `--min` and `--matrix`."""

import json
import os

import pytest

from evaluating import kinds, report, report_on
from model_server import failure
from projects import leiac, replace, write


def suite(wrong="false", raises="false", score="n", id="n", count=30):
    return f"""evaluate "labels" {{
    for n := 1; n <= {count}; n++ {{
        eval.case({id}, func() {{
            assert(!({raises}))
            eval.metric("correct", !({wrong}))
            eval.metric("score", {score})
        }})
    }}
}}
"""


def save(source, status=0):
    write({"old.json": json.dumps(report_on(source, status=status))})


def compared(source, *words, status=0):
    found = report_on(source, "--baseline", "old.json", *words, status=status)
    text = leiac(
        "evaluate", "--format", "text", "--baseline", "old.json", *words, status=status
    ).stdout
    metrics = {each["name"]: each for each in found["comparison"].get("metrics", ())}
    return found, metrics, text


def ids(rows):
    return [each["row"] for each in rows]


def test_rows_that_raise_before_their_metric_are_a_regression():
    save(suite(wrong="n <= 4"))
    found, metrics, text = compared(suite(wrong="n <= 4", raises="n <= 20"), status=1)
    assert (metrics["correct"]["current"], metrics["correct"]["regressed"]) == (10 / 30, True)
    assert not metrics["correct"]["interval"]["noise"]
    rows = found["comparison"]["rows"]
    assert ids(rows["newly_failing"]) == [str(n) for n in range(5, 21)]
    assert ids(rows["changed"]) == list("1234") and "evaluate_row_regression" in kinds(found)
    assert "26 of 30 -> 10 of 30 (20 unscored)" in text

    limits = report("--min", "correct=0.9", "--min", "score=1", status=1)["limits"]
    assert [(each["met"], each["missing"]) for each in limits] == [(False, 20), (False, 20)]


def test_rows_fixed_and_broken_are_listed_though_the_rate_is_the_same():
    save(suite(wrong="n <= 2"))
    found, metrics, text = compared(suite(wrong="n >= 29"))
    rows = found["comparison"]["rows"]
    assert (ids(rows["newly_passing"]), ids(rows["newly_failing"])) == (["1", "2"], ["29", "30"])
    interval = metrics["correct"]["interval"]
    assert interval["high"] == -interval["low"] == pytest.approx(0.150, abs=0.001)
    assert "2 newly failing, 2 newly passing" in text and "may be noise" in text


def test_a_number_shows_its_change_and_fails_only_under_min():
    save(suite(count=10))
    _, metrics, _ = compared(suite(count=10, score="0"))
    interval = metrics["score"]["interval"]  # Student's t, with 9 degrees of freedom.
    assert (interval["low"], interval["high"]) == pytest.approx((-7.666, -3.334), abs=0.002)
    assert kinds(report("--min", "score=0.5", status=1)) == ["evaluate_below_minimum"]


def test_rounding_neither_hides_nor_invents_a_change():
    save(suite(score="n / 10", count=3))
    _, metrics, text = compared(suite(score="(4 - n) / 10", count=3), "--min", "score=0.2")
    assert "delta" not in metrics["score"] and "e-1" not in text
    old = {"name": "m", "type": "bool", "count": 10**5, "true": 10**5, "pass_rate": 1}
    new = old | {"true": 10**5 - 1, "pass_rate": 0.99999}
    write({f"{n}.json": json.dumps({"metrics": [m]}) for n, m in (("old", old), ("new", new))})
    text = leiac(
        "evaluate", "--format", "text", "--compare", "old.json", "new.json", status=1
    ).stdout
    assert "pass_rate=0.99999" in text and "1 -> 0.99999 (delta -0.00001" in text


def test_a_filter_compares_only_the_selected_blocks():
    other = 'evaluate "other" { eval.metric("polite", true); eval.metric("correct", true) }\n'
    save(suite(wrong="n <= 4") + other)
    found, metrics, _ = compared(other + suite(wrong="n <= 4"), "--filter", "labels")
    assert found["comparison"]["left_out"] == ["polite"] and "delta" not in metrics["correct"]
    assert found["comparison"]["rows"]["paired"] == 30


def test_rows_with_one_id_match_by_input_or_not_at_all():
    save(suite(id='"same"', wrong="n == 1", count=2))
    rows = compared(suite(id='"same"', wrong="n == 2", count=2))[0]["comparison"]["rows"]
    assert (rows["paired"], rows["newly_failing"], len(rows["ambiguous"])) == (0, [], 2)

    source = """evaluate "a" {
    for _, n := range ipairs([1, 2]) { eval.case("same", func() { eval.metric("ok", n == 1) }) }
}"""
    save(source)
    rows = compared(source.replace("[1, 2]", "[2, 1]"))[0]["comparison"]["rows"]
    assert (rows["paired"], rows["newly_failing"], rows["newly_passing"]) == (2, [], [])


def test_a_minimum_needs_its_metric():
    assert report_on(suite(wrong="n <= 3"), "--min", "correct=0.9")["limits"][0]["met"]
    [finding] = report("--min", "corect=0", status=1)["findings"]
    assert "no row reported" in finding["message"] and "correct, score" in finding["message"]


MATRIX = """
model { default: "small", big: {provider_model: "large-1", price: {input: 1000, output: 0}} }
evaluate "labels" {
    for _, word := range ipairs(["a", "b"]) {
        eval.case(word, func() {
            reply := llm.turn({user: eval.param("prompt", "plain") .. " " .. word})
            eval.metric("correct", reply.text == "yes")
        })
    }
}"""
BOTH = ("--matrix", "model=big,tiny/1", "--matrix", "prompt=short,long")


@pytest.fixture
def recorded(model_server):
    def respond(body):
        is_right = body["model"] == "large-1" or body["messages"][-1]["content"] == "long a"
        return "yes" if is_right else "no"

    model_server.respond = respond
    found = report_on(MATRIX, *BOTH, "--record", "t.json", "--parallel", "2")
    write({"old.json": json.dumps(found)})
    return found


def test_a_matrix_is_side_by_side_and_replays(recorded, model_server):
    assert len(model_server.requests) == 8 and not os.path.exists("t.json")
    found = report(*BOTH, "--replay", "t.json", "--baseline", "old.json")
    runs, rows = found["matrix"]["runs"], found["matrix"]["rows"]
    assert [run["metrics"][0].get("pass_rate", 0) for run in runs] == [1, 1, 0, 0.5]
    assert runs[0]["llm"]["cost"] == pytest.approx(0.02) and runs[2]["llm"]["unpriced"] == 2
    assert [cell["verdict"] for cell in rows[0]["cells"]] == ["passed", "passed", "wrong", "passed"]
    assert all(run["comparison"]["rows"]["paired"] == 2 for run in runs)
    assert len(model_server.requests) == 8 and not found["findings"]
    text = leiac("evaluate", *BOTH, "--replay", "t.json", "--format", "text").stdout
    assert "correct 100% (2/2) 100% (2/2) 0% (0/2) 50% (1/2)" in " ".join(text.split())
    assert leiac("evaluate", *BOTH, "--replay", "t.json", "--format", "html").stdout


def test_a_matrix_keeps_each_blocks_own_recordings_apart(recorded, model_server):
    report(*BOTH, "--record")
    assert len(os.listdir("recordings/main")) == 4
    assert report(*BOTH, "--replay")["llm"]["replayed_turns"] == 8


def test_each_combination_is_judged(recorded):
    found = report(*BOTH, "--replay", "t.json", "--min", "correct=0.5", status=1)
    assert [each["combination"] for each in found["findings"]] == ["model=tiny/1,prompt=short"]
    replace("main.leia", '== "yes"', '== "no"')
    found = report(*BOTH, "--replay", "t.json", "--baseline", "old.json", status=1)
    assert kinds(found) == ["evaluate_metric_regression"] * 2
    assert kinds(report("--baseline", "old.json", status=1)) == ["no_baseline"]


def test_a_name_that_changes_nothing_is_pointed_out(echo_server):
    source = MATRIX.replace("{user:", '{model: "big", user:')
    found = report_on(source, "--matrix", "model=a,b", "--matrix", "promt=x")
    assert kinds(found) == ["unused_param"] * 2


def test_a_row_that_returns_before_its_metric_is_no_improvement():
    source = suite(wrong="n <= 4")
    save(source)
    leaving = source.replace("assert(!(false))", "if n <= 20 { return }")
    found, metrics, text = compared(leaving, status=1)
    rows = found["comparison"]["rows"]
    assert (metrics["correct"]["current"], rows["newly_passing"]) == (10 / 30, [])
    assert len(rows["newly_failing"]) == 16 and "labels / 5 (passed -> unscored: correct)" in text
    save(leaving)
    assert compared(leaving)[1]["correct"]["current"] == 1


def test_a_row_that_returns_after_a_failed_request_counts_against_a_minimum(model_server):
    model_server.script("yes", failure(400))
    leave = '_, err := llm.turn({user: "hi"}); if err != nil { return }'
    source = suite(count=2).replace("assert(!(false))", leave)
    assert report_on(source, "--min", "correct=0.9", status=1)["limits"][0]["value"] == 0.5


def test_a_row_that_raises_in_both_runs_is_in_the_interval():
    save(suite(raises="n <= 10"), status=1)
    _, metrics, _ = compared(suite(raises="n <= 10", wrong="n == 30"), status=1)
    assert (metrics["correct"]["interval"]["pairs"], metrics["score"]["interval"]["pairs"]) == (
        30,
        20,
    )


def test_rows_that_a_block_never_reached_count_as_false():
    source = suite(wrong="n > 15")
    save(source)
    _, metrics, text = compared(source.replace("n++ {", "n++ { assert(n <= 10)"), status=1)
    assert metrics["correct"]["regressed"] and "15 of 30 -> 10 of 30 (20 unscored)" in text


def test_a_rise_that_comes_of_skipping_rows_says_so():
    source = suite(wrong="n <= 4")
    save(source)
    _, _, text = compared(source.replace("assert(!(false))", "eval.skip_if(n <= 4)"))
    assert "26 of 30 -> 26 of 26; no change in the rows that both runs scored" in text


def test_files_of_one_name_are_told_apart_by_folder():
    write({"a/main.leia": suite(wrong="true"), "b/main.leia": suite()})
    write({"old.json": json.dumps(report()), "b/main.leia": suite(wrong="n == 3")})
    found = report("--baseline", "old.json", "--filter", "b/main", status=1)
    assert ids(found["comparison"]["rows"]["newly_failing"]) == ["3"]
