"""The files of a new project."""

import os
from tempfile import TemporaryDirectory
from typing import NamedTuple

from leia_runtime import Host, Result, ScriptedProvider, ToolCall
from leia_runtime.tooling import from_bytes

from ..source import SourceFile
from . import ProjectError
from .changes import Change, read_text
from .programs import LoadedScript
from .settings import leiac_table
from .sources import find_sources, folders_above
from .starter_tools import FILES, TOOLS

SOURCE = "prompts/triage.leia"
RECORDING = "prompts/triage.records.json"
_ROOT_MARKER = "prompts/leia.mod"
_TICKET = "I was charged twice."

_SETTINGS = """\
[tool.leiac]
sources = ["prompts"]
output = "generated"
"""

_AGENT = """\
// Route a support ticket to the team that owns it.
owners := {billing: "payments", bug: "platform"}

find_owner := tool {
    name: "find_owner"
    params: ["label"]
    description: "The team that owns a kind of ticket."
    fn: func(label) { return owners[label] || "support", nil }
}

triage := agent {
    name: "triage"
    params: ["ticket"]
    instructions: `You sort support tickets.
Label the ticket as billing, bug or other.
Look up the owner of that label.`
    tools: [find_owner]
    output: {label: "billing", owner: "payments"}
}

result, err := triage("I was charged twice.")
if err != nil {
    error(err.message)
}
print("${result.value.label} goes to ${result.value.owner}")
"""

_TEST = f'''\
"""Replays a recording, so it needs no key, and fails if a request has changed.

The recording that `leiac init` wrote is scripted: its replies came from no model. To replace it:

    leiac run {SOURCE} --record {RECORDING}
"""

from pathlib import Path

from generated import Host
from generated.triage import triage

RECORDING = Path(__file__).parent / "{RECORDING}"


def test_a_double_charge_goes_to_payments() -> None:
    with Host(replay=RECORDING):
        ticket = triage.invoke("{_TICKET}")
    assert ticket == {{"label": "billing", "owner": "payments"}}
'''


class Starter(NamedTuple):
    changes: list[Change]
    # What the user has to add to files that were there already.
    notes: list[str]


def starter() -> Starter:
    """What makes the working folder a project. A pyproject.toml is added to, nothing replaced."""
    if leiac_table("pyproject.toml") is not None:
        raise ProjectError("pyproject.toml already has [tool.leiac]. Run `leiac build`.")
    files = {SOURCE: _AGENT, RECORDING: _scripted_recording(), "test_triage.py": _TEST}
    for path in filter(os.path.lexists, files):
        raise ProjectError(f"{path} already exists. Move it, or start in another folder.")
    if _may_mark_root():
        files[_ROOT_MARKER] = "module prompts\n"
    tables, notes = [_SETTINGS], []
    for tool in TOOLS:
        if own := tool.configured_in():
            notes.append(f"{own} configures {tool.name}: {tool.advice}")
        else:
            tables.append(tool.settings)
    for path, (text, advice) in FILES.items():
        if os.path.lexists(path):
            notes.append(f"{path} is unchanged: {advice}")
        else:
            files[path] = text
    new_files = [Change(path, None, text) for path, text in files.items()]
    return Starter([_settings_change("\n".join(tables)), *new_files], notes)


def _may_mark_root() -> bool:
    """Not if that would change where the `require` of an existing source starts."""
    folder = os.path.dirname(_ROOT_MARKER)
    markers = (os.path.join(each, "leia.mod") for each in folders_above(_ROOT_MARKER))
    sources = find_sources([folder]) if os.path.isdir(folder) else []
    is_nested = any(os.path.dirname(source) != folder for source in sources)
    return not is_nested and not any(map(os.path.lexists, markers))


def _settings_change(tables: str) -> Change:
    if not os.path.exists("pyproject.toml"):
        return Change("pyproject.toml", None, tables)
    import tomllib

    with open("pyproject.toml", "rb") as file:
        old = from_bytes(file.read())
    addition = ("\n" if old.endswith("\n") else "\n\n") + tables
    new = old + (addition.replace("\n", "\r\n") if "\r\n" in old else addition)
    try:
        tomllib.loads(new.removeprefix("\ufeff"))
    except ValueError as error:
        raise ProjectError(f"pyproject.toml: cannot add [tool.leiac]: {error}") from None
    return Change(os.path.realpath("pyproject.toml"), old, new)


def _scripted_recording() -> str:
    """Recorded here and now, so that its requests are those of this version of the runtime."""
    call = ToolCall("call_1", "find_owner", {"label": "billing"})
    provider = ScriptedProvider(
        Result("tool_calls", calls=[call], reason="scripted"),
        Result(text='{"label": "billing", "owner": "payments"}', reason="scripted"),
    )
    triage = LoadedScript(SourceFile(SOURCE, _AGENT), cache=False).namespace()["triage"]
    with TemporaryDirectory() as folder:
        path = os.path.join(folder, "records.json")
        with Host(provider=provider, record=path):
            triage(_TICKET)
        return read_text(path)
