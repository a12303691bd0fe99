"""Metatables that are used as classes become Python's, and mean the same either way."""

import subprocess
import sys

import pytest

from emitted import python_of

METER = """Meter := {}
Meter.__index = Meter
func meter(used) { return setmetatable({used: used}, Meter) }
// Takes more.
Meter.spend = func(self, amount) { self.used += amount; return self.used }
Meter.__add = func(a, b) { return meter(a.used + b.used) }
Meter.__lt = func(a, b) { return a.used < b.used }
"""
SUBCLASS = """Free := setmetatable({}, {__index: Meter})
Free.__index = Free
Free.spend = func(self, amount) { return Meter.spend(self, 0) }
"""

# The rest of a program, a piece of its Python, and what it prints.
CLASSES = {
    "fields": ("print(meter(1):spend(2))", "self.used += amount", "3"),
    "comments": ("print(meter(1).used)", "    # Takes more.\n    def spend(", "1"),
    "methods": ("m := meter(1); print(m:spend(2), m.spend(m, 1))", "m.spend(2)", "3\t4"),
    "absent": ("print(meter(1).absent)", "self.absent = None", "nil"),
    "operators": ("a := meter(1); print((a + a).used, a > a)", "(a + a).used", "2\tfalse"),
    "subclass": (
        SUBCLASS + "print(setmetatable(meter(1), Free):spend(5))",
        "class _Free(_Meter):",
        "1",
    ),
    "later stores": (
        "m := meter(1); print(m.unit); Meter.unit = 's'; Meter.spend = func(_, _) { return 0 }\n"
        "print(m.unit, m:spend(2))",
        '_Meter.unit = "s"',
        "nil\ns\t0",
    ),
    "joined text": (
        "Meter.__tostring = func(m) { return 'm' .. m.used }\nprint('a ' .. tostring(meter(1)))",
        "def __str__(",
        "a m1",
    ),
    "made in steps": (
        "func make_() { m := {}; m.used = 4; setmetatable(m, Meter); return m }\n"
        "print(make_():spend(1))",
        "m = _Meter()",
        "5",
    ),
    "sorted": (
        "ms := [meter(2), meter(1)]; ms[3] = meter(0)\n"
        "table.sort(ms, func(a, b) { return a.used < b.used }); print(ms[1].used)",
        'Attribute("used")',
        "0",
    ),
}
TABLES = {
    "escapes": ("print(json.encode(meter(1)))", '{"used":1}'),
    "walked": ("for key := range meter(1) { print(key) }", "used"),
    "index replaced": ("m := meter(1); Meter.__index = {x: 2}; print(m.x, m.spend)", "2\tnil"),
    "own method": ("m := meter(1); m.spend = func() { return 7 }; print(m:spend(1))", "7"),
    "nil uncovers": ("Meter.used = 9; m := meter(1); m.used = nil; print(m.used)", "9"),
    "arithmetic gives a number": (
        "Meter.__mod = func(m, n) { return -n }\nxs := [1, 2]; print(xs[meter(1) % #xs + 1])",
        "nil",
    ),
    "metatable removed": ("m := meter(1); setmetatable(m, nil); print(m.spend)", "nil"),
}


@pytest.mark.parametrize(("rest", "python", "printed"), CLASSES.values(), ids=CLASSES)
def test_a_class(leia, rest, python, printed):
    assert python in python_of(METER + rest)
    assert leia(METER + rest).strip() == printed


@pytest.mark.parametrize(("rest", "printed"), TABLES.values(), ids=TABLES)
def test_what_cannot_be_proven_stays_a_table(leia, rest, printed):
    assert "class " not in python_of(METER + rest)
    assert leia(METER + rest).strip() == printed


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("meter(1):absent()", "attempt to call a nil value"),
        ("[meter(1)][2]:spend(1)", "attempt to index a nil value"),
        ("ms := [meter(1)]; print((ms[2] + ms[1]).used)", "attempt to index a nil value"),
        ("ms := [meter(1)]; print((ms[2] + ms[3]).used)", "arithmetic on a nil value"),
    ],
)
def test_errors_are_leias(leia_error, rest, message):
    source = f"{METER}print(1);\n{rest}"
    assert "class _Meter:" in python_of(source)
    assert message in leia_error(source)


def test_a_table_may_be_made_before_its_class(leia):
    source = "t := {x: 1}\nC := {y: 2}\nC.__index = C\nsetmetatable(t, C)\nprint(t.x, t.y)"
    assert leia(source).strip() == "1\t2"


def test_linked_records_are_instances(leia):
    source = "node := {n: 1}; node.next = {n: 2, next: node}; print(node.next.next == node)"
    assert "node.next.next is " in python_of(source)
    assert leia(source).strip() == "true"


FACTORY = """func class(parent) {
    made := {}
    made.__index = made
    if parent { setmetatable(made, {__index: parent}) }
    made.new = func(...) {
        self := setmetatable({}, made)
        self:init(...)
        return self
    }
    return made
}
Animal := class()
Animal.init = func(self, name) { self.name = name }
Animal.sound = func(self) { return "?" }
Animal.speak = func(self) { return self.name .. ":" .. self:sound() }
Dog := class(Animal)
Dog.sound = func(self) { return "woof" }
"""
PASSED = """Shape := {}
Shape.__index = Shape
Shape.new = func(class, side) { return setmetatable({side: side}, class) }
Shape.area = func(self) { return 0 }
Square := setmetatable({}, Shape)
Square.__index = Square
Square.area = func(self) { return self.side * self.side }
"""


@pytest.mark.parametrize(
    ("source", "python", "printed"),
    [
        (
            FACTORY + "print(Animal.new('a'):speak(), Dog.new('d'):speak())",
            "class _Dog(_Animal):",
            "a:? d:woof",
        ),
        (FACTORY + "print(getmetatable(Dog.new('d')) == Dog)", "_class(_Animal)", "true"),
        (PASSED + "print(Shape:new(2):area(), Square:new(3):area())", "class_(side)", "0 9"),
        (
            PASSED + "print(Square:new(3):area(), setmetatable({tag: 1, side: 2}, Square):area())",
            "recast(_Shape(side), class_)",
            "9 4",
        ),
        (PASSED + "print(Square:new(3):area(), Shape.new(nil, 1).area)", "setmetatable(", "9 nil"),
    ],
    ids=["factory", "factory whose class escapes", "passed", "passed and named", "passed nil"],
)
def test_a_class_that_a_function_makes_or_is_given(leia, source, python, printed):
    assert python in python_of(source)
    assert leia(source).split() == printed.split()


def test_what_is_declared_beside_a_factory_is_kept(leia):
    source = """class, limit := func() {
        c := {}; c.__index = c; c.new = func() { return setmetatable({v: 1}, c) }; return c
    }, 3
    A := class()
    print(A.new().v, limit)"""
    assert "class _A:" in python_of(source)
    assert leia(source).split() == ["1", "3"]


@pytest.mark.parametrize("heir", ["Shape:new(1)", "Square"])
def test_a_default_makes_an_inherited_field_the_tables_own(leia, heir):
    source = f"""{PASSED}Shape.style = {{n: 1}}
    func keep(it) {{ it.style = it.style || {{n: 0}} }}
    heir := {heir}
    keep(heir)
    Shape.style = {{n: 2}}
    print(heir.style.n, Square:new(2):area())"""
    assert "class _Shape:" in python_of(source)
    assert leia(source).split() == ["1", "4"]


def test_an_error_in_a_factorys_method_has_the_factorys_line(tmp_path):
    source = FACTORY + "Cat := class()\nprint(Dog.new('d'):speak())\nCat.new()\n"
    assert "class _Cat:" in python_of(source)
    (tmp_path / "pets.leia").write_text(source)
    command = [sys.executable, "-m", "leiac", "run", "pets.leia"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert errors.endswith("stack:\n  pets.leia:7 in new\n  pets.leia:20\n")
