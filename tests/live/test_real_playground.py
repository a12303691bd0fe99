"""The playground, in a browser, on the model that LEIA_LLM_* names."""

# ruff: noqa: F811
import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from browser import chromium, page  # noqa: F401

pytestmark = pytest.mark.live

PATIENCE_MS = 180_000
QUESTION = "What is the capital of France?"
PROJECT = {
    "pyproject.toml": "[tool.leiac]\n",
    "questions.leia": f'return {{capital: "{QUESTION}"}}\n',
    "ask.leia": """
questions := require("questions")
reply, err := turn { user: questions.capital, temperature: 0, max_tokens: 40 }
if err != nil { error(err) }
print(reply.text)
""",
}
SCRIPT = 'TEMPERATURE 0\nMAXTOKENS 40\nASK "What is the capital of {{country}}?" -> r\nPRINT r'


@pytest.fixture
def address(tmp_path):
    if not (os.environ.get("LEIA_LLM_BASE_URL") and os.environ.get("LEIA_LLM_MODEL")):
        pytest.skip("needs LEIA_LLM_BASE_URL and LEIA_LLM_MODEL")
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "leiac", "serve", "--port", "0", "--timeout", "170"]
    environment = {"LEIA_LLM_PROTOCOL": "openai", **os.environ, "LEIAC_SERVE_TOKEN": ""}
    options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def run_and_check(page):
    page.get_by_role("button", name="Run", exact=True).click()
    status = page.locator("#status")
    expect(status).to_have_text(re.compile("Finished|Failed|stub"), timeout=PATIENCE_MS)
    assert "Finished" in status.inner_text(), page.locator("#outcome").text_content()
    assert "Paris" in page.locator("#output").text_content()
    expect(page.locator("#requests")).to_contain_text(QUESTION)
    usage = page.locator("#usage").text_content()
    assert re.search(r"Requests1.*Tokens[1-9].*Model.", usage), usage


def test_a_projects_source_and_a_new_script_get_real_answers(page, address):
    page.set_default_timeout(PATIENCE_MS)
    page.goto(address)
    page.get_by_role("button", name="ask.leia").click()
    run_and_check(page)

    page.get_by_role("button", name="New program").click()
    page.locator("#modes").get_by_text("lmai").click()
    page.get_by_role("textbox", name="Source").fill(SCRIPT)
    page.get_by_label("country", exact=True).fill("France")
    run_and_check(page)
