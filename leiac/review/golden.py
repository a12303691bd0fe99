"""Golden files: generated Python, transcripts of runs and tests, and agents' first requests."""

import os
from collections.abc import Sequence
from contextlib import chdir
from typing import NamedTuple

from leia_runtime import RecordingError
from leia_runtime.tooling import RunSettings, read_records

from ..project import ProjectError
from ..project.changes import Change, changes_between
from ..project.compiling import compile_to_write
from ..project.layout import Layout, file_of, refuse_clashes
from ..project.output import refuse_obstacles, reviewed_files
from ..project.plan import Planner
from ..project.programs import load
from ..project.settings import Settings
from ..project.sources import is_within, relative
from ..run.leftovers import process_restored
from .agents import agent_goldens
from .recordings import RECORDS, recordings_of_tests
from .runs import NO_SIDE_EFFECTS, ReplayedRun, recording_for, replayed_run
from .transcript import document, recorded_sections, render_transcript

_TRANSCRIPT, _AGENT = ".transcript.txt", ".agent.txt"
_SUFFIXES = (".py", _TRANSCRIPT, _AGENT)
# Any other variable could make a transcript depend on the machine, or put a key in it.
_VISIBLE_VARIABLES = ("PATH", "HOME", "TMPDIR", "TEMP", "SYSTEMROOT", "XDG_CACHE_HOME")


class Comparison(NamedTuple):
    programs: int
    changes: list[Change]
    # Runs that failed or no longer match their recording.
    faults: list[str]


def compare_golden(
    paths: Sequence[str], settings: Settings, live: Sequence[str] = ()
) -> Comparison:
    """With no `paths` the whole project is compared, and golden files of no source are to go."""
    if os.path.abspath(settings.golden) == os.path.abspath(settings.output):
        raise ProjectError(f"{settings.golden} cannot hold both the package and the golden files")
    layout = Layout(filter(os.path.isdir, [*settings.sources, *paths]), {})
    planner = Planner(layout, lambda source, _, foreign: compile_to_write(source, foreign=foreign))
    planner.add(settings.source_files(paths))
    refuse_clashes({path: unit.module for path, unit in planner.units.items()}, settings.golden)

    old = reviewed_files(settings.golden, _SUFFIXES)
    wanted: dict[str, str] = {}
    faults: list[str] = []
    root = os.path.dirname(settings.file) or os.curdir
    visible = {name: os.environ[name] for name in _VISIBLE_VARIABLES if name in os.environ}
    for path, (module, source, compiled) in planner.units.items():
        with chdir(root), process_restored(visible):
            # A script can print its own path, which must not depend on where the project is.
            is_apart = os.path.isabs(source.path) and not is_within(path, os.getcwd())
            shown = path if is_apart else relative(path)
            run, fault = _review_run(shown, live)
            agents = agent_goldens(shown, compiled, planner.foreign.get(path, frozenset()))
        faults += [fault] if fault else []
        wanted[file_of(module)] = compiled.python
        wanted[file_of(module, _TRANSCRIPT)] = render_transcript(os.path.basename(path), run)
        for name, text in agents.items():
            wanted[file_of(module, f".{name}{_AGENT}" if name else _AGENT)] = text
    for path in recordings_of_tests(paths, settings):
        name = relative(path, root).removesuffix(RECORDS) + _TRANSCRIPT
        try:
            sections = recorded_sections(read_records(path))
            wanted[name] = document(os.path.basename(path), "What a test sends.", sections)
        except RecordingError as error:
            faults.append(str(error))
            wanted[name] = old.get(name, "")

    if paths:
        # A module's name has no dot, so this finds the files of agents that it no longer has.
        modules = {file_of(unit.module, "") for unit in planner.units.values()}
        old = {n: text for n, text in old.items() if n in wanted or n.partition(".")[0] in modules}
    if not old and not wanted:
        raise ProjectError("there is no .leia or .lmai file to compare")
    changes = changes_between(settings.golden, old, {n: text for n, text in wanted.items() if text})
    refuse_obstacles(changes)
    return Comparison(len(planner.units), changes, faults)


def _review_run(path: str, live: Sequence[str]) -> tuple[ReplayedRun, str]:
    """The run, and what was wrong with it. A script that nobody has recorded may change nothing."""
    script, recording = load(path), recording_for(path)
    replay = recording if os.path.exists(recording) else None
    settings = RunSettings(path, replay=replay, live=live, demo=script.source.is_lmai)
    run = replayed_run(script, settings, None if settings.replay else NO_SIDE_EFFECTS)
    if not settings.replay and (run.drift or run.failure):
        settings = settings._replace(replay=recording)
        trouble = "it calls a model" if run.drift else f"its run failed: {run.failure}{run.hint}"
        return run, (
            f"{run.place or path}: {trouble}\n"
            f"It has no recording. Make one: {settings.command_to_record()}"
        )
    if run.drift:
        return run, f"{path}: the recording no longer matches: {run.drift}"
    return run, run.failure and f"{run.place or path}: its run failed: {run.failure}{run.hint}"
