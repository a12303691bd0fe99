"""The JSON Schemas of the shapes, parameters and outputs that are written out in a program."""

import json
from functools import lru_cache
from typing import Any

from leia_runtime import LeiaError, from_python
from leia_runtime.tooling import is_output_spec, normalised, parameters_in

from ...analysis.library import is_shape, named_fields
from ...analysis.specs import NotLiteral, Specs
from ...syntax import tree
from .meanings import Member, Written
from .origins import File

Schema = dict[str, Any]
# The spec of a field whose type cannot be seen. It may also be optional.
_UNKNOWN = "any"


class Schemas:
    """An empty schema stands for whatever only a run can tell."""

    def __init__(self) -> None:
        self._records: dict[Written, Schema] = {}
        self._reading: set[Written] = set()

    def of_parameters(self, params: Written | None) -> Schema:
        """An object with a property for each, if they have types."""
        if params and is_shape(params.node):
            return self._record(params.body())
        return self._record(params) if params and params.file.stores.is_closed(params) else {}

    def of_output(self, file: File, output: tree.Expression | None) -> Schema:
        try:
            data = output and self._data(file, output)
            return _of_example(data) if type(data) in (dict, list) else {}
        except (NotLiteral, LeiaError):
            return {}

    def _record(self, table: Written) -> Schema:
        if table not in self._records:
            self._records[table] = {}  # Where a shape that holds itself ends.
            fields = {name: self._field(values) for name, values in table.members().items()}
            is_whole = type(table.node) is tree.TableLiteral and named_fields(table.node)
            self._records[table] = _of_fields(json.dumps(fields)) if is_whole else {}
        return self._records[table]

    def _field(self, values: list[Member]) -> Any:
        try:
            return self._data(values[0].file, values[0].value) if len(values) == 1 else _UNKNOWN
        except (NotLiteral, LeiaError):
            return _UNKNOWN

    def _data(self, file: File, node: tree.Expression) -> Any:
        return Specs(file.subject.scopes, lambda other: self._follow(file, other)).data(node)

    def _follow(self, file: File, node: tree.Expression) -> Any:
        found = file.origin(node)
        if found and is_shape(found.node):
            return self.of_parameters(found) or _UNKNOWN
        if found is None or found.node is node or found in self._reading or _may_change(found):
            raise NotLiteral
        self._reading.add(found)
        try:
            return self._data(*found)
        finally:
            self._reading.remove(found)


def _may_change(found: Written) -> bool:
    if type(found.node) is not tree.TableLiteral:
        return False
    stored = sum(map(len, found.members().values())) > len(named_fields(found.node) or ())
    return stored or not found.file.stores.is_closed(found)


# The runtime's reading of specs is the slow part, and few of them change between keystrokes.
@lru_cache(maxsize=512)
def _of_fields(text: str) -> Schema:
    try:
        return parameters_in(from_python(json.loads(text)), files=True)[1] or {}
    except LeiaError:
        return {}


@lru_cache(maxsize=512)
def _of_spec(text: str) -> Schema:
    return normalised(json.loads(text))


def _of_example(example: Any) -> Schema:
    if is_output_spec(example):
        return _of_spec(json.dumps(example))
    if type(example) is list:
        return {"type": "array", "items": _of_example(example[0]) if example else {}}
    if type(example) is not dict:
        return {}
    properties = {name: _of_example(each) for name, each in example.items()}
    return {"type": "object", "properties": properties, "required": [*properties]}
