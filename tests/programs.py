"""Random Leia programs that end, print no address, and mostly run to their last line."""

import re
from contextlib import contextmanager
from functools import partial

import program_templates as templates
from program_expressions import BUDGET, SCALARS, TABLES, Expressions, Variable

_MAX_NESTING = 5
_PASSES = 5
_ITEMS = {"ints": "int", "floats": "float", "strs": "str", "anys": "any", "rows": "record"}
_COMMON_KINDS = ("int", "int", "int", "str", "str", "any", "bool", "ints", "record", "map", "rows")
_COUNTED = (
    "{i} := 1; {i} <= {n}; {i}++",
    "{i} := 0; {i} < {n}; {i}++",
    "{i} := {n}; {i} >= 1; {i}--",
    "{i} := {n}; {i} > -2; {i} -= 2",
    "{i} := -1; {i} <= {n}; {i} += 2",
    "{i} := 1; {i} < {n} + 3; {i} = {i} * 2",
    "{i} := 0; {i} < {n} / 2; {i}++",
)


def random_program(random):
    """The text of one program. The same `random.Random` state gives the same text."""
    return Program(random).text()


class Program(Expressions):
    def __init__(self, random, like=None, scale=1.0):
        """`scale` multiplies the number of statements in each block."""
        super().__init__(random, like)
        self.scale = scale
        self.results = None  # The kinds that the current function returns.
        self.in_loop = False
        self.labels = []

    def _offer_starter(self):
        if "coroutines" in self.features:
            self.scopes[0]["starter"] = Variable("starter", writable=False)

    def _joined(self, lines):
        """The file's text, after the definitions that it turned out to need."""
        text = "\n".join(lines) + "\n"
        if "starter" in self.scopes[0] and "starter" in text:
            text = f"{templates.STARTER}\n{text}"
        return f"{templates.OBJECT_PRELUDE}\n{text}" if "new_object" in text else text

    def text(self):
        self._offer_starter()
        lines = []
        if self.chance(0.3):
            lines += [self._function_text("func program()", {}, (), size=10)[0], "program()"]
        else:
            lines += self._statements(self.random.randint(3, self.random.choice((8, 8, 24))))
        return self._joined(lines)

    def _statements(self, count):
        lines = [self._statement() for _ in range(int(count * self.scale + self.random.random()))]
        return lines + self._reports(0.8 if count > 5 else 0.3)

    def _statement(self):
        self.cost += self.repeats
        while True:
            if len(self.scopes) < _MAX_NESTING and self.chance(0.3 / len(self.scopes) + 0.03):
                text = self.random.choice(_COMPOUND)(self)
            elif self.chance(0.1):
                text = self.random.choice(_SIMPLE)(self)
            else:
                text = self._plain()
            if text:
                return text

    def _plain(self):
        template = self.pick(templates.STATEMENTS)
        if "for " in template and self.repeats * _PASSES > BUDGET:
            return None
        text = self.fill(template)
        protect = self.wildness and "@+" not in template and "..." not in (text or "...")
        return f"print(pcall(func() {{\n{text}\n}}))" if protect and self.chance(0.7) else text

    def _reports(self, share):
        """Statements that print the scope's variables, without letting a table escape."""
        lines = []
        for name, variable in self.scopes[-1].items():
            if not self.chance(share):
                continue
            if variable.kind in SCALARS:
                lines.append(f"print({name})")
            elif variable.kind == "record":
                lines.append(f"print({name}.{self.field_int}, {name}.{self.field_str})")
            elif variable.kind == "rows":
                lines.append(f"for k, v := range ipairs({name}) {{ print(v.{self.field_int}) }}")
            elif variable.kind in TABLES and self.chance(0.6):
                walked = self.random.choice([name, f"pairs({name})"])
                lines.append(f"for k, v := range {walked} {{ print(k, v) }}")
            elif variable.kind in _ITEMS:
                lines.append(f"print(#{name}, {name}[1], {name}[#{name}])")
            elif variable.kind in TABLES:
                lines.append(f"print({name}[{'1' if variable.kind == 'sparse' else self._key()}])")
        return lines

    @contextmanager
    def _changed(self, **settings):
        before = {name: getattr(self, name) for name in settings}
        vars(self).update(settings)
        yield
        vars(self).update(before)

    def _block(self, variables=(), size=3, ending=None, opening=None):
        with self._changed(scopes=[*self.scopes, dict(variables)]):
            lines = [opening()] if opening else []
            lines += self._statements(self.random.randint(1 + size // 3, size))
            lines += [ending()] if ending else []
        return "{\n" + "\n".join(lines) + "\n}"

    def _condition(self):
        return self.expression("any" if self.chance(0.25) else "bool")

    def _if(self):
        arms = [
            f"if {self._condition()} {self._block()}"
            for _ in range(self.random.choice([1, 1, 2, 3]))
        ]
        return " else ".join(arms + [self._block()] * self.chance(0.4))

    def _loop_body(self, variables=(), passes=_PASSES):
        with self._changed(repeats=self.repeats * passes, in_loop=True):
            return self._block(variables)

    def _bound(self):
        return self.random.choice(["3", "4", "0", f"{self.expression('small')} % 5"])

    def _counted(self):
        if self.repeats * _PASSES > BUDGET:
            return None
        name, bound = self.random.choice(["i", "j", *self.names[:3]]), self._bound()
        head = self.random.choice(_COUNTED).format(i=name, n=bound)
        return f"for {head} {self._loop_body({name: Variable('int', writable=False)})}"

    def _while(self):
        if self.repeats * _PASSES > BUDGET:
            return None
        count, condition = self.unique_name(), self.expression("bool", alone=False)
        head, check = f"for {count} < 4 && {condition}", ""
        if self.chance(0.3):
            head, check = "for", f"\nif {count} > 3 {{ break }}"
        return f"{count} := 0\n{head} {{\n{count}++{check}{self._loop_body()[1:]}"

    def _walk(self, table=None, first=""):
        """A loop over a table, whose body starts with the statement `first`."""
        kind = self.random.choice([*_ITEMS, "ints", "map", "sparse"])
        table, kind = (table, self.visible()[table].kind) if table else (self.variable(kind), kind)
        if table is None or self.repeats * _PASSES * 2 > BUDGET:
            return None
        key, value = self.random.sample([name for name in self.names if name != table], 2)
        key_kind = "any" if "holes" in self.features else "str" if kind == "map" else "int"
        variables = {key: Variable(key_kind), value: Variable(_ITEMS.get(kind, "int"))}
        style = self.random.choice(["{}", "pairs({})", "ipairs({})", "ipairs({})", None, None])
        if style is None:
            variables[key] = Variable("int", writable=False)
            head = f"for {key} := 1; {key} <= #{table}; {key}++ {{\n{value} := {table}[{key}]"
        else:
            head = f"for {key}, {value} := range {style.format(table)} {{"
        shown = f"\nprint({key}, {value if _ITEMS.get(kind) != 'record' else 0})\n{first}"
        body = (shown if first else "") + self._loop_body(variables, _PASSES * 2)[1:]
        # A body that can add to a table may be adding to this one, and `__index` has no end.
        functions = [name for name, each in self.visible().items() if each.kind == "function"]
        may_add = re.search("|".join([r"append|insert|\] *[-+]?=|\], ", *functions]), body)
        if may_add or (kind not in _ITEMS and "meta" in self.features):
            count = self.unique_name()
            return f"{count} := 0\n{head}\n{count}++\nif {count} > 6 {{ break }}{body}"
        return head + body

    def _interleaved(self):
        """A coroutine and its maker take turns: one loops over a table, and one resizes it."""
        start = self.variable("starter")
        if start is None or self.repeats * _PASSES * 2 > BUDGET:
            return None
        kind = self.random.choice(list(templates.RESIZES))
        table, step, pause = map(self.unique_name, (kind, "step", "pause"))
        declaration = f"{table} := {self.fill(self.pick(templates.FILLED[kind]))}"
        self.scopes[-1][table] = Variable(kind)

        def resize(switch):
            changes = self.random.choices(templates.RESIZES[kind], k=self.random.randint(1, 2))
            return "\n".join(f"{switch}\n{self.fill(each.format(t=table))}" for each in changes)

        inner, outer = self.random.sample([partial(self._walk, table), resize], 2)
        with self._changed(results=(), in_loop=False, labels=[], variadic=False):
            body = inner(f"{pause}()")
        with self._changed(results=None, in_loop=False, labels=[]):  # It must reach its end.
            turns = outer(f"{step}()")
        started = f"{step} := {start}(func({pause}) {{\n{body}\n}})"
        return "\n".join([declaration, started, f"{step}()", turns, f"for {step}() {{ }}"])

    def _function_text(self, head, parameters, results, variadic=False, size=4, opening=None):
        with self._changed(
            repeats=_PASSES, cost=0, results=results, in_loop=False, labels=[], variadic=variadic
        ):
            body = self._block(parameters, size, self._return, opening)
            return f"{head} {body}", self.cost // _PASSES

    def _function(self):
        return f"{self._declare_function()[1]}\n{self._call_statement() or ''}".rstrip()

    def _declare_function(self, takes_starter=False):
        """Its name and its text. One that takes a starter opens with a coroutine."""
        choices = (*_COMMON_KINDS, *["float"] * ("floats" in self.features))
        kinds = self.random.choices(choices, k=self.random.randint(0, 3))
        names = self.random.sample(self.names, len(kinds))
        if takes_starter:
            kinds, names = ["starter", *kinds], ["starter", *names]
        parameters = {name: Variable(kind) for name, kind in zip(names, kinds, strict=True)}
        results = tuple(self.random.choices(choices, k=self.random.choice([0, 1, 1, 1, 2, 3])))
        variadic = "varargs" in self.features and self.chance(0.5)
        if variadic:
            kinds.append("values")
            names.append(self.random.choice(["...", "more..."]))
            parameters |= {"more": Variable("anys")} if names[-1] != "..." else {}
        name, signature = self.new_name("function"), f"({', '.join(names)})"
        head = self.random.choice([f"func {name}{signature}", f"{name} := func{signature}"])
        # The body must not take the name for an older variable, nor call itself.
        self.scopes[-1][name] = Variable("hidden", writable=False)
        opening, size = (self._interleaved, 1) if takes_starter else (None, 4)
        text, cost = self._function_text(head, parameters, results, variadic, size, opening)
        self.scopes[-1][name] = Variable("function", False, tuple(kinds), results, cost)
        return name, text

    def _return(self):
        kinds = list(self.results)
        if kinds[-1:] == ["any"] and self.chance(0.4):
            kinds[-1:] = self.random.choice([[], ["values"]])
        return f"return {', '.join(map(self._argument, kinds))}".rstrip()

    def _protected(self):
        with self._changed(results=("any",), in_loop=False, labels=[], variadic=False):
            return f"print(pcall(func() {self._block(ending=self._return)}))"

    def _forward_goto(self):
        if "goto" not in self.features:
            return None
        label = self.unique_name("done")
        with self._changed(labels=[*self.labels, label]):
            body = self._block(ending=self._jump)
        return f"if {self._condition()} {body}\nprint('passed')\n{label}: ;"

    def _backward_goto(self):
        if "goto" not in self.features or self.repeats * 3 > BUDGET or self.labels:
            return None
        label, count, name = self.unique_name("again"), self.unique_name(), self.unique_name()
        start = f"{count} := 0\n{label}: ;\n{count}++\n{name} := {count} * 2"
        self.scopes[-1][name] = Variable("int")
        with self._changed(repeats=self.repeats * 3):
            return f"{start}\n{self._if()}\nif {count} < 3 {{ goto {label} }}"

    def _jump(self):
        jumps = [f"goto {label}" for label in self.labels] + ["break", "continue"] * self.in_loop
        if self.results is not None and len(self.scopes) > 2 and self.chance(0.5):
            jumps.append(self._return())
        return jumps and f"if {self._condition()} {{ {self.random.choice(jumps)} }}"

    def _call_statement(self):
        kind = self.random.choice([None, None, *_COMMON_KINDS])
        call = self.call(kind)
        if call is None or kind is None:
            return call and self.random.choice([call, f"print({call})"])
        name = self.new_name(kind)
        self.scopes[-1][name] = Variable(kind)
        return f"{name} := {call}"

    def _constant(self):
        kind = self.random.choice(["int", "str", "ints"])
        name, value = self.unique_name("LIMIT"), self.expression(kind)
        self.scopes[-1][name] = Variable(kind, writable=False)
        return f"const {name} = {value}"


_COMPOUND = (
    *[Program._if, Program._counted, Program._walk, Program._function] * 3,
    *[
        Program._interleaved,
        Program._while,
        Program._protected,
        Program._forward_goto,
        Program._backward_goto,
    ],
)
_SIMPLE = (*[Program._jump, Program._call_statement] * 4, Program._constant)
