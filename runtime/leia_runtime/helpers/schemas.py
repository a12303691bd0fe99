"""`llm.schema` and its relatives."""

from ..agents.output import output_of
from ..agents.values import data_of, options_of, text_of
from ..shapes.checking import NotJson
from ..shapes.keywords import classes_in
from ..shapes.replies import NO_TABLE
from ..shapes.schemas import normalised
from ..values.arguments import bad_argument
from ..values.convert import from_python
from ..values.errors import ModelError
from ..values.results import Value
from ..values.table import Table


def schema(spec: Value = None, *_: Value) -> Table:
    return _schema_table(spec, "llm.schema")


def _schema_table(spec: Value, function: str) -> Table:
    if spec is None:
        raise bad_argument(function, None, "schema spec expected")
    made: Table = from_python(normalised(data_of(spec)))
    return made


def schema_info(spec: Value = None, *_: Value) -> Table:
    made = _schema_table(spec, "llm.schema_info")
    return Table(schema=made, json_schema=made, kind=text_of(made["type"]))


def output_schema(*arguments: Value) -> Table:
    named = len(arguments) > 1 and type(arguments[0]) is str
    name, spec, given = (*(() if named else ("",)), *arguments, None, None)[:3]
    options = options_of(given)
    described = Table(
        name=text_of(options.get("name")) or name or "output",
        schema=_schema_table(spec, "llm.output_schema"),
        strict=options.get("strict") is not False,
    )
    return Table(type="json_schema", json_schema=described)


def validate_output(*arguments: Value) -> tuple[bool, str]:
    if len(arguments) < 2:
        raise bad_argument("llm.validate_output", None, "value, schema expected")
    value, given = arguments[:2]
    if not (isinstance(given, Table) or classes_in(given)):
        return False, "schema must be a table example or JSON schema"
    try:
        faults = output_of(given).checked(value).faults
    except ModelError as error:
        return False, str(error)
    if not faults:
        return True, ""
    if faults[0] == NO_TABLE:
        return False, "value must decode to a table"
    subject = "value" if isinstance(faults[0], NotJson) else "structured output"
    return False, f"{subject} {faults[0]}"
