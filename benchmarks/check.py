"""How the time of `leiac check` grows, and what the search for keys adds to a build.

Run with `python benchmarks/check.py`. Times are the least CPU time of two runs.
"""

import time
from collections.abc import Callable
from functools import partial

from leiac.check import check_source
from leiac.check.keys import refuse_keys
from leiac.compiler import compile_source
from leiac.source import SourceFile
from leiac.syntax.parser import parse

CORRECT = """\
find# := tool {
    name: "find#", params: ["key"]
    fn: func(key) { return string.upper(key), nil }
}
ask# := agent {name: "ask#", instructions: "Answer.", tools: [find#]}
func run#(question) {
    result, err := ask#(question)
    if err != nil { return nil, err }
    return result.text, nil
}
"""
FAULTY = CORRECT.replace("upper", "uper#").replace("tools", "tols#").replace("err !=", "er# !=")


def source_of(unit: str, lines: int, opening: str = "") -> SourceFile:
    units = (unit.replace("#", str(number)) for number in range(lines // unit.count("\n")))
    return SourceFile("large.leia", opening + "".join(units))


def seconds_of(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(2))


def main() -> None:
    for title, unit in (("correct", CORRECT), ("faulty", FAULTY)):
        for lines in (5_000, 50_000):
            source = source_of(unit, lines)
            whole, parsing = (seconds_of(partial(work, source)) for work in (check_source, parse))
            print(
                f"{title:<8}{lines:>7,} lines {whole:6.2f} s ({parsing:.2f} s to parse), "
                f"{whole / lines * 1e6:.0f} us a line, {len(check_source(source)):,} findings"
            )
    for key in ('os.getenv("KEY")', '"ollama"', "arg[1]"):
        source = source_of(CORRECT, 500, f"model {{m: {{api_key: {key}}}}}\n")
        search, build = (
            seconds_of(partial(work, source)) for work in (refuse_keys, compile_source)
        )
        print(f"api_key: {key:<17} the search adds {search / build:.1%} to compiling")


if __name__ == "__main__":
    main()
