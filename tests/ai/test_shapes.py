import dataclasses
import json
import pickle
from datetime import date
from decimal import Decimal
from pathlib import Path

import black
import jsonschema
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from emitted import imported, python_of
from leiac.compiler import compile_source
from leiac.diagnostics import CompileError
from leiac.source import SourceFile
from manual import ROOT, blocks_of
from projects import leiac, python, write
from support import ENGINES, printed_by

COMMON = """
// One line of an invoice.
Line := shape {
    sku: "string?"
    quantity: {type: "int", minimum: 1, description: "Units billed"}
    price: {type: "decimal", minimum: 0}
}
return {Line: Line}
"""
INVOICES = """
import "common"
Currency := llm.enum("EUR", "USD")
Invoice := shape {
    currency: Currency
    date: "date?"
    class: {type: "string", maxLength: 1, description: "Tax class"}
    lines: [common.Line]
}
Note := shape { currency: Currency }
extract := agent {
    name: "extract"
    params: {text: "string", since: "date", like: llm.optional(common.Line)}
    instructions: "Since ${since}, like ${json.encode(like)}."
    output: Invoice
}
either := agent { name: "either", params: {text: "string"}, output: llm.one_of(Note, Invoice) }
lines := agent { name: "lines", params: {text: "string"}, output: [common.Line] }
part := llm.schema({total: "number"})
whole := llm.schema({part: part, kind: llm.enum("a")})
composed := agent { name: "composed", output: whole }
"""
LINE = {"sku": None, "quantity": 2, "price": "9.50"}
INVOICE = {"currency": "EUR", "date": "2026-03-04", "class": "A", "lines": [LINE]}
NULL = {"type": "null"}

FIELDS = [
    ('"int"', "int", {"type": "integer"}),
    ('"double"', "float", {"type": "number"}),
    ('"any"', "Any", {}),
    ('"decimal"', "Decimal", {"type": "string", "format": "decimal"}),
    ('"datetime"', "datetime", {"type": "string", "format": "date-time"}),
    ('"bool?"', "bool | None = None", {"anyOf": [{"type": "boolean"}, NULL]}),
    ('"object"', "dict[str, Any]", {"type": "object", "additionalProperties": {}}),
    ('llm.enum("b", "a")', 'Literal["b", "a"]', {"type": "string", "enum": ["b", "a"]}),
    *(
        (
            f"llm.optional(llm.enum({values}))",
            f"Literal[{values}, None] = None",
            {"anyOf": [{"type": "integer", "enum": json.loads(f"[{values}]")}, NULL]},
        )
        for values in ("1, 2", "2, 1")
    ),
    ("llm.enum([2, -1])", "Literal[2, -1]", {"type": "integer", "enum": [2, -1]}),
    (
        'llm.optional(["string"])',
        "list[str] | None = None",
        {"anyOf": [{"type": "array", "items": {"type": "string"}}, NULL]},
    ),
    (
        'llm.one_of("string", "int")',
        "str | int",
        {"anyOf": [{"type": "string"}, {"type": "integer"}]},
    ),
    (
        '{type: "int?", minimum: -1, description: "N"}',
        'Annotated[int | None, Field(minimum=-1, description="N")] = None',
        {"anyOf": [{"type": "integer", "minimum": -1}, NULL], "description": "N"},
    ),
    (
        '{type: ["int"], ["not"]: {minItems: 2}}',
        'Annotated[list[int], Field(**{"not": {"minItems": 2}})]',
        {"type": "array", "items": {"type": "integer"}, "not": {"minItems": 2}},
    ),
    (
        '{type: "string", description: string.upper("x")}',
        'Any = computed(Table(type="string", description="x".upper()))',
        {"type": "string", "description": "X"},
    ),
]


def sent_schema(model, source, reply="{}"):
    """The schema in the request, as text, so that its order counts. Both engines must agree."""
    sent = set()
    for engine in ENGINES.values():
        provider = model(otherwise=reply)
        printed_by(engine, f'{source}\nllm.run_agent({{user: "q", output: S}})')
        sent.add(json.dumps(provider.requests[0].output_shape))
    [text] = sent
    return json.loads(text)


@pytest.mark.parametrize(("spec", "annotation", "schema"), FIELDS)
def test_a_field_has_one_annotation_and_one_schema(model, spec, annotation, schema):
    source = f'S := shape {{ z: {spec}, a: "string" }}'
    assert f"    z: {annotation}\n" in python_of(source)
    sent = sent_schema(model, source)
    jsonschema.Draft202012Validator.check_schema(sent)
    assert [*sent["properties"].items()] == [("z", schema), ("a", {"type": "string"})]
    assert sent["required"] == (["a"] if annotation.endswith("= None") else ["z", "a"])


ODD_NAMES = [
    *("type", "properties", "class", "class_", "list", "date", "Any", "Field", "computed", "mro"),
    *("self", "a b", "a-b", "a_b", "2x", "_id", "__x__", "", "größe", "ﬁ", "shape", "Inner", "n"),
]


@pytest.mark.parametrize("spec", ['"date?"', "Inner", "llm.enum(n, n || 2)", '{type: "any"}'])
@pytest.mark.parametrize("place", ["{}", "func f() {{ {} ; return S }}\nS := f()"])
def test_any_name_is_a_field(model, spec, place):
    fields = ", ".join(f"[{json.dumps(name, ensure_ascii=False)}]: {spec}" for name in ODD_NAMES)
    source = place.format(f'n := 1; Inner := shape {{ a: "int" }}; S := shape {{ {fields} }}')
    assert [*sent_schema(model, source)["properties"]] == ODD_NAMES
    assert (text := python_of(source)) == black.format_str(text, mode=black.Mode())


@pytest.mark.parametrize(
    "source",
    [
        'key := "a"\nS := shape { [key]: "int" }',
        'S := nil\nS = shape { a: "int" }',
        'S = shape { a: "int", b: nil }',
        'all := []\nfor i := 1; i <= 2; i++ { T := shape { a: "int" }; append(all, T) }\n'
        "assert(all[1] != all[2])\nS := all[2]",
        'new := func() { return shape { a: "int" } }\nassert(new() != new())\nS := new()',
        'shape := "int"\nS := shape { a: shape }',
        'S := ({it: shape { a: "int" }}).it',
    ],
)
def test_a_shape_can_be_made_anywhere(model, source):
    assert sent_schema(model, source)["properties"] == {"a": {"type": "integer"}}


@pytest.mark.parametrize(
    "comment", ["One.", "One.\n//\n//   Two", '"Quoted"', 'A """ and a \\', "x" * 84, "a\tb"]
)
def test_the_comment_above_is_the_docstring_and_is_not_sent(model, comment):
    inner = f"func f() {{\n// {comment}\nT := shape {{}}\nreturn T }}"
    source = f'{inner}\n// {comment}\nS := shape {{ a: "int" }}'
    assert (text := python_of(source)) == black.format_str(text, mode=black.Mode())
    assert imported(source).S.__doc__.split() == comment.replace("//", "").split()
    assert "description" not in sent_schema(model, source)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ('"integr"', 'unknown type "integr": did you mean "integer"?'),
        ('["string[]"]', 'write ["string"]'),
        ('llm.one_of("int", "txt")', 'unknown type "txt"'),
        ('"file"', "only an agent's parameter"),
        ('{type: "string", desc: "Units"}', 'unknown keyword "desc" (did you mean description?)'),
        ('{street: "string"}', "write shape {...}"),
        ('{description: "Units"}', "has no type"),
        ('{type: "string", minimum: 1}', "does not apply"),
        ('{type: "int", minimum: "1"}', 'cannot have "1" as its minimum'),
        ('["EUR", "USD"]', 'write llm.enum("EUR", "USD")'),
        ("5", "not 5"),
        ("llm.enum()", "llm.enum"),
    ],
)
def test_a_bad_field_is_an_error_whether_written_out_or_computed(engine, leia_error, spec, words):
    with pytest.raises(CompileError) as refusal:
        printed_by(engine, f"print(1)\nS := shape {{\n a: {spec}\n}}")
    [found] = refusal.value.diagnostics
    assert (found.code, found.line) == ("bad-schema", 3) and words in found.message
    assert words in leia_error(f"func spec() {{ return {spec} }}\nS := shape {{ a: spec() }}")


@pytest.mark.parametrize("page", ["README.md", "docs/shapes.md"])
def test_the_manual_shows_the_class_as_it_is_generated(page):
    blocks = [each.code for each in blocks_of(ROOT / page)]
    assert next(code for code in blocks if code.startswith("@shape")) in python_of(blocks[0])


def test_a_shape_is_an_opaque_value(leia):
    source = """
    S := shape { a: "int?"  price: {type: "decimal", minimum: 0.1} }
    print(type(S), string.sub(tostring(S), 1, 6), S == S, ({[S]: 1})[S])
    for _, f := range [
        func() { return S.a }, func() { return S["a b"] }, func() { S.a = 1 }, func() { S:m() },
        func() { return S({}) }, func() { return S() }, func() { return #S },
    ] { print(select(2, pcall(f))) }
    print(llm.validate_output({price: "0.10"}, S))
    print(llm.validate_output([{price: "0.09"}], [S]))
    both := llm.schema({s: llm.optional(S), tags: llm.optional(["int"]), u: llm.one_of(S, "int")})
    print(json.encode(both.required), both.properties.tags.type, both.properties.s.required[1])
    """
    assert leia(source).splitlines() == [
        "shape\tshape:\ttrue\t1",
        *["attempt to index a shape value"] * 4,
        *["attempt to call a shape value"] * 2,
        "attempt to get length of a shape value",
        "true\t",
        'false\tstructured output field "[1].price" must be at least 0.1',
        '["u"]\tarray\tprice',
    ]


def test_the_tag_cannot_be_registered(leia_error):
    assert 'duplicate dialect "shape"' in leia_error('dialect.register("shape", print)')


@pytest.mark.parametrize("flags", [(), ("--vendor",)])
@pytest.mark.parametrize("order", [("common", "invoices"), ("invoices", "common")])
def test_python_gets_instances_of_the_public_classes(built, model_server, flags, order):
    load = built(*flags, common=COMMON, invoices=INVOICES)
    common, invoices = (each for _, each in sorted({name: load(name) for name in order}.items()))
    line = common.Line(quantity=2, price=Decimal("9.50"))
    model_server.script(*map(json.dumps, [INVOICE | {"more": 1}, INVOICE, {"currency": "USD"}]))
    invoice = invoices.extract.invoke("t", since=date(2026, 1, 2), like=line)
    assert dataclasses.is_dataclass(invoice) and type(invoice.lines[0]) is common.Line
    assert invoice == invoices.Invoice(
        currency="EUR", date=date(2026, 3, 4), class_="A", lines=[line]
    )
    assert pickle.loads(pickle.dumps(invoice)) == invoice
    system = model_server.bodies[0]["messages"][0]["content"]
    assert system.startswith('Since 2026-01-02, like {"price":"9.50","quantity":2')
    assert invoices.either.invoke("t") == invoice
    assert invoices.either.invoke("t") == invoices.Note(currency="USD")


@pytest.mark.parametrize("field", ['"int"', 'string.lower("INT")'])
def test_a_shape_that_a_file_returns_in_place_is_shared_too(built, model_server, field):
    load = built(
        common=f"return {{Count: shape {{ n: {field} }}}}",
        asks='import "common"\ncount := agent { name: "count", output: common.Count }',
    )
    model_server.script('{"n": 1}')
    count = load("asks").count.invoke("q")
    assert count == load("common").Count(n=1) == pickle.loads(pickle.dumps(count))


def test_a_shape_is_a_fastapi_body_and_response_model(built):
    invoice_class, app = built(common=COMMON, invoices=INVOICES)("invoices").Invoice, FastAPI()

    @app.post("/", response_model=invoice_class)
    def echo(invoice: invoice_class):
        assert (invoice.class_, invoice.lines[0].price) == ("A", Decimal("9.50"))
        return invoice

    client = TestClient(app)
    assert client.post("/", json=INVOICE).json() == INVOICE
    refusal = client.post("/", json=INVOICE | {"class": "AB", "lines": [LINE | {"quantity": 0}]})
    assert refusal.status_code == 422
    places = [each["loc"][1:] for each in refusal.json()["detail"]]
    assert places == [["class"], ["lines", 0, "quantity"]]
    described = app.openapi()["components"]["schemas"]
    assert {name.partition("-")[0] for name in described} >= {"Invoice", "Line"}
    fields = {
        key: each for schema in described.values() for key, each in schema["properties"].items()
    }
    assert fields["class"].items() >= {"maxLength": 1, "description": "Tax class"}.items()
    assert fields["quantity"].items() >= {"minimum": 1, "description": "Units billed"}.items()
    assert fields["currency"]["enum"] == ["EUR", "USD"]


USE = """
from datetime import date
from decimal import Decimal
from {package}.common import Line
from {package}.deep.invoices import Invoice, Note, composed, either, extract, lines

invoice: Invoice = extract.invoke("t", date.today(), like=Line(quantity=1, price=Decimal(1)))
first: Line = invoice.lines[0]
price: Decimal = lines.invoke(text="t")[0].price
one: Note | Invoice = either.invoke("t")
total: float = composed.invoke("t")["part"]["total"]

invoice.lines[0].quantty  # wrong
extract.invoke("t", since=1)  # wrong
extract.invoke("t")  # wrong
either.invoke("t").lines  # wrong
invoice.currency = "GBP"  # wrong
composed.invoke("t")["part"]["totl"]  # wrong
"""


def test_mypy_rejects_a_misspelt_field_and_a_wrong_argument(built):
    write(
        {
            "leia.mod": "",
            "deep/invoices.leia": INVOICES,
            "use.py": USE.format(package=built.package),
        }
    )
    built(common=COMMON)
    runtime = str(Path(__file__).parents[2] / "runtime")
    command = ("-m", "mypy", "--strict", "--follow-imports=silent", "use.py", built.package)
    report = python(*command, status=1, MYPYPATH=runtime).stdout
    faults = {line.split(": ")[0] for line in report.splitlines() if ": error:" in line}
    wrong = [place for place, line in enumerate(USE.split("\n"), 1) if line.endswith("# wrong")]
    assert faults == {f"use.py:{place}" for place in wrong}, report
    python("-m", "black", "--check", "-q", built.package)
    python("-m", "ruff", "check", "--isolated", "--select", "E4,E7,F,I,B,UP", built.package)
    leiac("check", "--strict", ".")


def test_a_table_that_may_change_gives_no_type():
    source = 'part := {total: 1}\npart.total = "x"\na := agent { name: "a", output: {p: part} }'
    assert "-> Any: ..." in compile_source(SourceFile("a.leia", source)).stub


def test_a_program_with_no_shape_does_not_vendor_them(built):
    built("--vendor", a='a := agent { name: "a", params: {q: "string"}, user: prompt`${q}` }')
    files = {path.name for path in Path(built.package).rglob("*.py")}
    assert "definition.py" in files and files.isdisjoint(["declared.py", "annotations.py"])
