"""The report as JUnit XML. It has a failure or an error exactly when the report has failed."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from . import Fields
from .problems import Verdict, explanation, verdicts, visible

_RUN = "leiac evaluate"


def as_junit(report: Fields) -> str:
    of_cases, of_run = verdicts(report)
    suites: dict[str, list[Element]] = defaultdict(list)
    for verdict in of_cases:
        suites[verdict.case["source_path"]].append(_case(verdict))
    if report["status"] == "failed" and not (of_run or any(each.is_bad for each in of_cases)):
        of_run = [{"kind": "failed", "path": "", "message": "the report's status is failed"}]
    for finding in of_run:
        owner = finding["path"] or _RUN
        test = Element("testcase", name=visible(finding["kind"]), classname=visible(owner))
        _problem(test, "error", [explanation(finding)])
        suites[owner].append(test)

    root = Element("testsuites", name=_RUN)
    for name, tests in suites.items():
        suite = SubElement(root, "testsuite", name=visible(name))
        suite.extend(tests)
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _case(verdict: Verdict) -> Element:
    case = verdict.case
    path, line = visible(case["source_path"]), str(case["range"]["start_line"])
    test = Element("testcase", name=visible(case["name"]), classname=path, file=path, line=line)
    test.set("time", f"{case['duration_ms'] / 1000:.3f}")
    if verdict.is_bad:
        _problem(test, "failure", verdict.explanations() or ["the case failed"])
    elif case["status"] == "listed":
        SubElement(test, "skipped", message="only listed")
    return test


def _problem(test: Element, tag: str, texts: list[str]) -> None:
    text = visible("\n\n".join(texts))
    SubElement(test, tag, message=text.partition("\n")[0]).text = text


def _count(parent: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for name, tag in tags.items():
        parent.set(name, str(len(list(parent.iter(tag)))))
    parent.set("time", f"{sum(float(test.get('time', 0)) for test in parent.iter('testcase')):.3f}")
