"""A module's public functions become its members, so a helper must not slip in among them."""

import re
from pathlib import Path

import pytest

import leia_runtime
from leia_runtime.values.table import fields_of

DOCS = Path(__file__).parents[2] / "docs"
MODULES = "csv fs io log math os path process rand regexp sort string table time url utf8"


@pytest.mark.parametrize("module", MODULES.split())
def test_the_manual_names_every_member(module):
    manual = "".join((DOCS / name).read_text("utf-8") for name in ("stdlib.md", "system.md"))
    members = set(fields_of(getattr(leia_runtime, module)))
    assert members and members - set(re.findall(r"\w+", manual)) == set()
