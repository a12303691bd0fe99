"""A golden file for each exported agent: its first request, worked out with no model."""

import json
import os
import re
from functools import partial

from ...compiled import Compiled
from ...project.programs import LoadedScript
from ...project.sources import read_source
from ..transcript import Writer, document, json_lines, text_lines, visible
from .exports import Exports
from .requests import Opening, Openings
from .stand_ins import no_particular_machine

_SUBJECT = "What an agent sends first."
_LONGEST_NAME = 100


def agent_goldens(path: str, compiled: Compiled, foreign: frozenset[str]) -> dict[str, str]:
    """Each text by its agent's name, made fit for a file's. Under "" is one on unknown agents."""
    source = read_source(path)
    if source.is_lmai:
        return {}
    with no_particular_machine():
        found = _sections_by_agent(LoadedScript(source, foreign=foreign), compiled.agents)
    # Some file systems ignore case, so agents whose names differ in no more share a file.
    names: dict[str, str] = {}
    files: dict[str, list[list[str]]] = {}
    for name in sorted(found):
        safe = re.sub(r"[^\w.]", "-", name)[:_LONGEST_NAME]
        files.setdefault(names.setdefault(safe.casefold(), safe), []).extend(found[name])
    return {
        name: document(os.path.basename(path), _SUBJECT, sections)
        for name, sections in files.items()
    }


def _sections_by_agent(script: LoadedScript, named: frozenset[str]) -> dict[str, list[list[str]]]:
    """`named` are the agents that the compiler knows of, which serve if the file does not load."""
    parts = [early := Exports(script, late=False)]
    if early.has_late_part:
        parts.append(Exports(script, late=True))
    found = {name: _agent(name, part) for part in parts for name in list(part.agents)}
    if obstacle := parts[-1].obstacle:
        reason = text_lines(f"as its file loads, {obstacle}")
        for name in named - found.keys():
            found[name] = [
                [f"== agent {name} =="],
                ["== the request cannot be worked out ==", *reason],
            ]
        if early.obstacle or early.late_names - named:
            found[""] = [["== whether it has other agents cannot be worked out ==", *reason]]
    return found


def _agent(name: str, exports: Exports) -> list[list[str]]:
    agent = exports.agents[name]
    heading = [visible(f"== agent {agent.name}({', '.join(agent.params)}) ==")]
    heading += ["description:", *text_lines(agent.description)] if agent.description else []
    heading += ["parameters:", *json_lines(agent.schema)] if agent.schema else []
    # Without its schema it takes a placeholder for any type.
    openings = list(Openings(agent, partial(exports.call, name, schema=None)))
    writer = Writer()
    sections = [_section(writer, each, "") for each in openings]
    if agent.flow:
        # A flow may use its own instructions and tools only in a later request.
        known = {part for each in openings for part in _standing_parts(each)}
        own = Openings(agent, partial(exports.call, name, schema=None, flow=None))
        shown = [each for each in own if not known.issuperset(_standing_parts(each))]
        sections += [_section(writer, each, ", of its fields without the flow") for each in shown]
        openings += shown
    stand_ins = sorted({text for each in openings for text in each.rehearsal.stand_ins})
    return [heading + list(map(visible, stand_ins)), *sections]


def _standing_parts(opening: Opening) -> list[str]:
    """The instructions, tools and shape of its request."""
    if (request := opening.rehearsal.request) is None:
        return []
    system = [each.text for each in request.messages if each.role == "system"]
    return list(map(repr, filter(None, [*system, *request.tools, request.output_shape])))


def _section(writer: Writer, opening: Opening, remark: str) -> list[str]:
    given = [
        f"{place} = {'nil' if value is None else json.dumps(value, ensure_ascii=False)}"
        for place, value in opening.given.items()
    ]
    remark += f", with {', '.join(given)}" if given else ""
    if request := opening.rehearsal.request:
        return writer.request(request, remark)
    title = visible(f"== the request cannot be worked out{remark} ==")
    return [title, *text_lines(opening.rehearsal.obstacle)]
