"""From the canonical form of a schema to one that a server takes."""

from typing import Any, NamedTuple

from ..conversation import Json
from .canonical import DEFINED, NOTES, allows_null, any_of, is_any, references
from .constraints import DECIMAL, described, sendable
from .terms import NUMBER_BOUNDS, Dialect

_STRUCTURE = (
    *("type", "$ref", "$defs", "anyOf", "items", "prefixItems"),
    *("properties", "required", "additionalProperties"),
)
# No canonical definition has a name like this one.
_ANY = "any-value"


class Fitted(NamedTuple):
    schema: Json
    # Whether every object lists its keys and every value has a type.
    closed: bool
    # The key of the object that was put around the root, if one was.
    wrapper: str
    # Whether some optional field became a required one that may be null.
    adds_nulls: bool


def fitted(root: Json, dialect: Dialect) -> Fitted | None:
    """None if the dialect could only express the schema by ruling out right answers."""
    definitions = root.get("$defs", {})
    fitter = _Fitter(dialect, definitions)
    schema, wrapper = fitter.node(root), ""
    defined = {name: fitter.node(node) for name, node in definitions.items()}
    if not (fitter.closed or dialect.free_form):
        return None
    if not dialect.recursive and _is_recursive(definitions):
        return None
    if dialect.object_root and root.get("type") != "object":
        wrapper = "items" if root.get("type") == "array" else "value"
        # A server may ignore the schema, and its bare answer must not look like a wrapped one.
        while wrapper in fitter.field_names:
            wrapper += "_"
        schema = {"type": "object", "properties": {wrapper: schema}, "required": [wrapper]}
        schema["additionalProperties"] = False
    if fitter.refers_to_any:
        defined[_ANY] = any_value({"$ref": DEFINED + _ANY})
    schema = schema | {"$defs": defined} if defined else schema
    return Fitted(schema, fitter.closed, wrapper, fitter.adds_nulls)


def any_value(items: Json) -> Json:
    """Every type by name, since llama.cpp takes `{}` to mean any object."""
    named = [{"type": kind} for kind in ("string", "number", "boolean", "null", "object")]
    return {"anyOf": [*named, {"type": "array", "items": items}]}


class _Fitter:
    def __init__(self, dialect: Dialect, definitions: Json) -> None:
        self._dialect, self._definitions = dialect, definitions
        self.closed = True
        self.adds_nulls = self.refers_to_any = False
        self.field_names: set[str] = set()

    def node(self, node: Json) -> Json:
        schema = self._structure(node)
        unsent: Json = {}
        for keyword, value in node.items():
            if keyword == "description":
                schema[keyword] = str(value)
            elif keyword in _STRUCTURE or keyword in NOTES:
                continue
            elif (sent := self._constraint(node, keyword, value)) is not None:
                schema[keyword] = sent
            else:
                unsent[keyword] = value
        if unsent.get("format") == "decimal" and "pattern" in self._dialect.constraints:
            schema.setdefault("pattern", DECIMAL)
        return described(schema, unsent)

    def _constraint(self, node: Json, keyword: str, value: Any) -> Any:
        kind = node.get("type")
        if keyword == "enum":
            return value if kind in ("string", "integer", "number", "boolean") else None
        # llama.cpp would round a fraction, and perhaps the wrong way.
        is_fraction = kind == "integer" and keyword in NUMBER_BOUNDS and type(value) is float
        return None if kind is None or is_fraction else sendable(keyword, value, self._dialect)

    def _structure(self, node: Json) -> Json:
        if "$ref" in node:
            return {"$ref": node["$ref"]}
        if "anyOf" in node:
            return {"anyOf": [self.node(branch) for branch in node["anyOf"]]}
        if is_any(node):
            self.closed = False
            self.refers_to_any = self._dialect.fragile
            return {"anyOf": [{"$ref": DEFINED + _ANY}]} if self._dialect.fragile else {}
        if node["type"] == "array":
            return {"type": "array", "items": self.node(node["items"])}
        return self._object(node) if node["type"] == "object" else {"type": node["type"]}

    def _object(self, node: Json) -> Json:
        names, required = list(node["properties"]), node["required"]
        self.field_names.update(names)
        if self._dialect.optional_fields == "nowhere":
            required = names
        elif self._dialect.optional_fields == "last" and required:
            required = names[: names.index(required[-1]) + 1]
        properties = {name: self.node(field) for name, field in node["properties"].items()}
        for name in set(required).difference(node["required"]):
            if not allows_null(node["properties"][name], self._definitions):
                properties[name] = any_of([properties[name], {"type": "null"}])
                self.adds_nulls = True
        schema: Json = {"type": "object", "properties": properties}
        if required or self._dialect.optional_fields == "nowhere":
            schema["required"] = required
        if self._dialect.lists_order and len(names) > 1:
            schema["propertyOrdering"] = names
        others = node.get("additionalProperties")
        if others is None:
            return schema | {"additionalProperties": False}
        self.closed = False
        return schema | {"additionalProperties": is_any(others) or self.node(others)}


def _is_recursive(definitions: Json) -> bool:
    needs = {name: set(references(node)) for name, node in definitions.items()}
    while free := {name for name, needed in needs.items() if not needed}:
        needs = {name: needed - free for name, needed in needs.items() if name not in free}
    return bool(needs)
