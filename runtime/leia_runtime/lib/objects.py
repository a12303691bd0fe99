"""Tables that the compiler made instances of Python classes, having seen all their uses."""

from ..values.results import Value


def recast(instance: Value, class_: type) -> Value:
    """`setmetatable(instance, class_)`."""
    instance.__class__ = class_
    return instance


def equal_objects(left: Value, right: Value) -> bool:
    """`left == right`, where each is nil or an instance of a class that has `__eq`."""
    return left is right or (left is not None and right is not None and left.__equals__(right))
