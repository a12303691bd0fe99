import pytest

from evaluating import ASK, report, report_on, statuses
from model_server import say
from projects import leiac, write


def case_of(body, status=0):
    return report_on(f'{ASK}evaluate "a" {{\n{body}\n}}', status=status)["cases"][0]


def failure(body):
    return case_of(body, status=1)["diagnostics"][0]["message"].partition(": ")[2]


def values(holder):
    return {each["name"]: each["value"] for each in holder["metrics"]}


def test_subcases_nest_and_fail_alone():
    body = """
eval.case("outer", func() {
    ok, message := eval.case("inner", func() { eval.metric("depth", 2); error("boom") })
    eval.metric("got", {ok: ok, message: message})
})
eval.metric("depth", 0)"""
    case = case_of(body, status=1)
    outer, inner = case["subcases"]
    assert statuses([case, outer, inner]) == ["failed", "passed", "failed"]
    assert values(outer) == {"got": {"ok": False, "message": "boom"}}
    assert (values(inner), values(case)) == ({"depth": 2}, {"depth": 0})
    assert inner["diagnostics"][0]["range"] == {"start_line": 0, "start_column": 0}


def test_a_skipped_subcase_stays_skipped():
    body = 'assert(!eval.case("s", func() { eval.skip_if(0); error("later") }))'
    [subcase] = case_of(body)["subcases"]
    assert subcase["status"] == "skipped"
    assert [each["message"] for each in subcase["diagnostics"]] == ["skipped"]


def test_subcases_on_tasks_keep_their_own_metrics():
    body = """
turn, done := make(chan), make(chan)
go func() { eval.case("a", func() { <-turn; eval.metric("m", "a"); turn <- 1 }); done <- 1 }()
eval.case("b", func() { turn <- 1; <-turn; eval.metric("m", "b") })
finished := <-done"""
    assert all(values(each) == {"m": each["case_id"]} for each in case_of(body)["subcases"])


def test_a_subcase_left_running_fails():
    body = 'c := make(chan)\ngo eval.case("s", func() { c <- 1; time.sleep(60) }); <-c'
    assert statuses(case_of(body, status=1)["subcases"]) == ["failed"]


def test_metrics_are_summarised_by_name_and_type():
    body = """t := {n: 1}
for _, v := range ipairs([true, false, true, 1, -2.5, "b", "a", "b", t]) { eval.metric("m", v) }
t.n = 2
eval.metric("", 1)
eval.metric("none", nil)
eval.case("s", func() { eval.metric("m", 100); eval.skip_if(true) })"""
    found = report_on(f'evaluate "a" {{ {body} }}')
    assert found["metrics"] == [
        {"name": "m", "type": "bool", "count": 3, "true": 2, "false": 1, "pass_rate": 2 / 3},
        {"name": "m", "type": "number", "count": 2, "mean": -0.75, "min": -2.5, "max": 1},
        {"name": "m", "type": "string", "count": 3, "values": {"a": 1, "b": 2}},
        {"name": "m", "type": "table", "count": 0},
    ]
    assert values(found["cases"][0])["m"] == {"n": 1}


@pytest.mark.parametrize(
    ("call", "wanted"),
    [
        ("case({}, print)", "id, function"),
        ('case("a", {})', "id, function"),
        ('metric("a")', "name, value"),
        ("load_jsonl()", "path"),
        ("skip_if()", "condition"),
        ("fail_if()", "condition"),
        ("budget(1)", "budget table"),
        ('judge("a")', "llm turn options table"),
    ],
)
def test_wrong_arguments(call, wanted):
    name = call.partition("(")[0]
    assert failure(f"eval.{call}") == f"bad argument to 'eval.{name}' ({wanted} expected)"


def test_fail_if():
    assert failure('eval.fail_if(nil); eval.fail_if("", "why")') == "why"
    assert failure("eval.fail_if(1)") == "eval.fail_if condition failed"


@pytest.mark.parametrize(
    "rows", ['{"n": 2}\n2.0\n"a\u2028b"\n', '\ufeff{"n": 2}\r\n\r\n 2.0\r\n \r\n"a\u2028b"']
)
def test_load_jsonl_reads_beside_the_source(rows):
    source = """evaluate "a" {
    rows := eval.load_jsonl("data/rows.jsonl")
    eval.metric("rows", "${#rows} ${rows[1].n} ${rows[2]} ${#rows[3]}")
}"""
    write({"suite/main.leia": source, "suite/data/rows.jsonl": rows})
    assert values(report()["cases"][0]) == {"rows": "3 2 2.0 5"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b"1\n\n{x", "3: invalid"),
        (b'1\n"\xe9"', "2: this file is not UTF-8"),
        (b'{"a": 1, "a": 2}', '1: this line has the key "a" twice'),
    ],
)
def test_load_jsonl_names_the_bad_line(rows, message):
    write({"rows.jsonl": rows})
    found = failure('eval.load_jsonl("rows.jsonl")')
    assert found.startswith(f"eval.load_jsonl: rows.jsonl:{message}")


def test_load_jsonl_can_require_fields():
    write({"rows.jsonl": '{"id": 1, "text": "a"}\n\n{"id": 2, "text": null}'})
    assert "rows.jsonl:3: this row has no `text`" in failure(
        'eval.load_jsonl("rows.jsonl", ["text"])'
    )


def test_a_json_list_is_not_taken_for_one_row():
    write({"rows.jsonl": '[{"id": 1}, {"id": 2}]'})
    assert "holds one JSON list" in failure('eval.load_jsonl("rows.jsonl")')


@pytest.mark.parametrize(
    "table", ['id,text\n07,"a,b"\n', "\ufeffTickets\r\n\r\nText;ID;x\r\na,b; 07 ;1\r\n;;\r\n"]
)
def test_load_csv_gives_the_named_columns_as_text(table):
    write({"rows.csv": table})
    case = case_of('eval.metric("rows", eval.load_csv("rows.csv", ["id", "text"]))')
    assert values(case) == {"rows": [{"id": "07", "text": "a,b"}]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,txt\n1,a\n", "rows.csv has no column `text`"),
        ("id,text\n1,a,b\n", "rows.csv:2: 3 cells under a header of 2"),
        ("id,text\n1\n", "rows.csv:2: this row has no cell for `text`"),
        ("id,text\n", "rows.csv has no rows"),
    ],
)
def test_load_csv_names_what_is_wrong(table, message):
    write({"rows.csv": table})
    found = failure('eval.load_csv("rows.csv", ["id", "text"])')
    assert found.startswith(f"eval.load_csv: {message}")


@pytest.mark.parametrize(
    ("kind", "data", "note"),
    [
        ("csv", "id,n\n,kg\na,1\n", "rows.csv:2: this row has nothing in `id`"),
        ("jsonl", '{"id":1,"n":1}\n{"id":2,"n":"n/a"}', "rows.jsonl:2: `n` is a string here"),
    ],
)
def test_a_row_that_may_not_be_data_is_named(kind, data, note):
    source = f'evaluate "a" {{ eval.load_{kind}("rows.{kind}", ["id", "n"]) }}'
    write({f"rows.{kind}": data, "main.leia": source})
    assert note in leiac("evaluate").stderr


def test_usage_covers_setup_and_subcases(echo_server):
    body = 'eval.case("s", func() { ask("b") })\neval.metric("after", eval.usage())'
    source = f'{ASK}eval.metric("before", eval.usage())\nask("a")\nevaluate "a" {{ {body} }}'
    before, after = values(report_on(source)["cases"][0]).values()
    assert set(before.values()) == {0} and "money" not in before
    assert (after["turns"], after["tokens"], after["money"]) == (2, 30, 0)
    assert after["trace_ref"] == "case:main/001-a"


def test_budget_raises_for_the_first_limit_exceeded(echo_server):
    assert case_of('ask("a")\nassert(eval.budget({turns: 0.5, tokens: 15, cost: 0}))')
    message = failure('ask("a")\neval.budget({output_tokens: 1, tokens: 14.9, turns: -1})')
    assert message == "eval.budget exceeded: tokens (used 15 > limit 14)"


@pytest.mark.parametrize(("limit", "shown"), [('"5"', "a string"), ("0 / 0", "NaN")])
def test_a_limit_that_is_no_number_is_an_error(limit, shown):
    message = failure(f"eval.budget({{tokens: {limit}}})")
    assert message == f"eval.budget: the limit on tokens must be a number, not {shown}"


def test_the_latency_of_a_live_turn_is_measured(echo_server):
    echo_server.delay = 0.02
    assert "latency_ms (used" in failure('ask("a")\neval.budget({latency_ms: 10})')


def test_budget_of_money():
    request = '{"Model": "small", "Messages": [{"Role": "user", "Text": "a"}]}'
    write({"r.json": f'[{{"Request": {request}, "Result": {{"Usage": {{"Cost": 0.125}}}}}}]'})
    source = f'{ASK}evaluate "a" {{ ask("a"); eval.budget({{money: 0.1}}) }}'
    message = report_on(source, "--replay", "r.json", status=1)["findings"][0]["message"]
    assert message.endswith("eval.budget exceeded: money (used 0.125 > limit 0.1)")


def test_judge_sets_defaults_and_notes_its_cost(model_server):
    model_server.script(say("pass", usage=(7, 1)))
    body = """options := {user: "Good?"}
assert(eval.judge(options).text == "pass")
assert(options.max_tokens == 200 && options.budget.tokens == 512 && options.budget.turns == 1)
result, err := eval.judge({user: "Again?"})
assert(result == nil && err.kind == "request")"""
    metrics = [(each["name"], each["value"]) for each in case_of(body)["metrics"]]
    names = ["judge_cost", "judge_input_tokens", "judge_output_tokens", "judge_tokens"]
    assert metrics == list(zip(names, [0, 7, 1, 8], strict=True))
