"""Describes an object's fields, to fill in those that are absent and drop those that are empty."""

from typing import Any

_LARGEST = 1e300
_WANTED = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class Counts:
    """Stands for an object of whole numbers, under any keys."""


class Data:
    """Stands for any data, which is left out only when it is null."""


class Shape:
    """Takes groups of names, each with its type. A list stands for a list of its one item."""

    def __init__(self, *groups: tuple[str, Any]) -> None:
        self.fields = [
            (name.rstrip("?"), kind, name.endswith("?"))
            for names, kind in groups
            for name in names.split()
        ]
        self.kinds = {name: kind for name, kind, _ in self.fields}
        # What stands for each absent field, and those fields that need a fresh list or dict.
        scalars = (str, int, float, bool)
        self.blanks = {name: kind() if kind in scalars else None for name, kind, _ in self.fields}
        self.containers = [
            (name, kind)
            for name, kind, optional in self.fields
            if type(kind) is list
            or kind in (dict, Counts)
            or (type(kind) is Shape and not optional)
        ]


def filled(data: Any, kind: Any, name: str) -> Any:
    if type(kind) is Shape:
        whole = kind.blanks.copy()
        for key, inner in kind.containers:
            whole[key] = filled(None, inner, key)
        for key, value in (data if type(data) is dict else filled(data, dict, name)).items():
            if value is not None and (inner := kind.kinds.get(key)):
                # Most are ready, which saves the call.
                is_ready = type(value) is inner and (inner is not int or abs(value) < _LARGEST)
                whole[key] = value if is_ready else filled(value, inner, key)
        return whole
    if type(kind) is list:
        return [filled(item, kind[0], name) for item in filled(data, list, name)]
    if kind is Counts:
        return {key: filled(item, int, name) for key, item in filled(data, dict, name).items()}
    if kind is object or kind is Data:
        return data
    if data is None:
        return kind()
    is_number = type(data) is int and kind in (int, float)
    if abs(data) < _LARGEST if is_number else type(data) is kind:
        return data
    raise ValueError(f"{name} must be {_WANTED[kind]}")


def sparse(data: Any, kind: Any) -> Any:
    if type(kind) is list:
        return [sparse(item, kind[0]) for item in data]
    if type(kind) is not Shape:
        return data
    written = {}
    for key, inner, optional in kind.fields:
        if not optional or (inner is Data and data[key] is not None):
            written[key] = sparse(data[key], inner)
        elif data[key] and (value := sparse(data[key], inner)):
            written[key] = value
    return written
