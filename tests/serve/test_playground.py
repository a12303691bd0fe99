# ruff: noqa: F811
import os
import re

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from browser import chromium, page  # noqa: F401
from leiac.project.sources import is_source
from leiac.serve.examples import bundled_folder
from model_server import hang

# The page waits for child processes, which a busy machine runs last.
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def playground(page, server):
    page.set_default_timeout(PATIENCE_MS)
    complaints = []
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("request", lambda request: complaints.extend(foreign(request.url, server)))
    page.goto(str(server.base_url))
    expect(page.locator("#python")).to_contain_text("def classify(")
    yield page
    assert not complaints


def foreign(url, server):
    return [] if url.startswith(str(server.base_url)) else [url]


def write(page, mode, source):
    page.locator("#modes").get_by_text(mode).click()
    page.get_by_label("Source").fill(source)


def test_every_bundled_example_is_offered_and_replays_with_no_key(playground, model_server):
    offered = playground.locator("#examples option").all_inner_texts()[1:]
    assert offered == sorted(filter(is_source, os.listdir(bundled_folder())))
    playground.get_by_label("Examples").select_option("triage.leia")
    playground.keyboard.press("Control+Enter")
    expect(playground.locator("#status")).to_contain_text("Finished")
    expect(playground.locator("#replayed")).to_be_visible()
    expect(playground.locator("#output")).to_contain_text("ticket, for")
    expect(playground.locator("#usage")).to_contain_text("recording")
    playground.get_by_role("tab", name="Output").focus()
    playground.keyboard.press("ArrowRight")
    expect(playground.get_by_role("tabpanel")).to_contain_text("I was charged twice.")
    playground.keyboard.press("End")
    expect(playground.get_by_role("tabpanel")).to_contain_text("tool_call")
    assert not model_server.requests


def test_a_changed_input_goes_to_the_model_and_its_text_stays_text(playground, model_server):
    markup = "<img src=x><b>bold</b>"
    model_server.script(f'{{"label": "{markup}", "confidence": 1}}')
    expect(playground.get_by_label("Use the recording")).to_be_checked()
    playground.get_by_label("ticket", exact=True).fill(markup)
    expect(playground.get_by_label("Use the recording")).to_be_hidden()
    playground.get_by_role("button", name="Run").click()
    expect(playground.locator("#output")).to_contain_text(markup)
    expect(playground.locator("#requests")).to_contain_text(f"Ticket: {markup}")
    expect(playground.locator("#replayed")).to_be_hidden()
    expect(playground.locator("main img, main b")).to_have_count(0)


def test_problems_show_as_you_type_and_lead_to_their_place(playground):
    write(playground, "lmai", 'PRINT "a"\nASK "😀" -> r AS nope')
    problem = playground.locator("#problems button")
    expect(problem).to_contain_text(["error 2:17"])
    expect(playground.locator("#painted span[data-mark]")).to_have_text("nope")
    problem.press("Enter")
    playground.keyboard.type("s #")
    playground.keyboard.press("Control+Home")
    playground.keyboard.type('SHAPE s = {"answer": 1}\n')
    expect(playground.locator("#python")).to_contain_text('"answer"')
    typed = playground.get_by_label("Source").input_value()
    playground.get_by_label("Examples").select_option("triage.leia")
    playground.get_by_label("Examples").select_option(label="Your program")
    expect(playground.get_by_label("Source")).to_have_value(typed)


def test_a_stub_answer_is_announced_in_either_theme(playground):
    write(playground, "lmai", 'MODEL stub\nASK "hi" -> r\nPRINT r')
    playground.keyboard.press("Control+Enter")
    expect(playground.get_by_role("alert")).to_contain_text("The echo stub answered")
    expect(playground.locator("body")).to_have_css("background-color", "rgb(241, 242, 246)")
    playground.get_by_role("button", name="Dark theme").click()
    expect(playground.locator("body")).to_have_css("background-color", "rgb(14, 16, 22)")
    expect(playground.get_by_role("alert")).to_be_in_viewport()


def test_output_streams_and_a_run_can_be_stopped(playground, model_server):
    model_server.script(hang)
    write(playground, "Leia", 'print("asking " .. arg[2])\nturn { user: "hi" }')
    playground.get_by_label("arg", exact=True).fill("a\nb")
    playground.keyboard.press("Control+Enter")
    expect(playground.locator("#output")).to_have_text("asking b\n")
    playground.get_by_role("button", name="Stop").click()
    expect(playground.locator("#status")).to_have_text("Stopped")
    playground.get_by_label("Source").fill('x := 1\nerror("gave up")')
    playground.keyboard.press("Control+Enter")
    expect(playground.get_by_role("alert")).to_contain_text(re.compile("line 2.*gave up"))


def test_a_mounted_page_asks_for_the_token(page, serve, tmp_path):
    (tmp_path / "one.lmai").write_text('PRINT "let in"')
    token = "a-token-for-this-test"
    server = serve(
        lambda app: (Starlette(routes=[Mount("/ai", app)]), "/ai"), token=token, examples=tmp_path
    )
    page.goto(str(server.base_url).rstrip("/"))
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Source")).to_have_value('PRINT "let in"')
    page.keyboard.press("Control+Enter")
    expect(page.locator("#output")).to_have_text("let in\n")
