"""Runs the manual's examples, and follows its links.

A block tagged with a language is a whole program, and an `output` block after it is what it prints.
One tagged `fragment` as well needs a model or files, and is only compiled.
`leiac check` must have nothing to say of either, and `leiac fmt` nothing to change.
Python can import from `generated` the blocks of its page that name a file in `prompts/`.
"""

import ast
import re
import subprocess
import sys

import pytest

from leiac.check import check_source
from leiac.cli import main
from leiac.compiler import compile_source
from leiac.formatting import formatted
from leiac.source import SourceFile
from manual import FENCE, PAGES, ROOT, blocks_of
from projects import leiac, write


def examples():
    for page in PAGES:
        blocks = list(blocks_of(page))
        sources = {each.marks[-1]: each.code for each in blocks if "prompts/" in str(each.marks)}
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            language, marks, code, line = block
            if language in ("leia", "lmai", "python"):
                output = following.code if following and following.language == "output" else None
                place = f"{page.name}:{line}"
                yield pytest.param(language, "fragment" in marks, code, output, sources, id=place)


def printed(*command, folder):
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("language", "is_fragment", "code", "output", "sources"), list(examples()))
def test_example(language, is_fragment, code, output, sources, in_tmp_path, tmp_path):
    name = "example.py" if language == "python" else f"example.{language}"
    if language != "python":
        assert check_source(SourceFile(name, code)) == []
        assert formatted(SourceFile(name, code)) == code
    if is_fragment and language == "python":
        compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    elif is_fragment:
        compile_source(SourceFile(name, code))
    else:
        write({name: code})
        if "from generated" in code:
            write(sources)
            leiac("build", "prompts")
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


def test_the_table_of_commands_is_whole():
    listed = re.findall(r"^\| `leiac (\w+)", (ROOT / "docs/build.md").read_text(), re.MULTILINE)
    assert listed == main.list_commands(None)
