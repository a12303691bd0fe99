"""An example or a JSON Schema in one plain form, which is all that the rest of this package reads.

Each node is a `$ref` to a member of the root's `$defs`, an `anyOf`, a schema of a single `type`, or
has none of these and so allows any value. Where this form cannot say what a schema does, as with
`oneOf`, it allows more. An object allows unnamed keys if it has `additionalProperties`.
"""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from ..conversation import Json

DEFINED = "#/$defs/"

_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
    dict: "object",
    list: "array",
}
# The keywords that mean something for one type only.
_KEYWORDS_OF = {
    "string": ("format", "pattern", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"),
    "object": (
        *("properties", "required", "additionalProperties", "patternProperties"),
        *("propertyNames", "minProperties", "maxProperties"),
    ),
}
_TYPE_OF_KEYWORD = {keyword: kind for kind, some in _KEYWORDS_OF.items() for keyword in some}
# These tell the model something, and limit nothing.
NOTES = ("description", "default", "examples")
_UNIONS = ("anyOf", "oneOf")
# These may ask for keys that `properties` does not name.
_ADD_KEYS = ("patternProperties", "then", "else", "dependentSchemas", "dependentRequired")
_IGNORED = (
    *("title", "definitions", "discriminator"),
    *("deprecated", "readOnly", "writeOnly", "propertyOrdering"),
)


def from_example(example: Any, every_item: bool = False, root: bool = True) -> Json:
    """A list's items are like its first, or with `every_item` like any one of them."""
    if example is None:
        return {}
    if type(example) is list:
        shown = example if every_item else example[:1]
        items = [from_example(item, every_item, False) for item in shown]
        return {"type": "array", "items": any_of(items)}
    if type(example) is not dict:
        return {"type": "number" if type(example) is int else _TYPES[type(example)]}
    if not example:
        free = {"type": "object", "properties": {}, "required": [], "additionalProperties": {}}
        # Leia writes an empty list as `{}` too.
        return free if root else any_of([free, {"type": "array", "items": {}}])
    properties = {name: from_example(item, every_item, False) for name, item in example.items()}
    return {"type": "object", "properties": properties, "required": list(example)}


def from_schema(schema: Json) -> Json:
    reader = _Reader(schema)
    root = reader.node(reader.merged(schema, {"#"}))
    return root | {"$defs": reader.definitions} if reader.definitions else root


def any_of(nodes: Iterable[Json]) -> Json:
    """The union of some nodes, with none repeated. Of no nodes, any value."""
    distinct: dict[str, Json] = {}
    for node in nodes:
        for branch in node["anyOf"] if node.keys() == {"anyOf"} else [node]:
            distinct.setdefault(repr(branch), branch)
    branches = list(distinct.values())
    return {"anyOf": branches} if len(branches) > 1 else next(iter(branches), {})


def is_any(node: Json) -> bool:
    return node.keys().isdisjoint(("type", "anyOf", "$ref"))


def alternatives(node: Json, definitions: Json) -> list[Json]:
    """The nodes, each of one type or of any, that a value may match."""
    if "$ref" in node:
        return alternatives(definitions[node["$ref"].removeprefix(DEFINED)], definitions)
    if "anyOf" in node:
        return [found for branch in node["anyOf"] for found in alternatives(branch, definitions)]
    return [node]


def allows_null(node: Json, definitions: Json) -> bool:
    return any(each.get("type", "null") == "null" for each in alternatives(node, definitions))


def references(node: Json) -> list[str]:
    """The name of each definition that a canonical node refers to, as often as it does."""
    if "$ref" in node:
        return [node["$ref"].removeprefix(DEFINED)]
    inner = [*node.get("anyOf", ()), *node.get("properties", {}).values()]
    inner += [node[keyword] for keyword in ("items", "additionalProperties") if keyword in node]
    return [name for each in inner for name in references(each)]


def _listed(value: Any) -> list[Any]:
    """A schema that came from a Leia table may have `{}` for an empty list."""
    return value if type(value) is list else []


def _keyed(value: Any) -> Json:
    return value if type(value) is dict else {}


def _both(first: Json, second: Json) -> Json:
    """A schema that allows at least what both do. Where bounds differ, the second's are kept."""
    both = first | second
    for keyword in first.keys() & second.keys():
        ours, theirs = first[keyword], second[keyword]
        if keyword == "properties":
            ours, theirs = _keyed(ours), _keyed(theirs)
            shared = {name: _all_of(ours[name], theirs[name]) for name in ours if name in theirs}
            both[keyword] = ours | theirs | shared
        elif keyword == "required":
            both[keyword] = list(dict.fromkeys(map(str, _listed(ours) + _listed(theirs))))
        elif keyword == "items":
            both[keyword] = _all_of(ours, theirs)
        elif keyword in _UNIONS:
            both[keyword] = [_all_of(a, b) for a in _listed(ours) for b in _listed(theirs)]
    return both


def _all_of(first: Any, second: Any) -> Any:
    return {"allOf": [first, second]} if first and first != second else second


class _Reader:
    def __init__(self, root: Json) -> None:
        self.definitions: Json = {}
        self._root = root
        self._names: dict[str, str] = {}
        # The merged schemas that are being read, as text. One that recurs needs a definition.
        self._merging: set[str] = set()

    def node(self, schema: Any, entered: tuple[str, ...] = ()) -> Json:
        """`entered` has the references that were followed since the last field or item."""
        schema = _meaningful(schema)
        notes = {keyword: schema.pop(keyword) for keyword in NOTES if keyword in schema}
        if schema.pop("nullable", None) is True:
            node = any_of([self.node(schema, entered), {"type": "null"}])
        elif schema.keys() == {"allOf"} and len(_listed(schema["allOf"])) == 1:
            node = self.node(schema["allOf"][0], entered)
        elif schema.keys() == {"$ref"}:
            reference = str(schema["$ref"])
            name = re.sub("[^A-Za-z0-9]", "", reference.rpartition("/")[2]) or "Root"
            node = self._defined(reference, name, self._target(reference), entered)
        elif "$ref" in schema or "allOf" in schema:
            node = self._read_merged(self.merged(schema, set()), entered)
        elif keyword := next((name for name in _UNIONS if name in schema), None):
            branches = _listed(schema.pop(keyword))
            combined = [_all_of(schema, branch) for branch in branches]
            node = any_of(self.node(branch, entered) for branch in combined or [schema])
        else:
            node = self._typed(schema)
        # No vendor allows another keyword beside `$ref`.
        return ({"anyOf": [node]} if notes and "$ref" in node else node) | notes

    def merged(self, schema: Any, copied: set[str]) -> Json:
        """The schema with its `$ref` and `allOf` worked in. `copied` gains what was referred to."""
        schema = _meaningful(schema)
        parts = _listed(schema.pop("allOf", None))
        if "$ref" in schema and (reference := str(schema.pop("$ref"))) not in copied:
            copied.add(reference)
            parts = [self._target(reference), *parts]
        whole: Json = {}
        for part in parts:
            whole = _both(whole, self.merged(part, copied))
        return _both(whole, schema)

    def _read_merged(self, schema: Json, entered: tuple[str, ...]) -> Json:
        key = repr(schema)
        if key in self._merging:
            return self._defined(key, "Part", schema, entered)
        self._merging.add(key)
        node = self.node(schema, entered)
        self._merging.remove(key)
        return node

    def _defined(self, key: str, name: str, schema: Any, entered: tuple[str, ...]) -> Json:
        """A reference to the schema, which is read into `definitions` the first time."""
        if key in entered:
            return {}  # It is defined by itself alone, and a grammar for it would never end.
        if key not in self._names:
            while name in self.definitions:
                name += str(len(self.definitions))
            self._names[key], self.definitions[name] = name, {}
            self.definitions[name] = self.node(schema, (*entered, key))
        return {"$ref": DEFINED + self._names[key]}

    def _target(self, reference: str) -> Any:
        start, *steps = unquote(reference).split("/")
        found: Any = self._root if start == "#" else None
        for step in steps:
            members = {str(place): item for place, item in enumerate(_listed(found))}
            found = (members or _keyed(found)).get(step.replace("~1", "/").replace("~0", "~"))
        return found

    def _typed(self, schema: Json) -> Json:
        stated = schema.pop("type", None)
        kinds = [kind for kind in _listed(stated) or [stated] if kind in _TYPES.values()]
        values = _listed(schema.pop("enum", None))
        values = [schema.pop("const")] if "const" in schema else values
        if not kinds:
            kinds = list(dict.fromkeys(_TYPES[type(value)] for value in values))
        if not kinds:
            kinds = ["object"] * ("properties" in schema) + ["array"] * ("items" in schema)
        return any_of(self._of_type(kind, schema, values) for kind in kinds) or schema

    def _of_type(self, kind: str, schema: Json, values: list[Any]) -> Json:
        family = "number" if kind == "integer" else kind
        node: Json = {"type": kind}
        # A float may be a whole number, and an integer is a number.
        matching = ("integer", "number") if family == "number" else (kind,)
        if kind != "null" and (own := [each for each in values if _TYPES[type(each)] in matching]):
            node["enum"] = own
        for keyword, value in schema.items():
            if _TYPE_OF_KEYWORD.get(keyword, family) == family:
                node[keyword] = value
        if kind == "object":
            self._read_fields(node)
        elif kind == "array":
            self._read_items(node)
        return node

    def _read_fields(self, node: Json) -> None:
        required = dict.fromkeys(map(str, _listed(node.get("required"))))
        given = _keyed(node.get("properties"))
        node["properties"] = {name: self.node(given.get(name)) for name in {**given, **required}}
        node["required"] = [name for name in node["properties"] if name in required]
        others = node.pop("additionalProperties", False)
        if not node.keys().isdisjoint(_ADD_KEYS):
            node["additionalProperties"] = {}
        # An object that names no field is free-form, though `llm.schema` closes every object.
        elif others is not False or not given:
            node["additionalProperties"] = self.node(others)

    def _read_items(self, node: Json) -> None:
        items = node.get("items")
        leading = _listed(node.pop("prefixItems", None)) or _listed(items)
        if leading:
            node["prefixItems"] = [self.node(item) for item in leading]
            rest = [self.node(items)] if type(items) is dict else []
            node["items"] = any_of([*node["prefixItems"], *rest])
        else:
            node["items"] = self.node(items)


def _meaningful(schema: Any) -> Json:
    """A copy without the keywords that mean nothing to a server or a model."""
    return {
        keyword: value
        for keyword, value in _keyed(schema).items()
        if keyword == "$ref" or not (keyword in _IGNORED or keyword.startswith(("$", "x-")))
    }
