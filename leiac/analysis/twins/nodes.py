"""The two expressions of a test at a function's entry. No source text gives them."""

from ...syntax import tree


class KindTest(tree.Expression):
    """Whether a parameter has one of the types in `bits`."""

    name: tree.Name
    bits: int


class Narrowed(tree.Expression):
    """A parameter that has just passed its `KindTest`."""

    name: tree.Name
    bits: int
