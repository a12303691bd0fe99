"""Specs that `llm.schema` would refuse, and outputs that are examples by mistake."""

from collections.abc import Iterator
from typing import Any

from leia_runtime import LeiaError
from leia_runtime.tooling import TYPE_NAMES, is_output_schema

from ..analysis import library
from ..analysis.declarations import literal_specs
from ..analysis.specs import NotLiteral
from ..diagnostics import Diagnostic
from ..syntax import tree
from .definitions import tools_in
from .subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    specs = literal_specs(subject.scopes)
    for _, call in subject.calls("llm.schema"):
        try:
            specs.data(call)
        except NotLiteral:
            continue
        except LeiaError as error:
            yield subject.error("bad-schema", str(error), call, None)
    for call in subject.all(tree.Call):
        if library.is_shape(subject.value(call.callee)):
            hint = "a record in Leia is a plain table"
            yield subject.warning("bad-schema", "a shape cannot be called", call.callee, hint)
    for output in dict.fromkeys(_outputs(subject)):
        try:
            example = specs.data(output)
        except (NotLiteral, LeiaError):
            continue
        if not is_output_schema(example) and _names_types(example):
            message = "this `output` is an example, so each of these type names stands for any text"
            hint = "write `shape {...}` or `llm.schema({...})` around the fields"
            yield subject.warning("example-of-types", message, output, hint)


def _outputs(subject: Subject) -> Iterator[tree.Expression]:
    """The tables that are given as an `output`, but for a tool's, which only describes it."""
    tools = {subject.value(each.options) for each in tools_in(subject)}
    for table in subject.all(tree.TableLiteral):
        is_request = not {"name", "user", "messages", "system"}.isdisjoint(subject.fields(table))
        output = subject.value(subject.field(table, "output"))
        if is_request and table not in tools and type(output) is tree.TableLiteral:
            yield output


def _names_types(example: Any) -> bool:
    names = {each.removesuffix("?") if type(each) is str else "" for each in _leaves(example)}
    return bool(names) and names <= TYPE_NAMES.keys() - {""}


def _leaves(example: Any) -> Iterator[Any]:
    if type(example) not in (dict, list):
        yield example
        return
    for member in example.values() if type(example) is dict else example:
        yield from _leaves(member)
