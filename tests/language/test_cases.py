"""Runs the programs in cases/. `// ==` starts one, and each `//>` gives a line that it prints."""

import re
from pathlib import Path

import pytest

CASES = [
    pytest.param(body, id=f"{path.stem}: {title}")
    for path in sorted((Path(__file__).parent / "cases").glob("*.leia"))
    for title, body in re.findall(r"(?ms)^// == (.*?)$(.*?)(?=^// ==|\Z)", path.read_text("utf-8"))
]


@pytest.mark.parametrize("source", CASES)
def test_case(leia, source):
    expected = re.findall(r"//> (.*)", source)
    assert expected
    assert leia(source).replace("\t", " ").splitlines() == expected
