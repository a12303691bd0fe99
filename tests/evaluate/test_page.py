"""The HTML report, in a browser. Every report is made by a run against the loopback server."""

import json
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import chromium, page  # noqa: F401
from evaluating import ASK, echo, report_on
from model_server import call, say
from projects import leiac, replace, write

ROWS = ASK + """
evaluate "rows" {
    for _, row := range ipairs(eval.load_jsonl("rows.jsonl")) {
        eval.case(row.id, func() {
            said := ask(row.text)
            assert(said != "re: boom", "it went wrong")
            eval.metric("correct", said != "re: no")
            eval.metric("size", row.size || 1)
        })
    }
}
"""
CLERK = """
func count(sku) { return {units: 4}, nil }
func fail(sku) { return nil, {kind: "disk", message: "full"} }
func named(name) { return tool { name: name, params: ["sku"], fn: count } }
broken := tool { name: "broken", params: ["sku"], fn: fail }
clerk := agent {
    name: "clerk", params: ["question"]
    instructions: "Be brief. " .. string.rep("Count well. ", 2000) .. "Be kind."
    tools: [named("stock"), named("price"), broken], output: {units: 1}, output_retries: 1
}
evaluate "stock" {
    eval.case("shop", func() {
        for i := 1; i <= 1; i++ {
            eval.case(i, func() {
                result, err := clerk("How many?")
                assert(err == nil, err)
                eval.metric("correct", result.value.units == 4)
            }, {sku: "x-1"})
        }
    })
}
"""


def rows(*texts, **more):
    lines = (json.dumps({"id": at, "text": text, **more}) for at, text in enumerate(texts, 1))
    write({"main.leia": ROWS, "rows.jsonl": "\n".join(lines)})


@pytest.fixture
def show(page):  # noqa: F811
    def show(*words, status=1, at=""):
        leiac("evaluate", "--output", "report.html", *words, status=status)
        page.goto("about:blank")
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("report.html").absolute().as_uri() + at)
        assert len(requests) == 1
        return page

    return show


def texts(shown, selector):
    return [" ".join(each.split()) for each in shown.locator(selector).all_inner_texts()]


def names(shown):
    return texts(shown, ".row .name")


def fits(shown):
    return shown.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_row_shows_what_it_asked_got_and_spent(show, model_server, monkeypatch):
    monkeypatch.setenv("LEIA_LLM_PRICE", '{"input": 1000, "output": 2000}')
    model_server.script(call("stock", sku="x-1"), "Four, I think.", '{"units": 5}')
    write({"main.leia": CLERK})
    shown = show("--record", "t.json", status=0)
    assert texts(shown, "h1") == ["OK 1 row: 0 passed, 1 wrong"]
    assert names(shown) == ["shop / 1"] and texts(shown, ".marks .badge") == ["wrong"]
    assert texts(shown, ".chip.false") == ["correct false"]
    assert texts(shown, ".marks .facts")[0].startswith("45 tokens · cost 0.06 · ")
    shown.click(".outcome")
    assert texts(shown, ".fields") == ["sku x-1"] and "Trace of shop / 1" in texts(shown, "h4")
    first, tool, invalid, repair = texts(shown, ".step")
    assert "by clerk 10 in, 5 out · cost 0.02" in first and "user How many?" in first
    assert tool.startswith("2. tool stock by clerk") and 'sku x-1 result {"units":4}' in tool
    assert "invalid answer" in invalid and "reply Four, I think." in invalid
    assert repair.endswith('reply {"units": 5}')

    shown = show("--replay", "t.json", "--no-text", status=0, at="#row-1-2")
    assert shown.locator(".step").count() == 4
    assert not any(text in shown.content() for text in ("How many", "Four", "x-1"))

    model_server.script(call("broken", sku="x-1"))
    shown = show(at="#row-1-2")
    assert texts(shown, ".step:has(.span.failed) :is(.badge, .bad)") == [
        "fatal error",
        "error full",
    ]


def test_rows_that_raise_are_a_regression_and_limits_are_shown(show, echo_server):
    rows(*["yes"] * 26, *["no"] * 4)
    leiac("evaluate", "--output", "old.json")
    rows(*["yes"] * 10, *["boom"] * 20, size=0.5)
    shown = show("--baseline", "old.json", "--min", "correct=0.9", "--min", "size=0.5")
    correct, size = texts(shown, ".metric")
    assert correct.startswith("correct regressed 33.3% ▼ 53.3 points")
    assert "26 of 30 → 10 of 30 (20 unscored) Unlikely to be noise" in correct
    assert size.startswith("size 0.5 ▼ 0.5")
    assert texts(shown, ".moves b") == ["16", "0"]
    assert texts(shown, "#minimums tbody tr")[0].startswith("not met correct 33.3% 90%")
    assert texts(shown, "#failures .source") == ['11 | assert(said != "re: boom", "it went wrong")']
    assert "20 rows raised an error" in shown.inner_text("#failures")
    shown.click(".moves a[href='#show=newly_failing']")
    expect(shown.locator(".row")).to_have_count(16)

    replace("main.leia", 'assert(said != "re: boom", "it went wrong")', "if row.id > 10 { return }")
    shown = show("--baseline", "old.json")
    assert texts(shown, "#row-1-11 .badge") == ["unscored", "newly failing, was passed"]


def test_changed_rows_filters_search_and_links(show, echo_server):
    other = '\nevaluate "other" { eval.metric("gone", true) }'
    rows("no", "no", "yes", "yes", "boom", *(f"word{n} end" for n in range(60)), size=0.1)
    write({"main.leia": ROWS + other})
    leiac("evaluate", "--output", "old.json", status=1)
    rows("yes", "yes", "no", "no", "boom", *(f"word{n} end" for n in range(60)), size=0.3 - 0.2)
    write({"main.leia": ROWS + other})
    shown = show("--baseline", "old.json", "--filter", "rows")
    assert texts(shown, ".moves > *") == ["2 newly failing 3 4", "2 newly passing 1 2"]
    assert texts(shown, "#baseline .noise")[0].startswith("May be noise: 2 up and 2 down of 65")
    assert texts(shown, ".metric .figure") == ["95.4% same total", "0.1 no change"]
    assert "Left out by --filter: gone" in shown.inner_text("#baseline")

    for label, expected in ("Failed 1", "5"), ("False metric 2", "34"), ("Changed 4", "3412"):
        shown.get_by_role("button", name=label).click()
        assert names(shown) == list(expected)
    shown.fill("#search", "correct=false")
    shown.reload()
    assert names(shown) == ["3", "4"] and shown.input_value("#search") == "correct=false"
    shown.get_by_role("button", name="All 2").click()
    for query, expected in ('"RE: word7 " end', ["13"]), ("went wrong", ["5"]), ("absent", []):
        shown.fill("#search", query)
        assert names(shown) == expected

    shown.click(".moves .ref")  # The search hides this row.
    expect(shown.locator(".row[open] .name")).to_have_text("3")
    assert len(names(shown)) == 50
    shown.click("#next")
    shown.get_by_role("link", name="65", exact=True).click()
    shown.reload()
    expect(shown.locator(".row[open] .name")).to_have_text("65")
    expect(shown.locator(".row[open] .name")).to_be_in_viewport()

    shown.emulate_media(media="print", color_scheme="dark")
    shown.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(names(shown)) == 65 and not shown.is_visible("#search")
    assert shown.is_visible(".row[open] .step")
    assert shown.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_a_matrix_is_side_by_side_and_stacked_on_a_phone(show, model_server):
    model_server.respond = lambda body: "re: no" if body["model"] == "tiny" else echo(body)
    rows("yes", "no")
    replace("main.leia", 'model: "small", ', "")
    leiac("evaluate", "--output", "old.json")
    shown = show("--matrix", "model=big,tiny", "--baseline", "old.json", "--min", "correct=0.5")
    totals = texts(shown, "#matrix tr")
    assert totals[0] == "model=big model=tiny" and "correct 50% (1/2) 0% (0/2)" in totals
    assert {"tokens 30 30", "cost unknown unknown"} < set(totals)
    assert "0 better, 1 worse" in totals[-1] and totals[-3].startswith("median latency")
    assert texts(shown, "#minimums .badge") == ["met", "not met"]
    assert texts(shown, ".moves b") == ["0", "0", "1", "0"]
    shown.click("#matrix a")
    expect(shown.locator(".row")).to_have_count(1)
    assert texts(shown, ".outcome .badge") == ["passed", "wrong", "newly failing, was passed"]
    shown.click("#expand")
    assert texts(shown, ".column .reply") == ["reply re: yes", "reply re: no"]
    left, right = (each.bounding_box() for each in shown.locator(".outcome").all())
    assert left["y"] == right["y"]
    shown.set_viewport_size({"width": 360, "height": 640})
    upper, lower = (each.bounding_box() for each in shown.locator(".column").all())
    assert upper["x"] == lower["x"] and fits(shown)


def test_text_in_any_script_is_readable(show, echo_server):
    samples = ["5\xa0km", "👩\u200d💻", "می\u200cخواهم.", "日本\u3000語", "long" * 500, "bell\a"]
    rows(*samples, id="a-rather-long-id")
    shown = show(status=0)
    shown.click("#expand")
    replies = shown.locator(".reply p")
    assert replies.all_text_contents() == [f"re: {each}" for each in (*samples[:-1], "bell\\x07")]
    gap = """each => { const range = new Range(); range.selectNodeContents(each);
        return range.getBoundingClientRect().left - each.getBoundingClientRect().left }"""
    asked = shown.locator(".step .said:not(.reply) p")
    assert asked.nth(0).evaluate(gap) == 0 and asked.nth(2).evaluate(gap) > 100
    colours = set()
    for width, scheme in (1200, "light"), (360, "dark"):
        shown.set_viewport_size({"width": width, "height": 640})
        shown.emulate_media(color_scheme=scheme)
        colours.add(shown.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert fits(shown) and replies.nth(4).evaluate("p => p.scrollWidth == p.clientWidth")
        assert shown.locator(".name").nth(4).evaluate("a => a.getClientRects().length") == 1
    assert len(colours) == 2
    shown.fill("#search", '"5 km"')
    assert len(names(shown)) == 1


def test_each_edit_is_shown_once_with_its_rows(show, model_server, monkeypatch):
    model_server.respond = lambda body: '{"units": 4}'
    monkeypatch.setenv("FAST", "fast-1")
    models = 'model {default: "fast", fast: {provider_model: os.getenv("FAST")}}'
    report_on(models + CLERK.replace("i <= 1", "i <= 10"), "--record", "t.json")
    replace("main.leia", "Be brief", "Be short")
    replace("main.leia", "Be kind", "Be fair")
    replace("main.leia", '[named("stock")', '[named("new"), named("stock")')
    replace("main.leia", "{units: 1}", "{units: true}")
    replace("main.leia", '"How many?"', 'i == 10 && "How\xa0many?" || "How many?"')
    monkeypatch.delenv("FAST")
    shown = show("--replay", "t.json")
    fields = ["messages[0].text", "tools[0]", "output_shape.units", "messages[1].text"]
    assert texts(shown, "#failures .field") == fields
    assert texts(shown, "#failures del") == ["brief", "kind", "(nothing)", "1", "\\x20"]
    added = ["short", "fair", '{"name": "new", "params": ["sku"]}', "true", "\\xa0"]
    assert texts(shown, "#failures ins") == added
    assert len(shown.inner_text("#failures")) < 1500
    assert texts(shown, "#failures .reach")[-1] == "In 1 request shop / 10"
    assert texts(shown, "#failures .command") == ["leiac evaluate . --record t.json"]
    shown.locator("#failures .ref").last.click()
    expect(shown.locator(".row[open] .diff")).to_have_count(4)
    assert texts(shown, ".row[open] .step .badge") == ["differs from the recording"]
    assert "provider" not in shown.inner_text("main")


def test_a_replay_draws_concurrent_turns_at_their_recorded_times(show, model_server):
    together = threading.Barrier(2)

    def respond(body):
        def reply(exchange):
            together.wait(10)
            exchange.wait(0.4 if echo(body) == "re: slow" else 0.05)
            say(echo(body))(exchange)

        return reply

    model_server.respond = respond
    source = """evaluate "both" {
        group := sync.waitgroup()
        group.add(2)
        go func() { ask("slow"); group.done() }()
        go func() { ask("quick"); group.done() }()
        group.wait()
    }"""
    steps = report_on(ASK + source, "--record", "t.json")["cases"][0]["steps"]
    shown = show("--replay", "t.json", status=0, at="#row-1-0")
    bars = {}
    for step in steps:
        drawn = shown.locator(".step", has_text=step["reply"]["text"])
        if (latency := step["usage"]["latency_ms"]) < 1000:
            assert drawn.locator(".facts").inner_text().endswith(f" {latency} ms")
        bars[step["reply"]["text"]] = drawn.locator(".span").bounding_box()
    slow, quick = bars["re: slow"], bars["re: quick"]
    assert slow["width"] > quick["width"] and quick["x"] < slow["x"] + slow["width"]


def test_the_header_has_the_wall_time_and_a_long_list_is_drawn_in_pages(show, echo_server):
    rows("a", "b")
    found = report_on(ROWS, "--parallel", "2")
    found["summary"] |= {"wall_ms": 1500, "duration_ms": 9000}
    first, _ = found["cases"][0]["subcases"]
    found["cases"][0]["subcases"] += [first | {"case_id": f"row{n}"} for n in range(3, 2001)]
    write({"new.json": json.dumps(found), "old.json": '{"summary": {}}'})
    shown = show("--compare", "old.json", "new.json", status=0)
    assert "wall time 1.5 s" in texts(shown, "dl div") and "9.0 s" not in shown.inner_text("header")
    assert len(names(shown)) == 50 and shown.inner_text("#count") == "1 to 50 of 2,000 (All)"
    shown.fill("#search", "row1999")
    assert names(shown) == ["row1999"]


def test_names_and_model_output_stay_text(show, model_server):
    markup = "\"'></style></pre></script></template><marquee id=x onclick=f()>&amp;<!--<script>f()"
    literal = json.dumps(markup)
    model_server.respond = lambda body: markup
    source = f"""// TODO: {markup}
evaluate {literal} {{
    llm.turn({{model: {literal}, user: {literal}}})
    said := llm.turn({{model: {literal}, user: "first" .. {literal}}})
    said = said && said.text || {literal}
    eval.metric(said, said)
    eval.metric(said, true)
    eval.metric("table", [said])
    eval.case(said, func() {{ error(said) }}, {{[said]: said}})
    error(said)
}}"""
    write({"<marquee>.leia": source, "<marquee>broken.leia": markup})
    leiac("evaluate", "<marquee>.leia", "--record", "t.json", status=1)
    replace("<marquee>.leia", '"first"', '"<marquee>"')
    shown = show("--replay", "t.json")
    shown.click("#expand")
    assert shown.locator("marquee, [onclick], #x").count() == 0
    assert shown.locator("script").count() == 2
    assert names(shown) == [markup, markup] and shown.inner_text(".reply p") == markup
    assert shown.get_attribute(".metric .label[title*=marquee]", "title") == markup
    assert shown.locator(".diff").count() == 2
