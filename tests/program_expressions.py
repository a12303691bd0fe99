"""Random expressions of a wanted kind, over the variables that are in scope."""

import re
from dataclasses import dataclass
from functools import cache

import program_templates as templates

SCALARS = ("int", "float", "str", "bool", "any")
TABLES = ("ints", "floats", "strs", "anys", "record", "rows", "map", "sparse")
# Roughly the most statements that one statement of a program may run.
BUDGET = 400

_PLACEHOLDER = re.compile(r"@([@~+]?)(\w+)")
_ENCLOSED = re.compile(r"""'[^']*'|"[^"]*"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}""")
_OPENS = re.compile(r"(?:[(\[{]|(?:[,:]|[^=!<>]=|return|if) )$")
_CLOSES = re.compile(r"[)\]},;⏎]| [{}]|$")
_CONSTANT_KINDS = {"short": "str", "place": "small"}


@dataclass
class Variable:
    """A function's `parameters` and `results` are kinds, and `cost` is what a call may run."""

    kind: str
    writable: bool = True
    parameters: tuple = ()
    results: tuple = ()
    cost: int = 0


@cache
def _needs_parentheses(template):
    while (shorter := _ENCLOSED.sub("", template)) != template:
        template = shorter
    return " " in template.removeprefix("func ") or template[:1] in ("-", "!", "#", "^")


@cache
def _placeholders(template):
    """The texts of a template, and between them each mark, name and whether it stands alone."""
    found = [
        (*each.groups(), _stands_alone(template[: each.start()], template[each.end() :]))
        for each in _PLACEHOLDER.finditer(template)
    ]
    return _PLACEHOLDER.split(template.replace("⏎", "\n"))[::3], found


def _stands_alone(before, after):
    return bool((not before or _OPENS.search(before)) and _CLOSES.match(after))


class Expressions:
    """Each program has its own few features, so that rare mixtures of them come up."""

    def __init__(self, random, like=None):
        """`like` is another file of the same program, whose features and fields this one takes."""
        self.random = random
        share = random.choice([0.1, 0.3, 0.3, 0.7])
        self.features = {name for name in templates.FEATURES if random.random() < share}
        self.features = like.features if like else self.features
        self.wildness = random.choice([0.005, 0.03]) if "risky" in self.features else 0
        awkward = "names" in self.features
        self.names = templates.AWKWARD_NAMES if awkward else templates.PLAIN_NAMES
        fields = templates.AWKWARD_FIELDS if awkward else templates.PLAIN_FIELDS
        self.fields = like.fields if like else random.sample(fields, 4)
        self.field_int, self.field_str, *self.spare_fields = self.fields
        self.scopes = [{}]
        self.variadic = False
        self.repeats = 1  # How often the code being written may run.
        self.cost = 0
        self._depth = 0
        self._serial = 0
        self._enabled = {}

    def chance(self, probability):
        return self.random.random() < probability

    def unique_name(self, stem="v"):
        self._serial += 1
        return f"{stem}{self._serial}"

    def visible(self):
        return {name: variable for scope in self.scopes for name, variable in scope.items()}

    def new_name(self, kind):
        """A name that may shadow another. At top level that would be the same variable."""
        name = self.random.choice(self.names)
        old = self.scopes[0].get(name) if len(self.scopes) == 1 else None
        reusable = old is None or (old.kind == kind != "function" and old.writable)
        return name if reusable else self.unique_name(kind)

    def variable(self, kind, writable=False):
        kinds = TABLES if kind == "table" else (kind,)
        names = [
            name
            for name, variable in self.visible().items()
            if variable.kind in kinds and (variable.writable or not writable)
        ]
        return self.random.choice(names) if names else None

    def pick(self, lines):
        if id(lines) not in self._enabled:
            split = [line.rpartition("?") for line in lines]
            usable = [rest for feature, _, rest in split if not feature or feature in self.features]
            self._enabled[id(lines)] = usable
        return self.random.choice(self._enabled[id(lines)])

    def fill(self, template):
        """The template's text, or None if it needs a variable that is not in scope."""
        texts, placeholders = _placeholders(template)
        bound, declared = {}, {}
        for mark, name, _ in placeholders:
            if mark in ("@", "~") and (mark, name) not in bound:
                bound[mark, name] = self.variable(name, writable=mark == "~")
            elif name.isdigit() and (mark, name) not in bound:
                bound[mark, name] = self.unique_name()
        if None in bound.values():
            return None
        pieces, variadic = [texts[0]], self.variadic
        self.variadic = variadic and "func" not in template
        for (mark, name, alone), text in zip(placeholders, texts[1:], strict=True):
            if mark == "+":
                piece = self.new_name(name)
                piece = self.unique_name() if piece in declared else piece
                declared[piece] = Variable(name)
            elif (mark, name) in bound:
                piece = bound[mark, name]
            elif name in templates.EXPRESSIONS or name in templates.CONSTANTS:
                piece = self.expression(name, alone)
            else:
                piece = getattr(self, f"_{name}")()
            pieces += piece, text
        self.variadic = variadic
        self.scopes[-1].update(declared)
        return "".join(pieces)

    def expression(self, kind, alone=True):
        if kind in SCALARS and self.chance(self.wildness):
            kind = "any"
        self._depth += 1
        template, text = self._choose(kind)
        self._depth -= 1
        wrap = not alone and kind != "values" and _needs_parentheses(template)
        return f"({text})" if wrap else text

    def _choose(self, kind):
        constants = templates.CONSTANTS.get(_CONSTANT_KINDS.get(kind, kind))
        is_leaf = kind == "small" or self.chance(0.3 * self._depth)
        may_share = kind in SCALARS or "alias" in self.features
        if may_share and self.chance(0.75 if is_leaf else 0.1) and (name := self.variable(kind)):
            return name, name
        if constants and (is_leaf or kind == "short" and self.chance(0.7)):
            constant = self.pick(constants).replace("⏎", "\n")
            return constant[0], constant
        if self._depth < 4 and self.chance(0.2) and (call := self.call(kind)):
            return "call", call
        while True:
            template = self.pick(templates.EXPRESSIONS[kind])
            if re.fullmatch(r"@(?:int|str|bool|float)", template):
                return self._choose(template[1:])
            if (text := self.fill(template)) is not None:
                return template, text

    def call(self, kind=None):
        """A call of a function whose first result is of this kind, or has only scalar results."""
        usable = [
            (name, function)
            for name, function in self.visible().items()
            if function.kind == "function"
            and ("starter" not in function.parameters or self.variable("starter"))
            and function.cost * self.repeats < BUDGET
            and (function.results[:1] == (kind,) if kind else set(function.results) <= {*SCALARS})
        ]
        if not usable:
            return None
        name, function = self.random.choice(usable)
        self.cost += function.cost * self.repeats
        kinds = list(function.parameters)
        if kinds[-1:] == ["any"] and self.chance(0.3):
            kinds[-1:] = self.random.choice([[], ["values"]])
        elif self.chance(0.1):
            kinds.append("any")
        call = f"{name}({', '.join(map(self._argument, kinds))})"
        # A table among the later results could be printed, if the call were last in a list.
        return call if set(function.results[1:]) <= {*SCALARS} else f"({call})"

    def _argument(self, kind):
        if kind == "starter":
            return self.variable(kind)
        shared = self.variable(kind) if kind in TABLES and self.chance(0.8) else None
        return shared or self.expression(kind)

    def _results(self):
        self._depth += 1
        call = self.call() if self._depth < 5 else None
        self._depth -= 1
        return call or self.random.choice(["select(2, 1, 2, 3)", "select(2, 1)", "pcall(type, 1)"])

    def _varargs(self):
        return "..." if self.variadic else "nil"

    def _hole(self):
        inner = self.expression("any")
        return "${" + inner.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + "}"

    def _key(self):
        """A string from a small set, so that keys meet."""
        if self.chance(0.3):
            return self.expression("short", alone=False)
        return repr(self.random.choice(["a", "b", *self.spare_fields]))

    def _field(self):
        """A field that a record need not have. Every record has the next two."""
        return self.random.choice(self.spare_fields)

    def _field_int(self):
        return self.field_int

    def _field_str(self):
        return self.field_str
