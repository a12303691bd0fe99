"""The report as JUnit XML. It has a failure or an error exactly when the report has failed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from leia_runtime.tooling import dumps, visible

from . import Fields
from .problems import Verdict, explanation, record_commands, verdicts

_RUN = "leiac evaluate"


def as_junit(report: Fields) -> str:
    of_cases, of_run = verdicts(report)
    suites: dict[str, list[Element]] = defaultdict(list)
    for verdict in of_cases:
        suites[verdict.case["source_path"]].extend(_tests(verdict))
    if report["status"] == "failed" and not (of_run or any(each.is_bad for each in of_cases)):
        of_run = [
            {
                "kind": "failed",
                "path": "",
                "message": "the report's status is failed",
                "details": {},
            }
        ]
    for finding in of_run:
        owner = finding["path"] or _RUN
        name = visible(finding["kind"] + _suffix(finding.get("combination", "")))
        test = Element("testcase", name=name, classname=visible(owner))
        _problem(test, "error", [explanation(finding), *record_commands([finding])])
        suites[owner].append(test)

    root = Element("testsuites", name=_RUN)
    for name, tests in suites.items():
        suite = SubElement(root, "testsuite", name=visible(name))
        suite.extend(tests)
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _tests(verdict: Verdict) -> Iterator[Element]:
    """One for each row, and one for the block if it has no rows or a problem of its own."""
    case = verdict.case
    drifts: dict[int, list[Fields]] = defaultdict(list)
    for finding in verdict.findings:
        drifts[finding["details"].get("row_number", 0)].append(finding)
    names: Counter[str] = Counter()
    for number, row in enumerate([case, *case["subcases"]]):
        problems = [*drifts[number], *row["diagnostics"]]
        texts = [explanation(each) for each in problems if each["severity"] == "error"]
        if row["status"] == "failed" and (number or not verdict.failed_subcases):
            texts = texts or ["the case failed"]
        if not (row["verdict"] or texts or row["status"] == "listed"):
            continue
        name = " / ".join([case["name"], *([*row["parents"], row["case_id"]] if number else [])])
        names[name] += 1  # CI systems merge tests of one name.
        test = _test(case, row, name + f" #{names[name]}" * (names[name] > 1))
        if texts:
            _problem(test, "failure", texts + record_commands(drifts[number]))
        elif row["status"] in ("listed", "skipped"):
            reason = row["diagnostics"][0]["message"] if row["diagnostics"] else "only listed"
            SubElement(test, "skipped", message=visible(reason))
        yield test


def _test(case: Fields, row: Fields, name: str) -> Element:
    path, line = visible(case["source_path"]), str(case["range"]["start_line"])
    name = visible(name + _suffix(case["combination"]))
    test = Element("testcase", name=name, classname=path, file=path, line=line)
    test.set("time", f"{row['duration_ms'] / 1000:.3f}")
    facts = [("verdict", row["verdict"])] * bool(row["verdict"])
    facts += [(each["name"], dumps(each["value"])) for each in row["metrics"]]
    if llm := row["llm"]:
        names = ["input_tokens", "output_tokens", "latency_ms", *["cost"] * (not llm["unpriced"])]
        facts += [(name, dumps(llm[name])) for name in names]
    if facts:
        properties = SubElement(test, "properties")
        for key, value in facts:
            SubElement(properties, "property", name=visible(key), value=visible(value))
    return test


def _suffix(combination: str) -> str:
    return f" [{combination}]" if combination else ""


def _problem(test: Element, tag: str, texts: list[str]) -> None:
    text = visible("\n\n".join(texts))
    SubElement(test, tag, message=text.partition("\n")[0]).text = text


def _count(parent: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for name, tag in tags.items():
        parent.set(name, str(len(list(parent.iter(tag)))))
    parent.set("time", f"{sum(float(test.get('time', 0)) for test in parent.iter('testcase')):.3f}")
