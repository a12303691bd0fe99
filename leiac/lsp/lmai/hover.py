"""What to say of the word under the cursor. On an ASK, that is its request."""

import json
import re

from leia_runtime.tooling import MISSING, SLOT, lookup, slot_text, with_shape

from ...syntax import lmai_tree as tree
from ...syntax.lmai_grammar import FORMS
from .. import manual
from ..answers import Hover, code, comment_above, fenced, paragraphs, word_around
from .script import Script


def hover(script: Script, offset: int) -> Hover | None:
    start, end = word_around(script.source.text, offset)
    return Hover(start, end, _about(script, start, end)) if start < end else None


def _about(script: Script, start: int, end: int) -> str:
    word, line = script.source.text[start:end], script.line_at(start)
    ask = line.directive if line and isinstance(line.directive, tree.Ask) else None
    for path in script.paths:
        if path.start <= start < path.end:
            name, *keys = script.source.text[path.start : end].split(".")
            return about_variable(script, name, keys, start)
    match next((kind for kind, _, at, _ in script.mentions if at == start), None):
        case "prompt" if ask:
            return request(script, ask)
        case "prompt":
            return about_prompt(script, word)
        case "shape":
            return about_shape(script, word)
        case "variable":
            return about_variable(script, word, [], start)
    before = script.source.text[script.source.start_of(script.source.line_of(start)) : start]
    starts_line = not before.strip() and not (line and line.start < start)
    follows_guard = line and line.guards and re.search(r"(?i)\bthen\s+$", before)
    if word.upper() not in FORMS or not (starts_line or follows_guard):
        return ""
    return (
        request(script, ask)
        if ask and word.upper() == "ASK"
        else manual.term("directive", word.upper())
    )


def about_prompt(script: Script, name: str) -> str:
    if not (found := script.prompts.get(name)):
        return ""
    return paragraphs(comment_above(script.source, found.name.start), fenced(found.template.text))


def about_shape(script: Script, name: str) -> str:
    if not (found := script.shapes.get(name)):
        return ""
    return paragraphs(comment_above(script.source, found.name.start), _json(found.example.value))


def about_variable(script: Script, name: str, keys: list[str], place: int) -> str:
    asks = [each for each in script.asks if each.target.text == name]
    earlier = [each for each in asks if each.target.start <= place]
    if name in script.constants and not earlier:
        origin = f"The SET on line {script.source.line_of(script.constants[name].name.start)}:"
    elif asks:
        ask = earlier[-1] if earlier else asks[0]
        origin = f"The reply to the ASK on line {script.source.line_of(ask.target.start)}"
        origin += ", such as:" if ask.shape else ", as text."
    else:
        origin = "An input."
    example = script.example(name, keys, place)
    return paragraphs(origin, "" if example is MISSING else _json(example))


def request(script: Script, ask: tree.Ask) -> str:
    """The slots that only a SET fills are filled in, and the others stay as they are written."""
    named = script.prompts.get(ask.prompt.text) if isinstance(ask.prompt, tree.Name) else None
    template = named.template if named else ask.prompt
    if not isinstance(template, tree.Template):
        return ""
    replies = {each.target.text for each in script.asks if each.target.start < ask.target.start}

    def filled(slot: re.Match[str]) -> str:
        if slot[1] in replies or slot[1] not in script.constants:
            return slot[0]
        value = script.constants[slot[1]].data.value
        value = lookup(value, slot[2][1:]) if slot[2] else value
        return slot[0] if value is MISSING else slot_text(value)

    settings = {"MODEL": "auto", **script.settings}
    system = settings.pop("SYSTEM", None)
    model = f"**model** {code(str(settings.pop('MODEL')))}"
    parts = [" · ".join([model, *(code(f"{name} {value}") for name, value in settings.items())])]
    if isinstance(system, tree.Template):
        parts.append(f"**system**\n{fenced(SLOT.sub(filled, system.text))}")
    text = SLOT.sub(filled, template.text)
    if shape := script.shapes.get(ask.shape.text if ask.shape else ""):
        text = str(with_shape(text, shape.example.value))
    return paragraphs(*parts, f"**user**\n{fenced(text)}")


def _json(value: object) -> str:
    return fenced(json.dumps(value, indent=2, ensure_ascii=False), "json")
