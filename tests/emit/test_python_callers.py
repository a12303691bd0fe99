"""The names that a generated module gives Python, and calling its functions."""

from decimal import Decimal
from http import HTTPStatus

import pytest

from emitted import imported
from leia_runtime import LeiaError, from_python
from leia_runtime.report.stack import stack_of
from leia_runtime.values.faults import error_text


@pytest.mark.parametrize("use", ["print(1)", "print(pick())", "print(pick(nil))", "pick(print)"])
def test_a_public_function_takes_any_value(use):
    module = imported(f"""
        func pick(value, depth) {{
            if depth {{ return pick(value) }}
            if value {{ return "true" }}
            return "false"
        }}
        {use}
        {"return {pick: pick}" * ("pick" in use)}""")
    assert [module.pick(each) for each in (0, "", False, None)] == ["true"] * 2 + ["false"] * 2


FUNCTIONS = """
func best(scores) { return scores[1] }
func add(a, b) { return a + b }
func tag(n) { return "n=" .. n }
func allowed(flag) { if flag { return "yes" } return "no" }
func pair(n) { if n { return 1, 2 } }
func put(t) { t[1] = "x"; return t.keys }
func same(x) { return x }
scores := [10, 20, 30]
limit := 3
"""
NAMES = ["best", "add", "tag", "allowed", "pair", "put", "same", "scores", "limit"]
RETURN = "return {" + ", ".join(f"{name}: {name}" for name in NAMES) + "}"
USES = (
    'print(best(scores), add(1, 2), tag(2), allowed(true), same(1), put(["a"]))\na, b := pair(1)\n'
)
EDITS = ["", "print(1)", USES, USES + "print(json.encode(scores), pair(nil))", "x := add(1, 2)"]
CALLS = [
    ("best", [from_python([10, 20])], 10),
    ("best", [[10, 20]], LeiaError),
    ("add", ["1", "2"], 3),
    ("add", [HTTPStatus.OK, 1], 201),
    ("add", [Decimal(1), 1], LeiaError),
    ("tag", [None], LeiaError),
    ("tag", [2.5], "n=2.5"),
    ("allowed", [0], "yes"),
    ("pair", [None], ()),
    ("pair", [0], (1, 2)),
    ("put", [from_python({"keys": 1})], 1),
    ("put", [{"keys": 1}], LeiaError),
    ("same", [(1, 2)], LeiaError),
]


@pytest.mark.parametrize("ending", ["", RETURN], ids=["script", "library"])
@pytest.mark.parametrize("edit", EDITS)
def test_a_name_is_absent_or_means_the_same_after_any_edit(edit, ending, capsys):
    module = imported(f"{FUNCTIONS}{edit}\n{ending}")
    public = {name for name in NAMES if hasattr(module, name)}
    assert public == set(module.__all__) & set(NAMES)
    assert public == set(NAMES) if ending or not edit else "limit" in public
    for name, arguments, expected in (each for each in CALLS if each[0] in public):
        if expected is LeiaError:
            with pytest.raises(LeiaError):
                getattr(module, name)(*arguments)
        else:
            assert getattr(module, name)(*arguments) == expected
    assert "scores" not in public or module.scores[1] == 10
    assert capsys.readouterr().out == ""


def test_what_the_file_uses_is_private_whether_or_not_it_escapes():
    assert imported(FUNCTIONS + EDITS[2]).__all__ == imported(FUNCTIONS + EDITS[3]).__all__


def test_no_other_global_is_public():
    module = imported("""
        rows := [[1], [2]]
        for _, row := range rows { rows[1], rows[2] = rows[2] || row, rows[1] }
        a := agent { name: "a", config: func(q) {
            return {user: q}
        } }
        print(a)""")
    assert module.__all__ == ["a", "main"]
    assert not {"rows", "row", "a_config", "value"} & vars(module).keys()


@pytest.mark.parametrize(
    ("state", "read", "change"),
    [
        ("rate := 1", "rate", "rate = 2"),
        ("rate := 1\nfunc set() { rate = 2 }", "rate", "set()"),
        ("t := {a: {n: 1}}\nfunc fill(x) { x.n = 2 }", "t.a.n", "fill(t.a)"),
        ("t := [1]", "#t", "append(t, 2)"),
        ('t := json.decode("{}")', "t.n", "t.n = 2"),
        ("", "later", "later := 2"),
    ],
)
def test_a_function_never_sees_the_file_half_run(state, read, change, capsys):
    script = f'{state}\nfunc f() {{ return {read} }}\nprint("ran")\n{change}\n'
    assert not hasattr(imported(script), "f")
    function = imported(script + "return {f: f}").f
    assert capsys.readouterr().out == ""
    assert (function(), function()) == (2, 2)
    assert capsys.readouterr().out == "ran\n"


@pytest.mark.parametrize(
    "library",
    [
        "func f(x) { return x }\nprint(f(1))\nreturn {g: f}",
        "M := {}\nM.g = func(x) { return x }\nprint(M.g(1))\nreturn M",
        "func make() { return func(x) { return x } }\ng := make()\nprint(1)\nreturn {g: g}",
    ],
)
def test_a_finished_field_needs_no_run_of_main(library, capsys):
    module = imported(library)
    assert (module.g(x=1), hasattr(module, "f")) == (1, False)
    with pytest.raises(LeiaError, match="from_python"):
        module.g(x=[1])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "library",
    [
        "func build() { return {add: 1, run: 2, limit: 3} }\nreturn build()",
        "M := {}\nfor i, name := range [`add`, `run`, `limit`] { M[name] = i }\nreturn M",
        "M := {}\nfunc fill(t) { t.add, t.run, t.limit = 1, 2, 3 }\nfill(M)\nreturn M",
    ],
)
def test_fields_that_only_a_run_shows_are_public_too(library):
    module = imported("limit := 0\nfunc sum(a, b) { return a + b }\n" + library)
    assert (module.add, module.run, module.limit) == (1, 2, 3)


@pytest.mark.parametrize(
    "library",
    ["func main() { return 7 }\nreturn {main: main}", "return {main: func() { return 7 }}"],
)
def test_a_field_named_main_takes_an_underscore(library):
    module = imported(library)
    assert (module.main_(), module.__all__) == (7, ["main", "main_"])


def test_a_private_name_is_reported_as_it_was_written():
    source = "func _inner() { return late }\nfunc outer() { _inner() }\nouter()\nlate := 1"
    with pytest.raises(NameError) as raised:
        imported(source)
    assert error_text(raised.value) == "undefined variable: late"
    assert [place.function for place in stack_of(raised.value)] == ["_inner", "outer", ""]


@pytest.mark.parametrize("name", ["run", "add", "Table", "show", "limit", "helper"])
@pytest.mark.parametrize(
    "library", ["return {NAME: FUNCTION}", "M := {}\nM.NAME = FUNCTION\nreturn M"]
)
def test_nothing_else_in_a_module_hides_a_field_of_its_library(library, name):
    function = "func(n) {\nif n == nil { print({}) }\nreturn n + limit + others.helper()\n}"
    setup = "limit := 1\nothers := {helper: func() {\nreturn 10\n}}\n"
    module = imported(setup + library.replace("NAME", name).replace("FUNCTION", function))
    assert getattr(module, name)(100) == 111


def test_a_library_field_has_the_value_that_the_file_returns():
    assert (
        imported(
            "mode := 1\nfunc f() { return mode }\npcall(arg.x)\nmode = 2\nreturn {mode: mode}"
        ).mode
        == 2
    )


@pytest.mark.parametrize("body", ["type(x)", "x[1]", "#x", '"${x}"'])
@pytest.mark.parametrize("data", [[1], {"a": 1}])
def test_python_data_is_refused_where_a_table_is_meant(body, data):
    function = imported(f"return {{f: func(x) {{ return {body} }}}}").f
    function(from_python(data))
    with pytest.raises(LeiaError, match="from_python"):
        function(data)


@pytest.mark.parametrize(
    "body",
    [
        "return t[1]",
        "t[1] = 5",
        "t[true] = 5",
        "t[1], t[0] = 5, 6",
        "same := t\nsame[1] = 5",
        "t.items[1] = 5",
        't["two words"][1] = 5',
        "return t.keys",
        "return t.pop()",
        "return #t",
        "for _ := range t {}",
    ],
)
def test_a_function_that_is_handed_out_never_misreads_a_list_or_dict(body):
    module = imported(f"func make_it() {{ return func(t) {{ {body} }} }}\nops := {{f: make_it()}}")
    for function in module.ops.f, module.make_it():
        items = [10, 20]
        for given in items, {"items": items, "two words": items}:
            with pytest.raises((LeiaError, LookupError, TypeError)):
                function(given)
        assert items == [10, 20]
