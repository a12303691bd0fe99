"""The expressions whose value a schema describes: typed parameters, answers, and their parts."""

from typing import NamedTuple

from ...analysis.library import field_name
from ...syntax import tree
from .meanings import Data, Item, Outcome
from .origins import File
from .schemas import Schema, Schemas

_OPENING = ("additionalProperties", "patternProperties", "allOf", "$ref", "if")


class Typed(NamedTuple):
    """A value that fits one of the `choices`, none of which is null."""

    choices: list[Schema]
    may_be_nil: bool
    # It is what an agent returns, and not the answer in it.
    is_result: bool = False

    def is_a(self, *kinds: str) -> bool:
        return all(_kind(each) in kinds for each in self.choices)

    def field_names(self) -> list[str] | None:
        """All that it can have, if it is a record that names them."""
        for each in self.choices:
            if not each.get("properties") or any(map(each.get, _OPENING)):
                return None
        return [*dict.fromkeys(name for each in self.choices for name in each["properties"])]

    def field(self, name: str) -> "Typed | None":
        """Which choice holds is not known, so one that lacks the field does not make it nil."""
        owners = [each for each in self.choices if name in (each.get("properties") or ())]
        optional = all(name not in (each.get("required") or ()) for each in owners)
        return _typed([each["properties"][name] for each in owners], optional)

    def item(self) -> "Typed | None":
        is_list = self.is_a("array") and not any("prefixItems" in each for each in self.choices)
        return _typed([each.get("items", {}) for each in self.choices]) if is_list else None


def _kind(schema: Schema) -> object:
    kind = schema.get("type")
    kinds = [each for each in kind if each != "null"] if type(kind) is list else [kind]
    return kinds[0] if len(kinds) == 1 else None


def _typed(schemas: list[Schema], may_be_nil: bool = False) -> Typed | None:
    choices = []
    for schema in schemas:
        schema = schema if type(schema) is dict else {}
        if inner := "type" not in schema and (schema.get("anyOf") or schema.get("oneOf")):
            schemas += inner
            continue
        kind = schema.get("type")
        may_be_nil |= schema.get("nullable") is True or (type(kind) is list and "null" in kind)
        may_be_nil |= kind == "null"
        choices += [] if kind == "null" else [schema]
    return Typed(choices, may_be_nil) if choices else None


class Types:
    def __init__(self, file: File) -> None:
        self.file, self.subject, self._schemas = file, file.subject, Schemas()
        self._known: dict[Data, Typed | None] = {}
        # A field that the program stores may hold anything.
        self._stored = {field_name(each.key) for each in self.subject.stores}
        self._stored |= file.stores.stray_keys

    def of(self, node: tree.Expression) -> Typed | None:
        match self.file.meaning(node):
            case Outcome("answer"):
                return Typed([{"type": "object"}], False, is_result=True)
            case Data() as data:
                return self._of_data(data)
        return None

    def _of_data(self, data: Data) -> Typed | None:
        if data not in self._known:
            self._known[data] = self._part(data) if data.path else self._whole(data)
        return self._known[data]

    def _whole(self, data: Data) -> Typed | None:
        if not data.is_output:
            return Typed([self._schemas.of_parameters(data.spec)], False)
        return None if "value" in self._stored else _typed([self._schemas.of_output(*data.spec)])

    def _part(self, data: Data) -> Typed | None:
        owner, step = self._of_data(data._replace(path=data.path[:-1])), data.path[-1]
        if owner is None:
            return None
        if isinstance(step, str):
            is_parameter = not data.is_output and len(data.path) == 1
            return owner.field(step) if is_parameter or step not in self._stored else None
        item = owner.item()
        # A loop skips the nulls.
        return item._replace(may_be_nil=False) if item and step is Item.LOOPED else item
