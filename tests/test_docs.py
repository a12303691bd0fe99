"""Runs the manual's examples, and follows its links.

A block tagged with a language is a whole program, and an `output` block after it is what it prints.
One tagged `fragment` as well needs a model or files, and is only compiled.
"""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from leiac.compiler import compile_source
from leiac.source import SourceFile

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")])
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]
FENCE = re.compile(r"^(`{3,})([^\n`]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)


def examples():
    for page in PAGES:
        text = page.read_text()
        blocks = list(FENCE.finditer(text))
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            language, *marks = block[2].split() or [""]
            if language in ("leia", "lmai", "python"):
                output = following[3] if following and following[2] == "output" else None
                place = f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}"
                yield pytest.param(language, "fragment" in marks, block[3], output, id=place)


def printed(*command, folder):
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("language", "is_fragment", "code", "output"), list(examples()))
def test_example(language, is_fragment, code, output, tmp_path):
    name = "example.py" if language == "python" else f"example.{language}"
    if is_fragment and language == "python":
        compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    elif is_fragment:
        compile_source(SourceFile(name, code))
    else:
        (tmp_path / name).write_text(code)
        runner = [] if language == "python" else ["-m", "leiac", "run"]
        got = printed(*runner, name, folder=tmp_path)
        assert output in (None, got)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("path", ["examples/triage.leia", "golden/triage.py"])
def test_readme_shows_the_demo_as_it_is(path):
    assert (ROOT / path).read_text() in (ROOT / "README.md").read_text()
