"""Random programs of several files, with the calls that Python then makes of their exports."""

from outcomes import ENTRY, Project
from program_expressions import Variable
from programs import Program

_SCALAR_DATA = {
    "int": [0, 1, 2, 7, -3],
    "float": [0.5, 2.0],
    "str": ["", "a", "Hello", "10", "é"],
    "bool": [True, False],
    "any": [None, False, 1, 1.5, "x"],
}

# A library's class, which its own statements use and the file that requires it then changes.
_CLASS = """Gauge := {step: 1}
Gauge.__index = Gauge
func new_gauge(n) { return setmetatable({n: n}, Gauge) }
func gauge_of(gauge) { return gauge.n }
Gauge.turn = func(self) { self.n += self.step; return gauge_of(self) }
Dial := setmetatable({}, Gauge)
Dial.__index = Dial
Dial.turn = func(self) { return -Gauge.turn(self) }
func new_dial() { return setmetatable({n: 4}, Dial) }
func turns(n) { gauge := new_gauge(n); for i := 1; i <= n; i++ { gauge:turn() }; return gauge.n }
func widen() { Gauge.step += 1 }
own_gauge := new_gauge(1)"""
_OWN_USES = [
    *["print(turns(2))", "print(new_dial():turn())"] * 4,
    *["Gauge.step = 5", "widen()", "xpcall(widen, print)", "getmetatable(own_gauge).step = 3"],
    *["print(getmetatable(own_gauge) == Gauge)", "[widen][1]()", "rawset(Gauge, 'step', 7)"],
]
_READERS = ["turns", "turns", "func() { return own_gauge:turn() }", "func() { return turns(1) }"]
_CLASS_USE = """print({0}.Gauge.step, {0}.read(2), {0}.new_gauge(1):turn())
{0}.Gauge.step = 10
print({0}.read(2), {0}.Dial.step)"""


def random_project(random, scale=1.0):
    """One program. The same `random.Random` state gives the same one."""
    entry = _File(random, scale=scale)
    if entry.chance(0.4):
        return Project({ENTRY: entry.text()})
    libraries = {}
    files = {}
    for number in range(random.choice([0, 1, 1, 1, 2])):
        library = _File(random, like=entry, scale=scale)
        files[f"library{number}.leia"] = library.module(libraries, is_entry=False)
        libraries[f"library{number}"] = library
    files[ENTRY] = entry.module(libraries, is_entry=True)
    return Project(files, entry.python_calls())


class _File(Program):
    def module(self, libraries, is_entry):
        """A file that uses the libraries and returns functions, which it keeps in `exports`.

        Only the entry names `coroutine`. A library is handed a starter, and so cannot tell from
        its own text that it will be suspended.
        """
        if not is_entry:
            self.features.add("coroutines")
        lines = []
        if is_entry:
            self._offer_starter()
        for path, library in libraries.items():
            if is_entry or self.chance(0.5):
                lines += self._use(path, library.exports)
                lines += [_CLASS_USE.format(path)] * library.has_class
        lines += self._statements(self.random.randint(0, 2))
        for _ in range(self.random.randint(0 if libraries else 1, 2 - is_entry)):
            lines.append(self._declare_function(not is_entry and self.chance(0.4))[1])
        if is_entry or self.chance(0.3):
            lines += self._statements(1)
        names = [name for name, each in self.scopes[0].items() if each.kind == "function"]
        keys = {name: name if self._is_own_key(name) else self.unique_name("f") for name in names}
        self.exports = {keys[name]: self.scopes[0][name] for name in names}
        fields = [f"{key}: {name}" for name, key in keys.items()]
        self.has_class = not is_entry and self.chance(0.15)
        if self.has_class:
            use = self.random.choice(_OWN_USES)
            lines += [_CLASS, f"for _ := range [1, 2] {{ {use}; print(own_gauge:turn()) }}"]
            fields += [f"{name}: {name}" for name in ("Gauge", "Dial", "new_gauge", "widen")]
            fields.append(f"read: {self.random.choice(_READERS)}")
        return self._joined([*lines, f"return {{{', '.join(fields)}}}"])

    def _is_own_key(self, name):
        return name.isidentifier() and self.chance(0.7)

    def _use(self, path, exports):
        """Require a library, and call each of its functions for which there are arguments."""
        lines = [self.random.choice([f"{path} := require('{path}')", f"import '{path}'"])]
        for key, function in exports.items():
            self.scopes[0][f"{path}.{key}"] = function
            if "starter" in function.parameters and not self.variable("starter"):
                continue
            call = f"{path}.{key}({', '.join(map(self._argument, function.parameters))})"
            results = {self.unique_name(): Variable(kind) for kind in function.results}
            lines.append(f"{', '.join(results)} := {call}" if results else call)
            self.scopes[0].update(results)
        return lines

    def python_calls(self):
        """Two calls of each export. Some arguments are missing, surplus or of another kind."""
        calls = []
        for name, function in [*self.exports.items()] * 2:
            if "starter" not in function.parameters:
                kinds = [*function.parameters, "any"][: self._argument_count(function)]
                kinds = ["any" if self.chance(0.15) else each for each in kinds]
                calls.append((name, [self._data(kind) for kind in kinds]))
        return tuple(calls)

    def _argument_count(self, function):
        return max(0, len(function.parameters) + self.random.choice([0, 0, 0, 0, 0, 1, -1]))

    def _data(self, kind):
        size = self.random.randint(0, 3)
        match kind:
            case "ints" | "rows":
                return [self._data("int" if kind == "ints" else "record") for _ in range(size)]
            case "record":
                return {self.field_int: self._data("int"), self.field_str: self._data("str")}
            case "map":
                return {key: self._data("int") for key in ["a", "b", *self.spare_fields][:size]}
        return self.random.choice(_SCALAR_DATA["any" if kind == "values" else kind])
