"""The reference interpreter for lmai: the statements in order, over one namespace."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from leia_runtime.lmai import MISSING, Main, Result, Script, fill, holds, is_truthy, lookup
from leia_runtime.lmai.slots import SLOT
from leia_runtime.program.program import Program
from leia_runtime.report.sourcemap import SourceMap
from leia_runtime.report.stack import Place, interpreted_call, place_in
from leia_runtime.values.convert import from_python
from leia_runtime.values.names import python_name
from leia_runtime.values.results import Results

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
        constants=plan.constant_lines,
        demo=plan.demo,
        inputs=plan.inputs,
        required=plan.required_inputs,
        source=SourceMap(source.path, (), source.text),
    )


def _run(plan: Plan, source: SourceFile, watch: Watch, /, **inputs: Any) -> Result:
    return _Activation(plan, source).run(inputs, watch)


class _Activation:
    """One run of a script."""

    def __init__(self, plan: Plan, source: SourceFile) -> None:
        self._plan, self._source = plan, source
        self._at = 0

    def place(self) -> Place:
        source = self._source
        return place_in(source.path, source.shown_lines, source.line_of(self._at), "")

    @interpreted_call
    def run(self, inputs: Mapping[str, Any], watch: Watch) -> Result:
        plan, names = self._plan, _Namespace(inputs, watch)
        for name, value in plan.constants.items():
            names.store(name, deepcopy(value))
        settings = plan.settings
        with Script(
            settings.get("MODEL", "auto"),
            temperature=settings.get("TEMPERATURE"),
            max_tokens=settings.get("MAXTOKENS"),
        ) as script:
            for line, needed in plan.required:
                self._at = line.start
                script.require(**{python_name(name): names.load(name) for name in needed})
            for line in plan.statements:
                self._at = line.start
                if not all(map(names.satisfies, line.guards)):
                    continue
                match line.directive:
                    case tree.Ask(target=target, shape=shape) as ask:
                        prompt = names.evaluate(plan.template_of(ask))
                        system = names.evaluate(plan.system) if plan.system else ""
                        example = plan.shapes[shape.text] if shape else None
                        names.store(target.text, script.ask(prompt, shape=example, system=system))
                    case tree.Print(value):
                        script.print(names.evaluate(value))
                    case tree.Usage():
                        script.print_usage()
                    case tree.Return(value):
                        return script.result(names.evaluate(value))
            return script.result()


class _Namespace:
    """Inputs, SET values and ASK results, each of which hides those before."""

    def __init__(self, inputs: Mapping[str, Any], watch: Watch) -> None:
        self._values, self._watch = dict(inputs), watch

    def load(self, name: str) -> Any:
        return self._values.get(python_name(name), MISSING)

    def store(self, name: str, value: Any) -> None:
        self._values[python_name(name)] = value

    def satisfies(self, condition: tree.Condition) -> bool:
        left = self.evaluate(condition.path)
        if condition.right is None:
            return is_truthy(left)
        return holds(left, condition.comparison, condition.right.value)

    def evaluate(self, value: tree.Path | tree.Template | tree.Document) -> Any:
        if isinstance(value, tree.Path):
            root = self.load(value.name)
            found = lookup(root, value.keys) if value.keys else root
            if self._watch and found is not MISSING:
                self._watch(found)
            return found
        used = {python_name(slot.name): self.load(slot.name) for slot in value.slots}
        unfilled = value.text if isinstance(value, tree.Template) else value.value
        return _filled(unfilled, used, self._watch)


def _filled(value: Any, values: Mapping[str, Any], watch: Watch) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, values, watch) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values, watch) for item in value]
    if not isinstance(value, str):
        return value
    used = {}
    for slot in SLOT.finditer(value):
        name = python_name(slot[1])
        used[name] = values[name]
        if watch:
            watch(fill(slot[0], **{name: used[name]}))
    return fill(value, **used)
