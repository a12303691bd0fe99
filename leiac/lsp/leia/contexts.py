"""What the runtime makes of a table or a string, going by where it is written."""

from typing import NamedTuple

from leia_runtime.tooling import BUDGET_FIELDS, KEYWORDS, MCP_FIELDS

from ...analysis.library import field_name, is_shape
from ...check.definitions import model_tables
from ...check.fields import option_tables
from ...check.known_fields import AGENT_FIELDS, EMBED_FIELDS, MODEL_FIELDS
from ...check.linked.origins import File
from ...check.subject import argument
from ...syntax import tree

_MODEL_KEYS = ("model", "plan_model", "exec_model", "reflect_model", "embed")
_SPEC_WRAPPERS = ("llm.optional", "llm.one_of")
_KINDS = {MODEL_FIELDS: "model", BUDGET_FIELDS: "budget", EMBED_FIELDS: "embed"}


class Options(NamedTuple):
    """The fields that a table may have. `kind` names their sections of the manual."""

    kind: str
    allowed: frozenset[str]


def options_of(file: File, table: tree.Expression) -> Options | None:
    subject = file.subject
    for site in option_tables(subject):
        if site.table is table:
            kind = "agent" if site.allowed & AGENT_FIELDS >= {"params", "output"} else "turn"
            kind = "tool" if "requires" in site.allowed else kind
            return Options(_KINDS.get(site.allowed, kind), site.allowed)
    if any(subject.value(argument(call, 0)) is table for _, call in subject.calls("llm.mcp")):
        return Options("server", frozenset(MCP_FIELDS))
    if _is_keywords(file, table):
        return Options("keyword", frozenset(KEYWORDS))
    return None


def key_for(file: File, value: tree.Node) -> str | None:
    """The name of the field that has this value, alone or in a list."""
    field = _holding_field(file, value)
    return field_name(field.key) if field else None


def names_a_model(file: File, value: tree.Node) -> bool:
    field = _holding_field(file, value)
    if field is None:
        return False
    blocks = {file.subject.value(each) for each in model_tables(file.subject).values()}
    table = file.table_of(field)
    if table in blocks:
        return True
    # In a model's own table, `model` is the provider's name for it.
    holder = _holding_field(file, table)
    is_entry = holder is not None and file.table_of(holder) in blocks
    return field_name(field.key) in _MODEL_KEYS and not is_entry


def names_a_module(file: File, value: tree.Node) -> bool:
    call = file.parents.get(value)
    return type(call) is tree.Call and file.subject.builtin(call.callee) == "require"


def is_spec(file: File, value: tree.Node) -> bool:
    """Whether a type belongs here: in a shape, in typed `params`, or in `llm.schema`."""
    parent = file.parents.get(value)
    if isinstance(parent, tree.Call):
        return file.subject.builtin(parent.callee) in ("llm.schema", *_SPEC_WRAPPERS)
    if not isinstance(parent, tree.Field) or parent.value is not value:
        return False
    table, key = file.table_of(parent), field_name(parent.key)
    if is_shape(file.parents.get(table)):
        return True
    holder = file.parents.get(table)
    if isinstance(holder, tree.Field) and field_name(holder.key) == "params":
        return key is not None
    return key in ("type", "items") if _is_keywords(file, table) else is_spec(file, table)


def _is_keywords(file: File, table: tree.Expression) -> bool:
    holder = file.parents.get(table)
    if not isinstance(holder, tree.Field) or not isinstance(table, tree.TableLiteral):
        return False
    in_shape = is_shape(file.parents.get(file.table_of(holder))) and not table.is_list
    return in_shape or ("type" in file.subject.fields(table) and is_spec(file, table))


def _holding_field(file: File, value: tree.Node) -> tree.Field | None:
    field = file.parents.get(value)
    if not isinstance(field, tree.Field) or field.value is not value:
        return None
    outer = field if field.key else file.parents.get(file.parents[field])
    return outer if isinstance(outer, tree.Field) and outer.key else None
