"""A one-line edit of a source changes few lines of its module."""

import difflib
import re
from pathlib import Path
from random import Random

import pytest

from leiac.compiler import compile_source
from leiac.source import SourceFile

ROOT = Path(__file__).parents[2]
SOURCES = sorted([*ROOT.glob("examples/*.leia"), *ROOT.glob("benchmarks/kernels/*.leia")])
# Each edit: where it may be made, what replaces that, and the most lines that it may add or remove.
EDITS = {
    "a number": (r"(?<=[ (])[2-9]\d+(?=[ )\n])", lambda found: str(int(found[0]) + 1), 2),
    "a word of a text": (r'(?<=")[A-Z][a-z]+(?= )', lambda found: found[0].upper(), 2),
    "a comment": (r"(?m)^(?= +(?:if|for|return) )", lambda _: "// A note.\n", 1),
    "a blank line": (r"\A", lambda _: "\n", 0),
    "a print": (r"(?m)^(?=print\()", lambda _: 'print("here")\n', 1),
}


def python_lines(text):
    return compile_source(SourceFile("edited.leia", text)).python.splitlines()


@pytest.mark.parametrize("edit", EDITS)
def test_a_small_edit_makes_a_small_diff(edit):
    pattern, replacement, most = EDITS[edit]
    texts = [path.read_text("utf-8") for path in SOURCES]
    places = [(text, found) for text in texts for found in re.finditer(pattern, text)]
    for text, found in Random(edit).sample(places, 6):
        edited = text[: found.start()] + replacement(found) + text[found.end() :]
        lines = difflib.unified_diff(python_lines(text), python_lines(edited), n=0)
        changed = [line for line in [*lines][2:] if line[0] in "+-"]
        assert min(most, 1) <= len(changed) <= most, changed
