"""`leiac check` on a long source, and what the search for keys adds to a build."""

from functools import partial

from leiac.check.keys import refuse_keys
from leiac.compiler import compile_source
from leiac.source import SourceFile
from measure import Cost, Options, best, print_growth, print_table, repeated, timed, workspace

CORRECT = """\
findNUMBER := tool {
    name: "findNUMBER", params: ["key"]
    fn: func(key) { return string.upper(key), nil }
}
askNUMBER := agent {name: "askNUMBER", instructions: "Answer.", tools: [findNUMBER]}
func runNUMBER(question) {
    result, err := askNUMBER(question)
    if err != nil { return nil, err }
    return result.text, nil
}
"""
FAULTY = (
    CORRECT.replace("upper", "uperNUMBER")
    .replace("tools", "tolsNUMBER")
    .replace("err !=", "erNUMBER !=")
)
UNIT_LINES = CORRECT.count("\n")


def checking(runs: int, lines: int) -> dict[str, Cost]:
    costs = {}
    for kind, unit, status in ("correct", CORRECT, 0), ("faulty", FAULTY, 1):
        with workspace() as space:
            space.write("long.leia", repeated(unit, lines // UNIT_LINES))
            work = partial(space.leiac, "check", "long.leia", status=status, cold=True)
            costs[f"Lines checked, {kind}"] = best(runs, work)
    return costs


def report(options: Options) -> None:
    print_growth([(partial(checking, options.runs(3)), options.size(5_000))])
    rows = []
    for key in ('os.getenv("KEY")', '"ollama"', "arg[1]"):
        text = f"model {{m: {{api_key: {key}}}}}\n" + repeated(CORRECT, 500 // UNIT_LINES)
        search, build = (
            best(3, partial(timed, work, SourceFile("keys.leia", text))).cpu
            for work in (refuse_keys, compile_source)
        )
        rows.append([f"`{key}`", f"{search / build:.1%}"])
    print_table(["`api_key` in 500 lines", "The search adds"], rows)
