"""Records that point at one another, such as the nodes of a tree, as instances of a class."""

from collections import Counter

from ..building import container_of
from ..graph import on_cycles
from ..inference import Inference
from ..tables import Family, Form, Tables
from .classes import is_field
from .layouts import has_plain_fields, name_used_by


def linked_records(inference: Inference, tables: Tables) -> dict[Family, str]:
    """Gives such families the form of objects, and each a name from the variables that hold it."""
    families = dict.fromkeys(tables.family_of(site) for site, _ in inference.tables.values())
    linked = on_cycles(families, tables.held_by)
    found = {}
    for family in families:
        if family in linked and _is_record(family):
            family.form, found[family] = Form.OBJECT, _name_for(family, inference)
    return found


def _is_record(family: Family) -> bool:
    is_plain = family.form is Form.DICT and all(map(has_plain_fields, family.sites))
    return is_plain and all(is_field(name_used_by(each)) for each in family.operations)


def _name_for(family: Family, inference: Inference) -> str:
    holders = (container_of(each, inference) for each in family.operations)
    variables = filter(None, map(inference.scopes.variable_of, holders))
    names = Counter(each.name for each in variables if each.name[2:] and each.name.isalpha())
    return min(names, key=lambda name: (-names[name], name), default="node").capitalize()
