"""The flags of a run, which `leiac run` and `python -m generated.NAME` share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..program.run import Settings

# Each flag, what its value stands for, and its help.
FLAGS = {
    "--record": ("FILE", "Save every model call to a recording."),
    "--replay": ("FILE", "Answer from a recording, and fail if a request differs."),
    "--trace": ("FILE", "Write trace events as JSON Lines."),
    "--timeout": ("SECONDS", "Stop the run after this long. For lmai the default is 60."),
    "--input": ("NAME=VALUE", "Give an input to an lmai script. May be repeated."),
    "--json": ("", "Print an lmai script's value, output and usage as one JSON object."),
    "--demo": ("", "Use the values of an lmai script's `# inputs:` comments."),
    "--allow-stub": ("", "Let lmai's echo stub answer when no provider is available."),
    "--help": ("", "Show this message and exit."),
}


class UsageError(Exception):
    """Wrong flags, for which the exit status is 2."""


def command_to_record(settings: Settings) -> str:
    """The command that makes the replayed recording again."""
    from shlex import join

    words = ["--record", settings.replay or "FILE"]
    words += [word for pair in settings.inputs.items() for word in ("--input", "=".join(pair))]
    words += ["--demo"] * settings.demo + ["--allow-stub"] * settings.allow_stub
    words += ["--"] * any(word.startswith("-") for word in settings.arguments)
    command = settings.command or f"leiac run {settings.script}"
    return f"{command} {join([*words, *settings.arguments])}"


def parse_options(
    words: Sequence[str], script: str = "", command: str = "", extra: Sequence[str] = ()
) -> tuple[Settings, set[str]]:
    """Read the flags, wherever they stand before `--`. All other words are the arguments.

    With no `script`, the first of those is taken for it. Also gives those of `--help` and the
    `extra` flags that were given. Raises UsageError.
    """
    options: dict[str, Any] = {"inputs": {}}
    arguments: list[str] = []
    given = set()
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if word == "--":
            arguments.extend(remaining)
        elif not word.startswith("--"):
            arguments.append(word)
        elif word in extra or word == "--help":
            given.add(word)
        elif flag not in FLAGS:
            raise UsageError(_unknown(flag, [*FLAGS, *extra]))
        elif FLAGS[flag][0]:
            _set(options, flag, value if equals else next(remaining, ""), explicit=bool(equals))
        elif equals:
            raise UsageError(f"{flag} takes no value")
        else:
            options[flag[2:].replace("-", "_")] = True
    if not script and arguments:
        script = arguments.pop(0)
    return Settings(script, command, arguments, **options), given


def check_options(options: Settings) -> None:
    """Raise UsageError for flags that would do nothing, or would destroy one of the run's files."""
    from os.path import realpath

    if options.script.lower().endswith(".leia"):
        given = {
            "--input": options.inputs,
            "--json": options.json,
            "--demo": options.demo,
            "--allow-stub": options.allow_stub,
        }
        if flag := next((flag for flag, value in given.items() if value), None):
            hint = ". A Leia script reads `arg`" if flag == "--input" else ""
            raise UsageError(f"{flag} is for lmai scripts{hint}")
    if options.record and options.replay:
        raise UsageError("--record and --replay cannot be used together")
    taken = [options.script, options.replay]
    for flag, path in (("--record", options.record), ("--trace", options.trace)):
        if path and realpath(path) in [realpath(other) for other in taken if other]:
            raise UsageError(f"{flag} would overwrite {path}, which this run also uses")
        taken.append(path)


def usage(command: str) -> str:
    rows = [f"  {f'{flag} {value}':<21}{text}" for flag, (value, text) in FLAGS.items()]
    return "\n".join([f"Usage: {command} [OPTIONS] [--] [ARGUMENTS]...", "", "Options:", *rows])


def _set(options: dict[str, Any], flag: str, value: str, explicit: bool) -> None:
    wrong = UsageError(f"{flag} needs {FLAGS[flag][0]}" + (f", not {value!r}" if value else ""))
    if not value or (value.startswith("--") and not explicit):
        raise wrong
    if flag == "--input":
        name, equals, text = value.partition("=")
        if not (name and equals):
            raise wrong
        options["inputs"][name] = text
    elif flag == "--timeout":
        try:
            options["timeout"] = float(value)
        except ValueError:
            raise wrong from None
        if not 0 < options["timeout"] < 1e9:
            raise wrong
    else:
        options[flag[2:]] = value


def _unknown(flag: str, known: list[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(flag, known, n=1)
    hint = f"Did you mean {nearest[0]}?" if nearest else "Put the script's own flags after `--`."
    return f"no such option: {flag}. {hint}"
