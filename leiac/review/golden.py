"""Golden files: each program's generated Python, and the transcript of its replayed run."""

import os
from collections.abc import Sequence
from contextlib import chdir
from typing import NamedTuple

from leia_runtime.tooling import RunSettings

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
from .runs import ReplayedRun, recording_for, replayed_run
from .transcript import render_transcript

_SUFFIXES = (".py", ".transcript.txt")
# Any other variable could make a transcript depend on the machine, or put a key in it.
_VISIBLE_VARIABLES = ("PATH", "HOME", "TMPDIR", "TEMP", "SYSTEMROOT", "XDG_CACHE_HOME")
_NO_SIDE_EFFECTS = dict.fromkeys(["file_write", "network", "process", "shell"], False)


class Comparison(NamedTuple):
    programs: int
    changes: list[Change]
    # Runs that failed or no longer match their recording.
    faults: list[str]


def compare_golden(paths: Sequence[str], settings: Settings) -> Comparison:
    """With no `paths` the whole project is compared, and golden files of no source are to go."""
    if os.path.abspath(settings.golden) == os.path.abspath(settings.output):
        raise ProjectError(f"{settings.golden} cannot hold both the package and the golden files")
    layout = Layout(filter(os.path.isdir, [*settings.sources, *paths]), {})
    planner = Planner(layout, lambda source, _, foreign: compile_to_write(source, foreign=foreign))
    planner.add(settings.source_files(paths))
    refuse_clashes({path: unit.module for path, unit in planner.units.items()}, settings.golden)

    wanted: dict[str, str] = {}
    faults: list[str] = []
    for path, (module, source, compiled) in planner.units.items():
        with chdir(os.path.dirname(settings.file) or os.curdir):
            # A script can print its own path, which must not depend on where the project is.
            is_apart = os.path.isabs(source.path) and not is_within(path, os.getcwd())
            run, fault = _review_run(path if is_apart else relative(path))
        faults += [fault] if fault else []
        texts = compiled.python, render_transcript(os.path.basename(path), run)
        wanted |= {file_of(module, end): text for end, text in zip(_SUFFIXES, texts, strict=True)}

    old = reviewed_files(settings.golden, _SUFFIXES)
    old = {name: text for name, text in old.items() if name in wanted or not paths}
    if not old and not wanted:
        raise ProjectError("there is no .leia or .lmai file to compare")
    changes = changes_between(settings.golden, old, {n: text for n, text in wanted.items() if text})
    refuse_obstacles(changes)
    return Comparison(len(planner.units), changes, faults)


def _review_run(path: str) -> tuple[ReplayedRun, str]:
    """The run, and what was wrong with it. A script that nobody has recorded may change nothing."""
    script, recording = load(path), recording_for(path)
    replay = recording if os.path.exists(recording) else None
    settings = RunSettings(path, replay=replay, demo=script.source.is_lmai)
    visible = {name: os.environ[name] for name in _VISIBLE_VARIABLES if name in os.environ}
    with process_restored(visible):
        run = replayed_run(script, settings, None if settings.replay else _NO_SIDE_EFFECTS)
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
