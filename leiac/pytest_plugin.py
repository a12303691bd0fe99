"""The pytest plugin. Every pytest run loads it, so it imports the rest of leiac only on use."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from leia_runtime import Host

    from .evaluate.tape import Tape

_TAPE: pytest.StashKey[Tape] = pytest.StashKey()
_PASSED: pytest.StashKey[bool] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("leiac").addoption(
        "--leia-record",
        action="store_true",
        help="Call live models in `evaluate` blocks and `leia_replay` tests, and record them.",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_leia = file_path.suffix.lower() == ".leia"
    if not is_leia or not re.search(rb"evaluate\s*[\"'`/]", file_path.read_bytes()):
        return None
    from .evaluate.items import LeiaFile

    return LeiaFile.from_parent(parent, path=file_path)


@pytest.fixture
def leia_replay(request: pytest.FixtureRequest) -> Iterator[Host]:
    """Replays the recording named after this test, or with --leia-record makes it."""
    from .evaluate.tape import Tape

    item = request.node
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    tape = item.stash[_TAPE] = Tape(item, ".".join([*classes, item.name]))
    with tape.host() as host:
        yield host
    tape.save(item.stash.get(_PASSED, False), required=True)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Drift fails the test itself, where raising from the fixture would be an error after it."""
    report = (yield).get_result()
    tape = item.stash.get(_TAPE, None)
    if tape is None or report.when != "call" or report.skipped:
        return
    if problem := tape.problem(finished=report.passed, required=True):
        if report.passed:
            report.outcome, report.longrepr = "failed", problem
        elif hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("leia_replay", problem)
    item.stash[_PASSED] = report.passed
