"""The pytest plugin. Every pytest run loads it, so it imports the rest of leiac only on use."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from leia_runtime import Host

    from .tape import Tape


@dataclass
class Seen:
    """What a session has found out, for its summary."""

    # The folders that were searched for tests, and the files whose every test is in `items`.
    folders: set[Path] = field(default_factory=set)
    files: set[Path] = field(default_factory=set)
    broken_files: set[Path] = field(default_factory=set)
    # Before any is deselected. None unless collection came to its end.
    items: list[pytest.Item] | None = None
    passed_without_tape: set[pytest.Item] = field(default_factory=set)
    unused: set[str] = field(default_factory=set)
    # How many requests were "kept" and "sent".
    refreshed: Counter[str] = field(default_factory=Counter)


MARKER = "leia_replay"
SEEN: pytest.StashKey[Seen] = pytest.StashKey()
_TAPE: pytest.StashKey[Tape] = pytest.StashKey()
# Subtests are reported while the test's function is running, and the test itself afterwards.
_HAS_RETURNED: pytest.StashKey[bool] = pytest.StashKey()
_SUBTEST_FAILED: pytest.StashKey[bool] = pytest.StashKey()
_PASSED: pytest.StashKey[bool] = pytest.StashKey()
_FROM_WORKER = "leiac"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("leiac")
    group.addoption(
        "--leia-refresh",
        action="store_true",
        help="Bring recordings up to date, and send only the requests that they lack.",
    )
    group.addoption(
        "--leia-record",
        action="store_true",
        help="Call live models in `evaluate` blocks and `leia_replay` tests, and record them.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.stash[SEEN] = Seen()
    config.addinivalue_line(
        "markers", f"{MARKER}(mask=[], replay_tools=False, live=[]): options of the test's Host"
    )
    if config.getoption("leia_record") and config.getoption("leia_refresh"):
        raise pytest.UsageError("give either --leia-record or --leia-refresh")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".leia":
        return None
    if not re.search(rb"evaluate\s*[\"'`/]", file_path.read_bytes()):
        parent.config.stash[SEEN].files.add(file_path)
        return None
    from .items import LeiaFile

    return LeiaFile.from_parent(parent, path=file_path)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    report, seen = (yield).get_result(), collector.config.stash[SEEN]
    if not report.passed:
        seen.broken_files.add(collector.path)
    elif isinstance(collector, pytest.File):
        seen.files.add(collector.path)
    else:
        seen.folders.add(collector.path)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, Any, None]:
    config.stash[SEEN].items = items.copy()
    yield


@pytest.fixture
def leia_replay(request: pytest.FixtureRequest) -> Iterator[Host]:
    """Replays the recording named after this test, which --leia-record or --leia-refresh makes."""
    from .tape import Tape, recording_of_test

    item = request.node
    tape = item.stash[_TAPE] = Tape(item, recording_of_test(item), required=True)
    with tape.host as host:
        yield host
    tape.save(item.stash.get(_PASSED, False))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    item.stash[_HAS_RETURNED] = item.stash[_SUBTEST_FAILED] = False
    yield
    item.stash[_HAS_RETURNED] = True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Drift fails the test itself, where raising from the fixture would be an error after it."""
    report = (yield).get_result()
    if report.when != "call" or report.skipped:
        return
    if not item.stash.get(_HAS_RETURNED, True):
        item.stash[_SUBTEST_FAILED] |= report.failed
        return
    finished = report.passed and not item.stash.get(_SUBTEST_FAILED, False)
    if (tape := item.stash.get(_TAPE, None)) is None:
        if finished:
            item.config.stash[SEEN].passed_without_tape.add(item)
        return
    if problem := tape.problem(finished):
        if report.passed:
            report.outcome, report.longrepr = "failed", problem
        elif hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("leia_replay", problem)
    item.stash[_PASSED] = finished and not problem


def pytest_sessionfinish(session: pytest.Session) -> None:
    config, seen = session.config, session.config.stash[SEEN]
    if any((folder / "recordings").is_dir() for folder in seen.folders):
        from .unused import unused_recordings

        seen.unused.update(map(str, unused_recordings(config, seen)))
    if hasattr(config, "workeroutput"):
        config.workeroutput[_FROM_WORKER] = list(seen.unused), dict(seen.refreshed)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Under xdist only the workers collect, each of them all the tests."""
    unused, refreshed = getattr(node, "workeroutput", {}).get(_FROM_WORKER, ((), ()))
    node.config.stash[SEEN].unused.update(unused)
    node.config.stash[SEEN].refreshed.update(refreshed)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if config.getoption("leia_refresh"):
        kept, sent = (config.stash[SEEN].refreshed[name] for name in ("kept", "sent"))
        terminalreporter.line(f"--leia-refresh: {kept} request(s) kept, {sent} sent")
    if unused := config.stash[SEEN].unused:
        terminalreporter.section("recordings that no test uses", yellow=True)
        for path in sorted(unused):
            terminalreporter.line(os.path.relpath(path, config.invocation_params.dir))
