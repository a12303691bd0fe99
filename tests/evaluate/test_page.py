"""The HTML report, in a browser."""

import json
from pathlib import Path

import pytest

from browser import chromium, page  # noqa: F401
from evaluating import ASK, report_on
from model_server import call
from projects import leiac, replace, write

SUITE = """
lookup := tool { name: "lookup", params: ["key"], fn: func(key) { return "found", nil } }
evaluate "passes" { llm.run_agent({user: "Look it up.", tools: [lookup]}) }
evaluate "drifts" { ask("Answer in one word.") }
evaluate "fails" {
    eval.metric("right", true)
    assert(1 < 2)
}
"""


@pytest.fixture
def show(page):  # noqa: F811
    def show(*words):
        leiac("evaluate", "--output", "report.html", *words, status=1)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("report.html").absolute().as_uri())
        assert len(requests) == 1
        return page

    return show


def test_failures_diffs_charts_and_timelines(show, echo_server):
    echo_server.script(call("lookup", key="a"), "Done.")
    write({"old.json": json.dumps(report_on(ASK + SUITE, "--record", "t.json"))})
    for old, new in ("one word", "two words"), ("1 < 2", "2 < 1"), ("true)", "false)"):
        replace("main.leia", old, new)
    shown = show("--replay", "t.json", "--baseline", "old.json")

    assert shown.locator("h2").first.inner_text() == "Failures"
    assert shown.locator(".source").all_inner_texts() == ["   12 | assert(2 < 1)"]
    assert shown.locator("del").all_inner_texts() == ["one word"]
    assert shown.locator("ins").all_inner_texts() == ["two words"]
    widths = [bar.bounding_box()["width"] for bar in shown.locator(".metric .fill").all()]
    assert widths[0] > widths[1] > 0 and widths[2] > widths[3] == 0
    assert shown.locator("summary .name").all_inner_texts() == ["drifts", "fails", "passes"]
    shown.click("#case-1 summary")
    steps = shown.locator("#case-1 .timeline .label").all_inner_texts()
    assert [step.split()[0] for step in steps] == ["model", "tool", "model", "event"]

    colours = set()
    for scheme in ("light", "dark"):
        shown.emulate_media(color_scheme=scheme)
        colours.add(shown.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
    shown.set_viewport_size({"width": 360, "height": 640})
    assert shown.evaluate("document.documentElement.scrollWidth") == 360


def test_names_and_model_output_stay_text(show, model_server):
    markup = "\"'></style></pre><marquee id=x onclick=f()>&amp;<script>f()</script>"
    literal = json.dumps(markup)
    model_server.respond = lambda body: markup
    source = f"""// TODO: {markup}
evaluate {literal} {{
    said := llm.turn({{model: {literal}, user: "first" .. {literal}}})
    said = said && said.text || {literal}
    eval.metric(said, said)
    eval.metric(said, true)
    eval.metric("table", [said])
    eval.case(said, func() {{ error(said) }})
    error(said)
}}"""
    write({"<marquee>.leia": source, "<marquee>broken.leia": markup})
    leiac("evaluate", "--record", "t.json", status=1)
    replace("<marquee>.leia", '"first"', '"<marquee>"')
    shown = show("--replay", "t.json")
    assert shown.locator("marquee, script, [onclick], #x").count() == 0
    assert shown.inner_text("summary .name") == markup
    assert shown.get_attribute(".metric .label[title*=marquee]", "title") == markup
    assert shown.locator(".diff").count() == 1
