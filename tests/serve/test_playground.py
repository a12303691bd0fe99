"""The page, in one browser. Most tests share a tab, and a server that offers a project."""

# ruff: noqa: F811
import json
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from browser import chromium, page  # noqa: F401
from leiac.project.sources import is_source
from leiac.serve.examples import bundled_folder
from model_server import MODEL, failure, hang

# The page waits for child processes, which a busy machine runs last.
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)

GREET = 'words := require("lib.words")\nprint(llm.turn({user: words.hello}).text)\n'
ASKED = {"Messages": [{"Role": "user", "Text": "hello"}]}
PROJECT = {
    "pyproject.toml": "[tool.leiac]\n",
    "greet.leia": GREET,
    "greet.records.json": json.dumps([{"Request": ASKED, "Result": {"Text": "recorded"}}]),
    "lib/words.leia": 'return {hello: "hello"}\n',
    "notes.lmai": 'PRINT "first"\n',
}
FILL_STORAGE = """() => {
    for (let size = 1 << 22, key = 0; size; key++) {
        try { localStorage.setItem(key, "x".repeat(size)) } catch { size >>= 1 }
    }
}"""
FORGET_PROGRAMS = """async () => {
    const store = await import("./js/programs/store.js")
    store.ids().forEach(store.remove)
    for (const dismiss of document.querySelectorAll("#notices button:last-child")) dismiss.click()
    document.querySelector("#programs [title='greet.leia']").click()
}"""
WIDE = {"width": 1000, "height": 600}
REFUSE_STORAGE = """for (const area of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, area, {get() { throw new DOMException("", "SecurityError") }})
}"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop", numbered=False)
    (folder / "lib").mkdir()
    for path, text in PROJECT.items():
        (folder / path).write_text(text)
    return folder


@pytest.fixture(scope="module")
def address(serve_for_module, project):
    return str(serve_for_module(project=project, allow_save=True).base_url)


@pytest.fixture(scope="module")
def shared_tab(chromium, address):
    """A page, and what has gone wrong in it. To open one takes as long as most tests."""
    complaints = []

    def note_complaint(said):
        if said.type == "error" and "409" not in said.text:
            complaints.append(said.text)

    with chromium.new_context(viewport=WIDE, permissions=["clipboard-read"]) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note_complaint)
        context.on("weberror", lambda raised: complaints.append(str(raised.error)))
        context.on("request", lambda sent: address in sent.url or complaints.append(sent.url))
        tab = context.new_page()
        tab.goto(address)
        expect(source(tab)).to_have_value(GREET)
        yield tab, complaints


@pytest.fixture
def playground(shared_tab, model_server):
    tab, complaints = shared_tab
    yield tab
    tab.set_viewport_size(WIDE)
    expect(tab.locator("#programs")).to_contain_text("greet.leia")
    tab.evaluate(FORGET_PROGRAMS)
    found = complaints.copy()
    complaints.clear()
    assert not found


def source(page):
    return page.locator("#source")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, label):
    page.locator("#programs button", has_text=label).first.click()


def start(page, mode, text, name="untitled"):
    click(page, "New program")
    page.keyboard.insert_text(name)
    page.get_by_label(mode, exact=True).dispatch_event("click")
    source(page).fill(text)


def own_programs(page):
    return page.get_by_role("list", name="Your programs").get_by_role("button")


def downloaded(page, name):
    with page.expect_download() as waiting:
        click(page, name)
    return waiting.value.suggested_filename, Path(waiting.value.path()).read_text()


def test_every_bundled_example_is_offered_and_replays_with_no_key(playground, model_server):
    offered = playground.get_by_role("list", name="Examples").get_by_role("button")
    expect(offered).to_have_text(sorted(filter(is_source, os.listdir(bundled_folder()))))
    choose(playground, "triage.leia")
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


def test_a_changed_input_outlives_a_switch_and_goes_to_the_model_as_text(playground, model_server):
    markup = "<img src=x><b>bold</b>"
    model_server.script(f'{{"label": "{markup}", "confidence": 1}}')
    choose(playground, "classify.lmai")
    expect(playground.get_by_label("Use the recording")).to_be_checked()
    expect(playground.locator("#hint")).to_contain_text("replays its recording")
    playground.get_by_label("ticket", exact=True).fill(markup)
    expect(playground.get_by_label("Use the recording")).to_be_hidden()
    expect(playground.locator("#hint")).not_to_contain_text("recording")
    choose(playground, "notes.lmai")
    choose(playground, "classify.lmai")
    expect(playground.get_by_label("ticket", exact=True)).to_have_value(markup)
    click(playground, "Run")
    expect(playground.locator("#output")).to_contain_text(markup)
    expect(playground.locator("#requests")).to_contain_text(f"Ticket: {markup}")
    expect(playground.locator("#replayed")).to_be_hidden()
    expect(playground.locator("main img, main b")).to_have_count(0)


def test_programs_are_named_kept_downloaded_and_deleted(playground):
    start(playground, "lmai", "PRINT who", "first one")
    playground.get_by_label("who", exact=True).fill("Ada")
    start(playground, "Leia", "print(2)", "second")
    playground.locator("#modes").get_by_text("lmai").click()
    choose(playground, "triage.leia")
    source(playground).press("x")
    playground.reload()
    expect(source(playground)).to_have_value(re.compile("^x//"))
    click(playground, "Revert")
    expect(source(playground)).to_have_value(re.compile("^//"))
    expect(own_programs(playground)).to_have_text(["first one.lmai", "second.lmai"])
    choose(playground, "first one")
    assert downloaded(playground, "Download the program") == ("first one.lmai", "PRINT who")
    playground.get_by_role("button", name="Delete").dblclick()
    expect(own_programs(playground)).to_have_text(["second.lmai"])
    expect(source(playground)).to_have_value("print(2)")
    playground.get_by_role("button", name="Undo").last.click()
    expect(source(playground)).to_have_value("PRINT who")
    expect(playground.get_by_label("who", exact=True)).to_have_value("Ada")
    file = {"name": "second.leia", "mimeType": "text/plain", "buffer": b"print(3)"}
    playground.locator("#files").set_input_files(file)
    expect(own_programs(playground)).to_have_text(
        ["first one.lmai", "second-2.leia", "second.lmai"]
    )


def test_two_tabs_share_programs_and_lose_no_version(playground):
    start(playground, "lmai", "# one", "shared")
    other = playground.context.new_page()
    other.add_init_script(
        "addEventListener('storage', (event) => window.asleep && event.stopImmediatePropagation())"
    )
    other.goto(playground.url)
    source(other).fill("# two")
    expect(source(playground)).to_have_value("# two")
    other.evaluate("window.asleep = true")
    source(playground).fill("# from here")
    source(other).fill("# from there")
    expect(source(playground)).to_have_value("# from there")
    choose(playground, "shared-other-tab")
    expect(source(playground)).to_have_value("# from here")
    expect(own_programs(playground)).to_have_count(2)
    other.close()


@pytest.mark.parametrize("is_full", [True, False], ids=["full", "refused"])
def test_a_program_outlives_a_reload_without_storage(page, address, is_full):
    page.set_default_timeout(PATIENCE_MS)
    if not is_full:
        page.add_init_script(REFUSE_STORAGE)
    page.goto(address)
    if is_full:
        page.evaluate(FILL_STORAGE)
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.accept())
    start(page, "lmai", 'PRINT "kept"', "mine")
    page.reload()
    expect(source(page)).to_have_value('PRINT "kept"')
    expect(page.locator("#notices")).to_contain_text("storage is full or turned off")
    assert asked == ["beforeunload"]
    assert downloaded(page, "Download them") == ("mine.lmai", 'PRINT "kept"')


def test_a_projects_source_replays_and_runs_with_edits_of_its_files(playground, model_server):
    click(playground, "Run")
    expect(playground.locator("#output")).to_have_text("recorded\n")
    choose(playground, "lib/words.leia")
    source(playground).fill('return {hello: "edited"}')
    choose(playground, "greet.leia")
    expect(playground.locator("#status")).to_have_text("Edited since this run")
    expect(playground.locator("#replayed")).to_be_hidden()
    model_server.respond = lambda body: body["messages"][0]["content"]
    click(playground, "Run")
    expect(playground.locator("#output")).to_have_text("edited\n")


def test_a_projects_file_is_replaced_only_when_asked(playground, project):
    file = project / "notes.lmai"
    choose(playground, "notes.lmai")
    source(playground).fill("# mine")
    assert file.read_text() == PROJECT["notes.lmai"]
    file.write_text("# from an editor")
    playground.keyboard.press("Control+s")
    expect(playground.locator("#changed-on-disk")).to_be_visible()
    assert file.read_text() == "# from an editor"
    click(playground, "Replace it, and keep a copy")
    expect(playground.get_by_role("button", name="Revert")).to_be_hidden()
    assert file.read_text() == "# mine"
    choose(playground, "notes-from-disk")
    expect(source(playground)).to_have_value("# from an editor")


def test_the_python_is_copied_exactly_and_follows_an_edit(playground):
    steps = "".join(f'PRINT "step {number}"\n' for number in range(40))
    start(playground, "lmai", f"PROMPT p do\none\n\n\ntwo\nend\nASK p -> r\n{steps}", "my-prompt")
    expect(playground.locator("#python")).to_contain_text("step 39")
    name, python = downloaded(playground, "Download the Python")
    assert name == "my_prompt.py" and "one\n\n\ntwo" in python
    playground.locator("#python-pane").click()
    playground.keyboard.press("Control+a")
    playground.keyboard.press("Control+c")
    assert playground.evaluate("navigator.clipboard.readText()") == python
    rows = playground.locator("#python > div")
    rows.filter(has_text="one").last.click(click_count=3)
    rows.filter(has_text="two").click(modifiers=["Shift"])
    playground.keyboard.press("Control+c")
    copied = playground.evaluate("navigator.clipboard.readText()")
    assert "one\n\n\ntwo" in copied and "import" not in copied
    click(playground, "Copy the Python")
    assert playground.evaluate("navigator.clipboard.readText()") == python

    source(playground).press("Control+End")
    playground.keyboard.insert_text('PRINT "the last"')
    expect(rows.filter(has_text="the last")).to_be_in_viewport()


def test_enter_indents_code_but_not_a_prompt(playground):
    cases = [
        ("Leia", "if a {", "    "),
        ("Leia", "  p := `Reply as {", ""),
        ("Leia", "  p := ```a `b` c\n  d", ""),
        ("Leia", "  p := `a`", "  "),
        ("Leia", "  p := dedent`", "      "),
        ("Leia", "p := dedent`\n  Reply as {", "  "),
        ("lmai", "  PROMPT p do # a note", ""),
        ("lmai", "SYSTEM do\n  Reply as {", ""),
        ("lmai", "SYSTEM do\na\nend\n  PRINT", "  "),
    ]
    start(playground, "Leia", "")
    for mode, text, indent in cases:
        playground.get_by_label(mode, exact=True).dispatch_event("click")
        source(playground).fill(text)
        playground.keyboard.press("Enter")
        assert source(playground).input_value() == f"{text}\n{indent}"


def test_problems_lead_to_their_place_and_name_what_the_sandbox_lacks(playground, model_server):
    start(playground, "lmai", 'PRINT "a"\nASK "😀" -> r AS nope', "broken")
    problem = playground.locator("#problems button")
    expect(problem).to_contain_text(["error 2:17"])
    expect(playground.locator("#painted span[data-mark]")).to_have_text("nope")
    problem.press("Enter")
    playground.keyboard.type("s #")
    choose(playground, "greet.leia")
    expect(playground.locator("#python")).to_contain_text("words")
    choose(playground, "broken")
    expect(problem).to_have_count(1)
    expect(playground.locator("#python")).to_be_empty()
    source(playground).press("Control+Home")
    playground.keyboard.insert_text('SHAPE s = {"answer": 1}\n')
    expect(playground.locator("#python")).to_contain_text('"answer"')

    declared = f'model {{ m: {{protocol: "openai", base_url: "{model_server.url}", model: "m"}} }}'
    start(playground, "Leia", f'{declared}\nprint(os.getenv("A"))\nevaluate "e" {{ assert(1) }}')
    expect(problem).to_contain_text(["declare its provider", "os.getenv", "skips the evaluate"])


def test_a_stub_answer_is_announced_in_either_theme(playground):
    start(playground, "lmai", 'MODEL stub\nASK "hi" -> r\nPRINT r')
    playground.keyboard.press("Control+Enter")
    expect(playground.get_by_role("alert")).to_contain_text("The echo stub answered")
    expect(playground.locator("body")).to_have_css("background-color", "rgb(241, 242, 246)")
    click(playground, "Dark theme")
    expect(playground.locator("body")).to_have_css("background-color", "rgb(14, 16, 22)")
    expect(playground.get_by_role("alert")).to_be_in_viewport()


def test_a_run_survives_a_double_click_and_a_switch_and_lists_its_request(playground, model_server):
    model_server.script(hang)
    start(playground, "Leia", 'print("asking " .. arg[2])\nturn { user: "hi there" }')
    playground.get_by_label("arg", exact=True).fill("a\nb")
    playground.get_by_role("button", name="Run", exact=True).dblclick()
    choose(playground, "greet.leia")
    choose(playground, "untitled")
    expect(playground.locator("#output")).to_have_text("asking b\n")
    expect(playground.locator("#requests")).to_contain_text(
        re.compile(f"{MODEL} · waiting.*hi there")
    )
    click(playground, "Stop")
    expect(playground.locator("#status")).to_have_text("Stopped")
    expect(playground.locator("#requests")).to_contain_text(f"{MODEL} · stopped")
    expect(playground.locator("#usage div")).to_contain_text(["Requests1", "Stopped1", MODEL])


def test_failed_requests_are_counted_and_an_edit_clears_the_error(playground, model_server):
    model_server.respond = lambda body: failure(503, "overloaded", {"retry-after": "0"})
    start(playground, "lmai", 'PRINT\nASK "hi" -> r')
    playground.keyboard.press("Control+Enter")
    expect(playground.get_by_role("alert")).to_contain_text(re.compile("line 2.*overloaded"))
    assert len(model_server.requests) == 3
    figures = ["Requests1", "Failed1", "Retries2", MODEL]
    expect(playground.locator("#usage div")).to_contain_text(figures)
    expect(playground.locator("#painted > [data-mark]")).to_have_count(1)
    source(playground).fill("PRINT")
    expect(playground.locator("#outcome, #painted > [data-mark]")).to_have_text([""])
    expect(playground.locator("#status")).to_have_text("Edited since this run")


def test_a_flood_of_output_is_kept_whole_but_little_of_it_is_drawn(playground):
    start(playground, "Leia", 'for i := 0; i < 100; i++ { print(string.rep("x\\n", 999)) }\nfor {}')
    playground.keyboard.press("Control+Enter")
    expect(playground.locator("#clipped")).to_be_visible()
    click(playground, "Stop")
    expect(playground.locator("#status")).to_have_text("Stopped")
    assert playground.locator("#output").text_content().count("\n") < 1000
    assert downloaded(playground, "Download all of it")[1].count("\n") >= 1000


def test_panes_resize_and_a_narrow_window_shows_the_result_of_run(playground):
    def width():
        return playground.locator("#source-panel").bounding_box()["width"]

    before, separator = width(), playground.get_by_role("separator", name="Width of the editor")
    separator.drag_to(playground.locator("#python-title"))
    dragged = width()
    separator.press("ArrowRight")
    assert before < dragged < width()

    choose(playground, "classify.lmai")
    playground.set_viewport_size({"width": 380, "height": 700})
    click(playground, "Run")
    expect(playground.get_by_label("ticket", exact=True)).to_be_in_viewport()
    expect(playground.locator("#output")).to_be_in_viewport()
    click(playground, "Source")
    expect(source(playground)).to_be_in_viewport()
    assert playground.evaluate("document.documentElement.scrollWidth") == 380


def test_a_mounted_page_asks_for_the_token_until_it_is_right(page, serve, tmp_path):
    (tmp_path / "one.lmai").write_text('PRINT "let in"')
    token = "a-token-for-this-test"
    server = serve(
        lambda app: (Starlette(routes=[Mount("/ai", app)]), "/ai"), token=token, examples=tmp_path
    )
    page.goto(str(server.base_url).rstrip("/"))
    page.get_by_label("Token", exact=True).fill("a-wrong-token")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not this server's token.")
    page.keyboard.press("Escape")
    click(page, "Sign in")
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")
    expect(source(page)).to_have_value('PRINT "let in"')
    page.keyboard.press("Control+Enter")
    expect(page.locator("#output")).to_have_text("let in\n")
