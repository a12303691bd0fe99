"""What an lmai script declares, and which inputs it takes."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple
from unicodedata import normalize

from leia_runtime.tooling import NAME, PROVIDER_NAMES

from ...diagnostics import CompileError, Diagnostic, nearest
from ...limits import MAX_DIAGNOSTICS
from ...source import SourceFile
from ...syntax import lmai_tree as tree

MAX_USES = 20_000


class Read(NamedTuple):
    """A use of a variable. A slot must find a value; a bare path need not."""

    path: tree.Path
    is_slot: bool


class Plan:
    """A script with its declarations hoisted. `plan_script` makes one."""

    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}
        self.prompts: dict[str, tree.Template] = {}
        self.shapes: dict[str, Any] = {}
        self.constants: dict[str, Any] = {}
        self.constant_lines: dict[str, int] = {}
        self.statements: list[tree.Line] = []
        # Every input, in order of first use.
        self.inputs: list[str] = []
        # The inputs that must be given, under the first statement that needs each.
        self.required: list[tuple[tree.Line, list[str]]] = []
        self.demo: dict[str, str] = {}
        self._reads: dict[int, list[Read]] = {}

    @property
    def required_inputs(self) -> list[str]:
        return [name for _, names in self.required for name in names]

    @property
    def asks(self) -> list[tree.Ask]:
        return [line.directive for line in self.statements if isinstance(line.directive, tree.Ask)]

    @property
    def system(self) -> tree.Template | None:
        return self.settings.get("SYSTEM")

    def template_of(self, ask: tree.Ask) -> tree.Template:
        return self.prompts[ask.prompt.text] if isinstance(ask.prompt, tree.Name) else ask.prompt

    def reads(self, line: tree.Line) -> list[Read]:
        """The variables that a statement uses, in order."""
        if line.start not in self._reads:
            self._reads[line.start] = self._find_reads(line)
        return self._reads[line.start]

    def _find_reads(self, line: tree.Line) -> list[Read]:
        found = [Read(guard.path, False) for guard in line.guards]
        slots: tuple[tree.Path, ...] = ()
        match line.directive:
            case tree.Ask() as ask:
                slots = self.template_of(ask).slots + (self.system.slots if self.system else ())
            case tree.Print(tree.Path() as path) | tree.Return(tree.Path() as path):
                found.append(Read(path, False))
            case tree.Print(tree.Template(slots=slots)) | tree.Return(tree.Document(slots=slots)):
                pass
        return found + [Read(slot, True) for slot in slots]


def plan_script(script: tree.Script, source: SourceFile) -> Plan:
    """Hoist the declarations and work out the inputs, or raise CompileError."""
    plan = Plan()
    found = chain(_hoist(script, source, plan), _unknown_names(source, plan))
    errors = list(islice(found, MAX_DIAGNOSTICS)) or _too_many_uses(source, plan)
    errors = errors or list(_unusable_names(script, source, plan))
    if errors:
        raise CompileError(errors)
    _find_inputs(plan)
    plan.demo = dict(_demo_values(script, plan))
    return plan


def _hoist(script: tree.Script, source: SourceFile, plan: Plan) -> Iterator[Diagnostic]:
    declared: dict[str, int] = {}
    for line in script.lines:
        match line.directive:
            case tree.Setting(name, value):
                title, plan.settings[name.text] = name.text, value
                provider = str(value).partition(":")[0].lower()
                if title == "MODEL" and provider not in PROVIDER_NAMES:
                    hint = f"write <provider>:<model>, with {', '.join(PROVIDER_NAMES)}"
                    start = line.end - len(source.text[name.end : line.end].lstrip())
                    message = f"there is no provider `{provider}`"
                    fault = Diagnostic("unknown-provider", message, source, start, line.end, hint)
                    written = str(value).partition(":")[0]
                    yield fault.suggesting(written, nearest(provider, PROVIDER_NAMES))
            case tree.Prompt(name, template):
                title, plan.prompts[name.text] = f"PROMPT `{name.text}`", template
            case tree.Shape(name, example):
                title, plan.shapes[name.text] = f"SHAPE `{name.text}`", example.value
            case tree.Set(name, data):
                title, plan.constants[name.text] = f"SET `{name.text}`", data.value
                plan.constant_lines[name.text] = source.line_of(line.start)
            case _:
                plan.statements.append(line)
                continue
        if declared.setdefault(title, name.start) != name.start:
            hint = f"the first is on line {source.line_of(declared[title])}; keep one of them"
            message = f"{title} is declared twice"
            yield Diagnostic("duplicate-declaration", message, source, name.start, name.end, hint)


def _unknown_names(source: SourceFile, plan: Plan) -> Iterator[Diagnostic]:
    for ask in plan.asks:
        uses = [("prompt", ask.prompt, plan.prompts), ("shape", ask.shape, plan.shapes)]
        for kind, name, known in uses:
            if isinstance(name, tree.Name) and name.text not in known:
                hint = f"declare it with `{kind.upper()} {name.text} = …`"
                message = f"there is no {kind} named `{name.text}`"
                fault = Diagnostic(f"unknown-{kind}", message, source, name.start, name.end, hint)
                yield fault.suggesting(name.text, nearest(name.text, known))


def _too_many_uses(source: SourceFile, plan: Plan) -> list[Diagnostic]:
    """Each ASK repeats its prompt's slots, so a small file could otherwise mean endless work."""
    uses = 0
    for line in plan.statements:
        uses += 1 + len(plan.reads(line))
        if uses > MAX_USES:
            message = f"a script may have {MAX_USES:,} statements and uses of variables at most"
            return [Diagnostic("too-large", message, source, line.start, line.end)]
    return []


def _unusable_names(script: tree.Script, source: SourceFile, plan: Plan) -> Iterator[Diagnostic]:
    """Names such as `x²`, which Python would refuse or take for another."""
    names = set()
    for line in script.lines:
        names |= {tree.Name(path.name, path.start, path.end) for path, _ in plan.reads(line)}
        match line.directive:
            case tree.Ask(target=name) | tree.Set(name=name):
                names.add(name)
    for text, start, end in names:
        if not text.isidentifier() or normalize("NFKC", text) != text:
            hint = "use letters, digits and underscores"
            yield Diagnostic("bad-name", f"`{text}` cannot be a name", source, start, end, hint)


def _find_inputs(plan: Plan) -> None:
    """A name is an input if it can be read before the script has given it a value."""
    certain = set(plan.constants)
    # Besides those, the names that a guarded ASK may fill, or that are required already.
    possible: set[str] = set()
    inputs: dict[str, None] = {}
    returned = False
    for line in plan.statements:
        always_runs = not line.guards and not returned
        needed = []
        for path, is_slot in plan.reads(line):
            if path.name not in certain:
                inputs[path.name] = None
                if is_slot and always_runs and path.name not in possible:
                    possible.add(path.name)
                    needed.append(path.name)
        if needed:
            plan.required.append((line, needed))
        if isinstance(line.directive, tree.Ask):
            (possible if line.guards else certain).add(line.directive.target.text)
        returned |= always_runs and isinstance(line.directive, tree.Return)
    plan.inputs = list(inputs)


def _demo_values(script: tree.Script, plan: Plan) -> Iterator[tuple[str, str]]:
    """The pairs in `# inputs: name=value`. Another input's `name=` starts another pair."""
    inputs = set(plan.inputs)
    comments = [text for line in script.lines for text in (*line.above, line.beside)]
    for comment in [*comments, *script.closing]:
        if not (marker := re.match(r"#\s*inputs:", comment)):
            continue
        text = comment[marker.end() :]
        pairs = re.finditer(rf"(?<!\S)({NAME})=", text)
        starts = [pair for index, pair in enumerate(pairs) if not index or pair[1] in inputs]
        for pair, following in zip(starts, [*starts[1:], None], strict=False):
            value = text[pair.end() : following.start() if following else None].strip()
            value = value.removesuffix(",") if following else value
            quoted = re.fullmatch(r'"([^"]*)"', value)
            yield pair[1], quoted[1] if quoted else value
