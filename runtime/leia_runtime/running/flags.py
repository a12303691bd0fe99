"""The flags of a run, which `leiac run` and `python -m generated.NAME` share."""

from contextlib import suppress
from functools import partial
from os.path import realpath
from typing import Any

from ..host.active import LIVE
from ..program.run import RunSettings, UsageError

# Each flag, what its value stands for, and its help.
FLAGS = {
    "--record": ("FILE", "Save every model call and effect to a recording."),
    "--replay": ("FILE", "Answer from a recording, and fail if a request differs."),
    "--refresh": ("FILE", "Send only the requests that a recording lacks, and save it."),
    "--live": ("KIND", "In a replay, run `commands` or use the `network`. May be repeated."),
    "--trace": ("FILE", "Write trace events as JSON Lines."),
    "--timeout": ("SECONDS", "Stop the run after this long. For lmai the default is 60."),
    "--input": ("NAME=VALUE", "Give an input to an lmai script. May be repeated."),
    "--file": ("NAME=PATH", "Give an image or a PDF to an lmai script. May be repeated."),
    "--json": ("", "Print an lmai script's value, output and usage as one JSON object."),
    "--demo": ("", "Use the values of an lmai script's `# inputs:` comments."),
    "--allow-stub": ("", "Let lmai's echo stub answer when no provider is available."),
}


def parse_flags(
    words: list[str], command: str, flags: dict[str, tuple[str, str]] = FLAGS
) -> dict[str, Any]:
    """Flags stand anywhere before `--`, and other words are `arguments`. A wrong one exits."""
    if not any(word.startswith("--") for word in words):
        return {"arguments": words}
    from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter

    def read(kind: str, text: str) -> Any:
        name, equals, value = text.partition("=")
        if kind == "FILE" and text:
            return text
        if kind == "KIND":
            if text in LIVE:
                return text
            kind = " or ".join(LIVE)
        if "=" in kind and name and equals:
            return name, value
        with suppress(ValueError):
            if kind == "SECONDS" and 0 < float(text) < 1e9:
                return float(text)
        raise ArgumentTypeError(f"expected {kind}, not {text!r}")

    usage = "%(prog)s [OPTIONS] [--] [ARGUMENTS]..."
    layout = partial(HelpFormatter, width=100)  # Measuring the terminal takes a slow import.
    parser = ArgumentParser(
        command, usage, formatter_class=layout, add_help=False, allow_abbrev=False
    )
    for flag, (kind, text) in flags.items():
        action = "append" if "=" in kind or kind == "KIND" else "store" if kind else "store_true"
        value: Any = {"metavar": kind, "type": partial(read, kind)} if kind else {}
        parser.add_argument(flag, action=action, help=text, **value)
    parser.add_argument("--help", action="help", help="Show this message and exit.")
    end = words.index("--") if "--" in words else len(words)
    found, arguments = parser.parse_known_args(words[:end])
    for unknown in (word.partition("=")[0] for word in arguments if word.startswith("--")):
        from difflib import get_close_matches

        near = get_close_matches(unknown, [*flags, "--help"], n=1)
        hint = f"Did you mean {near[0]}?" if near else "Put the script's own flags after `--`."
        parser.error(f"no such option: {unknown}. {hint}")
    pairs = {f"{name}s": dict(vars(found).pop(name) or ()) for name in ("input", "file")}
    found.live = found.live or ()
    return vars(found) | {"arguments": arguments + words[end + 1 :], **pairs}


def check_flags(settings: RunSettings) -> None:
    """Raise UsageError for flags that would do nothing, or would destroy one of the run's files."""
    if settings.script.lower().endswith(".leia"):
        if settings.inputs:
            raise UsageError("--input is for lmai scripts. A Leia script reads `arg`")
        if settings.files:
            raise UsageError("--file is for lmai scripts. A Leia script calls `llm.file`")
        if switches := settings.switches():
            raise UsageError(f"{switches[0]} is for lmai scripts")
    modes = [f"--{name}" for name in ("record", "replay", "refresh") if getattr(settings, name)]
    if len(modes) > 1:
        raise UsageError(f"{modes[0]} and {modes[1]} cannot be used together")
    if settings.live and not (settings.replay or settings.refresh):
        raise UsageError("--live is for --replay and --refresh")
    taken = [settings.script, settings.replay, *settings.files.values()]
    for flag in "--record", "--refresh", "--trace":
        path = getattr(settings, flag[2:])
        if path and realpath(path) in [realpath(other) for other in taken if other]:
            raise UsageError(f"{flag} would overwrite {path}, which this run also uses")
        taken.append(path)
