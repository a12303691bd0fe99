"""What `leiac check` says of an lmai script that compiles, but probably not as it was meant."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from leia_runtime.tooling import MISSING, SLOT, lookup

from ...diagnostics import Diagnostic, did_you_mean, nearest
from ...source import SourceFile
from ...syntax import lmai_tree as tree
from .plan import Plan, plan_script

_MOST_WARNINGS = 100
_MOST_NAMES_COMPARED = 100
_NEARLY_A_SLOT = re.compile(r"\{\{ *\w[\w .\[\]-]*\}\}")
_warning = partial(Diagnostic, severity="warning")


class _Doubt(NamedTuple):
    """Why a path may have no value, and what was perhaps meant in its place."""

    reason: str
    hint: str | None
    meant: str | None = None


def lmai_warnings(script: tree.Script, source: SourceFile) -> list[Diagnostic]:
    """The warnings, in order. Raises CompileError as `plan_script` does."""
    plan = plan_script(script, source)
    kinds = _unfilled(source, plan), _misread(script, source, plan), _idle(script, source, plan)
    found = {warning for kind in kinds for warning in islice(kind, _MOST_WARNINGS)}
    return sorted(found, key=lambda warning: (warning.start, warning.message))


def _unfilled(source: SourceFile, plan: Plan) -> Iterator[Diagnostic]:
    """Slots and paths that nothing fills, going by SET values and by the shapes' examples."""
    examples: dict[str, list[Any]] = {name: [value] for name, value in plan.constants.items()}
    targets = {ask.target.text for ask in plan.asks}
    passed: set[str] = set()  # Read as inputs, which may hold anything.
    for line in plan.statements:
        ask = line.directive if isinstance(line.directive, tree.Ask) else None
        for path, is_slot in plan.reads(line):
            doubt = None
            if path.name not in examples and path.name not in passed:
                if ask and ask.target.text == path.name and path.name not in plan.demo:
                    targets.discard(path.name)  # It rewrites an input.
                doubt = _doubt_about_input(path, plan, targets)
                passed.add(path.name)
            elif path.keys and path.name not in passed:
                doubt = _doubt_about_keys(path, examples[path.name])
            if doubt:
                shown = f"the slot {{{{{path}}}}}" if is_slot else f"`{path}`"
                message = f"nothing fills {shown}: {doubt.reason}"
                fault = _warning("unfilled-slot", message, source, path.start, path.end, doubt.hint)
                yield fault.replacing(str(path), doubt.meant) if doubt.meant else fault
        if ask:
            earlier = examples.get(ask.target.text, []) if line.guards else []
            examples[ask.target.text] = [*earlier, plan.shapes[ask.shape.text] if ask.shape else ""]


def _doubt_about_input(path: tree.Path, plan: Plan, targets: set[str]) -> _Doubt | None:
    name = path.name
    if name in plan.demo:
        return None
    declare = f"if it is an input, say so with `# inputs: {name}=<example>`"
    if name in targets:
        return _Doubt("its ASK comes later", f"move the ASK up; {declare}")
    if name in plan.prompts or name in plan.shapes:
        return _Doubt("a PROMPT or SHAPE is not a variable", f"use SET for shared text; {declare}")
    few = len(plan.inputs) <= _MOST_NAMES_COMPARED
    if few and (near := nearest(name, [*plan.constants, *targets, *plan.demo])):
        hint = f"did you mean `{near}`? Or, {declare}"
        return _Doubt("no SET or ASK has that name", hint, str(path._replace(name=near)))
    return _Doubt("no `# inputs:` comment names it", declare) if plan.demo else None


def _doubt_about_keys(path: tree.Path, examples: list[Any]) -> _Doubt | None:
    # An example list stands for lists of any length.
    first_items = re.sub(r"(?<![^.])[0-9]+(?![^.])", "0", path.keys)
    if any(
        lookup(each, keys) is not MISSING for each in examples for keys in (path.keys, first_items)
    ):
        return None
    if all(isinstance(example, str) for example in examples):
        return _Doubt(
            f"`{path.name}` is text, which has no keys", "`ASK … AS <shape>` gives a document"
        )
    known = [key for example in examples if isinstance(example, dict) for key in example]
    reason, near = f"`{path.name}` is not declared with that key", nearest(path.keys, known)
    return _Doubt(reason, did_you_mean(path.keys, known), near and f"{path.name}.{near}")


def _misread(script: tree.Script, source: SourceFile, plan: Plan) -> Iterator[Diagnostic]:
    """Text that looks like something else."""
    variables = {*plan.constants, *plan.inputs}
    for line in script.lines:
        values = [guard.right for guard in line.guards if guard.right]
        for value, start, end, bare in values:
            if bare and value.partition(".")[0] in variables:
                message, hint = f"this is the text `{value}`", "WHEN compares with a constant"
                yield _warning("taken-as-text", message, source, start, end, hint)
            elif bare and re.search(r"(?i)\s(?:and|or|&&|\|\|)\s", value):
                hint = "for both conditions, write `WHEN … THEN WHEN … THEN …`"
                yield _warning("taken-as-text", "all of this is one text", source, start, end, hint)
        match line.directive:
            case tree.Ask(target=target):
                variables.add(target.text)
            case tree.Set(data=data):
                values.append(data)
        for value, start, end, bare in values:
            if isinstance(value, str) and SLOT.search(value):
                hint = "slots expand in PROMPT, SYSTEM, ASK, PRINT and RETURN"
                yield _warning("taken-as-text", "this slot stays text", source, start, end, hint)
            elif bare and value[0] in '{["“':
                message, hint = "this is not JSON, so it is text", "check its quotes and commas"
                yield _warning("taken-as-text", message, source, start, end, hint)
        for near in _NEARLY_A_SLOT.finditer(source.text, line.start, line.end):
            if not SLOT.fullmatch(near[0]):
                hint = "a slot is {{name}} or {{name.key.0}}, with no space or hyphen in the name"
                message = f"{near[0]} is not a slot, so it stays text"
                yield _warning("taken-as-text", message, source, *near.span(), hint)


def _idle(script: tree.Script, source: SourceFile, plan: Plan) -> Iterator[Diagnostic]:
    """Declarations that nothing uses, and statements that never run."""
    used = {
        tree.Prompt: {ask.prompt.text for ask in plan.asks},
        tree.Shape: {ask.shape.text for ask in plan.asks if ask.shape},
        tree.Set: {path.name for line in plan.statements for path, _ in plan.reads(line)},
    }
    for line in script.lines:
        if isinstance(declared := line.directive, (tree.Prompt, tree.Shape, tree.Set)):
            name, start, end = declared.name
            if name not in used[type(declared)]:
                yield _warning("unused", f"`{name}` is never used", source, start, end)
    for line, following in zip(plan.statements, plan.statements[1:], strict=False):
        if isinstance(line.directive, tree.Return) and not line.guards:
            hint = f"the RETURN on line {source.line_of(line.start)} stops the script"
            start, end = following.start, following.end
            yield _warning("unreachable", "this never runs", source, start, end, hint)
            return
