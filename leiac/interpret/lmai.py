"""The reference interpreter for lmai: the statements in order, over one namespace."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from leia_runtime import from_python
from leia_runtime.lmai import MISSING, Main, Result, Script, fill, holds, is_truthy, lookup
from leia_runtime.tooling import (
    SLOT,
    Place,
    Program,
    Results,
    SourceMap,
    interpreted_call,
    place_in,
    python_name,
)

from ..analysis.lmai.plan import Plan, plan_script
from ..source import SourceFile
from ..syntax import lmai_tree as tree
from ..syntax.lmai import parse_lmai

Watch = Callable[[Any], object] | None


def interpret_lmai(source: SourceFile, program: Program | None = None) -> Results:
    """Run the script as `python -m` runs its module, by the flags of the run in progress."""
    result: Any = (program or Program()).call(load_lmai(source))
    return from_python(result.value)


def load_lmai(source: SourceFile, watch: Watch = None) -> Main:
    """The script, ready for any number of runs on any thread. Raises CompileError.

    `.call(inputs)` runs it on a mapping, and calling it runs it by the command line's flags.
    `watch` sees a variable's value each time that it is used, and may raise to limit the run.
    """
    plan = plan_script(parse_lmai(source), source)
    return Main(
        partial(_run, plan, source, watch),
        constants=plan.constants,
        lines=[*plan.constant_lines.values()],
        demo=plan.demo,
        inputs=plan.inputs,
        required=plan.required_inputs,
        source=SourceMap(source.path, (), source.text),
    )


def _run(plan: Plan, source: SourceFile, watch: Watch, /, **inputs: Any) -> Result:
    return _Activation(plan, source, watch).run(inputs)


class _Activation:
    """One run of a script. SET values hide inputs, and ASK results hide both."""

    def __init__(self, plan: Plan, source: SourceFile, watch: Watch) -> None:
        self._plan, self._source, self._watch = plan, source, watch
        self._values = {python_name(name): deepcopy(data) for name, data in plan.constants.items()}
        self._at = 0

    def place(self) -> Place:
        source = self._source
        return place_in(source.path, source.shown_lines, source.line_of(self._at), "")

    @interpreted_call
    def run(self, inputs: dict[str, Any]) -> Result:
        self._values = inputs | self._values
        plan, settings = self._plan, self._plan.settings
        with Script(
            settings.get("MODEL", "auto"),
            temperature=settings.get("TEMPERATURE"),
            max_tokens=settings.get("MAXTOKENS"),
        ) as script:
            for line, needed in plan.required:
                self._at = line.start
                script.require(**{python_name(name): self._load(name) for name in needed})
            for line in plan.statements:
                self._at = line.start
                if not all(map(self._satisfies, line.guards)):
                    continue
                match line.directive:
                    case tree.Ask(target=target, shape=shape) as ask:
                        prompt = self._evaluate(plan.template_of(ask))
                        system = self._evaluate(plan.system) if plan.system else ""
                        example = plan.shapes[shape.text] if shape else None
                        answer = script.ask(prompt, shape=example, system=system)
                        self._values[python_name(target.text)] = answer
                    case tree.Print(value):
                        script.print(self._evaluate(value))
                    case tree.Usage():
                        script.print_usage()
                    case tree.Return(value):
                        return script.result(self._evaluate(value))
            return script.result()

    def _load(self, name: str) -> Any:
        return self._values.get(python_name(name), MISSING)

    def _satisfies(self, condition: tree.Condition) -> bool:
        left = self._evaluate(condition.path)
        if condition.right is None:
            return is_truthy(left)
        return holds(left, condition.comparison, condition.right.value)

    def _evaluate(self, value: tree.Path | tree.Template | tree.Document) -> Any:
        if not isinstance(value, tree.Path):
            return self._filled(value.text if isinstance(value, tree.Template) else value.value)
        root = self._load(value.name)
        found = lookup(root, value.keys) if value.keys else root
        if self._watch and found is not MISSING:
            self._watch(found)
        return found

    def _filled(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item) for item in value]
        if not isinstance(value, str):
            return value
        used = {}
        for slot in SLOT.finditer(value):
            name = python_name(slot[1])
            used[name] = self._load(slot[1])
            if self._watch:
                self._watch(fill(slot[0], **{name: used[name]}))
        return fill(value, **used)
