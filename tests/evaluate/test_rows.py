"""What a report holds of each row, and rows that run together."""

import json
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evaluating import ASK, echo, kinds, report, report_on
from leiac.project.programs import load
from model_server import NO_RETRY, call, failure, say
from projects import leiac, replace, write

CLERK = """
stock := tool { name: "stock", params: ["sku"], fn: func(sku) { return {units: 4}, nil } }
full := {kind: "disk", message: "full"}
broken := tool { name: "broken", params: ["sku"], fn: func(sku) { return nil, full } }
clerk := agent {
    name: "clerk", params: ["question"], instructions: "Secret rules.", tools: [stock, broken]
    output: {units: 1}, output_retries: 1, max_steps: 99
}
evaluate "stock" {
    for _, row := range ipairs([{id: 7, text: "Secret question?"}]) {
        eval.case(row.id, func() {
            result, err := clerk(row.text)
            assert(err == nil, err)
            eval.metric("correct", result.value.units == 4)
        })
    }
}
"""


def looping(body, before="", after="", items='["a", "b", "c", "d"]'):
    return f"""{ASK}{before}
evaluate "rows" {{
    for _, row := range ipairs({items}) {{
        {body}
    }}
    {after}
}}"""


ECHOING = looping('eval.case(row, func() { assert(ask(row) == "re: " .. row) })')


def rows_of(found):
    return found["cases"][0]["subcases"]


def test_a_row_has_its_input_and_every_step(model_server):
    model_server.script(call("stock", sku="x"), "Four, I think.", '{"units": 4}')
    [row] = rows_of(report_on(CLERK))
    assert (row["case_id"], row["input"]) == ("7", {"id": 7, "text": "Secret question?"})
    assert (row["llm"]["turns"], row["llm"]["input_tokens"], row["verdict"]) == (3, 30, "passed")
    first, tool, invalid, repair = row["steps"]
    assert [step["status"] for step in row["steps"]] == ["ok", "ok", "invalid", "ok"]
    assert {(step["row"], step["agent"]) for step in row["steps"]} == {("7", "clerk")}
    assert first["request"]["messages"][-1] == {"role": "user", "text": "Secret question?"}
    assert (tool["arguments"], tool["result"]) == ({"sku": "x"}, '{"units":4}')
    assert invalid["reply"]["text"] == "Four, I think."
    assert (repair["request"]["continues"], len(repair["request"]["messages"])) == (3, 1)


def test_the_last_invalid_reply_and_a_fatal_tool_are_told_as_such(model_server):
    model_server.script("No.", "Still no.", call("broken", sku="x"))
    steps = rows_of(report_on(CLERK, status=1))[0]["steps"]
    assert [(s["status"], s["reply"]["text"]) for s in steps] == [
        ("invalid", "No."),
        ("invalid", "Still no."),
    ]
    tool = rows_of(report(status=1))[0]["steps"][-1]
    assert (tool["status"], tool["error_kind"], tool["error"]) == ("fatal", "disk", "full")


def test_a_long_agent_has_each_message_once(model_server):
    model_server.script(*[call("stock", sku=f"sku-{n}-") for n in range(30)], '{"units": 4}')
    text = json.dumps(report_on(CLERK))
    assert text.count("Secret rules.") == 1 and text.count("sku-0-") == text.count("sku-29-")


def test_no_text_leaves_out_inputs_prompts_and_drift(model_server):
    model_server.script(call("stock", sku="Secret"), '{"units": 4, "note": "Secret"}')
    assert "Secret" not in json.dumps(report_on(CLERK, "--no-text", "--record", "t.json"))
    replace("main.leia", "Secret rules.", "Secret rules.\\nMore Secret rules.")
    for name in ("json", "text", "junit", "html"):
        printed = leiac(
            "evaluate", "--no-text", "--replay", "t.json", "--format", name, status=1
        ).stdout
        assert "mismatch" in printed and "Secret" not in printed


@pytest.mark.parametrize("format", ["json", "text", "junit", "html"])
def test_no_text_keeps_only_the_place_of_an_error(model_server, format):
    model_server.respond = lambda body: failure(400, "cannot answer Secret")
    write({"main.leia": CLERK.replace("    }\n}", '    }\n    error("Secret")\n}')})
    printed = leiac("evaluate", "--no-text", "--format", format, status=1).stdout
    assert "13:13" in printed and "Secret" not in printed


def test_an_agent_whose_fields_read_a_matrix_name_can_be_imported(echo_server):
    source = """style := eval && eval.param("style") || "plain"
    writer := agent { name: "writer", params: ["text"], instructions: style }
    evaluate "a" { writer("hi") }"""
    report_on(source, "--matrix", "style=dry,warm")
    load(Path("main.leia")).namespace()["writer"].invoke("hi")
    assert [b["messages"][0]["content"] for b in echo_server.bodies] == ["dry", "warm", "plain"]


def test_the_headline_and_junit_count_rows():
    write({"main.leia": """evaluate "a" {
    eval.case("group", func() {
        eval.case(1, func() { eval.metric("right", true) }, 0)
        eval.case(1, func() { eval.metric("right", false) })
        eval.case(2.5, func() { error("boom") })
    })
    eval.case("later", func() { eval.skip_if(true) })
}"""})
    rows = rows_of(report(status=1))
    assert [row.get("parent") for row in rows] == [None, 1, 1, 1, None] and rows[1]["input"] == 0
    text = leiac("evaluate", "--format", "text", status=1).stdout
    assert text.startswith("evaluate: failed (4 rows: 1 passed, 1 wrong, 1 failed, 1 skipped)\n")
    assert "WRONG case group / 1 right=false" in text
    suites = ElementTree.fromstring(leiac("evaluate", "--format", "junit", status=1).stdout)
    names = [test.get("name") for test in suites.iter("testcase")]
    assert names == ["a / group / 1", "a / group / 1 #2", "a / group / 2.5", "a / later"]
    assert (suites.get("failures"), suites.get("skipped")) == ("1", "1")


def test_a_replay_has_the_recorded_times(echo_server):
    echo_server.delay = 0.03
    source = looping("eval.case(row, func() { ask(row); ask(row) })", items='["a"]')
    live = rows_of(report_on(source, "--record", "t.json"))[0]["steps"]
    first, second = rows_of(report("--replay", "t.json"))[0]["steps"]
    assert [first["duration_ms"], second["duration_ms"]] == [s["usage"]["latency_ms"] for s in live]
    assert second["start_ms"] >= first["start_ms"] + first["duration_ms"] > 0


def test_drift_names_its_row_and_the_command(echo_server):
    report_on(ECHOING, "--record", "t.json")
    replace("main.leia", "assert(ask(row)", 'assert(ask(row == "b" && "x" || row)')
    found = report("--replay", "t.json", "--parallel", "4", status=1)
    assert [row["steps"][0]["status"] for row in rows_of(found)] == ["ok", "mismatch", "ok", "ok"]
    assert kinds(found) == ["eval_subcase_failure", "llm_replay_mismatch"]
    details = found["findings"][1]["details"]
    assert (details["row"], details["row_number"]) == ("b", 2)
    assert details["expected"]["messages"][0]["text"] == "b"
    text = leiac("evaluate", "--replay", "t.json", "--format", "text", status=1).stdout
    assert "in row b" in text and "record again: leiac evaluate . --record t.json" in text


def test_a_new_row_does_not_take_the_records_of_the_others(echo_server):
    report_on(ECHOING, "--record", "t.json")
    replace("main.leia", '["a",', '["new", "a",')
    found = report("--replay", "t.json", status=1)
    assert [row["steps"][0]["status"] for row in rows_of(found)] == ["exhausted", *["ok"] * 4]


def test_the_drift_of_a_command_names_its_row():
    report_on(looping("eval.case(row, func() { said := sh`echo Secret` })"), "--record", "t.json")
    replace("main.leia", "echo Secret", "echo Secret again")
    found = report("--replay", "t.json", "--no-text", status=1)
    drifts = [each for each in found["findings"] if each["kind"] == "llm_replay_mismatch"]
    assert [each["details"]["row"] for each in drifts] == list("abcd")
    assert "Secret" not in json.dumps(found)


@pytest.mark.parametrize("file", ["t.json", "-"])
def test_a_refresh_pays_once_for_each_changed_row(echo_server, file):
    report_on(ECHOING, "--record", file)
    replace("main.leia", '"b", "c"', '"x", "y"')
    echo_server.script("re: x", failure(500, headers=NO_RETRY))
    assert "llm_refresh_failed" in kinds(report("--refresh", file, status=1))
    assert report("--refresh", file, "--parallel", "2")["llm"]["replayed_turns"] == 3
    assert [body["messages"][0]["content"] for body in echo_server.bodies[4:]] == list("xyy")
    assert report("--replay", file)["llm"]["replayed_turns"] == 4


def test_rows_run_together_and_equal_requests_replay_to_their_own_rows(model_server):
    together, numbers = threading.Barrier(4, timeout=10), iter(range(99))
    model_server.respond = lambda body: (together.wait(), say(str(next(numbers))))[1]
    helper = "func twice(x) { list := []; list = append(list, x); list[2] = x; return list }"
    body = 'eval.case(row, func() { eval.metric("said", ask(twice("same")[2])) })'
    source = looping(body, helper, "assert(eval.usage().turns == 8)", "[1, 2, 3, 4, 5, 6, 7, 8]")

    def said(found):
        return [(row["case_id"], row["metrics"][0]["value"]) for row in rows_of(found)]

    recorded = said(report_on(source, "--parallel", "4", "--record", "t.json"))
    assert [name for name, _ in recorded] == list("12345678")
    for workers in ("1", "8"):
        assert said(report("--replay", "t.json", "--parallel", workers)) == recorded


def test_parallel_limits_the_rows_of_all_cases_together(model_server):
    room, together = threading.Semaphore(2), threading.Event()

    def respond(body):
        if not room.acquire(blocking=False):
            return "too many at once"
        together.wait(0.01)
        room.release()
        return echo(body)

    model_server.respond = respond
    assert report_on(ECHOING + ECHOING.removeprefix(ASK), "--parallel", "2")["llm"]["turns"] == 8


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ("n := 0; func f() { n++ }", "eval.case(row, f)", "assigns `n`"),
        ("n := 0", "print(n); eval.case(row, func() { n++ })", "assigns `n`"),
        ("n := 0; func f() { print(n) }", "n++; eval.case(row, f)", "assigns `n`"),
        ("t := {}; u := t", "eval.case(row, func() { print(u.a); t.a = 1 })", "changes a table"),
        ("t := {}", "eval.case(row, func() { u := t; u[row] = 1 })", "changes a table"),
        ("t := {}; func f() { table.insert(t, 1) }", "eval.case(row, f)", "`table.insert`"),
        ("", "if !eval.case(row, print) { break }", "uses the result"),
        ("", "eval.case(row, print); eval.budget({turns: 9})", "`eval.budget`"),
        ("", "eval.case(row, func() { rand.int(9) })", "uses `rand`"),
        ('import "os"', 'eval.case(row, func() { os.setenv("A", row) })', "uses `os`"),
        ('next_id := require("ids")', "eval.case(row, next_id)", "ids.leia:2 assigns `n`"),
    ],
)
def test_rows_that_may_share_state_take_turns(before, body, reason):
    write({"ids.leia": "n := 0\nreturn func() { n++ }"})
    notes = report_on(looping(body, before), "main.leia", "--parallel", "4")["notes"]
    assert "one at a time" in notes[-1] and reason in notes[-1]


@pytest.mark.parametrize(
    "rows",
    [
        "for i := 1; i <= 4; i++ { eval.case(i, func() { NOTE }) }",
        "i := 0; for _, x := range ipairs([7, 7, 7, 7]) { i++; eval.case(i, func() { NOTE }) }",
        "; ".join(f"eval.case({n}, func() {{ i := {n}; NOTE }})" for n in range(1, 5)),
    ],
    ids=["index", "counter", "no loop"],
)
def test_rows_that_count_and_collect_run_together_with_a_serial_result(model_server, rows):
    answered = {str(n): threading.Event() for n in range(1, 6)}
    answered["5"].set()

    def respond(body):
        """The last row is answered first."""
        text = body["messages"][-1]["content"]
        is_together = answered[str(int(text) + 1)].wait(10)
        answered[text].set()
        return text if is_together else "alone"

    model_server.respond = respond
    note = """said := ask("" .. i); assert(i != 2)
        if said != "" { total += i; all = append(all, said); by[#all] = total }"""
    source = f"""{ASK}evaluate "a" {{
        total := 0; all := []; by := {{}}
        {rows.replace("NOTE", note)}
        eval.metric("seen", [total, all, by])
    }}"""
    found = report_on(source, "--parallel", "4", status=1)
    assert found["cases"][0]["metrics"][0]["value"] == [8, ["1", "3", "4"], [1, 4, 8]]


def test_rows_that_share_a_variable_keep_their_order(echo_server):
    body = "eval.case(row, func() { last = ask(last .. row) })"
    after = 'assert(last == "re: re: re: re: abcd")'
    report_on(looping(body, 'last := ""', after), "--parallel", "4")


def test_a_loop_that_raises_still_runs_the_rows_before():
    source = looping('assert(row != "c"); eval.case(row, func() {})')
    found = report_on(source, "--parallel", "4", status=1)
    assert [row["status"] for row in rows_of(found)] == ["passed"] * 2


def test_a_recording_without_lanes_replays_in_order():
    request = {"Model": "small", "Messages": [{"Role": "user", "Text": "same"}]}
    Path("t.json").write_text(
        json.dumps([{"Request": request, "Result": {"Text": t}} for t in "abcd"])
    )
    source = looping('eval.case(row, func() { assert(ask("same") == row) })')
    report_on(source, "--replay", "t.json", "--parallel", "4")
