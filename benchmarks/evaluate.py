"""`leiac evaluate` on replayed cases and rows, and on live ones with and without `--parallel`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from measure import Cost, Options, best, expect, print_growth, print_table, repeated, workspace
from provider import label_ticket, start_provider, ticket

AGENT = """\
triage := agent {
    name: "triage"
    params: ["ticket"]
    instructions: "Label the ticket as billing, bug or other."
    output: {ticket: "text", label: "billing"}
}
"""
CASE = """
evaluate "ticket NUMBER" {
    result, err := triage("TICKET")
    assert(err == nil && result.value.ticket == "TICKET")
    eval.metric("right", result.value.label == "billing")
}
""".replace("TICKET", ticket("NUMBER"))
ROWS = """
evaluate "tickets" {
    for _, row := range ipairs(eval.load_jsonl("rows.jsonl")) {
        eval.case(row.id, func() {
            result, err := triage(row.text)
            assert(err == nil && result.value.ticket == row.text)
            eval.metric("right", result.value.label == "billing")
        })
    }
}
"""
WORKERS, LATENCY = 8, 0.5


@contextmanager
def suite(cases: int, latency: float = 0) -> Iterator[Callable[..., Cost]]:
    """Gives a function that evaluates the suite, with any flags."""

    def evaluate(*flags: object, cold: bool = False) -> Cost:
        cost = space.leiac("evaluate", *flags, "suite.leia", cold=cold)
        result = json.loads(cost.output)
        passed, turns = result["summary"]["cases_passed"], result["llm"]["turns"]
        expect(passed == turns == cases, "not every case ran and passed")
        return cost

    with start_provider(label_ticket) as server, workspace(server.environment) as space:
        space.write("suite.leia", AGENT + repeated(CASE, cases))
        evaluate("--record", "turns.json")
        server.delay = latency
        yield evaluate


def replaying(runs: int, cases: int) -> dict[str, Cost]:
    with suite(cases) as evaluate:
        replay = partial(evaluate, "--replay", "turns.json")
        return {
            "Cases replayed, with compiling": best(runs, partial(replay, cold=True)),
            "Cases replayed, compiled earlier": best(runs, replay),
        }


def replaying_rows(runs: int, rows: int) -> dict[str, Cost]:
    with start_provider(label_ticket) as server, workspace(server.environment) as space:
        lines = (json.dumps({"id": number, "text": ticket(number)}) for number in range(rows))
        space.write("rows.jsonl", "\n".join(lines))
        space.write("suite.leia", AGENT + ROWS)
        evaluate = partial(space.leiac, "evaluate", "suite.leia")
        recorded = evaluate("--parallel", WORKERS, "--record", "turns.json").output
        expect(json.loads(recorded)["summary"]["rows"]["total"] == rows, "not every row ran")
        space.write("old.json", recorded)
        replay = partial(evaluate, "--replay", "turns.json", "--baseline", "old.json", "--format")
        return {
            f"Rows replayed against a baseline, as {name}": best(runs, partial(replay, name))
            for name in ("json", "text", "junit", "html")
        }


def report(options: Options) -> None:
    jobs = [(partial(replaying, options.runs(3)), options.size(100))]
    print_growth([*jobs, (partial(replaying_rows, options.runs(1)), options.size(1000))])
    cases = options.size(64)
    with suite(cases, LATENCY) as evaluate:
        serial, parallel = evaluate().wall, evaluate("--parallel", WORKERS).wall
    row = [cases, f"{serial:.1f}", f"{parallel:.1f}", f"{serial / parallel:.1f}x"]
    header = [f"Live cases of {LATENCY} s", "Serial, wall s", f"`--parallel {WORKERS}`", "Speed-up"]
    print_table(header, [row])
