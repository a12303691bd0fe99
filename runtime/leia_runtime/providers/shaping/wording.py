"""The line of text that tells the model of a shape."""

import re
from collections import Counter
from typing import Any

from ..conversation import Json, shown_json
from .canonical import DEFINED, allows_null, is_any, references
from .constraints import in_words

_FORMATS = {
    "date": "date as YYYY-MM-DD",
    "date-time": "ISO 8601 date and time with a time zone",
    "decimal": "decimal number in a string",
}
_TOLD_BY_TYPE = (
    *("type", "$ref", "$defs", "anyOf", "enum", "format", "items", "prefixItems"),
    *("properties", "required", "additionalProperties", "description"),
)


def opening(enforced: bool, has_tools: bool) -> str:
    """A model that nothing holds to JSON must be told to write nothing else."""
    if enforced:
        return "Give your final answer in JSON" if has_tools else "Reply in JSON"
    if has_tools:
        return "Call a tool if you need one. Your final answer must be only JSON,"
    return "Reply in JSON and nothing else,"


def in_full(shape: Any, is_schema: bool) -> str:
    kind = "valid under this JSON Schema" if is_schema else "shaped like this example"
    return f"{kind}: {shown_json(shape)}"


def outline(root: Json, enforced: bool) -> str:
    """A canonical schema's names, types and descriptions.

    The values of an enum are left to a server that enforces them. A small model that is shown
    them tends to choose the first, whatever the right answer is. Records inside one another are
    laid out as JSON, since such a model loses its place in a sentence that nests them.
    """
    writer = _Outline(root, lists_values=not enforced)
    if writer.is_nested:
        text = f"of this type: {writer.type_of(root)}{_constraints(root)}"
        return f"{text}\n{_description(root)}".rstrip()
    if root.get("type") == "object" and root["properties"]:
        text = f"with these fields: {writer.fields(root)}{_constraints(root)}."
    else:
        text = f"of this type: {writer.type_of(root)}{_constraints(root)}."
    return f"{text} {_description(root)}".rstrip()


class _Outline:
    def __init__(self, root: Json, lists_values: bool) -> None:
        self._definitions = root.get("$defs", {})
        self._lists_values = lists_values
        nodes = [root, *self._definitions.values()]
        self._uses = Counter(name for node in nodes for name in references(node))
        self._told: set[str] = set()
        self.is_nested = any(map(_holds_record, root.get("properties", {"": root}).values()))

    def fields(self, node: Json) -> str:
        told, required = [], set(node["required"])
        for name, field in node["properties"].items():
            may_lack = name not in required and not allows_null(field, self._definitions)
            told.append(self._field(name, field, " or null" * may_lack))
        if "additionalProperties" in node:
            keys = "any other keys" if told else "any keys"
            told.append(f"{keys} ({self._in_detail(node['additionalProperties'])})")
        return ", ".join(told)

    def _field(self, name: str, node: Json, or_null: str) -> str:
        if not self.is_nested:
            shown = name if re.fullmatch(r"[\w-]+", name) else shown_json(name)
            return f"{shown} ({self._in_detail(node, or_null)})"
        if _holds_record(node):
            return f"{shown_json(name)}: {self._within(node)}{or_null}"
        return f"{shown_json(name)}: <{self._in_detail(node, or_null).removeprefix('string: ')}>"

    def type_of(self, node: Json) -> str:
        if "$ref" in node:
            return self._defined(node["$ref"].removeprefix(DEFINED))
        if "anyOf" in node:
            return " or ".join(dict.fromkeys(map(self._within, node["anyOf"])))
        if is_any(node):
            return "any value"
        # A single value is no choice, and tells the branches of a union apart.
        if "enum" in node and (self._lists_values or len(node["enum"]) == 1):
            return " or ".join(map(shown_json, node["enum"]))
        if "prefixItems" in node:
            return f"[{', '.join(map(self._within, node['prefixItems']))}]"
        if node["type"] == "array":
            items = self._within(node["items"])
            if _holds_record(node):
                return f"[{items}]"
            is_choice = len(node["items"].get("anyOf", ())) > 1
            return f"list of ({items})" if is_choice else f"list of {items}"
        if node["type"] == "object":
            return f"{{{self.fields(node)}}}"
        if "format" in node:
            name = in_words(node["format"])
            return _FORMATS.get(name, f"{name} {node['type']}")
        return str(node["type"])

    def _in_detail(self, node: Json, or_null: str = "") -> str:
        text = self.type_of(node) + or_null + _constraints(node)
        return f"{text}: {description}" if (description := _description(node)) else text

    def _within(self, node: Json) -> str:
        """A node that is part of another's type, where its details need brackets."""
        details = [_constraints(node).removeprefix(", "), _description(node)]
        said = ": ".join(filter(None, details))
        return f"{self.type_of(node)} ({said})" if said else self.type_of(node)

    def _defined(self, name: str) -> str:
        """A definition is spelled out once. If it is used again, it goes by its name."""
        if name in self._told:
            return name
        self._told.add(name)
        text = self._within(self._definitions[name])
        return f"{name} = {text}" if self._uses[name] > 1 else text


def _holds_record(node: Json) -> bool:
    if "$ref" in node or node.get("properties"):
        return True
    members = [*node.get("anyOf", ()), *filter(None, [node.get("items")])]
    return any(map(_holds_record, members))


def _constraints(node: Json) -> str:
    return "".join(
        f", {keyword} {in_words(value)}"
        for keyword, value in node.items()
        if keyword not in _TOLD_BY_TYPE and value is not None
    )


def _description(node: Json) -> str:
    return " ".join(str(node.get("description") or "").split())
