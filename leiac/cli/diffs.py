"""Showing changes to files as unified diffs, in colour on a terminal."""

import os
from collections.abc import Iterable
from difflib import unified_diff

import click

from ..project.changes import Change
from ..review.transcript import visible

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_changes(changes: Iterable[Change]) -> None:
    for path, old, new in changes:
        names = (os.devnull if text is None else path for text in (old, new))
        show_diff(old or "", new or "", *names)


def show_diff(old: str, new: str, old_name: str, new_name: str) -> None:
    lines = list(unified_diff(_lines(old), _lines(new), lineterm=""))[2:]
    shown = [click.style(f"--- {old_name}\n+++ {new_name}", bold=True)]
    shown += [click.style(visible(line), fg=_COLOURS.get(line[0])) for line in lines]
    colour = False if os.environ.get("NO_COLOR") else bool(os.environ.get("FORCE_COLOR")) or None
    click.echo("\n".join(shown), color=colour)


def _lines(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [*lines, f"{last} (no newline at the end)"] if last else lines
