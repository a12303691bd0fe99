"""What a reviewer of generated code can count on."""

import difflib
import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import black
import pytest

from emitted import python_of
from leia_runtime import Agent
from leiac.emit.constructs.tables import FOREIGN_ATTRIBUTES
from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse
from programs import random_program

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.leia"))

AGENT = '''// Answers questions.

city := "Oslo"

guide := agent {
    name: "guide"
    instructions: `You are a "guide".
Never write {braces} or a \\\\ or """.
Be brief.`
}

print(prompt`First line
about ${city}
and the last.`.text)
'''


@pytest.fixture(scope="module")
def modules():
    """The Python of every example and language case."""
    cases = sorted((ROOT / "tests/language/cases").glob("*.leia"))
    sources = [path.read_text("utf-8") for path in EXAMPLES]
    for path in cases:
        sources += re.split(r"(?m)^(?=// == )", path.read_text("utf-8"))[1:]
    return [python_of(source) for source in sources]


def assert_black_keeps(python):
    assert black.format_str(python, mode=black.Mode()) == python


def changed_lines(before, after):
    lines = difflib.ndiff(python_of(before).splitlines(), python_of(after).splitlines())
    return [line for line in lines if line[0] in "+-"]


def test_black_changes_nothing(modules):
    for python in modules:
        assert_black_keeps(python)


def test_ruff_finds_nothing(modules, tmp_path):
    for number, python in enumerate(modules):
        (tmp_path / f"module_{number}.py").write_text(python, "utf-8")
    # One case repeats the body of a branch on purpose.
    command = ["ruff", "check", "--isolated", "--no-cache", "--ignore", "SIM114", tmp_path]
    checked = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize("seed", range(6))
def test_black_keeps_random_programs_with_comments_everywhere(seed):
    random = Random(seed)
    text = random_program(random)
    block = parse(SourceFile("", text))
    edges = {edge for each in block.statements for edge in (each.start, each.end)}
    for each in tree.walk(block):
        if isinstance(each, (tree.If, tree.For, tree.ForRange, tree.DeclareFunction)):
            edges |= {each.start, each.end - 1, each.end}
    for edge in sorted(edges, reverse=True):
        filler = random.choice(["", " // beside\n", "\n// above\n", "\n\n// alone\n\n", "\n\n\n"])
        text = text[:edge] + filler + text[edge:]
    assert_black_keeps(python_of(text))


def test_comments_and_blank_lines_are_kept():
    python = python_of("""func rank(rows) {
    // Best first.
    table.sort(rows, func(a, b) { return a.score > b.score /* ties stay */ })

    limits := {
        low: 1 // at least
        // at most
        high: 2
    }
    print(limits.low)
    return // nothing more
}
rank([{score: 1}])
// The end.
""")
    kept = ["Best first.", "ties stay", "at least", "at most", "nothing more", "The end."]
    assert re.findall(r"# (.*)", python)[1:] == kept
    assert "\n\n    limits = " in python


@pytest.mark.parametrize(("old", "new"), [("Be brief.", "Be kind."), ("First line", "Line one")])
def test_one_changed_line_of_a_prompt_is_one_changed_line(old, new):
    removed, added = changed_lines(AGENT, AGENT.replace(old, new))
    assert removed[2:].replace(old, new) == added[2:]


def test_a_comment_at_the_top_adds_only_itself():
    before = "// A guide.\n" + AGENT
    assert changed_lines(before, before.replace("\n", "\n// New.\n", 1)) == ["+ New."]
    assert changed_lines(AGENT, AGENT.replace("city :=", "// New.\ncity :=")) == ["+ # New."]


def test_a_character_newer_than_this_python_is_written_as_it_is():
    assert '"\U0001fae8\U0001faea"  # \U0001faea' in python_of(
        'face := "\U0001fae8\U0001faea" // \U0001faea'
    )


def test_output_is_the_same_under_any_hash_seed_and_in_any_folder(tmp_path):
    sources = [AGENT, *(random_program(Random(seed)) for seed in range(4))]
    outputs = []
    for hash_seed in "12":
        folder = tmp_path / hash_seed
        folder.mkdir()
        for number, text in enumerate(sources):
            (folder / f"program_{number}.leia").write_text(text, "utf-8")
        subprocess.run(
            [sys.executable, "-m", "leiac", "build", ".", "-o", "out"],
            cwd=folder,
            env=os.environ
            | {"PYTHONHASHSEED": hash_seed, "XDG_CACHE_HOME": str(folder / ".cache")},
            capture_output=True,
            check=True,
        )
        outputs.append({path.name: path.read_bytes() for path in (folder / "out").glob("*.*")})
    assert "program_0.py" in outputs[0]
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("kind", [str, int, float, bool, list, dict, Agent])
def test_the_compiler_knows_every_attribute_that_is_no_field(kind):
    assert {name for name in dir(kind) if name[0] != "_"} <= FOREIGN_ATTRIBUTES
