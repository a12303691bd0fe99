"""An lmai script as a Python module: its declarations as constants, and one typed function."""

import builtins
import re
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any
from unicodedata import normalize

import libcst as cst

from leia_runtime import INTERFACE
from leia_runtime.tooling import SLOT, python_name

from ..analysis.lmai.known import known_values
from ..analysis.lmai.plan import plan_script
from ..compiled import Compiled
from ..source import SourceFile
from ..syntax import lmai_tree as tree
from . import layout
from . import python as py
from .docstrings import module_docstring
from .layout import Origin, Statement
from .literals import fstring_literal

_KEYWORDS = {"TEMPERATURE": "temperature", "MAXTOKENS": "max_tokens", "SYSTEM": "system"}


def emit_lmai(script: tree.Script, source: SourceFile, runtime: str) -> Compiled:
    return _Emitter(script, source).module(runtime)


def function_name(path: str) -> str:
    """The name of the function that a script becomes."""
    stem = normalize("NFKC", PurePath(path).stem)
    name = "".join(each if f"_{each}".isidentifier() else "_" for each in stem)
    name = name if name.isidentifier() else f"_{name}"
    # The module uses no builtin, so a script may be named after one.
    is_builtin = name.isalpha() and name.islower() and name in vars(builtins)
    return name if is_builtin else python_name(name)


def _comments(texts: Iterable[str]) -> list[str | None]:
    return [text[1:].removeprefix(" ") if text else None for text in texts]


def _data(value: Any, text: Callable[[str], py.Expr] = py.constant) -> py.Expr:
    if isinstance(value, dict):
        return py.dict_display([py.Part(_data(v, text), py.constant(k)) for k, v in value.items()])
    if isinstance(value, list):
        return py.list_display([_data(item, text) for item in value])
    return text(value) if isinstance(value, str) else py.constant(value)


def _prose(text: str) -> py.Expr:
    return py.constant(text, multiline="\n" in text.strip("\n"))


class _Emitter:
    def __init__(self, script: tree.Script, source: SourceFile) -> None:
        self.script, self.source = script, source
        self.plan = plan = plan_script(script, source)
        self.function = function_name(source.path)
        self.read = {path.name for line in plan.statements for path, _ in plan.reads(line)}
        # The script's variables keep their names. Any other name that clashes gets a number.
        self.taken = {self.function, *map(python_name, self.read)}
        self.imports: dict[str, str] = {}
        self.constants: dict[tuple[type, str], str] = {}
        self.known = known_values(plan)
        self.scope = self.fresh("script")

        # Comments that a blank line parts from the first directive describe the whole file.
        lines = list(script.lines)
        above = lines[0].above if lines else script.closing
        split = len(above) - above[::-1].index("") if "" in above else 0
        self.opening = above[:split] if lines else above
        self.closing = script.closing if lines else ()
        self.lines = [lines[0]._replace(above=above[split:]), *lines[1:]] if lines else []

    def fresh(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self.taken:
            number += 1
            name = f"{wanted}_{number}"
        self.taken.add(name)
        return name

    def helper(self, name: str) -> py.Expr:
        if name not in self.imports:
            self.imports[name] = self.fresh(name)
        return py.name(self.imports[name])

    def method(self, name: str, *arguments: py.Expr | py.Part) -> py.Expr:
        return py.method(py.name(self.scope), name, *arguments)

    def origin(self, line: tree.Line) -> Origin:
        beside = line.beside[1:].strip() or None
        return Origin(self.source.line_of(line.start), _comments(line.above), beside)

    def module(self, runtime: str) -> Compiled:
        path = PurePath(self.source.path).name
        version = py.Part(py.constant(INTERFACE), "interface")
        marker = py.call(self.helper("Source"), [py.constant(path), version])
        body = [layout.assign(py.name("__leia__"), marker)]
        declarations = [
            (line, declared)
            for line in self.lines
            if isinstance(declared := line.directive, (tree.Setting, tree.Prompt, tree.Shape))
        ]
        for index, (line, declared) in enumerate(declarations):
            body.append(self.declaration(declared, line if index else _apart(line)))
        body += [self.definition(), *self.entry()]
        general = {name: self.imports.pop(name) for name in ("Source", "run")}
        imports: list[Statement] = []
        for module, names in ((runtime, general), (f"{runtime}.lmai", self.imports)):
            imports += layout.imports_from(module, names)
        head = [*module_docstring(_comments(self.opening)), *imports]
        head[0] = layout.with_comments(head[0], [None], None)
        return Compiled(*layout.render(self.source, [*head, *body]))

    def declaration(
        self, declared: tree.Setting | tree.Prompt | tree.Shape, line: tree.Line
    ) -> Statement:
        stem = function_name(f"{declared.name.text.upper()}.lmai").strip("_")
        match declared:
            case tree.Setting(value=setting):
                wanted = stem.replace("MAXTOKENS", "MAX_TOKENS")
                value = (
                    _prose(setting.text) if isinstance(setting, tree.Template) else _data(setting)
                )
            case tree.Prompt(template=template):
                wanted, value = _suffixed(stem, "PROMPT"), _prose(template.text)
            case tree.Shape(example=example):
                wanted, value = _suffixed(stem, "SHAPE"), _data(example.value)
        name = self.constants[type(declared), declared.name.text] = self.fresh(wanted)
        return layout.assign(py.name(name), value, self.origin(line))

    def constant(self, kind: type, name: str) -> py.Expr:
        return py.name(self.constants[kind, name])

    def definition(self) -> Statement:
        plan, required = self.plan, set(self.plan.required_inputs)
        named = [
            py.Parameter(
                python_name(name),
                self.helper("Json"),
                None if name in required else self.helper("MISSING"),
            )
            for name in sorted(plan.inputs, key=lambda name: name not in required)
        ]
        steps = [
            layout.perform(
                self.method("require", *_keywords(names)), Origin(self.source.line_of(line.start))
            )
            for line, names in plan.required
        ]
        steps += [
            self.variable(line.directive, line)
            for line in self.lines
            if isinstance(line.directive, tree.Set)
        ]
        statements = [
            (line, line.directive)
            for line in self.lines
            if isinstance(line.directive, tree.Statement)
        ]
        steps += [self.statement(statement, line) for line, statement in statements]
        if not any(isinstance(each, tree.Return) and not line.guards for line, each in statements):
            steps.append(layout.return_(self.method("result")))
        scope = layout.with_(self.start(), self.scope, steps, _comments(filter(None, self.closing)))
        signature = py.parameters(named=named)
        return layout.define(self.function, signature, [scope], returns=self.helper("Result"))

    def start(self) -> py.Expr:
        settings, system = self.plan.settings, self.plan.system
        parts = [py.Part(self.constant(tree.Setting, "MODEL"))] if "MODEL" in settings else []
        for word, keyword in _KEYWORDS.items():
            if word in settings and not (word == "SYSTEM" and system and system.slots):
                parts.append(py.Part(self.constant(tree.Setting, word), keyword))
        return py.call(self.helper("Script"), parts)

    def variable(self, declared: tree.Set, line: tree.Line) -> Statement:
        name, value = declared.name.text, declared.data.value
        local = python_name(name)
        if name not in self.read:
            local = self.fresh(f"_{re.sub('[^A-Za-z0-9]+', '_', name).strip('_')}")
        data = _prose(value) if isinstance(value, str) else _data(value)
        if value in ([], {}):  # A type checker wants to be told what an empty one holds.
            hint = cst.Annotation(self.helper("Json"))
            return layout.simple(cst.AnnAssign(py.name(local), hint, data), self.origin(line))
        return layout.assign(py.name(local), data, self.origin(line))

    def statement(self, statement: tree.Statement, line: tree.Line) -> Statement:
        origin = self.origin(line)
        if not line.guards:
            return self.action(statement, origin)
        test = py.both(*map(self.condition, line.guards))
        return layout.if_(test, [self.action(statement, Origin(origin.line))], origin)

    def condition(self, condition: tree.Condition) -> py.Expr:
        left = self.value(condition.path)
        known = None if condition.path.keys else self.known.get(condition.path.name)
        if condition.right is None:
            return left if known else py.call(self.helper("is_truthy"), [left])
        if known is type(condition.right.value):
            operator = "==" if condition.comparison == "=" else condition.comparison
            return py.compare(left, operator, _data(condition.right.value))
        operands = [left, py.constant(condition.comparison), _data(condition.right.value)]
        return py.call(self.helper("holds"), operands)

    def action(self, statement: tree.Statement, origin: Origin) -> Statement:
        match statement:
            case tree.Ask(target=target) if target.text in self.read:
                return layout.assign(py.name(python_name(target.text)), self.ask(statement), origin)
            case tree.Ask():
                return layout.perform(self.ask(statement), origin)
            case tree.Print(value):
                return layout.perform(self.method("print", self.value(value)), origin)
            case tree.Return(value):
                return layout.return_(self.method("result", self.value(value)), origin)
        return layout.perform(self.method("print_usage"), origin)

    def ask(self, ask: tree.Ask) -> py.Expr:
        template, system = self.plan.template_of(ask), self.plan.system
        declared = isinstance(ask.prompt, tree.Name)
        written = self.constant(tree.Prompt, ask.prompt.text) if declared else None
        parts = [py.Part(self.filled(template.text, written))]
        if ask.shape:
            parts.append(py.Part(self.constant(tree.Shape, ask.shape.text), "shape"))
        if system and system.slots:
            text = self.filled(system.text, self.constant(tree.Setting, "SYSTEM"))
            parts.append(py.Part(text, "system"))
        return self.method("ask", *parts)

    def value(self, value: tree.Path | tree.Template | tree.Document) -> py.Expr:
        if isinstance(value, tree.Template):
            return self.filled(value.text)
        if isinstance(value, tree.Document):
            return _data(value.value, lambda text: self.filled(text, py.constant(text)))
        root = py.name(python_name(value.name))
        keys = py.constant(value.keys)
        return py.call(self.helper("lookup"), [root, keys]) if value.keys else root

    def filled(self, text: str, written: py.Expr | None = None) -> py.Expr:
        """The text, or the constant that holds it, with its slots filled if it has any."""
        if written is None and (formatted := self.formatted(text)) is not None:
            return formatted
        written = written or py.constant(text)
        names = dict.fromkeys(slot[1] for slot in SLOT.finditer(text))
        return py.call(self.helper("fill"), [written, *_keywords(names)]) if names else written

    def formatted(self, text: str) -> py.Expr | None:
        """An f-string, if every slot is certain to hold a text or a whole number."""
        parts = SLOT.split(text)
        texts, names, keys = parts[::3], parts[1::3], parts[2::3]
        if not names or any(keys) or not all(name in self.known for name in names):
            return None
        literal = fstring_literal(texts, [*map(python_name, names)])
        return py.formatted(literal) if literal else None

    def entry(self) -> list[Statement]:
        parts = [py.Part(py.name(self.function))]
        if self.plan.constants:
            parts.append(py.Part(_data([*self.plan.constants]), "constants"))
        if self.plan.demo:
            parts.append(py.Part(_data(self.plan.demo), "demo"))
        main = py.name(self.fresh("main"))
        is_main = py.compare(py.name("__name__"), "==", py.constant("__main__"))
        start = layout.perform(py.call(self.helper("run"), [main]))
        return [
            layout.assign(main, py.call(self.helper("Main"), parts)),
            layout.if_(is_main, [start], Origin(0, [None])),
        ]


def _apart(line: tree.Line) -> tree.Line:
    return line._replace(above=("", *line.above))


def _suffixed(stem: str, kind: str) -> str:
    if not stem.isidentifier():
        return f"{kind}_{stem}".rstrip("_")
    return stem if stem.endswith(kind) else f"{stem}_{kind}"


def _keywords(names: Iterable[str]) -> list[py.Part]:
    return [py.Part(py.name(local), local) for local in map(python_name, names)]
