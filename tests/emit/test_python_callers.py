"""Importing a generated module, and calling its functions from Python."""

import pytest

from emitted import imported, python_of
from leia_runtime import LeiaError, from_python


@pytest.mark.parametrize(
    "acting",
    [
        'print("hello")',
        'func greet() { print("hello") }\nx := greet()',
        'x := pcall(pcall, print, "hello")',
        'x := pcall(table.map, [1], func(n) { print("hello") })',
        'func step() { print("hello") }\nfor _ := range step {}\nlast := agent { name: "last" }',
    ],
)
def test_importing_a_script_prints_nothing(acting, capsys):
    module = imported(acting)
    assert capsys.readouterr().out == ""
    module.main()
    assert capsys.readouterr().out == "hello\n"


@pytest.mark.parametrize(
    ("arguments", "annotation"),
    [
        (["1"], "int"),
        (["1", "0.5", '"a"', "nil"], "float | str | None"),
        (['["a"]'], "list[str]"),
        (["[{n: 1}]"], "list[dict[str, int]]"),
        (['string.split("a", ",")', "true"], "bool | list[str]"),
        (["table.pack(1)"], "Table"),
        (["func() { return 1 }"], "Callable[..., int]"),
    ],
)
def test_what_a_function_was_compiled_for_is_in_its_annotation(arguments, annotation):
    calls = "".join(f"print(f({argument}))\n" for argument in arguments)
    assert f"def f(x: {annotation}):" in python_of("func f(x) { return !x }\n" + calls)


@pytest.mark.parametrize("use", ["print(1)", "print(pick())", "print(pick(nil))", "pick(print)"])
def test_a_parameter_without_an_annotation_takes_any_value(use):
    module = imported(f"""
        func pick(value, depth) {{
            if depth {{ return pick(value) }}
            if value {{ return "true" }}
            return "false"
        }}
        {use}""")
    assert "value" not in module.pick.__annotations__
    assert [module.pick(each) for each in (0, "", False, None)] == ["true"] * 2 + ["false"] * 2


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
