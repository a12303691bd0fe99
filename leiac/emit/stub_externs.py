"""What a stub says of extern tools: a protocol for each one's function, and `bind`'s keywords."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..analysis.specs import NotLiteral
from ..compiled import UNNAMED_EXTERN, Extern
from ..syntax import tree
from .type_text import class_name

if TYPE_CHECKING:
    from .stub_types import Stub
    from .stub_values import StubValues

Fields = dict[str, tree.Expression]


def declare_externs(stub: Stub, values: StubValues, blocks: list[Fields]) -> list[Extern]:
    """Add a protocol for each tool whose parameters can be told without a run."""
    from leia_runtime.tooling import field_identifiers

    externs = []
    for fields in blocks:
        try:
            name = values.data(fields["name"])
        except (KeyError, NotLiteral):
            name = None
        if type(name) is not str:
            externs.append(UNNAMED_EXTERN)
            continue
        keyword, protocol = field_identifiers([name])[name], ""
        if (parameters := _parameters(stub, values, fields, keyword)) is not None:
            listed = ", ".join(["self", "/", *["*"] * bool(parameters), *parameters])
            protocol = stub.protocol(class_name(f"{keyword}_function"), listed)
        externs.append(Extern(keyword, protocol))
    return externs


def _parameters(stub: Stub, values: StubValues, fields: Fields, title: str) -> list[str] | None:
    from leia_runtime.tooling import extern_parameters, field_identifiers

    try:
        params, schema = (_specs(values, fields.get(name)) for name in ("params", "schema"))
    except NotLiteral:
        return None
    described = schema if type(params) is list else params or schema
    if isinstance(described, type) and described in values.imported:
        return None  # The fields of another file's shape are not known here.
    if (types := extern_parameters(params, schema)) is None:
        return None
    return [
        f"{keyword}: {stub.of_annotation(types[key].annotation(), f'{title}_{keyword}')}"
        for key, keyword in field_identifiers(types).items()
    ]


def _specs(values: StubValues, node: tree.Expression | None) -> Any:
    return node and values.data(node)


def declare_bind(stub: Stub, externs: Iterable[Extern]) -> str:
    """Add a function whose parameters are those of `bind`, and give its name."""
    choices: dict[str, set[Extern]] = {}
    for extern in externs:
        choices.setdefault(extern.keyword, set()).add(extern)

    def annotation(tools: set[Extern]) -> str:
        (_, protocol, module), *others = tools
        if others or not protocol:
            return f"{stub.imported('Callable', 'collections.abc')}[..., object]"
        return stub.imported(protocol, module) if module else protocol

    unnamed = choices.pop(UNNAMED_EXTERN.keyword, None)
    parameters = [f"{name}: {annotation(choices[name])} = ..." for name in sorted(choices)]
    parameters = ["*"] * bool(parameters) + parameters
    if unnamed:
        parameters.append(f"**_others: {annotation(unnamed)}")
    name = stub.fresh("_extern_tools")
    stub.add(f"def {name}({', '.join(parameters)}) -> None: ...")
    return name
