"""The language server quotes the manual, so the manual must cover the library and be shipped."""

import tomllib

import pytest

from leia_runtime.tooling import KNOWN_TAGS, MCP_FIELDS, MODULES
from leiac.check import known_fields as known
from leiac.check.linked.meanings import OUTCOMES
from leiac.check.subject import library_of
from leiac.lsp import manual
from leiac.predefined import ALIASES, FUNCTIONS
from leiac.syntax.lmai_grammar import FORMS
from manual import ROOT

# A module, and two functions that only say that they are not supported.
UNDESCRIBED = {"llm.config", "http.listen", "http.newRouter"}


def test_every_function_is_described():
    libraries = [*MODULES, "eval", "llm.config"]
    members = [f"{module}.{name}" for module in libraries for name in library_of(module)._fields()]
    assert {
        name for name in [*members, *FUNCTIONS, *ALIASES] if not manual.function(name)
    } <= UNDESCRIBED


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("agent", known.FLOW_AGENT_FIELDS),
        ("turn", known.SECTION_FIELDS.union(*known.OPTION_FIELDS.values())),
        ("tool", known.TOOL_FIELDS),
        ("model", known.MODEL_FIELDS),
        ("embed", known.EMBED_FIELDS),
        ("server", MCP_FIELDS),
        ("directive", FORMS),
        *OUTCOMES.items(),
    ],
)
def test_every_field_is_described(kind, names):
    assert not [name for name in names if not manual.term(kind, name)]


def test_every_tag_is_described():
    assert all(map(manual.tag, KNOWN_TAGS))


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("floor", "math.floor(x)"),
        ("math.cos", "math.cos(x)"),
        ("hash.sha1", "hash.sha1(s)"),
        ("msg.user", "msg.user(text)"),
        ("regexp.find", "regexp.find(pattern, s)"),
        ("llm.toolInfo", "llm.tool_info(tools)"),
        ("llm.document", "llm.document(text or table, fields)"),
        ("url.decode", "url.decode(s)"),
    ],
)
def test_signatures_are_read_from_each_kind_of_row(name, signature):
    assert manual.function(name).signatures[0] == signature


def test_the_wheel_has_each_page_that_is_quoted():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    shipped = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    sections = [each for listed in manual.SECTIONS.values() for each in listed]
    for page in {*manual.LIBRARY_PAGES, *(each.partition("#")[0] for each in sections)}:
        assert shipped[f"docs/{page}.md"] == f"leiac/lsp/pages/{page}.md"
    for section in sections:
        page, _, heading = section.partition("#")
        assert f"# {heading}\n" in (manual.manual_folder() / f"{page}.md").read_text()
