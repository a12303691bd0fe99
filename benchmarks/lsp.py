"""The language server on a file of 500 lines: its CPU time for a keystroke, over the protocol."""

from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from check import CORRECT, UNIT_LINES
from editor import Editor
from measure import HERE, Options, print_table, repeated

LINES = 500
SCRIPT = """\
PROMPT pNUMBER = "Label {{ticket}}"
SHAPE sNUMBER = {"label": "bug"}
ASK pNUMBER -> rNUMBER AS sNUMBER
WHEN rNUMBER.label = bug THEN PRINT "{{rNUMBER.label}}"
"""
TYPED = """\
ItemNUMBER := shape {
    label: llm.enum("bug", "billing"), total: {type: "number", minimum: 0}
}
readNUMBER := agent {name: "readNUMBER", params: {text: "string", n: "int"}
    user: "Read ${text} ${n} times.", output: ItemNUMBER}
func useNUMBER(text) {
    result, err := readNUMBER(text, 1)
    if err != nil { return nil, err }
    return result.value.total
}
"""


def sources() -> dict[str, tuple[str, str]]:
    agents = repeated(CORRECT, LINES // UNIT_LINES)
    joined = accumulate(path.read_text() for path in sorted(HERE.glob("kernels/*.leia")))
    *_, kernels = (text for text in joined if text.count("\n") <= LINES - UNIT_LINES)
    rest = (LINES - kernels.count("\n")) // UNIT_LINES
    return {
        "50 agents and tools": ("a.leia", agents),
        "The same, with a label": ("a.leia", agents + "done: ;\n"),
        "The same, with a syntax error midway": (
            "a.leia",
            agents.replace("ask25(question)", "ask25("),
        ),
        "50 shapes and typed agents": ("a.leia", repeated(TYPED, LINES // TYPED.count("\n"))),
        "The kernels, and a few agents": (
            "a.leia",
            kernels + agents[: agents.index(f"find{rest} :=")],
        ),
        "lmai, 125 ASKs": ("a.lmai", repeated(SCRIPT, LINES // SCRIPT.count("\n"))),
    }


def cpu_of(editor: Editor, runs: int, work: Callable[[int], object]) -> str:
    """The median of the server's CPU time, from Linux's count in nanoseconds for each thread."""

    def used() -> int:
        threads = Path(f"/proc/{editor.process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads)

    costs = []
    for number in range(runs + 1):
        before = used()
        work(number)
        costs.append(used() - before)
    return f"{median(costs[1:]) / 1e6:.0f} ms"


def row(editor: Editor, runs: int, name: str, text: str) -> list[str]:
    """Each keystroke lengthens a word in the middle, so that half of the file moves."""
    is_lmai = name.endswith(".lmai")
    middle = text.index("\nPROMPT " if is_lmai else "\nfunc ", len(text) // 2)
    line = '\nPRINT "@{{r0.l‸}}"' if is_lmai else '\nprint("@", string.l‸en)'
    places = []

    def keystroke(number: int) -> None:
        typed = line.replace("@", "a" * number)
        places.append(editor.type(name, text[:middle] + typed + text[middle:]))
        editor.diagnostics(name)

    def with_completion(number: int) -> None:
        keystroke(number)
        editor.request("textDocument/completion", **places[-1])

    costs = [cpu_of(editor, runs, work) for work in (keystroke, with_completion)]
    editor.close(name)
    return costs


def report(options: Options) -> None:
    editor = Editor()
    try:
        with TemporaryDirectory() as folder:
            editor.enter(Path(folder))
            rows = [
                [title, *row(editor, options.runs(15), *each)] for title, each in sources().items()
            ]
    finally:
        editor.quit()
    print_table(["500 lines", "Diagnostics", "Diagnostics and a completion"], rows)
